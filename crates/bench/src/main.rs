//! Benchmarks. Run them with `cargo xtask bench`.

mod builds;
mod commands;
mod first_use;
mod frames;
mod hits;
mod memory;
mod objects;
mod peers;
mod reflect;
mod reuse;
mod tables;
mod timing;
mod transfers;

use std::backtrace::{Backtrace, BacktraceStatus};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

/// Compares ashpipe with raw ash and other libraries. Without a command, runs every benchmark.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench --")]
struct Arguments {
    #[command(subcommand)]
    area: Option<Area>,
}

#[derive(Subcommand)]
enum Area {
    /// Reflection against spirq and vulkano, and how it scales.
    Reflect(reflect::Args),
    /// Asking for a pipeline that is cached.
    Hits,
    /// Building pipelines that are not.
    Builds,
    /// Recording and submitting dispatches.
    Commands,
    /// A frame of 10,000 draws, against wgpu.
    Frames,
    /// Uploads and downloads, against wgpu.
    Transfers,
    /// Using and changing a bindless table.
    Tables,
    /// The memory that is kept for reuse.
    Reuse,
    /// Binding shader objects.
    Objects,
}

impl Area {
    fn all() -> Vec<Self> {
        vec![
            Self::Reflect(reflect::Args::default()),
            Self::Hits,
            Self::Builds,
            Self::Commands,
            Self::Transfers,
            Self::Tables,
            Self::Reuse,
            Self::Objects,
            // This changes how the C allocator behaves, so it comes last.
            Self::Frames,
        ]
    }

    fn run(self) -> Result<()> {
        match self {
            Self::Reflect(args) => reflect::run(&args),
            Self::Hits => hits::run(&device()?),
            Self::Builds => builds::run(&device()?),
            Self::Commands => commands::run(&device()?),
            Self::Frames => frames::run(&device()?),
            Self::Transfers => transfers::run(&device()?),
            Self::Tables => tables::run(&device()?),
            Self::Reuse => reuse::run(&device()?),
            Self::Objects => objects::run(&device()?),
        }
    }
}

fn main() -> Result<()> {
    let areas = Arguments::parse().area.map_or_else(Area::all, |area| vec![area]);
    let is_capturing = Backtrace::capture().status() == BacktraceStatus::Captured;
    ensure!(!is_capturing, "unset RUST_BACKTRACE, which slows spirq and vk-graph many times over");
    areas.into_iter().try_for_each(Area::run)
}

fn device() -> Result<ashpipe::Device> {
    let device = ashpipe::Device::new()?;
    let driver = device.context().abilities().driver().driver_info_as_c_str()?.to_string_lossy();
    println!("On {}, {driver}\n", device.name());
    Ok(device)
}

/// Prints a table in Markdown, as `docs/performance.md` holds it.
fn print_table<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) {
    let mut table = comfy_table::Table::new();
    table.load_preset(comfy_table::presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    println!("{title}\n\n{table}\n");
}

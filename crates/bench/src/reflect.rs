//! Reflection against spirq and vulkano, and how it scales.

mod synthetic;

use std::hint::black_box;
use std::panic;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ashpipe_reflect::{Module, binary};
use vulkano::shader::{reflect, spirv::Spirv};

use self::synthetic::Shape;
use crate::timing::{self, Contender};
use crate::{memory, print_table};

const ROUNDS: usize = 201;

/// How many modules are timed together.
const BATCH: usize = 16;

#[derive(clap::Args, Default)]
pub(crate) struct Args {
    /// Reflect the .spv files under this folder [default: shaders/]
    folder: Option<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    compare(args.folder.as_deref().unwrap_or(Path::new("shaders")))?;
    scale()
}

// Each library is given words, does its whole analysis, drops the result and says if it succeeded.

fn ashpipe(words: &[u32]) -> bool {
    black_box(Module::from_words(words)).is_ok()
}

fn spirq(words: &[u32]) -> bool {
    black_box(spirq::ReflectConfig::new().spv(words).reflect()).is_ok()
}

fn vulkano(words: &[u32]) -> bool {
    Spirv::new(words)
        .is_ok_and(|spirv| !black_box(reflect::entry_points(&spirv).collect::<Vec<_>>()).is_empty())
}

type Reflector = fn(&[u32]) -> bool;

const LIBRARIES: [(&str, Reflector); 3] =
    [("ashpipe", ashpipe), ("spirq 1.3", spirq), ("vulkano 0.35", vulkano)];

fn compare(folder: &Path) -> Result<()> {
    let mut modules = load(folder)?;
    let found = modules.len();
    // The other libraries panic on some valid modules.
    panic::set_hook(Box::new(|_| {}));
    let mut failures = [0; LIBRARIES.len()];
    modules.retain(|words| {
        let read =
            LIBRARIES.map(|(_, reads)| panic::catch_unwind(|| reads(words)).unwrap_or(false));
        failures.iter_mut().zip(read).for_each(|(count, is_read)| *count += usize::from(!is_read));
        !read.contains(&false)
    });
    drop(panic::take_hook());
    ensure!(!modules.is_empty(), "{} holds no module that every library reads", folder.display());

    let batches = &modules.chunks(BATCH).collect::<Vec<_>>();
    let contenders = LIBRARIES.map(|(name, reads)| {
        let read_batch =
            move |batch: usize| batches[batch].iter().filter(|words| reads(words)).count();
        Contender::in_parts(name, batches.len(), read_batch)
    });
    let failures = LIBRARIES.iter().zip(failures).map(|((name, _), n)| format!("{name}: {n}"));
    let title = format!(
        "Reflecting one module, on the {} of {found} that every library reads (failures: {})",
        modules.len(),
        failures.collect::<Vec<_>>().join(", "),
    );
    timing::print(&title, modules.len(), &timing::interleave(ROUNDS, contenders.into()));
    Ok(())
}

fn load(folder: &Path) -> Result<Vec<Vec<u32>>> {
    let mut modules = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            let name = || path.display().to_string();
            let bytes = std::fs::read(&path).with_context(name)?;
            modules.push(binary::words(&bytes).with_context(name)?.into_owned());
        }
    }
    Ok(modules)
}

fn scale() -> Result<()> {
    let cases = [
        ("10 functions and resources", Shape::wide(10, 1)),
        ("100 functions and resources", Shape::wide(100, 1)),
        ("1,000 functions and resources", Shape::wide(1000, 1)),
        ("10,000 functions and resources", Shape::wide(10_000, 1)),
        ("4 entry points, 10 resources", Shape::wide(10, 4)),
        ("40 entry points, 10 resources", Shape::wide(10, 40)),
        ("400 entry points, 10 resources", Shape::wide(10, 400)),
        ("diamond calls, 24 deep", Shape::diamond(24)),
        ("diamond calls, 240 deep", Shape::diamond(240)),
        ("diamond calls, 2,400 deep", Shape::diamond(2400)),
    ];
    let modules = cases.iter().map(|(_, shape)| shape.build()).collect::<Result<Vec<_>>>()?;
    for (words, (name, shape)) in modules.iter().zip(&cases) {
        let module = Module::from_words(words).context(*name)?;
        let is_whole =
            module.entry_points().all(|entry| entry.bindings().len() == shape.resources());
        ensure!(is_whole, "{name}: an entry point lacks bindings");
    }
    let contenders = cases.iter().zip(&modules);
    let contenders = contenders.map(|((name, _), words)| Contender::new(*name, || ashpipe(words)));
    let timings = timing::interleave(ROUNDS, contenders.collect());
    let rows = timings.into_iter().zip(&modules).map(|(timing, words)| {
        let peak = memory::peak(|| ashpipe(words));
        let length = words.len();
        [
            timing.name,
            length.to_string(),
            timing::duration(timing.seconds),
            timing::duration(timing.seconds / length as f64),
            format!("{:.1} KiB", peak as f64 / 1024.0),
            format!("{:.1} B", peak as f64 / length as f64),
        ]
    });
    let header = ["module", "words", "time", "per word", "peak heap", "per word"];
    print_table("How reflection scales", header, rows);
    Ok(())
}

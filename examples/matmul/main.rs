//! Two layers of a neural network, with the fastest matrix product that this device has.
//!
//! The variants of two kernels are built in parallel, and timed on the GPU. The winner is recorded
//! once, and submitted for each batch.

mod kernels;
mod tensor;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ashpipe::{Device, Meter, PipelineBuilder};
use clap::Parser;
use kernels::Kernel;
use tensor::{Matrix, Tensors};

/// Tunes a matrix product, and runs a small network with it.
#[derive(Parser)]
#[command(name = "matmul")]
struct Options {
    /// The side of the matrices: a multiple of 128
    #[arg(long, default_value_t = 512, value_parser = clap::value_parser!(u32).range(128..=2048))]
    size: u32,
    /// How many batches to run
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    batches: u32,
}

/// The weights of the two layers.
struct Network {
    first: Matrix,
    second: Matrix,
}

impl Network {
    /// What the GPU should make of one row of a batch.
    fn infer(&self, input: &[f32]) -> Vec<f32> {
        let mut hidden = self.first.apply(input);
        for value in &mut hidden {
            *value = value.max(0.0);
        }
        self.second.apply(&hidden)
    }
}

/// The best of three runs, as a driver may put off compiling until the first.
fn time(
    device: &Device,
    timer: &Meter<Duration>,
    kernel: &Kernel,
    tensors: &Tensors,
) -> Result<Duration> {
    device.run(|cmd| {
        // So that the last variant's results cannot pass for this one's.
        cmd.fill(tensors.sums.range(), f32::NAN.to_bits())?;
        for _ in 0..3 {
            cmd.measure(timer, &kernel.name, |cmd| {
                kernel.multiply(cmd, &tensors.input, &tensors.first, &tensors.sums)
            })?;
        }
        Ok(())
    })?;
    timer.take()?.iter().map(|reading| reading.value).min().context("nothing was timed")
}

/// Checks every variant against the CPU, and returns the fastest.
fn tune(device: &Device, tensors: &Tensors, weights: &Matrix) -> Result<Kernel> {
    let input = Matrix::random(tensors.size);
    tensors.input.upload(&input)?;
    let expected: Vec<f32> = input.rows().flat_map(|row| weights.apply(row)).collect();

    let timer = device.timer()?;
    let mut timed = Vec::new();
    for kernel in kernels::build(device, tensors.size) {
        let time = time(device, &timer, &kernel, tensors)?;
        ensure!(
            tensors.sums.range().read::<f32>()? == expected,
            "{} disagrees with the CPU",
            kernel.name
        );
        println!("{}: matches the CPU, in {time:.2?}", kernel.name);
        timed.push((time, kernel));
    }
    let fastest = timed.into_iter().min_by_key(|(time, _)| *time);
    let (time, kernel) = fastest.context("no variant suits the device")?;
    let rate = 2.0 * f64::from(tensors.size).powi(3) / time.as_secs_f64();
    println!("fastest: {}, at {:.1} GFLOP/s", kernel.name, rate / 1e9);
    Ok(kernel)
}

fn main() -> Result<()> {
    let Options { size, batches } = Options::parse();
    ensure!(size % 128 == 0, "--size must be a multiple of 128, and {size} is not");
    let device = Device::new()?;
    println!("device: {}", device.name());

    let network = Network { first: Matrix::random(size), second: Matrix::random(size) };
    let tensors = Tensors::new(&device, size)?;
    tensors.first.upload(&network.first)?;
    tensors.second.upload(&network.second)?;
    let kernel = tune(&device, &tensors, &network.first)?;

    // The barriers between the steps follow from the ranges that they read and write.
    let spirv = include_bytes!("../../shaders/gallery/matmul/rectify.comp.spv");
    let rectify = PipelineBuilder::from_spirv(&device, spirv).build()?;
    let list = device.record(|cmd| {
        kernel.multiply(cmd, &tensors.input, &tensors.first, &tensors.sums)?;
        cmd.compute(&rectify)
            .bind("sums", tensors.sums.range())
            .bind("activations", tensors.hidden.range())
            .dispatch_threads([size * size / 2, 1, 1])?;
        kernel.multiply(cmd, &tensors.hidden, &tensors.second, &tensors.output)
    })?;

    for batch in 0..batches {
        let input = Matrix::random(size);
        tensors.input.upload(&input)?;
        list.submit()?;
        // The CPU would take far longer than the GPU over all the rows.
        let row = fastrand::usize(..size as usize);
        let output = Matrix { size, values: tensors.output.range().read()? };
        let expected = network.infer(input.row(row));
        ensure!(output.row(row) == expected, "row {row} of batch {batch} disagrees with the CPU");
    }
    println!("recorded once, submitted {batches} times: a row of each batch matches the CPU");

    if let Err(lack) = kernels::matrix_shapes(&device) {
        println!("cooperative matrices were not tried: {lack}");
    }
    Ok(())
}

//! Runs a specialized compute shader, and checks its result against the CPU.

use ashpipe::{Device, PipelineBuilder, spec};

fn main() -> anyhow::Result<()> {
    let device = Device::new()?;
    let pipeline =
        PipelineBuilder::from_spirv(&device, include_bytes!("../shaders/saxpy.comp.spv"))
            .specialize(spec! { "GROUP_SIZE" => 64, "BIAS" => 0.5 })
            .build()?;

    println!("device: {}", device.name());
    for entry in pipeline.entry_points() {
        println!("{entry}, workgroup {:?}", entry.workgroup_size().unwrap_or_default());
        for binding in entry.bindings() {
            println!("  {}: {}, {:?}", binding.resource(), binding.kind(), binding.access());
        }
    }

    let input: Vec<f32> = (0..1000).map(|index| index as f32).collect();
    let x = device.buffer_from(&input)?;
    let y = device.buffer_from(&[2.0f32; 1000])?;
    device.run(|cmd| {
        let call = cmd.compute(&pipeline).bind("x", &x).bind("y", &y).push("a", 3.0);
        call.dispatch_threads([1000, 1, 1])
    })?;

    let expected: Vec<f32> = input.iter().map(|x| 3.0 * x + 2.0 + 0.5).collect();
    anyhow::ensure!(y.read::<f32>()? == expected, "the GPU and the CPU disagree");
    println!("verified: all {} results match the CPU", expected.len());
    Ok(())
}

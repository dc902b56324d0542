//! Descriptor heaps in a plain ash program. The shader has ordinary sets and bindings, and runs with
//! no layout object and no descriptor set.

mod engine;

use ash::vk::{self, BufferUsageFlags as Usage};
use ashpipe_pipeline::layout::{
    Descriptor, DescriptorHeaps, DescriptorWrites, HeapBytes, PushConstants,
};
use ashpipe_pipeline::{DescriptorModel, PipelineBuilder, spec};

use crate::engine::{Engine, Result};

const COUNT: usize = 64;
const ROOM: HeapBytes = HeapBytes { resources: 4096, samplers: 0 };

fn main() -> Result {
    // 1. Ask for heaps. The builder then says what the device needs.
    let builder = PipelineBuilder::without_context(include_bytes!("../shaders/saxpy.comp.spv"))
        .specialize(spec! { "GROUP_SIZE" => COUNT as u32 })
        .descriptors(DescriptorModel::Heap);
    let mut engine = Engine::new(builder.requirements()?.to_enable(vk::API_VERSION_1_3))?;
    let pipeline = builder.with_context(&*engine.context).build()?;
    let layout = pipeline.layout();

    // SAFETY: each buffer has the size and usage that it is given with, all that the shader uses is
    // bound, and the host touches no memory while the commands run.
    let results = unsafe {
        // 2. Lay the heaps out in a buffer of the engine's.
        let size = DescriptorHeaps::buffer_size(layout.device(), ROOM);
        let memory = engine.buffer(size, DescriptorHeaps::USAGE)?;
        let info = vk::BufferDeviceAddressInfo::default().buffer(memory.raw);
        let address = engine.device.get_buffer_device_address(&info);
        let heaps = DescriptorHeaps::new(layout.device(), ROOM, address, memory.mapped)?;

        let bytes = size_of::<[f32; COUNT]>() as u64;
        let x = engine.buffer(bytes, Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS)?;
        let y = engine.buffer(bytes, Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS)?;
        x.mapped.cast().write([2.0f32; COUNT]);
        y.mapped.cast().write([1.0f32; COUNT]);

        // 3. Write set 0 by name, as a table at a place of the engine's choosing.
        let table = HeapBytes::default();
        DescriptorWrites::new(layout)
            .bind("x", Descriptor::buffer(x.raw, &x.info, 0..bytes))?
            .bind("y", Descriptor::buffer(y.raw, &y.info, 0..bytes))?
            .write_to_heaps(0, &heaps, table)?;

        engine.run(|commands| {
            // 4. Bind the heaps once, and a table in place of each set.
            heaps.bind(commands);
            heaps.bind_table(commands, 0, table)?;
            pipeline.bind(commands);
            PushConstants::new(layout).set("a", 3.0)?.record(commands)?;
            engine.device.cmd_dispatch(commands, 1, 1, 1);
            Ok(())
        })?;
        y.mapped.cast::<[f32; COUNT]>().read()
    };

    if results != [3.0 * 2.0 + 1.0; COUNT] {
        return Err("the GPU and the CPU disagree".into());
    }
    println!("verified: all {COUNT} results match the CPU");
    Ok(())
}

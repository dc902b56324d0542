//! ashpipe as a guest in a plain ash program, which owns the device, the memory and the commands.
//!
//! Only `ash` and `ashpipe-pipeline` are used. The numbered steps are ashpipe's; the rest is what
//! an engine has already.

mod engine;

use ash::vk;
use ashpipe_pipeline::layout::{Descriptor, DescriptorWrites, PushConstants};
use ashpipe_pipeline::{Context, PipelineBuilder, spec};

use crate::engine::{HOST, Result, memory_for, submit_and_wait};

const FIRST: u32 = 1;
const COUNT: u32 = 1000;

fn main() -> Result {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let instance_info = vk::InstanceCreateInfo::default().application_info(&application);

    // SAFETY: each object is made from a valid info, and destroyed after all that was made with it.
    let steps = unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&instance_info, None)?;
        let gpu = *instance.enumerate_physical_devices()?.first().ok_or("there is no device")?;
        let families = instance.get_physical_device_queue_family_properties(gpu);
        let family =
            families.iter().position(|own| own.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or("there is no compute queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let device_info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(gpu, &device_info, None)?;

        // 1. Adopt the device. The create infos say what may be used.
        let context = Context::from_ash(&instance, &instance_info, gpu, &device, &device_info)?;
        let memory = instance.get_physical_device_memory_properties(gpu);
        let steps = count_steps(&context, &device, family, memory.memory_types_as_slice())?;

        drop(context);
        device.destroy_device(None);
        instance.destroy_instance(None);
        steps
    };

    if steps != (FIRST..FIRST + COUNT).map(steps_on_the_cpu).collect::<Vec<_>>() {
        return Err("the GPU and the CPU disagree".into());
    }
    let (longest, start) = steps.iter().zip(FIRST..).max().ok_or("there are no results")?;
    println!(
        "verified: all {COUNT} results match the CPU; {start} takes the most steps, {longest}"
    );
    Ok(())
}

/// # Safety
///
/// The context, the compute queue's family and the memory types are those of `device`.
unsafe fn count_steps(
    context: &Context,
    device: &ash::Device,
    family: u32,
    memory_types: &[vk::MemoryType],
) -> Result<Vec<u32>> {
    // 2. Build the pipeline. Its layout comes from the shader.
    let pipeline =
        PipelineBuilder::from_spirv(context, include_bytes!("../shaders/gallery/collatz.comp.spv"))
            .specialize(spec! { "GROUP_SIZE" => 64 })
            .build()?;
    let layout = pipeline.layout();
    let [group_size, ..] = pipeline.workgroup_size().ok_or("it is not a compute shader")?;

    // SAFETY: all handles are this device's, and the queue is idle before any is read or destroyed.
    unsafe {
        let buffer_info = vk::BufferCreateInfo::default()
            .size(4 * u64::from(COUNT))
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffer = device.create_buffer(&buffer_info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let memory = device.allocate_memory(&memory_for(needs, HOST, memory_types)?, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;

        // 3. Allocate a set from what the layout says, and write it by name. A wrong name, kind,
        //    usage or size is an error.
        let sizes = layout.description().pool_sizes();
        let set_layouts = [layout.sets()[0].raw()];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let set_pool = device.create_descriptor_pool(&info, None)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(set_pool);
        let sets = device.allocate_descriptor_sets(&info.set_layouts(&set_layouts))?;
        DescriptorWrites::new(layout)
            .bind("steps", Descriptor::buffer(buffer, &buffer_info, 0..buffer_info.size))?
            .update(0, sets[0])?;

        submit_and_wait(device, family, |commands| {
            // 4. Record with raw handles, and push constants by name.
            let bind_point = pipeline.bind_point();
            device.cmd_bind_pipeline(commands, bind_point, pipeline.raw());
            device.cmd_bind_descriptor_sets(commands, bind_point, layout.raw(), 0, &sets, &[]);
            PushConstants::new(layout).set("first", FIRST)?.record(commands)?;
            device.cmd_dispatch(commands, COUNT.div_ceil(group_size), 1, 1);
            Ok(())
        })?;

        let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
        let steps = std::slice::from_raw_parts(mapped.cast(), COUNT as usize).to_vec();
        device.destroy_descriptor_pool(set_pool, None);
        device.destroy_buffer(buffer, None);
        device.free_memory(memory, None);
        Ok(steps)
    }
}

fn steps_on_the_cpu(start: u32) -> u32 {
    let next = |&n: &u32| Some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    std::iter::successors(Some(start), next).take_while(|&n| n > 1).count() as u32
}

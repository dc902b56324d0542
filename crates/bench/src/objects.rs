//! Binding shader objects with their state.

use anyhow::Result;
use ashpipe::ash::ext::shader_object;
use ashpipe::vk::{self, ShaderStageFlags as Stages};
use ashpipe::{Context, Device, Feature, Pipeline, PipelineBuilder, ShaderObjects, ash};

use crate::peers::{FRAGMENT, VERTEX};
use crate::timing::{self, Contender, interleave, timed};

const BINDS: usize = 200;

/// What must be set depends on a device's features, so this makes one with only those that it needs.
pub(crate) fn run(host: &Device) -> Result<()> {
    if !host.context().abilities().has(Feature::SHADER_OBJECT) {
        println!("The device has no shader objects.\n");
        return Ok(());
    }
    let builder = PipelineBuilder::without_context(&*VERTEX)
        .stage(&*FRAGMENT)
        .color_target(vk::Format::R8G8B8A8_UNORM)
        .shader_objects(ShaderObjects::Linked);
    let enabled = builder.requirements()?.to_enable(vk::API_VERSION_1_3);
    let instance = host.instance();
    let gpu = host.physical_device();
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(host.queue_family())
        .queue_priorities(&[1.0])];
    // SAFETY: the infos are valid, and the device is destroyed after all that is made with it.
    unsafe {
        let device = enabled.with_create_info(|info| {
            instance.create_device(gpu, &info.queue_create_infos(&queues), None)
        })?;
        let context = Context::builder(instance, gpu, &device, enabled).build()?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(host.queue_family());
        let pool = device.create_command_pool(&info, None)?;
        let functions = shader_object::Device::new(instance, &device);
        compare(&device, &functions, pool, &builder.with_context(&context).build()?)?;
        drop(context);
        device.destroy_command_pool(pool, None);
        device.destroy_device(None);
    }
    Ok(())
}

/// # Safety
///
/// All are of `device`, and the pool is for a graphics queue.
unsafe fn compare(
    device: &ash::Device,
    functions: &shader_object::Device,
    pool: vk::CommandPool,
    pipeline: &Pipeline,
) -> Result<()> {
    let shaders: Vec<_> = pipeline.shader_objects().map(|(_, shader)| shader).collect();
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    // SAFETY: the caller's promise. Each turn records into a buffer that was reset, and none is run.
    unsafe {
        let commands = device.allocate_command_buffers(&info)?[0];
        let turn = |record: &dyn Fn()| {
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            let (time, ()) = timed(|| (0..BINDS).for_each(|_| record()));
            device.reset_command_pool(pool, Default::default()).unwrap();
            time
        };
        let contenders = vec![
            Contender::self_timed("raw ash", 1, |_| {
                turn(&|| bind_by_hand(functions, commands, &shaders))
            }),
            Contender::self_timed("ashpipe", 1, |_| turn(&|| pipeline.bind(commands))),
        ];
        timing::print_with_excess(
            "Binding shader objects with their state",
            BINDS,
            &interleave(3000, contenders),
        );
    }
    Ok(())
}

/// The 17 calls that `Pipeline::bind` makes for the triangle.
///
/// # Safety
///
/// `commands` is recording, and `shaders` are the triangle's.
unsafe fn bind_by_hand(
    functions: &shader_object::Device,
    commands: vk::CommandBuffer,
    shaders: &[vk::ShaderEXT],
) {
    let binding = vk::VertexInputBindingDescription2EXT::default().stride(20).divisor(1);
    let position =
        vk::VertexInputAttributeDescription2EXT::default().format(vk::Format::R32G32_SFLOAT);
    let color = position.location(1).format(vk::Format::R32G32B32_SFLOAT).offset(8);
    let samples = vk::SampleCountFlags::TYPE_1;
    // SAFETY: the caller's promise.
    unsafe {
        functions.cmd_bind_shaders(commands, &[Stages::VERTEX, Stages::FRAGMENT], shaders);
        functions.cmd_set_vertex_input(commands, &[binding], &[position, color]);
        functions.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::TRIANGLE_LIST);
        functions.cmd_set_primitive_restart_enable(commands, false);
        functions.cmd_set_rasterizer_discard_enable(commands, false);
        functions.cmd_set_polygon_mode(commands, vk::PolygonMode::FILL);
        functions.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE);
        functions.cmd_set_front_face(commands, vk::FrontFace::COUNTER_CLOCKWISE);
        functions.cmd_set_depth_bias_enable(commands, false);
        functions.cmd_set_rasterization_samples(commands, samples);
        functions.cmd_set_sample_mask(commands, samples, &[u32::MAX]);
        functions.cmd_set_alpha_to_coverage_enable(commands, false);
        functions.cmd_set_depth_test_enable(commands, false);
        functions.cmd_set_depth_write_enable(commands, false);
        functions.cmd_set_stencil_test_enable(commands, false);
        functions.cmd_set_color_write_mask(commands, 0, &[vk::ColorComponentFlags::RGBA]);
        functions.cmd_set_color_blend_enable(commands, 0, &[vk::FALSE]);
    }
}

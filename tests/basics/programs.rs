//! The four programs that the API is built around.

use ashpipe::{ImageDescription, Target};
use devicekit::{Result, Test, test};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_compute_job),
        test!(a_graphics_pipeline),
        test!(inside_an_ash_engine),
        test!(reflection_alone),
    ]
}

fn a_compute_job(validated: &ashpipe::Device) -> Result {
    use ashpipe::{Device, PipelineBuilder, spec};

    for device in [&Device::new()?, validated] {
        let device = device.clone();
        let pipeline =
            PipelineBuilder::from_spirv(&device, include_bytes!("../../shaders/saxpy.comp.spv"))
                .specialize(spec! { "GROUP_SIZE" => 64, "BIAS" => 0.5 })
                .build()?;

        let x = device.buffer_from(&[1.0f32; 1000])?;
        let y = device.buffer_from(&[2.0f32; 1000])?;
        device.run(|cmd| {
            cmd.compute(&pipeline)
                .bind("x", &x)
                .bind("y", &y)
                .push("a", 3.0f32)
                .dispatch_threads([1000, 1, 1])
        })?;
        let result: Vec<f32> = y.read()?;

        assert_eq!(result, [5.5; 1000]);
        assert_eq!(pipeline.workgroup_size(), Some([64, 1, 1]));
    }
    Ok(())
}

fn a_graphics_pipeline(device: &ashpipe::Device) -> Result {
    use ashpipe::{PipelineBuilder, vk};

    let device = device.clone();
    let pipeline =
        PipelineBuilder::from_spirv(&device, include_bytes!("../../shaders/triangle.vert.spv"))
            .stage(include_bytes!("../../shaders/triangle.frag.spv"))
            .color_target(vk::Format::R8G8B8A8_UNORM)
            .build()?;

    let upper_left =
        [[-1.0f32, -1.0, 0.0, 1.0, 0.0], [1.0, -1.0, 0.0, 1.0, 0.0], [-1.0, 1.0, 0.0, 1.0, 0.0]];
    let vertices = device.buffer_from(&upper_left)?;
    let image = device.image(ImageDescription::new(vk::Format::R8G8B8A8_UNORM, [8, 8]))?;
    device.run(|cmd| {
        cmd.render(&[Target::clear(&image, [0.0, 0.0, 1.0, 1.0])], |pass| {
            pass.graphics(&pipeline).vertices(&vertices).draw(0..3, 0..1)
        })
    })?;
    let pixels: Vec<[u8; 4]> = image.read()?;
    assert_eq!((pixels[0], pixels[63]), ([0, 255, 0, 255], [0, 0, 255, 255]));
    Ok(())
}

/// The engine's device is a Vulkan 1.1 one with nothing enabled, on the validated instance.
fn inside_an_ash_engine(host: &ashpipe::Device) -> Result {
    use ashpipe_pipeline::{Context, PipelineBuilder, Shader, spec, vk};

    let instance = host.instance().clone();
    let physical_device = host.physical_device();
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let instance_info = vk::InstanceCreateInfo::default().application_info(&application);
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(host.queue_family())
        .queue_priorities(&[1.0])];
    let device_info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let words = testkit::shader("saxpy.comp");

    // SAFETY: each object is made from valid infos, and destroyed after all that was made with it.
    unsafe {
        let device = instance.create_device(physical_device, &device_info, None)?;
        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(host.queue_family()),
            None,
        )?;
        let commands = device.allocate_command_buffers(
            &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
        )?[0];
        device.begin_command_buffer(commands, &Default::default())?;
        {
            let context = Context::from_ash(
                &instance,
                &instance_info,
                physical_device,
                &device,
                &device_info,
            )?;
            let shader = Shader::from_spirv(&words)?;
            let pipeline = PipelineBuilder::from_spirv(&context, &shader)
                .specialize(spec! { 0 => 128 })
                .build()?;
            device.cmd_bind_pipeline(commands, pipeline.bind_point(), pipeline.raw());
            let layout: vk::PipelineLayout = pipeline.layout().raw();

            assert_ne!(layout, vk::PipelineLayout::null());
            assert_eq!(pipeline.workgroup_size(), Some([128, 1, 1]));
            let by_name = PipelineBuilder::from_spirv(&context, &words)
                .specialize(spec! { "GROUP_SIZE" => 128 });
            assert_eq!(by_name.build()?.raw(), pipeline.raw());
            assert_eq!(context.abilities().enabled().api_version(), vk::API_VERSION_1_1);
            device.destroy_command_pool(pool, None);
        }
        device.destroy_device(None);
    }
    Ok(())
}

fn reflection_alone(_: &ashpipe::Device) -> Result {
    let bytes = std::fs::read(testkit::shader_path("saxpy.comp"))?;
    let module = ashpipe_reflect::Module::from_bytes(&bytes)?;
    let mut lines = Vec::new();
    for entry in module.entry_points() {
        lines.push(format!("{}: {} bindings", entry.name(), entry.bindings().len()));
    }
    assert_eq!(lines, ["main: 2 bindings"]);
    Ok(())
}

//! What an engine on plain ash has already: a device, memory, and a way to run commands.

#![allow(dead_code, reason = "each example uses a part of it")]

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use ash::vk;
use ashpipe_pipeline::{Context, Enabled};

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) struct Engine {
    pub(crate) context: ManuallyDrop<Context>,
    pub(crate) device: ash::Device,
    instance: ash::Instance,
    _entry: ash::Entry,
    family: u32,
    memory_types: Vec<vk::MemoryType>,
    buffers: Vec<vk::Buffer>,
    images: Vec<(vk::Image, vk::ImageView)>,
    memories: Vec<vk::DeviceMemory>,
}

/// A buffer that the host can reach. It lasts as long as its engine.
pub(crate) struct Buffer {
    pub(crate) raw: vk::Buffer,
    pub(crate) info: vk::BufferCreateInfo<'static>,
    pub(crate) mapped: NonNull<u8>,
}

pub(crate) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

impl Engine {
    /// The first device, with just what is `enabled`.
    pub(crate) fn new(enabled: Enabled) -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(enabled.api_version());
        let instance_info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: each object is made from a valid info, and `drop` destroys the context first.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&instance_info, None)?;
            let gpu =
                *instance.enumerate_physical_devices()?.first().ok_or("there is no device")?;
            let offered = instance.enumerate_device_extension_properties(gpu)?;
            for name in enabled.extensions() {
                if !offered.iter().any(|own| own.extension_name_as_c_str() == Ok(name)) {
                    return Err(format!("the device lacks {}", name.to_string_lossy()).into());
                }
            }

            let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let families = instance.get_physical_device_queue_family_properties(gpu);
            let family = families.iter().position(|own| own.queue_flags.contains(wanted));
            let family = family.ok_or("there is no queue for graphics and compute")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let device = enabled.with_create_info(|info| {
                instance.create_device(gpu, &info.queue_create_infos(&queues), None)
            })?;
            let context = Context::builder(&instance, gpu, &device, enabled).build()?;
            let memory = instance.get_physical_device_memory_properties(gpu);
            Ok(Self {
                context: ManuallyDrop::new(context),
                device,
                instance,
                _entry: entry,
                family,
                memory_types: memory.memory_types_as_slice().to_vec(),
                buffers: Vec::new(),
                images: Vec::new(),
                memories: Vec::new(),
            })
        }
    }

    /// # Safety
    ///
    /// `size` is not 0, and the device has the features for `usage`.
    pub(crate) unsafe fn buffer(
        &mut self,
        size: u64,
        usage: vk::BufferUsageFlags,
    ) -> Result<Buffer> {
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS) {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        // SAFETY: the caller's promise, and the memory is of a type that suits the buffer.
        unsafe {
            let raw = self.device.create_buffer(&info, None)?;
            self.buffers.push(raw);
            let needs = self.device.get_buffer_memory_requirements(raw);
            let allocation = memory_for(needs, HOST, &self.memory_types)?.push_next(&mut flags);
            let memory = self.device.allocate_memory(&allocation, None)?;
            self.memories.push(memory);
            self.device.bind_buffer_memory(raw, memory, 0)?;
            let mapped = self.device.map_memory(memory, 0, size, Default::default())?;
            let mapped = NonNull::new(mapped.cast()).ok_or("the buffer was not mapped")?;
            Ok(Buffer { raw, info, mapped })
        }
    }

    /// An image to draw to and copy from. It lasts as long as the engine.
    ///
    /// # Safety
    ///
    /// The device can make a colour target of this format and size.
    pub(crate) unsafe fn target(
        &mut self,
        format: vk::Format,
        size: vk::Extent2D,
    ) -> Result<(vk::Image, vk::ImageView)> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(size.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        // SAFETY: the caller's promise, and the memory is of a type that suits the image.
        unsafe {
            let image = self.device.create_image(&info, None)?;
            let needs = self.device.get_image_memory_requirements(image);
            let allocation =
                memory_for(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL, &self.memory_types)?;
            let memory = self.device.allocate_memory(&allocation, None)?;
            self.memories.push(memory);
            self.device.bind_image_memory(image, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(WHOLE_IMAGE);
            let view = self.device.create_image_view(&info, None)?;
            self.images.push((image, view));
            Ok((image, view))
        }
    }

    /// # Safety
    ///
    /// The commands are valid.
    pub(crate) unsafe fn run(&self, record: impl FnOnce(vk::CommandBuffer) -> Result) -> Result {
        // SAFETY: the caller's promise, and the device has a queue of that family.
        unsafe { submit_and_wait(&self.device, self.family, record) }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: all work has ended, and the examples drop their pipelines before their engine.
        unsafe {
            ManuallyDrop::drop(&mut self.context);
            for &buffer in &self.buffers {
                self.device.destroy_buffer(buffer, None);
            }
            for &(image, view) in &self.images {
                self.device.destroy_image_view(view, None);
                self.device.destroy_image(image, None);
            }
            for &memory in &self.memories {
                self.device.free_memory(memory, None);
            }
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// Memory that the host can read and write with no flush.
pub(crate) const HOST: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw()
        | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

pub(crate) fn memory_for<'a>(
    needs: vk::MemoryRequirements,
    flags: vk::MemoryPropertyFlags,
    types: &[vk::MemoryType],
) -> Result<vk::MemoryAllocateInfo<'a>> {
    for (index, ty) in (0..).zip(types) {
        if needs.memory_type_bits >> index & 1 == 1 && ty.property_flags.contains(flags) {
            return Ok(vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index));
        }
    }
    Err(format!("there is no memory that is {flags:?}").into())
}

/// Runs the commands that `record` makes, and lets the host see what they wrote.
///
/// # Safety
///
/// `device` has a queue of `family`, and the commands are valid.
pub(crate) unsafe fn submit_and_wait(
    device: &ash::Device,
    family: u32,
    record: impl FnOnce(vk::CommandBuffer) -> Result,
) -> Result {
    let barriers = [vk::MemoryBarrier::default()
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::HOST_READ)];
    let from = vk::PipelineStageFlags::ALL_COMMANDS;
    let to = vk::PipelineStageFlags::HOST;
    // SAFETY: the caller's promise, and the pool outlives the work.
    unsafe {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = device.create_command_pool(&info, None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
        let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?;
        device.begin_command_buffer(commands[0], &Default::default())?;
        record(commands[0])?;
        device.cmd_pipeline_barrier(commands[0], from, to, Default::default(), &barriers, &[], &[]);
        device.end_command_buffer(commands[0])?;

        let queue = device.get_device_queue(family, 0);
        let submits = [vk::SubmitInfo::default().command_buffers(&commands)];
        device.queue_submit(queue, &submits, vk::Fence::null())?;
        device.queue_wait_idle(queue)?;
        device.destroy_command_pool(pool, None);
    }
    Ok(())
}

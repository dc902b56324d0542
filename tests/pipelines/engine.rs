//! What an engine does for itself: keeping descriptors in each model, and recording raw commands.

use std::ptr::NonNull;

use ashpipe::layout::{Descriptor, DescriptorHeaps, DescriptorWrites, HeapBytes, PushConstants};
use ashpipe::{
    Access, Buffer, DescriptorModel, Device, Image, Pipeline, Sampler, SamplerDescription, vk,
};
use devicekit::Result;

use crate::support::{DEPTH, SIZE};

pub(crate) const ROOM: HeapBytes = HeapBytes { resources: 1 << 16, samplers: 1 << 12 };
pub(crate) const AREA: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: SIZE[0], height: SIZE[1] },
};

const BUFFER_USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
    vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT.as_raw()
        | vk::BufferUsageFlags::SAMPLER_DESCRIPTOR_BUFFER_EXT.as_raw()
        | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw(),
);

/// A buffer that the host can write, with an address.
pub(crate) struct Mapped<'d> {
    device: &'d Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub(crate) address: vk::DeviceAddress,
    pub(crate) bytes: &'d mut [u8],
}

impl<'d> Mapped<'d> {
    pub(crate) fn new(device: &'d Device, size: u64, usage: vk::BufferUsageFlags) -> Result<Self> {
        let raw = device.raw();
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let usage = usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        // SAFETY: each object is made from a valid info, and the bytes are mapped until it is dropped.
        unsafe {
            let buffer =
                raw.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
            let needs = raw.get_buffer_memory_requirements(buffer);
            let offered =
                device.instance().get_physical_device_memory_properties(device.physical_device());
            let mut types = (0..).zip(offered.memory_types_as_slice());
            let found = types.find(|(index, ty)| {
                needs.memory_type_bits >> index & 1 == 1 && ty.property_flags.contains(wanted)
            });
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(found.unwrap().0)
                .push_next(&mut flags);
            let memory = raw.allocate_memory(&info, None)?;
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let address = raw
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            let start = raw.map_memory(memory, 0, size, Default::default())?.cast::<u8>();
            start.write_bytes(0, size as usize);
            Ok(Self {
                device,
                buffer,
                memory,
                address,
                bytes: std::slice::from_raw_parts_mut(start, size as usize),
            })
        }
    }
}

impl Drop for Mapped<'_> {
    fn drop(&mut self) {
        // SAFETY: the tests wait for all that they submit.
        unsafe {
            self.device.raw().destroy_buffer(self.buffer, None);
            self.device.raw().free_memory(self.memory, None);
        }
    }
}

/// Keeps descriptors as one model says. Each set that it writes goes after the last.
pub(crate) struct Engine<'d> {
    device: &'d Device,
    model: DescriptorModel,
    heaps: Option<DescriptorHeaps>,
    memory: Option<Mapped<'d>>,
    free: HeapBytes,
    pools: Vec<vk::DescriptorPool>,
    samplers: Vec<Sampler>,
    views: Vec<vk::BufferView>,
}

impl<'d> Engine<'d> {
    pub(crate) fn new(device: &'d Device, model: DescriptorModel) -> Result<Self> {
        let mut memory = None;
        let mut heaps = None;
        if model == DescriptorModel::Buffer {
            memory = Some(Mapped::new(device, ROOM.resources.into(), BUFFER_USAGE)?);
        } else if model == DescriptorModel::Heap {
            let shared = device.context().device();
            let size = DescriptorHeaps::buffer_size(shared, ROOM);
            let mapped = memory.insert(Mapped::new(device, size, DescriptorHeaps::USAGE)?);
            let start = NonNull::from(&mut *mapped.bytes).cast();
            // SAFETY: the buffer is made for them, and is dropped after them.
            heaps = Some(unsafe { DescriptorHeaps::new(shared, ROOM, mapped.address, start) }?);
        }
        // Starting at 0 would hide an offset that is left out.
        let free = HeapBytes { resources: 1 << 15, samplers: 1 << 11 };
        Ok(Self {
            device,
            model,
            heaps,
            memory,
            free,
            pools: Vec::new(),
            samplers: Vec::new(),
            views: Vec::new(),
        })
    }

    pub(crate) fn heaps(&self) -> &DescriptorHeaps {
        self.heaps.as_ref().unwrap()
    }

    /// A whole 2D image, which will be in the `GENERAL` layout.
    pub(crate) fn image(&self, image: &Image, usage: vk::ImageUsageFlags) -> Descriptor {
        let info = vk::ImageCreateInfo::default()
            .usage(usage)
            .mip_levels(1)
            .samples(vk::SampleCountFlags::TYPE_1);
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        let view = vk::ImageViewCreateInfo::default()
            .image(image.raw())
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(image.format())
            .subresource_range(range);
        // SAFETY: that describes the image as far as it is read, and the tests keep it alive.
        unsafe {
            match self.model {
                DescriptorModel::Heap => {
                    Descriptor::heap_image(&info, &view, vk::ImageLayout::GENERAL)
                }
                _ => Descriptor::image(image.raw_view(), &info, &view, vk::ImageLayout::GENERAL),
            }
        }
    }

    pub(crate) fn sampler(&mut self, description: SamplerDescription) -> Result<Descriptor> {
        let info = description.raw();
        if self.model == DescriptorModel::Heap {
            // SAFETY: the tests' samplers need no feature.
            return Ok(unsafe { Descriptor::heap_sampler(&info) });
        }
        let sampler = self.device.sampler(description)?;
        // SAFETY: it was made from that info, and lives as long as this.
        let descriptor = unsafe { Descriptor::sampler(sampler.raw(), &info) };
        self.samplers.push(sampler);
        Ok(descriptor)
    }

    /// A buffer from `offset` on, as `R32_UINT`.
    pub(crate) fn texels(&mut self, buffer: &Buffer, offset: u64) -> Result<Descriptor> {
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw())
            .format(vk::Format::R32_UINT)
            .offset(offset)
            .range(vk::WHOLE_SIZE);
        let mut view = vk::BufferView::null();
        // SAFETY: the buffer is made for texels, and the view lives as long as this.
        unsafe {
            if self.model == DescriptorModel::Sets {
                view = self.device.raw().create_buffer_view(&info, None)?;
                self.views.push(view);
            }
            Ok(Descriptor::texel_buffer(view, &buffer_info(buffer), &info))
        }
    }

    /// Writes and binds each set that the pipeline uses.
    ///
    /// # Safety
    ///
    /// `commands` is recording, and this lives until they have run.
    pub(crate) unsafe fn bind(
        &mut self,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline,
        writes: &DescriptorWrites,
    ) -> Result {
        let raw = self.device.raw();
        let layout = pipeline.layout();
        let point = pipeline.bind_point();
        let buffers = ash::ext::descriptor_buffer::Device::new(self.device.instance(), raw);
        // SAFETY: the caller's promise. No two sets share bytes, and none is written twice.
        unsafe {
            if let Some(heaps) = &self.heaps {
                heaps.bind(commands);
            } else if let Some(memory) = &self.memory {
                let info = vk::DescriptorBufferBindingInfoEXT::default()
                    .address(memory.address)
                    .usage(BUFFER_USAGE);
                buffers.cmd_bind_descriptor_buffers(commands, &[info]);
            }
            for (index, set) in (0..).zip(layout.sets()) {
                if !layout.uses_set(index) {
                    continue;
                }
                if set.description().is_push_descriptor() {
                    writes.push(index, commands, point)?;
                } else if let (Some(heaps), Some(table)) = (&self.heaps, set.heap_table()) {
                    writes.write_to_heaps(index, heaps, self.free)?;
                    heaps.bind_table(commands, index, self.free)?;
                    self.free.resources += table.size().resources;
                    self.free.samplers += table.size().samplers;
                } else if let (Some(memory), Some(size)) = (&mut self.memory, set.buffer_size()) {
                    let offset = self.free.resources;
                    writes.write_to_buffer(index, &mut memory.bytes[offset as usize..])?;
                    buffers.cmd_set_descriptor_buffer_offsets(
                        commands,
                        point,
                        layout.raw(),
                        index,
                        &[0],
                        &[offset.into()],
                    );
                    self.free.resources += size as u32;
                } else {
                    let sizes = set.description().pool_sizes();
                    let info =
                        vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
                    let pool = raw.create_descriptor_pool(&info, None)?;
                    self.pools.push(pool);
                    let layouts = [set.raw()];
                    let info = vk::DescriptorSetAllocateInfo::default()
                        .descriptor_pool(pool)
                        .set_layouts(&layouts);
                    let sets = raw.allocate_descriptor_sets(&info)?;
                    writes.update(index, sets[0])?;
                    raw.cmd_bind_descriptor_sets(commands, point, layout.raw(), index, &sets, &[]);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        // SAFETY: the tests wait for all that they submit.
        unsafe {
            for &pool in &self.pools {
                self.device.raw().destroy_descriptor_pool(pool, None);
            }
            for &view in &self.views {
                self.device.raw().destroy_buffer_view(view, None);
            }
        }
    }
}

fn buffer_info(buffer: &Buffer) -> vk::BufferCreateInfo<'static> {
    vk::BufferCreateInfo::default().size(buffer.size()).usage(buffer.usage())
}

/// A buffer from `offset` on.
pub(crate) fn bytes_from(buffer: &Buffer, offset: u64) -> Descriptor {
    // SAFETY: that describes the buffer, and the tests keep it alive.
    unsafe { Descriptor::buffer(buffer.raw(), &buffer_info(buffer), offset..vk::WHOLE_SIZE) }
}

pub(crate) fn whole(buffer: &Buffer) -> Descriptor {
    bytes_from(buffer, 0)
}

/// What raw commands may read and write. The images are in the `GENERAL` layout meanwhile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Used<'a> {
    pub(crate) buffers: &'a [&'a Buffer],
    pub(crate) images: &'a [&'a Image],
}

/// Runs raw commands to their end, after all earlier work.
pub(crate) fn run(
    device: &Device,
    used: Used,
    record: impl FnOnce(vk::CommandBuffer) -> Result,
) -> Result {
    let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
    let access = vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE;
    let barriers = [vk::MemoryBarrier2::default()
        .src_stage_mask(stages)
        .src_access_mask(access)
        .dst_stage_mask(stages)
        .dst_access_mask(access)];
    let mut outcome = Ok(());
    device.run(|cmd| {
        // SAFETY: any queue has these stages, and any image that layout.
        unsafe {
            for buffer in used.buffers {
                cmd.prepare_buffer(buffer, stages, Access::WRITE)?;
            }
            for image in used.images {
                cmd.prepare_image(image, stages, Access::WRITE, vk::ImageLayout::GENERAL)?;
            }
            device.raw().cmd_pipeline_barrier2(
                cmd.raw(),
                &vk::DependencyInfo::default().memory_barriers(&barriers),
            );
        }
        outcome = record(cmd.raw());
        Ok(())
    })?;
    outcome
}

/// Like [`run`], within a pass that first clears the `targets`: colours to `color`, and depth to 1.
pub(crate) fn draw(
    device: &Device,
    targets: &[&Image],
    color: [f32; 4],
    used: Used,
    record: impl FnOnce(vk::CommandBuffer) -> Result,
) -> Result {
    let mut colors = Vec::new();
    let mut depth = None;
    for target in targets {
        let attachment = vk::RenderingAttachmentInfo::default()
            .image_view(target.raw_view())
            .image_layout(vk::ImageLayout::GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR);
        if target.format() == DEPTH {
            let depth_stencil = vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };
            depth = Some(attachment.clear_value(vk::ClearValue { depth_stencil }));
        } else {
            colors.push(
                attachment
                    .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: color } }),
            );
        }
    }
    let mut info =
        vk::RenderingInfo::default().render_area(AREA).layer_count(1).color_attachments(&colors);
    if let Some(depth) = &depth {
        info = info.depth_attachment(depth);
    }
    let images = [targets, used.images].concat();
    run(device, Used { images: &images, ..used }, |commands| {
        // SAFETY: the targets are of the canvas's size, and have been prepared.
        unsafe { device.raw().cmd_begin_rendering(commands, &info) };
        let outcome = record(commands);
        // SAFETY: the pass has begun.
        unsafe { device.raw().cmd_end_rendering(commands) };
        outcome
    })
}

/// Binds `pipeline`, a compute one, with `writes` and `push`, and runs one workgroup.
pub(crate) fn dispatch(
    engine: &mut Engine,
    pipeline: &Pipeline,
    writes: &DescriptorWrites,
    push: &PushConstants,
    used: Used,
) -> Result {
    let device = engine.device;
    run(device, used, |commands| {
        // SAFETY: all that the shader uses is bound, and outlives the commands.
        unsafe {
            pipeline.bind(commands);
            engine.bind(commands, pipeline, writes)?;
            push.record(commands)?;
            device.raw().cmd_dispatch(commands, 1, 1, 1);
        }
        Ok(())
    })
}

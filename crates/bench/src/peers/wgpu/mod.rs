//! wgpu, on Vulkan alone.

mod scene;

use anyhow::{Context, Result};
use wgpu::BufferUsages as Usage;

pub(crate) use self::scene::Scene;

pub(crate) struct Wgpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Wgpu {
    /// Opens the same GPU as `device`.
    pub(crate) fn new(device: &ashpipe::Device) -> Result<Self> {
        let backends = wgpu::Backends::VULKAN;
        let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..defaults });
        let adapters = pollster::block_on(instance.enumerate_adapters(backends));
        let adapter = adapters.iter().find(|adapter| adapter.get_info().name == device.name());
        let adapter = adapter.context("wgpu does not offer this device")?;
        let wanted =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wanted))?;
        Ok(Self { device, queue })
    }

    /// A buffer in the GPU's memory.
    pub(crate) fn buffer(&self, size: u64) -> wgpu::Buffer {
        self.buffer_for(size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// A buffer to [read](Self::read) others through.
    pub(crate) fn readback(&self, size: u64) -> wgpu::Buffer {
        self.buffer_for(size, Usage::MAP_READ | Usage::COPY_DST)
    }

    fn buffer_for(&self, size: u64, usage: Usage) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn write(&self, buffer: &wgpu::Buffer, data: &[u8]) {
        self.queue.write_buffer(buffer, 0, data);
    }

    pub(crate) fn read(&self, buffer: &wgpu::Buffer, readback: &wgpu::Buffer, output: &mut [u8]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, readback, 0, buffer.size());
        self.queue.submit([encoder.finish()]);
        readback.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.wait();
        output.copy_from_slice(&readback.get_mapped_range(..).unwrap());
        readback.unmap();
    }

    /// Submits the writes, and waits for them.
    pub(crate) fn finish(&self) {
        self.queue.submit([]);
        self.wait();
    }

    pub(crate) fn wait(&self) {
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }
}

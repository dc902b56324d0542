//! Failures that no driver makes on demand, from a function table with one entry replaced.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use ash::vk;
use ashpipe_pipeline::{Context, Enabled, Feature};

use super::instance::{API_VERSION, Instance};
use super::{Device, Gpu, RawDevice};
use crate::Error;

/// # Safety
///
/// `replacement` has the signature of the function called `name`.
unsafe fn device_with(name: &CStr, replacement: *const c_void) -> Device {
    let instance = Instance::new(false, &[]).unwrap();
    let enabled = Enabled::new(API_VERSION).feature(Feature::SYNCHRONIZATION2);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: every device has a queue in family 0, and `owner` outlives all that is made with it.
    unsafe {
        let physical_device = instance.raw.enumerate_physical_devices().unwrap()[0];
        let create = |info: vk::DeviceCreateInfo| {
            instance.raw.create_device(physical_device, &info.queue_create_infos(&queues), None)
        };
        let handle = enabled.with_create_info(create).unwrap().handle();
        let load = |wanted: &CStr| match instance.raw.get_device_proc_addr(handle, wanted.as_ptr())
        {
            _ if wanted == name => replacement,
            real => real.map_or(std::ptr::null(), |real| real as *const c_void),
        };
        let raw = ash::Device::load_with(load, handle);
        let owner = Arc::new(RawDevice { raw, physical_device, instance });
        let context = Context::builder(&owner.instance.raw, physical_device, &owner.raw, enabled);
        let context = context.owner(owner.clone()).build().unwrap();
        let queues = vec![super::ExtraQueue { family: 0, raw: owner.raw.get_device_queue(0, 0) }];
        Device::assemble(
            Gpu::new(owner, &context).unwrap(),
            context,
            queues,
            vk::QueueFlags::empty(),
        )
    }
}

#[test]
fn a_device_lost_in_submitting_stays_lost() {
    extern "system" fn submit(
        _: vk::Queue,
        _: u32,
        _: *const vk::SubmitInfo,
        _: vk::Fence,
    ) -> vk::Result {
        vk::Result::ERROR_DEVICE_LOST
    }
    // SAFETY: it has that signature.
    let device = unsafe { device_with(c"vkQueueSubmit", submit as *const c_void) };
    let buffer = device.buffer_from(&[0u32]).unwrap();
    assert!(matches!(device.submit(|cmd| cmd.fill(&buffer, 1)), Err(Error::DeviceLost)));
    assert!(matches!(buffer.read::<u32>(), Err(Error::DeviceLost)));
    assert!(matches!(device.wait_idle(), Err(Error::DeviceLost)));
}

#[test]
fn a_device_lost_in_waiting_is_an_error() {
    extern "system" fn wait(
        _: vk::Device,
        _: u32,
        _: *const vk::Fence,
        _: vk::Bool32,
        _: u64,
    ) -> vk::Result {
        vk::Result::ERROR_DEVICE_LOST
    }
    // SAFETY: it has that signature.
    let device = unsafe { device_with(c"vkWaitForFences", wait as *const c_void) };
    assert!(matches!(device.run(|_| Ok(())), Err(Error::DeviceLost)));
}

#[test]
fn a_failed_allocation_is_an_error() {
    extern "system" fn allocate(
        _: vk::Device,
        _: *const vk::MemoryAllocateInfo,
        _: *const vk::AllocationCallbacks,
        _: *mut vk::DeviceMemory,
    ) -> vk::Result {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
    }
    // SAFETY: it has that signature.
    let device = unsafe { device_with(c"vkAllocateMemory", allocate as *const c_void) };
    assert!(matches!(device.buffer(16), Err(Error::OutOfMemory(_))));
    assert_eq!(device.allocated_bytes(), 0);
}

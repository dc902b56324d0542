//! The functions that a device may have under several names, or that ash lacks.

use std::ffi::{CStr, CString, c_void};
use std::mem::transmute;

use ash::{ext, khr};

use super::newer;

/// Those of ash's panic when called on a device that lacks them.
pub(crate) struct Functions {
    pub(crate) push_descriptor: khr::push_descriptor::DeviceFn,
    pub(crate) buffer_address: khr::buffer_device_address::DeviceFn,
    pub(crate) acceleration_structure: khr::acceleration_structure::Device,
    pub(crate) descriptor_buffer: ext::descriptor_buffer::Device,
    pub(crate) heaps: Option<HeapFunctions>,
}

#[derive(Clone, Copy)]
pub(crate) struct HeapFunctions {
    pub(crate) bind_resources: newer::CmdBindResourceHeapEXT,
    pub(crate) bind_samplers: newer::CmdBindSamplerHeapEXT,
    pub(crate) push_data: newer::CmdPushDataEXT,
    pub(crate) write_resources: newer::WriteResourceDescriptorsEXT,
    pub(crate) write_samplers: newer::WriteSamplerDescriptorsEXT,
}

type Function = unsafe extern "system" fn();

/// The function called `name`, or null. It has the suffix of whichever extension the device has it
/// from, or none if a version took that in.
///
/// # Safety
///
/// `device` was created from `instance`.
#[doc(hidden)]
pub unsafe fn load_function(
    instance: &ash::Instance,
    device: &ash::Device,
    name: &CStr,
) -> *const c_void {
    let name = name.to_string_lossy();
    let stem = name.trim_end_matches("KHR").trim_end_matches("EXT");
    for spelling in [&*name, stem, &format!("{stem}EXT")] {
        let spelling = CString::new(spelling).unwrap_or_default();
        // SAFETY: the caller's promise, and any name may be asked for.
        let found = unsafe { instance.get_device_proc_addr(device.handle(), spelling.as_ptr()) };
        if let Some(function) = found {
            return function as *const c_void;
        }
    }
    std::ptr::null()
}

impl Functions {
    /// # Safety
    ///
    /// `device` was created from `instance`.
    pub(super) unsafe fn load(instance: &ash::Instance, device: &ash::Device) -> Self {
        // SAFETY: the caller's promise, and any name may be asked for.
        let load =
            |name: &CStr| unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) };
        // SAFETY: the caller's promise.
        let load_any = |name: &CStr| unsafe { load_function(instance, device, name) };
        Self {
            push_descriptor: khr::push_descriptor::DeviceFn::load(load_any),
            buffer_address: khr::buffer_device_address::DeviceFn::load(load_any),
            acceleration_structure: khr::acceleration_structure::Device::new(instance, device),
            descriptor_buffer: ext::descriptor_buffer::Device::new(instance, device),
            // SAFETY: `load` is Vulkan's own lookup.
            heaps: unsafe { HeapFunctions::load(load) },
        }
    }
}

impl HeapFunctions {
    /// # Safety
    ///
    /// `load` returns the Vulkan function of each name.
    unsafe fn load(load: impl Fn(&CStr) -> Option<Function>) -> Option<Self> {
        // SAFETY: each type is generated from the registry's declaration of that name.
        unsafe {
            Some(Self {
                bind_resources: transmute::<Function, newer::CmdBindResourceHeapEXT>(load(
                    c"vkCmdBindResourceHeapEXT",
                )?),
                bind_samplers: transmute::<Function, newer::CmdBindSamplerHeapEXT>(load(
                    c"vkCmdBindSamplerHeapEXT",
                )?),
                push_data: transmute::<Function, newer::CmdPushDataEXT>(load(c"vkCmdPushDataEXT")?),
                write_resources: transmute::<Function, newer::WriteResourceDescriptorsEXT>(load(
                    c"vkWriteResourceDescriptorsEXT",
                )?),
                write_samplers: transmute::<Function, newer::WriteSamplerDescriptorsEXT>(load(
                    c"vkWriteSamplerDescriptorsEXT",
                )?),
            })
        }
    }

    /// # Safety
    ///
    /// `commands` is recording on the device, and `bytes` are whole words that fit at `offset`.
    #[inline]
    pub(crate) unsafe fn push(&self, commands: ash::vk::CommandBuffer, offset: u32, bytes: &[u8]) {
        let data =
            newer::HostAddressRangeConstEXT { address: bytes.as_ptr().cast(), size: bytes.len() };
        let info = newer::PushDataInfoEXT { offset, data, ..Default::default() };
        // SAFETY: the caller's promise.
        unsafe { (self.push_data)(commands, &info) };
    }
}

/// The figures are those of `vulkan_core.h` on a 64-bit machine.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_generated_structs_lie_as_in_c() {
    use std::mem::offset_of;

    assert_eq!(size_of::<newer::BindHeapInfoEXT>(), 48);
    assert_eq!(offset_of!(newer::BindHeapInfoEXT, reserved_range_offset), 32);
    assert_eq!(size_of::<newer::PushDataInfoEXT>(), 40);
    assert_eq!(offset_of!(newer::PushDataInfoEXT, data), 24);
    assert_eq!(size_of::<newer::ImageDescriptorInfoEXT>(), 32);
    assert_eq!(size_of::<newer::ResourceDescriptorInfoEXT>(), 32);
    assert_eq!(offset_of!(newer::ResourceDescriptorInfoEXT, data), 24);
    assert_eq!(size_of::<newer::TexelBufferDescriptorInfoEXT>(), 40);
    assert_eq!(offset_of!(newer::TexelBufferDescriptorInfoEXT, address_range), 24);
}

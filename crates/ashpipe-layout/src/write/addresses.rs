//! The device addresses that descriptor buffers and heaps take in place of handles.

use ash::vk;

use super::buffer::check_buffer_usage;
use super::descriptor::{Contents, Descriptor};
use super::slot::Slot;
use crate::device::newer::DeviceAddressRangeKHR;
use crate::{BindError, DescriptorWrites, SharedDevice};

impl Descriptor {
    /// Checks that a buffer, as descriptor `element` of `slot`, can be asked for its address.
    pub(super) fn check_addressable(&self, slot: &Slot, element: u32) -> Result<(), BindError> {
        if let Contents::Buffer { usage, .. } | Contents::Texels { usage, .. } = self.0 {
            check_buffer_usage(usage, vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS, slot, element)?;
        }
        Ok(())
    }

    /// The bytes of a buffer, or the address of an acceleration structure. It is all 0 for the rest.
    ///
    /// # Safety
    ///
    /// It is bound on `device`, and is [addressable](Self::check_addressable).
    pub(super) unsafe fn address_range(&self, device: &SharedDevice) -> DeviceAddressRangeKHR {
        let functions = device.functions();
        match self.0 {
            Contents::Buffer { info: bytes, .. } | Contents::Texels { bytes, .. } => {
                let info = vk::BufferDeviceAddressInfo::default().buffer(bytes.buffer);
                let get = functions.buffer_address.get_buffer_device_address_khr;
                // SAFETY: the caller's promise. Whoever made the descriptor keeps the buffer alive.
                let start = unsafe { get(device.raw().handle(), &info) };
                DeviceAddressRangeKHR { address: start + bytes.offset, size: bytes.range }
            }
            Contents::AccelerationStructure(structure) => {
                let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
                    .acceleration_structure(structure);
                // SAFETY: as above.
                let address = unsafe {
                    functions
                        .acceleration_structure
                        .get_acceleration_structure_device_address(&info)
                };
                DeviceAddressRangeKHR { address, size: 0 }
            }
            _ => DeviceAddressRangeKHR::default(),
        }
    }
}

impl<T> DescriptorWrites<T> {
    /// Checks that `set` is complete, and that all its buffers have addresses.
    pub(super) fn check_addressable(&self, set: u32) -> Result<(), BindError> {
        self.check_complete(set)?;
        let slots = self.layout.table().set(set);
        for bound in self.in_set(set) {
            let slot = &slots[bound.at.slot as usize];
            if let Err(error) = bound.descriptor.check_addressable(slot, bound.at.element) {
                return Err(slot.locate(&self.layout, error));
            }
        }
        Ok(())
    }
}

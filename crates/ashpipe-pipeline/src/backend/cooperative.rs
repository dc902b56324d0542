//! Asking a physical device for its cooperative matrices and vectors.

use std::ffi::CStr;

use ash::{khr, nv, vk};
use ashpipe_layout::VulkanError;
use ashpipe_reflect::MatrixScope;

use super::newer::{
    CooperativeMatrixFlexibleDimensionsPropertiesNV, CooperativeVectorPropertiesNV,
};
use crate::profile::{Cooperative, Enabled, Feature, MatrixShape, VectorShape, scalar_type};

/// Each of the calls here has this form.
type ListCall<T> = unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut T) -> vk::Result;

pub(super) struct Asker<'a> {
    pub(super) entry: &'a ash::Entry,
    pub(super) instance: &'a ash::Instance,
    pub(super) physical_device: vk::PhysicalDevice,
}

impl Asker<'_> {
    /// # Safety
    ///
    /// The handles belong together, and the physical device has the extensions of `enabled`.
    pub(super) unsafe fn cooperative(&self, enabled: &Enabled) -> Result<Cooperative, VulkanError> {
        let mut offer = Cooperative::default();
        if enabled.has_extension(khr::cooperative_matrix::NAME) {
            // SAFETY: the device has the call's extension, and it lists this struct.
            let listed =
                unsafe { self.list(c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR") }?;
            offer.matrices.extend(listed.iter().filter_map(fixed_shape));
        }
        if enabled.has(Feature::COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS) {
            let call = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
            // SAFETY: as above.
            let listed = unsafe { self.list(call) }?;
            offer.matrices.extend(listed.iter().filter_map(flexible_shape));
        }
        if enabled.has_extension(nv::cooperative_matrix::NAME) {
            // SAFETY: as above.
            let listed = unsafe { self.list(c"vkGetPhysicalDeviceCooperativeMatrixPropertiesNV") }?;
            offer.nvidia_matrices.extend(listed.iter().filter_map(nvidia_shape));
        }
        if enabled.has(Feature::COOPERATIVE_VECTOR) {
            // SAFETY: as above.
            let listed = unsafe { self.list(c"vkGetPhysicalDeviceCooperativeVectorPropertiesNV") }?;
            offer.vectors.extend(listed.iter().map(vector_shape));
        }
        Ok(offer)
    }

    /// # Safety
    ///
    /// `name` is a [`ListCall`] for `T`, of an extension that the physical device has.
    unsafe fn list<T: Clone + Default>(&self, name: &'static CStr) -> Result<Vec<T>, VulkanError> {
        let failed = VulkanError::of(name.to_str().unwrap_or_default());
        // SAFETY: the instance is the entry's, and any name may be asked for.
        let found =
            unsafe { self.entry.get_instance_proc_addr(self.instance.handle(), name.as_ptr()) };
        let Some(found) = found else {
            return Err(failed(vk::Result::ERROR_EXTENSION_NOT_PRESENT));
        };
        // SAFETY: the caller promises the call's form.
        let call =
            unsafe { std::mem::transmute::<unsafe extern "system" fn(), ListCall<T>>(found) };

        let mut count = 0;
        // SAFETY: with no array, the call only counts.
        unsafe { call(self.physical_device, &mut count, std::ptr::null_mut()) }
            .result()
            .map_err(&failed)?;
        let mut listed = vec![T::default(); count as usize];
        // SAFETY: the array has room for `count`, and each element has its `sType`.
        unsafe { call(self.physical_device, &mut count, listed.as_mut_ptr()) }
            .result()
            .map_err(&failed)?;
        listed.truncate(count as usize);
        Ok(listed)
    }
}

fn fixed_shape(listed: &vk::CooperativeMatrixPropertiesKHR) -> Option<MatrixShape> {
    Some(MatrixShape {
        m: listed.m_size,
        n: listed.n_size,
        k: listed.k_size,
        a: scalar_type(listed.a_type)?,
        b: scalar_type(listed.b_type)?,
        c: scalar_type(listed.c_type)?,
        result: scalar_type(listed.result_type)?,
        scope: MatrixScope::from_raw(listed.scope.as_raw() as u32),
        saturates: listed.saturating_accumulation != vk::FALSE,
        is_flexible: false,
        workgroup_invocations: None,
    })
}

fn flexible_shape(listed: &CooperativeMatrixFlexibleDimensionsPropertiesNV) -> Option<MatrixShape> {
    let smallest = vk::CooperativeMatrixPropertiesKHR::default()
        .m_size(listed.m_granularity)
        .n_size(listed.n_granularity)
        .k_size(listed.k_granularity)
        .a_type(listed.a_type)
        .b_type(listed.b_type)
        .c_type(listed.c_type)
        .result_type(listed.result_type)
        .saturating_accumulation(listed.saturating_accumulation != vk::FALSE)
        .scope(listed.scope);
    let mut shape = fixed_shape(&smallest)?;
    shape.is_flexible = true;
    if shape.scope == MatrixScope::Workgroup {
        shape.workgroup_invocations = Some(listed.workgroup_invocations);
    }
    Some(shape)
}

fn nvidia_shape(listed: &vk::CooperativeMatrixPropertiesNV) -> Option<MatrixShape> {
    let same = vk::CooperativeMatrixPropertiesKHR::default()
        .m_size(listed.m_size)
        .n_size(listed.n_size)
        .k_size(listed.k_size)
        .a_type(listed.a_type)
        .b_type(listed.b_type)
        .c_type(listed.c_type)
        .result_type(listed.d_type)
        .scope(listed.scope);
    fixed_shape(&same)
}

fn vector_shape(listed: &CooperativeVectorPropertiesNV) -> VectorShape {
    VectorShape {
        input: listed.input_type,
        input_interpretation: listed.input_interpretation,
        matrix_interpretation: listed.matrix_interpretation,
        bias_interpretation: listed.bias_interpretation,
        result: listed.result_type,
        can_transpose: listed.transpose != vk::FALSE,
    }
}

/// The figures are those of `vulkan_core.h` on a 64-bit machine.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_generated_structs_lie_as_in_c() {
    use std::mem::offset_of;

    type Flexible = CooperativeMatrixFlexibleDimensionsPropertiesNV;
    assert_eq!(size_of::<Flexible>(), 56);
    assert_eq!(offset_of!(Flexible, m_granularity), 16);
    assert_eq!(offset_of!(Flexible, workgroup_invocations), 52);
    assert_eq!(size_of::<CooperativeVectorPropertiesNV>(), 40);
    assert_eq!(offset_of!(CooperativeVectorPropertiesNV, transpose), 36);
}

//! The functions of extensions that pipelines and shader objects are made and bound with.

use std::ffi::CStr;

use ash::{ext, khr, nv};
use ashpipe_layout::load_function;

use super::newer::CmdSetDepthClampRangeEXT;

/// Each of ash's panics when it is called on a device that lacks it.
pub(crate) struct Functions {
    pub(crate) objects: ext::shader_object::DeviceFn,
    pub(crate) local_read: khr::dynamic_rendering_local_read::DeviceFn,
    pub(super) executables: khr::pipeline_executable_properties::Device,
    pub(super) color_write: ext::color_write_enable::DeviceFn,
    pub(super) discard_rectangles: ext::discard_rectangles::DeviceFn,
    pub(super) exclusive_scissors: nv::scissor_exclusive::DeviceFn,
    pub(super) feedback_loop: ext::attachment_feedback_loop_dynamic_state::DeviceFn,
    pub(super) lines: khr::line_rasterization::DeviceFn,
    pub(super) sample_locations: ext::sample_locations::DeviceFn,
    pub(super) shading_rate: khr::fragment_shading_rate::DeviceFn,
    pub(super) shading_rate_image: nv::shading_rate_image::DeviceFn,
    pub(super) depth_clamp_range: Option<CmdSetDepthClampRangeEXT>,
}

impl Functions {
    /// # Safety
    ///
    /// `device` was created from `instance`.
    pub(crate) unsafe fn load(instance: &ash::Instance, device: &ash::Device) -> Self {
        // SAFETY: the caller's promise, and any name may be asked for.
        let find =
            |name: &CStr| unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) };
        // SAFETY: the caller's promise.
        let load = |name: &CStr| unsafe { load_function(instance, device, name) };
        let depth_clamp_range = find(c"vkCmdSetDepthClampRangeEXT").map(|function| {
            // SAFETY: the type is generated from the registry's declaration of that name.
            unsafe {
                std::mem::transmute::<unsafe extern "system" fn(), CmdSetDepthClampRangeEXT>(
                    function,
                )
            }
        });
        Self {
            objects: ext::shader_object::DeviceFn::load(load),
            local_read: khr::dynamic_rendering_local_read::DeviceFn::load(load),
            executables: khr::pipeline_executable_properties::Device::new(instance, device),
            color_write: ext::color_write_enable::DeviceFn::load(load),
            discard_rectangles: ext::discard_rectangles::DeviceFn::load(load),
            exclusive_scissors: nv::scissor_exclusive::DeviceFn::load(load),
            feedback_loop: ext::attachment_feedback_loop_dynamic_state::DeviceFn::load(load),
            lines: khr::line_rasterization::DeviceFn::load(load),
            sample_locations: ext::sample_locations::DeviceFn::load(load),
            shading_rate: khr::fragment_shading_rate::DeviceFn::load(load),
            shading_rate_image: nv::shading_rate_image::DeviceFn::load(load),
            depth_clamp_range,
        }
    }
}

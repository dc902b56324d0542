//! Stands between a device and the Vulkan loader, to watch its calls or make them fail.
//!
//! What it knows is kept for each thread, and a thread can use one such device at a time.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;

use anyhow::Context;
use ashpipe::{DeviceBuilder, ash, vk};

use crate::discrete;

/// What the driver has seen, and how it is to answer.
#[derive(Default)]
pub struct Driver {
    /// How often each function that can fail was called.
    pub calls: HashMap<&'static str, usize>,
    /// Whether the next device is to be [disguised](crate::discrete), whatever the others are.
    pub is_discrete: bool,
    /// What the next device is to say that it lacks.
    pub lack: Option<Lack>,
    /// Formats that a surface offers beside its own. A swapchain that has one is really made in
    /// the ordinary colour space.
    pub more_surface_formats: Vec<vk::SurfaceFormatKHR>,
    /// The colour space that the last swapchain asked for.
    pub color_space: Option<vk::ColorSpaceKHR>,
    /// The failure to come.
    pub failure: Option<Failure>,
    /// Allocating past this many bytes in all fails.
    pub memory_limit: Option<u64>,
    /// The descriptors that all pools so far were made for.
    pub pooled_descriptors: u64,
    /// The most descriptor sets that were allocated at one time.
    pub most_sets: usize,
    /// The flags of each build of an acceleration structure.
    pub structure_flags: Vec<vk::BuildAccelerationStructureFlagsKHR>,
    /// The most bytes of Vulkan memory that were allocated at one time.
    pub most_memory: u64,
    /// How many command pools there are.
    pub command_pools: usize,
    /// The source and destination stages of each global barrier that has been recorded.
    pub barriers: Vec<[vk::PipelineStageFlags2; 2]>,
    /// Each layout transition that has been recorded.
    pub transitions: Vec<Transition>,
    /// What each pass does with its targets when it begins and ends: the colours, and then depth.
    pub passes: Vec<Vec<(vk::AttachmentLoadOp, vk::AttachmentStoreOp)>>,
    /// The name of each label that has begun, and `None` for each end.
    pub labels: Vec<Option<String>>,
    /// The source and destination family of each transfer of ownership.
    pub transfers: Vec<[u32; 2]>,
    /// How many descriptors have been written.
    pub written_descriptors: u64,
    sets: HashMap<vk::DescriptorPool, usize>,
    memory: HashMap<vk::DeviceMemory, u64>,
    real: HashMap<String, Function>,
}

/// Something that lavapipe has, and some GPUs do not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    /// A queue that can draw.
    Graphics,
    /// `filterMinmaxImageComponentMapping`.
    MinmaxComponentMapping,
}

/// An image goes to `layout`, once the stages `after` are done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the summary names them")]
pub struct Transition {
    pub image: vk::Image,
    pub after: vk::PipelineStageFlags2,
    pub layout: vk::ImageLayout,
}

/// Makes one function fail.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// If this is `None`, it becomes the function that is called after `after` calls of any.
    pub function: Option<&'static str>,
    /// How many calls succeed first.
    pub after: usize,
    /// How many calls of the function then fail.
    pub times: usize,
    /// What they return.
    pub result: vk::Result,
}

impl Failure {
    /// Every call of `function` fails from now on.
    pub fn of(function: &'static str, result: vk::Result) -> Self {
        Self { function: Some(function), after: 0, times: usize::MAX, result }
    }
}

/// Runs `round` once for each call that it makes, with a failure to [`inject`] that strikes that
/// call, `times` times. A round returns what [`recover`] does. Returns the functions that failed.
///
/// # Errors
///
/// The first error of a round.
pub fn fail_each_call(
    times: usize,
    mut round: impl FnMut(Failure) -> crate::Result<Option<&'static str>>,
) -> crate::Result<BTreeSet<&'static str>> {
    let results = [vk::Result::ERROR_OUT_OF_HOST_MEMORY, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY];
    let mut failed = BTreeSet::new();
    for after in 0.. {
        let failure = Failure { function: None, after, times, result: results[after % 2] };
        match round(failure).with_context(|| format!("after {after} calls"))? {
            Some(function) => failed.insert(function),
            None => break,
        };
    }
    Ok(failed)
}

/// Has `failure` happen.
pub fn inject(failure: Failure) {
    with(|driver| driver.failure = Some(failure));
}

/// Ends the failure, and returns the function that it struck, if any.
pub fn recover() -> Option<&'static str> {
    with(|driver| driver.failure.take()?.function)
}

impl Driver {
    /// How many descriptor sets are allocated.
    pub fn sets(&self) -> usize {
        self.sets.values().sum()
    }

    /// How many bytes of Vulkan memory are allocated.
    pub fn memory(&self) -> u64 {
        self.memory.values().sum()
    }

    /// How often `function` was called.
    pub fn count(&self, function: &str) -> usize {
        self.calls.get(function).copied().unwrap_or(0)
    }

    fn note_transfer(&mut self, source: u32, destination: u32) {
        if source != destination {
            self.transfers.push([source, destination]);
        }
    }

    /// Counts a call, and says whether it fails.
    fn call(&mut self, function: &'static str) -> Option<vk::Result> {
        *self.calls.entry(function).or_default() += 1;
        let failure = self.failure.as_mut()?;
        if failure.function.is_some_and(|own| own != function) || failure.times == 0 {
            return None;
        }
        if failure.after > 0 {
            failure.after -= 1;
            return None;
        }
        failure.function = Some(function);
        failure.times -= 1;
        Some(failure.result)
    }
}

thread_local!(static DRIVER: RefCell<Driver> = RefCell::default());

/// Lends this thread's driver.
pub fn with<T>(then: impl FnOnce(&mut Driver) -> T) -> T {
    DRIVER.with_borrow_mut(then)
}

/// Has the calls of the device that `builder` makes go through this module.
pub fn intercepted(builder: DeviceBuilder) -> DeviceBuilder {
    let functions = ash::StaticFn { get_instance_proc_addr: instance_function };
    // SAFETY: each function is the system's, or calls that, or fails without doing anything.
    unsafe { builder.loader(ash::Entry::from_static_fn(functions)) }
}

type Function = unsafe extern "system" fn();

/// Calls the function that a wrapper stands for, as the `vk::PFN_` type given.
macro_rules! real {
    ($name:ident as $ty:ty, $($argument:expr),*) => {
        transmute::<Function, $ty>(with(|driver| driver.real[stringify!($name)]))($($argument),*)
    };
}

/// # Safety
///
/// `name` is a C string.
unsafe fn wrap(name: *const c_char, real: vk::PFN_vkVoidFunction) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let real = real?;
    let Some(wrapper) = watcher(&name).or(failer(&name)) else { return Some(real) };
    with(|driver| driver.real.insert(name.into(), real));
    // SAFETY: a wrapper has the signature of the function that it is listed under.
    Some(unsafe { transmute::<*const c_void, Function>(wrapper) })
}

unsafe extern "system" fn instance_function(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let is_discrete = discrete::is_on() || with(|driver| driver.is_discrete);
    let loader = if is_discrete { &discrete::DISGUISED } else { &discrete::SYSTEM };
    // SAFETY: the caller's arguments are handed on.
    unsafe { wrap(name, loader.get_instance_proc_addr(instance, name)) }
}

/// Wraps functions that only have to fail. Pointers and dispatchable handles are given as `usize`.
macro_rules! failers {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {
        fn failer(name: &str) -> Option<*const c_void> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn wrapper($($argument: $ty),*) -> vk::Result {
                    if let Some(failure) = with(|driver| driver.call(stringify!($name))) {
                        return failure;
                    }
                    // SAFETY: the caller's arguments are handed on.
                    unsafe {
                        real!($name as unsafe extern "system" fn($($ty),*) -> vk::Result, $($argument),*)
                    }
                }
                return Some(wrapper as *const c_void);
            })*
            None
        }
    };
}

failers! {
    vkAcquireNextImageKHR(a: usize, b: u64, c: u64, d: u64, e: u64, f: usize);
    vkAllocateCommandBuffers(a: usize, b: usize, c: usize);
    vkBeginCommandBuffer(a: usize, b: usize);
    vkBindBufferMemory(a: usize, b: u64, c: u64, d: u64);
    vkBindImageMemory(a: usize, b: u64, c: u64, d: u64);
    vkCreateAccelerationStructureKHR(a: usize, b: usize, c: usize, d: usize);
    vkCreateBuffer(a: usize, b: usize, c: usize, d: usize);
    vkCreateBufferView(a: usize, b: usize, c: usize, d: usize);
    vkCreateComputePipelines(a: usize, b: u64, c: u32, d: usize, e: usize, f: usize);
    vkCreateDebugUtilsMessengerEXT(a: usize, b: usize, c: usize, d: usize);
    vkCreateDescriptorSetLayout(a: usize, b: usize, c: usize, d: usize);
    vkCreateDevice(a: usize, b: usize, c: usize, d: usize);
    vkCreateFence(a: usize, b: usize, c: usize, d: usize);
    vkCreateGraphicsPipelines(a: usize, b: u64, c: u32, d: usize, e: usize, f: usize);
    vkCreateImage(a: usize, b: usize, c: usize, d: usize);
    vkCreateImageView(a: usize, b: usize, c: usize, d: usize);
    vkCreatePipelineLayout(a: usize, b: usize, c: usize, d: usize);
    vkCreateQueryPool(a: usize, b: usize, c: usize, d: usize);
    vkCreateSampler(a: usize, b: usize, c: usize, d: usize);
    vkCreateSemaphore(a: usize, b: usize, c: usize, d: usize);
    vkCreateShaderModule(a: usize, b: usize, c: usize, d: usize);
    vkCreateShadersEXT(a: usize, b: u32, c: usize, d: usize, e: usize);
    vkEndCommandBuffer(a: usize);
    vkEnumerateDeviceExtensionProperties(a: usize, b: usize, c: usize, d: usize);
    vkEnumeratePhysicalDevices(a: usize, b: usize, c: usize);
    vkGetFenceStatus(a: usize, b: u64);
    vkGetPhysicalDeviceImageFormatProperties(a: usize, b: i32, c: i32, d: i32, e: u32, f: u32, g: usize);
    vkGetPhysicalDeviceSurfaceCapabilitiesKHR(a: usize, b: u64, c: usize);
    vkGetPhysicalDeviceSurfaceSupportKHR(a: usize, b: u32, c: u64, d: usize);
    vkGetSwapchainImagesKHR(a: usize, b: u64, c: usize, d: usize);
    vkMapMemory(a: usize, b: u64, c: u64, d: u64, e: u32, f: usize);
    vkQueuePresentKHR(a: usize, b: usize);
    vkQueueSubmit(a: usize, b: u32, c: usize, d: u64);
    vkQueueWaitIdle(a: usize);
    vkResetCommandPool(a: usize, b: u64, c: u32);
    vkResetFences(a: usize, b: u32, c: usize);
    vkWaitForFences(a: usize, b: u32, c: usize, d: u32, e: u64);
}

/// Wraps functions whose arguments matter. In each body, `real!` hands the call on.
macro_rules! watchers {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        fn watcher(name: &str) -> Option<*const c_void> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn wrapper($($argument: $ty),*) $(-> $result)? {
                    // SAFETY: the caller's arguments are valid, and are read or handed on.
                    unsafe { $body }
                }
                return Some(wrapper as *const c_void);
            })*
            None
        }
    };
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

watchers! {
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        wrap(name, real!(vkGetDeviceProcAddr as vk::PFN_vkGetDeviceProcAddr, device, name))
    }

    fn vkGetPhysicalDeviceQueueFamilyProperties(device: vk::PhysicalDevice, count: *mut u32, families: *mut vk::QueueFamilyProperties) {
        real!(vkGetPhysicalDeviceQueueFamilyProperties as vk::PFN_vkGetPhysicalDeviceQueueFamilyProperties, device, count, families);
        if families.is_null() || with(|driver| driver.lack) != Some(Lack::Graphics) {
            return;
        }
        for family in std::slice::from_raw_parts_mut(families, *count as usize) {
            family.queue_flags &= !vk::QueueFlags::GRAPHICS;
        }
    }

    fn vkGetPhysicalDeviceProperties2(device: vk::PhysicalDevice, head: *mut vk::PhysicalDeviceProperties2) {
        real!(vkGetPhysicalDeviceProperties2 as vk::PFN_vkGetPhysicalDeviceProperties2, device, head);
        if with(|driver| driver.lack) != Some(Lack::MinmaxComponentMapping) {
            return;
        }
        let mut link = head.cast::<vk::BaseOutStructure>();
        while !link.is_null() {
            if (*link).s_type == vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES {
                (*link.cast::<vk::PhysicalDeviceVulkan12Properties>()).filter_minmax_image_component_mapping = vk::FALSE;
            }
            if (*link).s_type == vk::StructureType::PHYSICAL_DEVICE_SAMPLER_FILTER_MINMAX_PROPERTIES {
                (*link.cast::<vk::PhysicalDeviceSamplerFilterMinmaxProperties>()).filter_minmax_image_component_mapping = vk::FALSE;
            }
            link = (*link).p_next;
        }
    }

    fn vkGetPhysicalDeviceSurfaceFormatsKHR(device: vk::PhysicalDevice, surface: vk::SurfaceKHR, count: *mut u32, formats: *mut vk::SurfaceFormatKHR) -> vk::Result {
        if let Some(failure) = with(|driver| driver.call("vkGetPhysicalDeviceSurfaceFormatsKHR")) {
            return failure;
        }
        let result = real!(vkGetPhysicalDeviceSurfaceFormatsKHR as vk::PFN_vkGetPhysicalDeviceSurfaceFormatsKHR, device, surface, count, formats);
        // ash makes room for the count that it was told first, which includes these.
        for format in with(|driver| driver.more_surface_formats.clone()) {
            if !formats.is_null() {
                formats.add(*count as usize).write(format);
            }
            *count += 1;
        }
        result
    }

    fn vkCreateSwapchainKHR(device: vk::Device, info: *const vk::SwapchainCreateInfoKHR, callbacks: Callbacks, swapchain: *mut vk::SwapchainKHR) -> vk::Result {
        if let Some(failure) = with(|driver| driver.call("vkCreateSwapchainKHR")) {
            return failure;
        }
        let mut info = *info;
        with(|driver| {
            driver.color_space = Some(info.image_color_space);
            if !driver.more_surface_formats.is_empty() {
                info.image_color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
            }
        });
        real!(vkCreateSwapchainKHR as vk::PFN_vkCreateSwapchainKHR, device, &info, callbacks, swapchain)
    }

    fn vkAllocateMemory(device: vk::Device, info: *const vk::MemoryAllocateInfo, callbacks: Callbacks, memory: *mut vk::DeviceMemory) -> vk::Result {
        let info = *info;
        if let Some(failure) = with(|driver| driver.call("vkAllocateMemory")) {
            return failure;
        }
        let total = with(|driver| driver.memory()) + info.allocation_size;
        if with(|driver| driver.memory_limit).is_some_and(|limit| total > limit) {
            return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        let result = real!(vkAllocateMemory as vk::PFN_vkAllocateMemory, device, &info, callbacks, memory);
        with(|driver| {
            driver.memory.insert(*memory, info.allocation_size);
            driver.most_memory = driver.most_memory.max(total);
        });
        result
    }

    fn vkFreeMemory(device: vk::Device, memory: vk::DeviceMemory, callbacks: Callbacks) {
        with(|driver| driver.memory.remove(&memory));
        real!(vkFreeMemory as vk::PFN_vkFreeMemory, device, memory, callbacks)
    }

    fn vkCreateCommandPool(device: vk::Device, info: *const vk::CommandPoolCreateInfo, callbacks: Callbacks, pool: *mut vk::CommandPool) -> vk::Result {
        if let Some(failure) = with(|driver| driver.call("vkCreateCommandPool")) {
            return failure;
        }
        with(|driver| driver.command_pools += 1);
        real!(vkCreateCommandPool as vk::PFN_vkCreateCommandPool, device, info, callbacks, pool)
    }

    fn vkDestroyCommandPool(device: vk::Device, pool: vk::CommandPool, callbacks: Callbacks) {
        with(|driver| driver.command_pools -= 1);
        real!(vkDestroyCommandPool as vk::PFN_vkDestroyCommandPool, device, pool, callbacks)
    }

    fn vkCmdPipelineBarrier2(commands: vk::CommandBuffer, info: *const vk::DependencyInfo) {
        for index in 0..(*info).memory_barrier_count as usize {
            let barrier = *(*info).p_memory_barriers.add(index);
            with(|driver| driver.barriers.push([barrier.src_stage_mask, barrier.dst_stage_mask]));
        }
        for index in 0..(*info).image_memory_barrier_count as usize {
            let barrier = *(*info).p_image_memory_barriers.add(index);
            let vk::ImageMemoryBarrier2 { image, src_stage_mask: after, new_layout: layout, .. } = barrier;
            with(|driver| driver.transitions.push(Transition { image, after, layout }));
            with(|driver| driver.note_transfer(barrier.src_queue_family_index, barrier.dst_queue_family_index));
        }
        for index in 0..(*info).buffer_memory_barrier_count as usize {
            let barrier = *(*info).p_buffer_memory_barriers.add(index);
            with(|driver| driver.note_transfer(barrier.src_queue_family_index, barrier.dst_queue_family_index));
        }
        real!(vkCmdPipelineBarrier2 as vk::PFN_vkCmdPipelineBarrier2, commands, info)
    }

    fn vkCmdBeginRendering(commands: vk::CommandBuffer, info: *const vk::RenderingInfo) {
        let mut targets = Vec::new();
        for index in 0..(*info).color_attachment_count as usize {
            targets.push(*(*info).p_color_attachments.add(index));
        }
        targets.extend((*info).p_depth_attachment.as_ref());
        with(|driver| driver.passes.push(targets.iter().map(|target| (target.load_op, target.store_op)).collect()));
        real!(vkCmdBeginRendering as vk::PFN_vkCmdBeginRendering, commands, info)
    }

    fn vkCmdBeginDebugUtilsLabelEXT(commands: vk::CommandBuffer, label: *const vk::DebugUtilsLabelEXT) {
        let name = CStr::from_ptr((*label).p_label_name).to_string_lossy().into_owned();
        with(|driver| driver.labels.push(Some(name)));
        real!(vkCmdBeginDebugUtilsLabelEXT as vk::PFN_vkCmdBeginDebugUtilsLabelEXT, commands, label)
    }

    fn vkCmdEndDebugUtilsLabelEXT(commands: vk::CommandBuffer) {
        with(|driver| driver.labels.push(None));
        real!(vkCmdEndDebugUtilsLabelEXT as vk::PFN_vkCmdEndDebugUtilsLabelEXT, commands)
    }

    fn vkUpdateDescriptorSets(device: vk::Device, count: u32, writes: *const vk::WriteDescriptorSet, copy_count: u32, copies: *const vk::CopyDescriptorSet) {
        for write in std::slice::from_raw_parts(writes, count as usize) {
            with(|driver| driver.written_descriptors += u64::from(write.descriptor_count));
        }
        real!(vkUpdateDescriptorSets as vk::PFN_vkUpdateDescriptorSets, device, count, writes, copy_count, copies)
    }

    fn vkCreateDescriptorPool(device: vk::Device, info: *const vk::DescriptorPoolCreateInfo, callbacks: Callbacks, pool: *mut vk::DescriptorPool) -> vk::Result {
        if let Some(failure) = with(|driver| driver.call("vkCreateDescriptorPool")) {
            return failure;
        }
        for size in std::slice::from_raw_parts((*info).p_pool_sizes, (*info).pool_size_count as usize) {
            with(|driver| driver.pooled_descriptors += u64::from(size.descriptor_count));
        }
        real!(vkCreateDescriptorPool as vk::PFN_vkCreateDescriptorPool, device, info, callbacks, pool)
    }

    fn vkAllocateDescriptorSets(device: vk::Device, info: *const vk::DescriptorSetAllocateInfo, sets: *mut vk::DescriptorSet) -> vk::Result {
        if let Some(failure) = with(|driver| driver.call("vkAllocateDescriptorSets")) {
            return failure;
        }
        with(|driver| {
            *driver.sets.entry((*info).descriptor_pool).or_default() += (*info).descriptor_set_count as usize;
            driver.most_sets = driver.most_sets.max(driver.sets());
        });
        real!(vkAllocateDescriptorSets as vk::PFN_vkAllocateDescriptorSets, device, info, sets)
    }

    fn vkResetDescriptorPool(device: vk::Device, pool: vk::DescriptorPool, flags: vk::DescriptorPoolResetFlags) -> vk::Result {
        with(|driver| driver.sets.remove(&pool));
        real!(vkResetDescriptorPool as vk::PFN_vkResetDescriptorPool, device, pool, flags)
    }

    fn vkDestroyDescriptorPool(device: vk::Device, pool: vk::DescriptorPool, callbacks: Callbacks) {
        with(|driver| driver.sets.remove(&pool));
        real!(vkDestroyDescriptorPool as vk::PFN_vkDestroyDescriptorPool, device, pool, callbacks)
    }

    fn vkCmdBuildAccelerationStructuresKHR(commands: vk::CommandBuffer, count: u32, infos: *const vk::AccelerationStructureBuildGeometryInfoKHR, ranges: *const *const vk::AccelerationStructureBuildRangeInfoKHR) {
        with(|driver| driver.structure_flags.push((*infos).flags));
        real!(vkCmdBuildAccelerationStructuresKHR as vk::PFN_vkCmdBuildAccelerationStructuresKHR, commands, count, infos, ranges)
    }
}

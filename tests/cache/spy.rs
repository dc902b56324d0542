//! Stands between contexts and the driver, to count their calls, fail them or hold them up. It does
//! not see ray-tracing pipelines being created, so its contexts must build none.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::num::NonZero;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use ashpipe::{Context, Device, ash, vk};
use devicekit::Result;

/// The wrapped functions find their spy by the device that they are called on.
static SPIES: Mutex<BTreeMap<vk::Device, Arc<Shared>>> = Mutex::new(BTreeMap::new());

const REFUSAL: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

/// What the driver has seen, and how it is to answer.
#[derive(Default)]
pub(crate) struct Driver {
    /// Calls that create a pipeline or a library, failed ones included.
    pub(crate) compiles: usize,
    /// Objects that were created and not yet destroyed.
    pub(crate) objects: usize,
    /// The cache and the flags of the last compile.
    pub(crate) last_compile: (vk::PipelineCache, vk::PipelineCreateFlags),
    /// What the last pipeline cache was to start from. The real driver is not given it.
    pub(crate) initial_data: Vec<u8>,
    /// What every pipeline cache claims to hold.
    pub(crate) cache_data: Vec<u8>,
    /// How many of the next compiles fail.
    pub(crate) failing_compiles: usize,
    /// After how many more objects one fails to be created.
    pub(crate) failing_object: Option<usize>,
    /// Whether creating a sampler fails.
    pub(crate) refuses_samplers: bool,
    gate: GateState,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum GateState {
    #[default]
    Open,
    Shut,
    Reached,
}

struct Shared {
    real: ash::DeviceFnV1_0,
    driver: Mutex<Driver>,
    gate_moved: Condvar,
}

pub(crate) struct Spy {
    host: Device,
    wrapped: ash::Device,
    shared: Arc<Shared>,
}

impl Spy {
    /// A device can have one spy at a time, which must outlive what its contexts make.
    pub(crate) fn on(host: &Device) -> Self {
        let handle = host.raw().handle();
        let real = host.raw().fp_v1_0().clone();
        let shared =
            Arc::new(Shared { real, driver: Mutex::default(), gate_moved: Condvar::new() });
        SPIES.lock().unwrap().insert(handle, shared.clone());
        let load = |name: &CStr| {
            // SAFETY: the device belongs to the instance.
            let real = unsafe { host.instance().get_device_proc_addr(handle, name.as_ptr()) };
            wrapper(name).or(real.map(|real| real as _)).unwrap_or(std::ptr::null())
        };
        // SAFETY: each function has the signature that its name calls for.
        let wrapped = unsafe { ash::Device::load_with(load, handle) };
        Self { wrapped, host: host.clone(), shared }
    }

    /// A new context, with empty caches.
    pub(crate) fn context(&self) -> Result<Context> {
        self.context_with_threads(1)
    }

    pub(crate) fn context_with_threads(&self, threads: usize) -> Result<Context> {
        let host = &self.host;
        let enabled = host.context().abilities().enabled().clone();
        // SAFETY: this is what the host was created with, and the context keeps the host alive.
        let builder = unsafe {
            Context::builder(host.instance(), host.physical_device(), &self.wrapped, enabled)
        };
        Ok(builder.threads(NonZero::try_from(threads)?).owner(host.clone()).build()?)
    }

    pub(crate) fn driver(&self) -> MutexGuard<'_, Driver> {
        self.shared.driver()
    }

    pub(crate) fn compiles(&self) -> usize {
        self.driver().compiles
    }

    pub(crate) fn objects(&self) -> usize {
        self.driver().objects
    }

    /// Calls `start`, which has another thread compile, and returns once that is in the driver. It
    /// stays there until the gate is dropped; other compiles pass.
    pub(crate) fn hold<T>(&self, start: impl FnOnce() -> T) -> (T, Gate<'_>) {
        self.shared.move_gate(GateState::Shut);
        let gate = Gate(&self.shared);
        let started = start();
        self.shared.wait_while_gate(GateState::Shut);
        (started, gate)
    }
}

pub(crate) struct Gate<'a>(&'a Shared);

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        self.0.move_gate(GateState::Open);
    }
}

impl Shared {
    fn of(device: vk::Device) -> Arc<Self> {
        SPIES.lock().unwrap()[&device].clone()
    }

    /// A failed assertion may poison the lock, and the destructors that follow still need it.
    fn driver(&self) -> MutexGuard<'_, Driver> {
        self.driver.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn move_gate(&self, state: GateState) {
        self.driver().gate = state;
        self.gate_moved.notify_all();
    }

    fn wait_while_gate(&self, state: GateState) {
        drop(self.gate_moved.wait_while(self.driver(), |driver| driver.gate == state));
    }

    fn create(&self, real: impl FnOnce() -> vk::Result) -> vk::Result {
        let mut driver = self.driver();
        let fails = driver.failing_object == Some(0);
        driver.failing_object = driver.failing_object.and_then(|left| left.checked_sub(1));
        drop(driver);
        let result = if fails { REFUSAL } else { real() };
        self.driver().objects += usize::from(result == vk::Result::SUCCESS);
        result
    }

    fn compile(
        &self,
        call: (vk::PipelineCache, vk::PipelineCreateFlags),
        real: impl FnOnce() -> vk::Result,
    ) -> vk::Result {
        let mut driver = self.driver();
        let fails = driver.failing_compiles > 0;
        let is_held = driver.gate == GateState::Shut;
        driver.failing_compiles -= usize::from(fails);
        driver.compiles += 1;
        driver.last_compile = call;
        if is_held {
            driver.gate = GateState::Reached;
            self.gate_moved.notify_all();
            drop(driver);
            self.wait_while_gate(GateState::Reached);
        } else {
            drop(driver);
        }
        if fails { REFUSAL } else { self.create(real) }
    }
}

type Callbacks<'a> = *const vk::AllocationCallbacks<'a>;

/// Each of these makes the wrapper of one function, and gives its address.
macro_rules! wrap {
    (create $name:ident($info:ident) -> $handle:ident $(unless $refuses:ident)?) => {{
        unsafe extern "system" fn $name(
            device: vk::Device,
            info: *const vk::$info,
            callbacks: Callbacks,
            created: *mut vk::$handle,
        ) -> vk::Result {
            let spy = Shared::of(device);
            $(if spy.driver().$refuses { return REFUSAL; })?
            // SAFETY: the arguments are the caller's.
            spy.create(|| unsafe { (spy.real.$name)(device, info, callbacks, created) })
        }
        $name as *const c_void
    }};
    (compile $name:ident($info:ident)) => {{
        unsafe extern "system" fn $name(
            device: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info,
            callbacks: Callbacks,
            created: *mut vk::Pipeline,
        ) -> vk::Result {
            let spy = Shared::of(device);
            // SAFETY: the arguments are the caller's, who gives at least one info.
            unsafe {
                let real = || (spy.real.$name)(device, cache, count, infos, callbacks, created);
                spy.compile((cache, (*infos).flags), real)
            }
        }
        $name as *const c_void
    }};
    (destroy $name:ident($handle:ident)) => {{
        unsafe extern "system" fn $name(device: vk::Device, raw: vk::$handle, callbacks: Callbacks) {
            let spy = Shared::of(device);
            spy.driver().objects -= usize::from(!vk::Handle::is_null(raw));
            // SAFETY: the arguments are the caller's.
            unsafe { (spy.real.$name)(device, raw, callbacks) }
        }
        $name as *const c_void
    }};
}

#[rustfmt::skip]
fn wrapper(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_str().ok()? {
        "vkCreateComputePipelines" => wrap!(compile create_compute_pipelines(ComputePipelineCreateInfo)),
        "vkCreateGraphicsPipelines" => wrap!(compile create_graphics_pipelines(GraphicsPipelineCreateInfo)),
        "vkCreateShaderModule" => wrap!(create create_shader_module(ShaderModuleCreateInfo) -> ShaderModule),
        "vkCreateSampler" => wrap!(create create_sampler(SamplerCreateInfo) -> Sampler unless refuses_samplers),
        "vkCreatePipelineLayout" => wrap!(create create_pipeline_layout(PipelineLayoutCreateInfo) -> PipelineLayout),
        "vkCreateDescriptorSetLayout" => wrap!(create create_descriptor_set_layout(DescriptorSetLayoutCreateInfo) -> DescriptorSetLayout),
        "vkDestroyPipeline" => wrap!(destroy destroy_pipeline(Pipeline)),
        "vkDestroyShaderModule" => wrap!(destroy destroy_shader_module(ShaderModule)),
        "vkDestroySampler" => wrap!(destroy destroy_sampler(Sampler)),
        "vkDestroyPipelineLayout" => wrap!(destroy destroy_pipeline_layout(PipelineLayout)),
        "vkDestroyDescriptorSetLayout" => wrap!(destroy destroy_descriptor_set_layout(DescriptorSetLayout)),
        "vkDestroyPipelineCache" => wrap!(destroy destroy_pipeline_cache(PipelineCache)),
        "vkCreatePipelineCache" => create_pipeline_cache as _,
        "vkGetPipelineCacheData" => get_pipeline_cache_data as _,
        _ => return None,
    })
}

unsafe extern "system" fn create_pipeline_cache(
    device: vk::Device,
    info: *const vk::PipelineCacheCreateInfo,
    callbacks: Callbacks,
    created: *mut vk::PipelineCache,
) -> vk::Result {
    let spy = Shared::of(device);
    let empty = vk::PipelineCacheCreateInfo::default();
    // SAFETY: the caller's info is valid, and so is an empty one.
    unsafe {
        spy.driver().initial_data = match (*info).initial_data_size {
            0 => Vec::new(),
            size => std::slice::from_raw_parts((*info).p_initial_data.cast(), size).to_vec(),
        };
        spy.create(|| (spy.real.create_pipeline_cache)(device, &empty, callbacks, created))
    }
}

unsafe extern "system" fn get_pipeline_cache_data(
    device: vk::Device,
    _: vk::PipelineCache,
    size: *mut usize,
    data: *mut c_void,
) -> vk::Result {
    let spy = Shared::of(device);
    let held = &spy.driver().cache_data;
    // SAFETY: `data` is null, or has room for `size` bytes.
    unsafe {
        *size = if data.is_null() { held.len() } else { held.len().min(*size) };
        if !data.is_null() {
            data.cast::<u8>().copy_from(held.as_ptr(), *size);
        }
    }
    vk::Result::SUCCESS
}

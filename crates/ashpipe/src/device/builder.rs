//! Choosing a physical device, and creating a device on it.

use std::ffi::{CStr, CString};
use std::num::NonZero;

use ash::vk::{self, PhysicalDeviceType as Kind, QueueFlags};
use ash::{ext, khr};
use ashpipe_pipeline::reflect::Capability;
use ashpipe_pipeline::{Abilities, Enabled, Feature, Requirements};

use super::RawDevice;
use super::instance::Instance;
use super::layer::LayerOptions;
use super::loader::Loader;
use super::messages::{self, Listener};
use crate::error::failed;
use crate::{Device, Error, Message, Result};

/// Chooses a physical device, and creates a [`Device`] on it. Get one from [`Device::builder`].
///
/// By default it takes the best device that has Vulkan 1.3, and turns on each supported feature that
/// shaders may need. Three environment variables change the defaults:
///
/// | variable | is as |
/// | --- | --- |
/// | `ASHPIPE_DEVICE=NAME` | [`choose`](Self::choose) |
/// | `ASHPIPE_VALIDATION=1` | [`validation`](Self::validation), with messages on standard error if the program has no logger |
/// | `ASHPIPE_PRINTF=1` | [`shader_printf`](Self::shader_printf) |
///
/// # Examples
///
/// ```no_run
/// use ashpipe::{Device, Feature};
///
/// let device = Device::builder()
///     .feature(Feature::SHADER_FLOAT64)
///     .validation(cfg!(debug_assertions))
///     .build()?;
/// println!("running on {}", device.name());
/// # Ok::<(), ashpipe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until it is built"]
pub struct DeviceBuilder {
    choice: Option<String>,
    layer: LayerOptions,
    requirements: Requirements,
    withheld: Vec<Feature>,
    extensions: Vec<CString>,
    /// What the caller has given their word for. Its version means nothing.
    vouched: Enabled,
    instance_extensions: Vec<CString>,
    queues: Vec<QueueFlags>,
    threads: Option<NonZero<usize>>,
    loader: Option<Loader>,
}

struct Candidate {
    raw: vk::PhysicalDevice,
    supported: Abilities,
}

/// What a candidate would be created with. The first queue is ashpipe's own.
struct Recipe {
    enabled: Enabled,
    queues: Vec<QueueSlot>,
}

/// Where a queue is among those of a physical device.
#[derive(Clone, Copy)]
pub(super) struct QueueSlot {
    pub(super) family: u32,
    pub(super) index: u32,
}

impl DeviceBuilder {
    pub(super) fn new() -> Self {
        Self {
            choice: std::env::var("ASHPIPE_DEVICE").ok().filter(|choice| !choice.is_empty()),
            layer: LayerOptions {
                validates: messages::is_validation_asked_for(),
                prints: messages::is_printf_asked_for(),
                listener: None,
            },
            requirements: super::own_requirements(),
            withheld: Vec::new(),
            extensions: Vec::new(),
            vouched: Enabled::new(vk::API_VERSION_1_3),
            instance_extensions: Vec::new(),
            queues: Vec::new(),
            threads: None,
            loader: None,
        }
    }

    /// Takes the device with this text in its name, in any case, or with this number in the
    /// [`list`](Self::list). By default the best device that will do is taken.
    pub fn choose(self, name_or_number: impl Into<String>) -> Self {
        Self { choice: Some(name_or_number.into()), ..self }
    }

    /// Enables the validation layer, with its synchronization checks. Off by default. Its messages go
    /// to [`log`] and to [`Device::messages`].
    #[doc(alias = "VK_LAYER_KHRONOS_validation")]
    pub fn validation(mut self, validates: bool) -> Self {
        self.layer.validates = validates;
        self
    }

    /// Shows what shaders print with `debugPrintfEXT`, or with `printf` in HLSL and Slang. Off by
    /// default. The validation layer does the printing, so this loads it, with its basic checks.
    ///
    /// Each text goes to [`log`] at the level `Info` under the target `shader`, or to standard error
    /// if no logger takes that, and to [`Messages::take_printed`](crate::Messages::take_printed).
    /// Texts arrive when their submission has been waited for. The layer takes one descriptor set
    /// for itself.
    #[doc(alias = "debugPrintfEXT")]
    pub fn shader_printf(mut self, prints: bool) -> Self {
        self.layer.prints = prints;
        self
    }

    /// Calls `listen` with each warning or error of the validation layer as it is raised, before the
    /// call that caused it reaches the driver. By default messages are only logged and collected.
    ///
    /// `listen` may run on any thread. It must not call Vulkan, and a panic in it aborts the program.
    #[doc(alias = "pfnUserCallback")]
    pub fn on_message(mut self, listen: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        self.layer.listener = Some(Listener::new(listen));
        self
    }

    /// Takes only a device that meets these, such as those of the
    /// [pipelines](crate::PipelineBuilder::requirements) that it must run.
    pub fn require(mut self, requirements: &Requirements) -> Self {
        self.requirements.merge(requirements);
        self
    }

    /// Takes only a device that has this feature, and enables it.
    #[doc(alias = "pEnabledFeatures")]
    pub fn feature(mut self, feature: Feature) -> Self {
        self.requirements.need(feature, "the application");
        self
    }

    /// Leaves off a feature that would be enabled by default, unless something requires it.
    pub fn without(mut self, feature: Feature) -> Self {
        self.withheld.push(feature);
        self
    }

    /// Sets the feature `robustBufferAccess`. On by default. Without it shaders may be faster, but
    /// one that reaches past the end of a buffer has undefined behaviour.
    #[doc(alias = "robustBufferAccess")]
    pub fn robust_buffer_access(mut self, is_robust: bool) -> Self {
        self.withheld.retain(|&feature| feature != Feature::ROBUST_BUFFER_ACCESS);
        if is_robust { self } else { self.without(Feature::ROBUST_BUFFER_ACCESS) }
    }

    /// Takes only a device that has this extension, and enables it with those that it depends on.
    #[doc(alias = "ppEnabledExtensionNames")]
    pub fn extension(mut self, name: &CStr) -> Self {
        self.extensions.push(name.into());
        self
    }

    /// Lets shaders declare a capability that is newer than ashpipe's tables. Turn on what Vulkan
    /// asks for it with [`extension`](Self::extension) and [`feature_struct`](Self::feature_struct).
    ///
    /// # Safety
    ///
    /// The device, as this builder makes it, allows the capability, and the shaders that declare it
    /// keep the rules that go with it.
    pub unsafe fn vouch_for(self, capability: Capability) -> Self {
        Self { vouched: self.vouched.vouch_for(capability), ..self }
    }

    /// Lets shaders declare a SPIR-V extension that is newer than ashpipe's tables.
    ///
    /// # Safety
    ///
    /// As for [`vouch_for`](Self::vouch_for).
    pub unsafe fn vouch_for_extension(self, name: &str) -> Self {
        Self { vouched: self.vouched.vouch_for_extension(name), ..self }
    }

    /// Chains a feature struct that is newer than ashpipe's tables to the device's create info, by
    /// its `sType` and its flags. If the tables do have it, its set flags count as
    /// [`feature`](Self::feature)s.
    ///
    /// # Safety
    ///
    /// `flags` are all of that struct's, in order. It is valid beside the device's other features
    /// and extensions.
    pub unsafe fn feature_struct(mut self, s_type: vk::StructureType, flags: &[bool]) -> Self {
        self.vouched = self.vouched.feature_struct(s_type, flags);
        for feature in self.vouched.features() {
            self = self.feature(feature);
        }
        self
    }

    /// Enables an instance extension, beside those for debug names, portability and surfaces.
    #[doc(alias = "ppEnabledExtensionNames")]
    pub fn instance_extension(mut self, name: &CStr) -> Self {
        self.instance_extensions.push(name.into());
        self
    }

    /// Asks for one more queue, for your own use with ash; see [`Device::extra_queues`]. It comes
    /// from the most specialized family that has these abilities.
    #[doc(alias = "pQueueCreateInfos")]
    pub fn extra_queue(mut self, abilities: vk::QueueFlags) -> Self {
        self.queues.push(abilities);
        self
    }

    /// Sets the most threads that build pipelines at once, in a batch or in the background. The
    /// default is that of [`ContextBuilder::threads`](crate::ContextBuilder::threads).
    pub fn threads(self, threads: NonZero<usize>) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Uses this Vulkan loader instead of the system's, such as one that ships with the program.
    ///
    /// # Safety
    ///
    /// The functions that `entry` gives out behave as Vulkan specifies.
    pub unsafe fn loader(self, entry: ash::Entry) -> Self {
        Self { loader: Some(Loader(entry)), ..self }
    }

    fn instance(&self, layer: &LayerOptions) -> Result<Instance> {
        let Loader(entry) = match &self.loader {
            Some(loader) => loader.clone(),
            None => Loader::find()?,
        };
        Instance::new(entry, layer, &self.instance_extensions)
    }

    /// Returns all that each of the machine's physical devices offers, best first.
    ///
    /// # Errors
    ///
    /// [`Error::NoLoader`] or [`Error::NoDriver`] if Vulkan is not installed, and
    /// [`Error::Unsupported`] if an instance extension that was asked for is missing.
    #[doc(alias = "vkEnumeratePhysicalDevices")]
    pub fn list(&self) -> Result<Vec<Abilities>> {
        let instance = self.instance(&LayerOptions::default())?;
        Ok(candidates(&instance)?.into_iter().map(|candidate| candidate.supported).collect())
    }

    /// Creates the best device that will do: discrete before integrated before software.
    ///
    /// # Errors
    ///
    /// Those of [`list`](Self::list); [`Error::NoValidationLayer`] if validation or printing is on
    /// and the layer is not installed; and [`Error::NoDevice`], which says what each device lacks.
    #[doc(alias = "vkCreateDevice")]
    pub fn build(&self) -> Result<Device> {
        let instance = self.instance(&self.layer)?;
        let candidates = candidates(&instance)?;
        let mut reasons = Vec::new();
        for (number, candidate) in candidates.iter().enumerate() {
            match self.recipe(&instance, number, candidates.len(), candidate) {
                Ok(recipe) => return self.create(instance, candidate.raw, recipe),
                Err(reason) => {
                    reasons.push(format!("{number}: {} {reason}", candidate.supported.name()))
                }
            }
        }
        Err(Error::NoDevice(reasons))
    }

    /// How to create `candidate`, which is number `number` of `count`, or why it will not do.
    fn recipe(
        &self,
        instance: &Instance,
        number: usize,
        count: usize,
        candidate: &Candidate,
    ) -> Result<Recipe, String> {
        let Candidate { raw, supported } = candidate;
        if let Some(choice) = &self.choice
            && !is_chosen(choice, supported.name(), number, count)
        {
            return Err(format!("is not the chosen `{choice}`"));
        }
        self.check_support(supported)?;
        let enabled = self.choose_features(instance, supported);

        // SAFETY: the physical device came from this instance.
        let families = unsafe { instance.raw.get_physical_device_queue_family_properties(*raw) };
        let queues = self.choose_queues(&families)?;
        Ok(Recipe { enabled, queues })
    }

    /// Fails with a list of all that is required and not supported.
    fn check_support(&self, supported: &Abilities) -> Result<(), String> {
        let mut lacking: Vec<_> =
            supported.lacks(&self.requirements).iter().map(ToString::to_string).collect();
        for name in &self.extensions {
            if !supported.enabled().has_extension(name) {
                lacking.push(format!("extension {}", name.to_string_lossy()));
            }
        }
        if !lacking.is_empty() {
            return Err(format!("lacks {}", lacking.join("; ")));
        }
        Ok(())
    }

    /// The features and extensions to turn on.
    fn choose_features(&self, instance: &Instance, supported: &Abilities) -> Enabled {
        // What is required comes first, so that nothing optional can conflict with it.
        let mut enabled = self.vouched.clone().with_api_version(supported.enabled().api_version());
        for name in &self.extensions {
            enabled = enabled.extension(name);
        }
        enabled.satisfy(&self.requirements, supported);

        let mut optional = supported.enabled().clone();
        for &feature in &self.withheld {
            optional.remove(feature);
        }
        enabled.add_recommended(&optional);
        // The swapchain extension depends on the instance's surface extension.
        if instance.has(khr::surface::NAME) && optional.has_extension(khr::swapchain::NAME) {
            enabled = enabled.extension(khr::swapchain::NAME);
        }
        if optional.has_extension(ext::memory_budget::NAME) {
            enabled = enabled.extension(ext::memory_budget::NAME);
        }
        enabled
    }

    /// ashpipe's own queue, followed by the extra ones.
    fn choose_queues(
        &self,
        families: &[vk::QueueFamilyProperties],
    ) -> Result<Vec<QueueSlot>, String> {
        let mut queues = Vec::new();
        // A device that cannot draw is still of use for compute.
        if take_queue(families, QueueFlags::GRAPHICS | QueueFlags::COMPUTE, &mut queues).is_err() {
            take_queue(families, QueueFlags::COMPUTE, &mut queues)?;
        }
        for &wanted in &self.queues {
            take_queue(families, wanted, &mut queues)?;
        }
        Ok(queues)
    }

    fn create(
        &self,
        instance: Instance,
        physical_device: vk::PhysicalDevice,
        recipe: Recipe,
    ) -> Result<Device> {
        let Recipe { enabled, queues } = recipe;
        let priorities = vec![1.0; queues.len()];
        let mut infos = Vec::new();
        // Vulkan takes each family only once, so its first queue stands for all of them.
        for first in queues.iter().filter(|queue| queue.index == 0) {
            let count = queues.iter().filter(|queue| queue.family == first.family).count();
            let info = vk::DeviceQueueCreateInfo::default()
                .queue_family_index(first.family)
                .queue_priorities(&priorities[..count]);
            infos.push(info);
        }
        let raw = enabled.with_create_info(|info| {
            // SAFETY: the device supports all that the recipe has.
            unsafe {
                instance.raw.create_device(physical_device, &info.queue_create_infos(&infos), None)
            }
        });
        let raw =
            RawDevice { raw: raw.map_err(failed("vkCreateDevice"))?, physical_device, instance };
        // SAFETY: the device was made with `enabled` and these queues, which nothing else has.
        unsafe { Device::assemble(raw, enabled, &queues, self.threads) }
    }
}

/// Whether `choice` picks the device called `name`, which is number `number` of `count`.
fn is_chosen(choice: &str, name: &str, number: usize, count: usize) -> bool {
    match choice.parse::<usize>() {
        Ok(chosen) if chosen < count => chosen == number,
        // A number past the list, such as 4090, is part of a name.
        _ => name.to_lowercase().contains(&choice.to_lowercase()),
    }
}

/// The machine's physical devices, best first.
fn candidates(instance: &Instance) -> Result<Vec<Candidate>> {
    // SAFETY: the instance is alive.
    let all = match unsafe { instance.raw.enumerate_physical_devices() } {
        Ok(all) if !all.is_empty() => all,
        Ok(_) | Err(vk::Result::ERROR_INITIALIZATION_FAILED) => return Err(Error::NoDriver),
        Err(result) => return Err(failed("vkEnumeratePhysicalDevices")(result)),
    };
    let mut candidates = Vec::new();
    for raw in all {
        // SAFETY: the physical device came from this instance, which has this version.
        let supported = unsafe {
            let enabled = Enabled::supported_by(&instance.raw, instance.api_version, raw)
                .map_err(failed("vkEnumerateDeviceExtensionProperties"))?;
            Abilities::query(&instance.raw, raw, enabled)
        };
        candidates.push(Candidate { raw, supported });
    }
    // The sort is stable, so devices of one kind keep the loader's order.
    candidates.sort_by_key(|candidate| rank(candidate.supported.properties().device_type));
    Ok(candidates)
}

/// Lower is better.
fn rank(kind: Kind) -> u32 {
    match kind {
        Kind::DISCRETE_GPU => 0,
        Kind::INTEGRATED_GPU => 1,
        Kind::VIRTUAL_GPU => 2,
        Kind::CPU => 3,
        _ => 4,
    }
}

/// Adds a free queue to `taken`, from the most specialized family that can do what is `wanted`.
fn take_queue(
    families: &[vk::QueueFamilyProperties],
    wanted: QueueFlags,
    taken: &mut Vec<QueueSlot>,
) -> Result<(), String> {
    let mut best = None;
    let mut fewest_abilities = u32::MAX;
    for (family, properties) in families.iter().enumerate() {
        let family = family as u32;
        let mut flags = properties.queue_flags;
        // Families that can draw or compute can transfer, and need not say so.
        if flags.intersects(QueueFlags::GRAPHICS | QueueFlags::COMPUTE) {
            flags |= QueueFlags::TRANSFER;
        }
        let index = taken.iter().filter(|queue| queue.family == family).count() as u32;
        let abilities = flags.as_raw().count_ones();
        if flags.contains(wanted) && index < properties.queue_count && abilities < fewest_abilities
        {
            best = Some(QueueSlot { family, index });
            fewest_abilities = abilities;
        }
    }
    let Some(best) = best else {
        return Err(format!("has no queue left for {wanted:?}"));
    };
    taken.push(best);
    Ok(())
}

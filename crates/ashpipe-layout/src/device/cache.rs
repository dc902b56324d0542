//! Creating layouts, each only once.

use std::sync::{Arc, OnceLock};

use ash::vk::{self, Handle};
use ashpipe_reflect::EntryPoint;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::adopt::describe_set;
use super::layout::{LayoutObject, SetLayout, SetObject, next_serial};
use crate::describe::PushRange;
use crate::{
    BindingDescription, DescriptorModel, Fault, LayoutDescription, LayoutError, LinkError,
    PipelineLayout, SamplerDescription, SetDescription, SharedDevice, VulkanError,
};

#[derive(PartialEq, Eq, Hash)]
struct LayoutKey {
    sets: Vec<SetLayout>,
    push_ranges: Vec<PushRange>,
    depth_bounds: Option<u32>,
    model: DescriptorModel,
}

/// A cache that creates descriptor set layouts and pipeline layouts, and returns the same object
/// for equal descriptions.
///
/// It checks Vulkan's rules and the device's limits, but not the device's features. The `Context`
/// of `ashpipe-pipeline` checks those too, and wraps these calls safely.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{LayoutCache, link};
/// # use ashpipe_layout::{LayoutError, SharedDevice};
/// # fn f(device: SharedDevice, module: &ashpipe_reflect::Module) -> Result<(), LayoutError> {
///
/// let cache = LayoutCache::new(device);
/// let entries: Vec<_> = module.entry_points().collect();
/// let description = link(&entries)?.layout;
/// // SAFETY: the device has the features that the shaders' bindings need.
/// let layout = unsafe { cache.pipeline_layout(description, &[], &entries) }?;
/// # Ok(()) }
/// ```
pub struct LayoutCache {
    device: SharedDevice,
    // Layouts take microseconds to create, so these locks are held while they are.
    layouts: Mutex<HashMap<LayoutKey, Arc<LayoutObject>>>,
    sets: Mutex<HashMap<SetDescription, SetLayout>>,
}

impl LayoutCache {
    /// Creates an empty cache for `device`.
    pub fn new(device: SharedDevice) -> Self {
        Self { device, layouts: Mutex::default(), sets: Mutex::default() }
    }

    /// Returns the set layout for `description`, and creates it if it is not cached.
    ///
    /// # Errors
    ///
    /// - [`LayoutError::Link`] if the description breaks a rule of Vulkan's, or was copied from an
    ///   adopted set layout and has flags or immutable samplers that only its creator can provide.
    /// - [`LayoutError::Limit`] if it exceeds a limit of the device.
    /// - [`LayoutError::MutableTypes`] if the device does not support the types of a mutable
    ///   binding.
    /// - [`LayoutError::Vulkan`] if creating the layout or an immutable sampler fails.
    ///
    /// # Safety
    ///
    /// The device has the features and extensions that the description's types and flags need.
    #[doc(alias = "vkCreateDescriptorSetLayout")]
    pub unsafe fn set_layout(
        &self,
        description: &SetDescription,
    ) -> Result<SetLayout, LayoutError> {
        let alone = LayoutDescription::new([description.clone()], &[]);
        alone.check(&[])?;
        self.device.limits().check_layout(&alone)?;
        // SAFETY: the caller vouches for the features, and the rest was just checked.
        unsafe { self.intern_set(description) }
    }

    /// Returns the pipeline layout for `description`, and creates it if it is not cached.
    ///
    /// Its resources are bound by the names in `entries`. Each of the `pinned` set layouts replaces
    /// the described set with its index.
    ///
    /// # Errors
    ///
    /// Fails as [`set_layout`](Self::set_layout) does, for each set and for the layout as a whole.
    /// It also returns [`LayoutError::Link`] if the layout lacks something that `entries` use, or
    /// if a pinned set belongs to another device or has an index that is not below
    /// [`MAX_SETS`](crate::MAX_SETS).
    ///
    /// # Safety
    ///
    /// As for [`set_layout`](Self::set_layout).
    #[doc(alias = "vkCreatePipelineLayout")]
    pub unsafe fn pipeline_layout(
        &self,
        mut description: LayoutDescription,
        pinned: &[(u32, SetLayout)],
        entries: &[EntryPoint<'_>],
    ) -> Result<PipelineLayout, LayoutError> {
        description.replace_sets(pinned.iter().map(|(index, set)| (*index, set.description())))?;
        for (index, set) in pinned {
            self.check_own(*index, set)?;
        }
        description.check(entries)?;
        self.device.limits().check_layout(&description)?;

        let mut sets = Vec::with_capacity(description.sets.len());
        for (index, set) in (0..).zip(&description.sets) {
            // Of several layouts for one set, the last was the one to replace its description.
            match pinned.iter().rfind(|(pinned_index, _)| *pinned_index == index) {
                Some((_, pinned)) => sets.push(pinned.clone()),
                // SAFETY: the caller vouches for the features, and the rest was just checked.
                None => sets.push(unsafe { self.intern_set(set) }?),
            }
        }
        let key = LayoutKey {
            sets,
            push_ranges: description.push_ranges.clone(),
            depth_bounds: description.depth_bounds,
            model: description.model,
        };
        let mut layouts = self.layouts.lock();
        if let Some(known) = layouts.get(&key) {
            return Ok(PipelineLayout::new(known.clone(), entries));
        }
        let mut raw = vk::PipelineLayout::null();
        if description.model != DescriptorModel::Heap {
            let raw_sets: Vec<_> = key.sets.iter().map(SetLayout::raw).collect();
            let ranges = description.push_constant_ranges();
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&raw_sets)
                .push_constant_ranges(&ranges);
            // SAFETY: the sets are this device's, and they and the ranges were checked above.
            raw = unsafe { self.device.raw().create_pipeline_layout(&info, None) }
                .map_err(VulkanError::of("vkCreatePipelineLayout"))?;
        }
        let object = self.layout_object(raw, key.sets.clone(), description, false);
        layouts.insert(key, object.clone());
        Ok(PipelineLayout::new(object, entries))
    }

    fn check_own(&self, index: u32, set: &SetLayout) -> Result<(), LinkError> {
        if *set.device() == self.device {
            return Ok(());
        }
        let item = format!("the layout given for set {index}");
        Err(Fault::layout(item, "belongs to another device").into())
    }

    fn layout_object(
        &self,
        raw: vk::PipelineLayout,
        sets: Vec<SetLayout>,
        description: LayoutDescription,
        is_adopted: bool,
    ) -> Arc<LayoutObject> {
        let device = self.device.clone();
        Arc::new(LayoutObject { device, raw, sets, description, is_adopted, serial: next_serial() })
    }

    fn set_object(&self, raw: vk::DescriptorSetLayout, description: SetDescription) -> SetObject {
        SetObject {
            device: self.device.clone(),
            raw,
            description,
            samplers: Vec::new(),
            heap_table: OnceLock::new(),
            // One of ours starts with no handle, and gets it last.
            is_adopted: !raw.is_null(),
            serial: next_serial(),
        }
    }

    /// # Safety
    ///
    /// `description` is valid on this device.
    unsafe fn intern_set(&self, description: &SetDescription) -> Result<SetLayout, LayoutError> {
        let mut sets = self.sets.lock();
        if let Some(known) = sets.get(description) {
            return Ok(known.clone());
        }
        check_creatable(description)?;
        // From here on the object destroys whatever has been made, should a later step fail.
        let mut object = self.set_object(vk::DescriptorSetLayout::null(), description.clone());
        // Heaps have no layout objects, and no sampler objects either.
        if description.model != DescriptorModel::Heap {
            // SAFETY: the caller's promise.
            unsafe { self.create_set(&mut object, description) }?;
        }
        let layout = SetLayout(Arc::new(object));
        sets.insert(description.clone(), layout.clone());
        Ok(layout)
    }

    /// Gives `object` its immutable samplers, and then its handle.
    ///
    /// # Safety
    ///
    /// `description` is that of `object`, and is valid on this device.
    unsafe fn create_set(
        &self,
        object: &mut SetObject,
        description: &SetDescription,
    ) -> Result<(), LayoutError> {
        let mut samplers = Vec::new();
        for binding in &description.bindings {
            let first = object.samplers.len();
            for sampler in &binding.samplers {
                // SAFETY: the sampler is part of a valid description.
                object.samplers.push(unsafe { self.create_sampler(sampler) }?);
            }
            // Vulkan takes a sampler for each descriptor, where a description may have one for all.
            let own = object.samplers[first..].iter().copied().cycle();
            samplers.push(own.take(binding.descriptors() as usize).collect::<Vec<_>>());
        }
        let mut bindings = description.raw_bindings();
        for (binding, samplers) in bindings.iter_mut().zip(&samplers) {
            if !samplers.is_empty() {
                binding.p_immutable_samplers = samplers.as_ptr();
            }
        }
        let flags: Vec<_> = description.bindings.iter().map(|binding| binding.flags).collect();
        let mut flags_info =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let mut info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(description.flags())
            .bindings(&bindings);
        // A device without descriptor indexing does not know this struct.
        if flags.iter().any(|flags| !flags.is_empty()) {
            info = info.push_next(&mut flags_info);
        }
        let mut type_lists = Vec::new();
        if description.bindings.iter().any(BindingDescription::is_mutable) {
            // The lists go by position, so every binding has one.
            for binding in &description.bindings {
                let list = vk::MutableDescriptorTypeListEXT::default();
                type_lists.push(list.descriptor_types(&binding.mutable_types));
            }
        }
        let mut mutable_info = vk::MutableDescriptorTypeCreateInfoEXT::default()
            .mutable_descriptor_type_lists(&type_lists);
        if !type_lists.is_empty() {
            info = info.push_next(&mut mutable_info);
        }
        // SAFETY: the description is valid, and `samplers` outlives the call.
        unsafe { self.check_support(description, &info) }?;
        // SAFETY: as above, and the device supports it.
        object.raw = unsafe { self.device.raw().create_descriptor_set_layout(&info, None) }
            .map_err(VulkanError::of("vkCreateDescriptorSetLayout"))?;
        Ok(())
    }

    /// Asks the device about a set that its limits do not vouch for (09582).
    ///
    /// # Safety
    ///
    /// `info` is that of `description`, and is valid apart from this.
    unsafe fn check_support(
        &self,
        description: &SetDescription,
        info: &vk::DescriptorSetLayoutCreateInfo,
    ) -> Result<(), LayoutError> {
        let limits = self.device.limits();
        let most = limits.properties().maintenance3.max_per_set_descriptors;
        // A device that states no such limit may be too old to be asked.
        if most == 0 || !description.needs_support(most) {
            return Ok(());
        }
        let mut answer = vk::DescriptorSetLayoutSupport::default();
        // SAFETY: the caller's promise.
        unsafe { self.device.raw().get_descriptor_set_layout_support(info, &mut answer) };
        if answer.supported != vk::FALSE {
            return Ok(());
        }
        limits.check(description.descriptors(), ("maxPerSetDescriptors", most), |count| {
            format!("a set of {count} descriptors")
        })?;
        let mutable = description.bindings.iter().filter(|binding| binding.is_mutable());
        let types = mutable.flat_map(|binding| binding.types().iter().copied()).collect();
        Err(LayoutError::MutableTypes { device: limits.device_name().into(), types })
    }

    /// Creates a `VkSampler`, which is not cached and which the caller must destroy.
    ///
    /// # Errors
    ///
    /// - [`LayoutError::Link`] if the description is invalid on every device, or has a filter or
    ///   border colour from an extension.
    /// - [`LayoutError::Limit`] if it exceeds `maxSamplerAnisotropy` or `maxSamplerLodBias`.
    /// - [`LayoutError::Vulkan`] if `vkCreateSampler` fails.
    ///
    /// # Safety
    ///
    /// The device has the features that its anisotropy, reduction and address modes need.
    #[doc(alias = "vkCreateSampler")]
    pub unsafe fn create_sampler(
        &self,
        sampler: &SamplerDescription,
    ) -> Result<vk::Sampler, LayoutError> {
        if let Some(problem) = sampler.problem() {
            let fault = Fault::layout("the sampler", problem);
            return Err(LinkError::from(fault).into());
        }
        if let Some(first) = self.device.limits().exceeded_by_sampler(sampler).into_iter().next() {
            return Err(first.into());
        }
        // SAFETY: the caller vouches for the features, and the rest was just checked.
        let created = unsafe { self.device.raw().create_sampler(&sampler.raw(), None) };
        Ok(created.map_err(VulkanError::of("vkCreateSampler"))?)
    }

    /// Wraps a `VkDescriptorSetLayout` that you created and will destroy.
    ///
    /// # Safety
    ///
    /// `raw` was created on this device from `info`, whose pointers are still valid. It outlives
    /// the handle and everything made with it.
    pub unsafe fn adopt_set_layout(
        &self,
        raw: vk::DescriptorSetLayout,
        info: &vk::DescriptorSetLayoutCreateInfo<'_>,
    ) -> SetLayout {
        // SAFETY: the caller promises that the pointers are valid.
        let description = unsafe { describe_set(info) };
        SetLayout(Arc::new(self.set_object(raw, description)))
    }

    /// Wraps a `VkPipelineLayout` that you created and will destroy. It knows no resource names
    /// until [`PipelineLayout::for_shaders`] gives it some.
    ///
    /// # Safety
    ///
    /// `raw` was created on this device from `sets` and `push_constant_ranges`. It outlives the
    /// handle and everything made with it.
    pub unsafe fn adopt_pipeline_layout(
        &self,
        raw: vk::PipelineLayout,
        sets: &[SetLayout],
        push_constant_ranges: &[vk::PushConstantRange],
    ) -> PipelineLayout {
        let described = sets.iter().map(|set| set.description().clone());
        let description = LayoutDescription::new(described, push_constant_ranges);
        PipelineLayout::new(self.layout_object(raw, sets.to_vec(), description, true), &[])
    }

    /// Destroys the cached layouts that nothing else holds.
    pub fn trim(&self) {
        // Pipeline layouts hold their sets, so they go first.
        self.layouts.lock().retain(|_, layout| Arc::strong_count(layout) > 1);
        self.sets.lock().retain(|_, set| Arc::strong_count(&set.0) > 1);
    }

    /// Returns the number of set layouts in the cache.
    pub fn set_layout_count(&self) -> usize {
        self.sets.lock().len()
    }

    /// Returns the number of pipeline layouts in the cache.
    pub fn pipeline_layout_count(&self) -> usize {
        self.layouts.lock().len()
    }
}

/// A copy of an adopted set layout's description may hold what only its creator can provide.
fn check_creatable(description: &SetDescription) -> Result<(), LinkError> {
    use vk::DescriptorSetLayoutCreateFlags as Flags;
    let refuse = |item: String, what: &str| {
        let problem = format!("has the {what} of an adopted set layout; pin that layout instead");
        Err(Fault::layout(item, problem).into())
    };
    if !(Flags::PUSH_DESCRIPTOR_KHR | Flags::UPDATE_AFTER_BIND_POOL).contains(description.flags) {
        return refuse("the set".into(), "flags");
    }
    for binding in &description.bindings {
        if !binding.raw_samplers.is_empty() {
            return refuse(format!("binding {}", binding.binding), "samplers");
        }
    }
    Ok(())
}

impl std::fmt::Debug for LayoutCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LayoutCache").field("device", &self.device).finish_non_exhaustive()
    }
}

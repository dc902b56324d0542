//! Where a layout's descriptors are kept, and what each choice rules out.

use std::fmt;

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_reflect::DescriptorKind as Kind;

use crate::{BindingDescription, Fault, LayoutDescription, Placement, SetDescription};

const LATE_UPDATES: Flags = Flags::from_raw(
    Flags::UPDATE_AFTER_BIND.as_raw() | Flags::UPDATE_UNUSED_WHILE_PENDING.as_raw(),
);

/// The place where descriptors are stored: in sets, buffers or heaps. The same shaders work with
/// each model, and their resources are bound by the same names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DescriptorModel {
    /// Descriptors are in `VkDescriptorSet`s. This is the default.
    #[default]
    Sets,
    /// Descriptors are in your own buffers, at offsets that the driver chooses
    /// (`VK_EXT_descriptor_buffer`).
    Buffer,
    /// Descriptors are in [two heaps](crate::DescriptorHeaps), and there are no layout objects
    /// (`VK_EXT_descriptor_heap`).
    Heap,
}

impl fmt::Display for DescriptorModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sets => "descriptor sets",
            Self::Buffer => "descriptor buffers",
            Self::Heap => "descriptor heaps",
        })
    }
}

impl LayoutDescription {
    /// Returns the layout's descriptor model.
    #[inline]
    pub fn model(&self) -> DescriptorModel {
        self.model
    }

    /// Sets the descriptor model of the layout and of all its sets, as
    /// [`SetDescription::with_model`] does for one. The default is [`DescriptorModel::Sets`]. Call
    /// it after applying any overrides.
    pub fn set_model(&mut self, model: DescriptorModel) {
        self.model = model;
        for set in &mut self.sets {
            *set = std::mem::take(set).with_model(model);
        }
    }

    /// Vulkan cannot mix models in one layout (08008).
    pub(super) fn check_model(&self, faults: &mut Vec<Fault>) {
        for (index, set) in self.sets.iter().enumerate() {
            if set.model != self.model {
                let problem = format!("is for {}, but the layout is for {}", set.model, self.model);
                faults.push(Fault::layout(format!("set {index}"), problem));
            }
        }
    }
}

impl SetDescription {
    /// Returns the set's descriptor model.
    #[inline]
    pub fn model(&self) -> DescriptorModel {
        self.model
    }

    /// Sets the set's descriptor model. The default is [`DescriptorModel::Sets`].
    ///
    /// In the other models descriptors can always be updated after binding, and Vulkan forbids the
    /// flags for that. So `UPDATE_AFTER_BIND`, `UPDATE_UNUSED_WHILE_PENDING` and
    /// `UPDATE_AFTER_BIND_POOL` are cleared.
    pub fn with_model(mut self, model: DescriptorModel) -> Self {
        self.model = model;
        if model != DescriptorModel::Sets {
            self.flags &= !vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL;
            for binding in &mut self.bindings {
                binding.flags &= !LATE_UPDATES;
            }
        }
        self
    }
}

impl BindingDescription {
    /// The first rule of its set's model that it breaks.
    pub(super) fn model_problem(&self, set: &SetDescription) -> Option<&'static str> {
        // 08002.
        if set.model != DescriptorModel::Sets && self.flags.intersects(LATE_UPDATES) {
            return Some("has flags for late updates, which only descriptor sets take");
        }
        if set.model == DescriptorModel::Heap {
            return self.heap_problem(set);
        }
        if self.placement.is_some() {
            return Some("is given a place, which only a layout for descriptor heaps has");
        }
        if set.model == DescriptorModel::Buffer && self.is_dynamic() {
            return Some("has a dynamic offset, which descriptor buffers lack");
        }
        None
    }

    fn heap_problem(&self, set: &SetDescription) -> Option<&'static str> {
        if set.is_push_descriptor() {
            return Some("is a push descriptor, which heaps lack: see `Overrides::place`");
        }
        if self.is_dynamic() {
            return Some("has a dynamic offset, which heaps lack: see `Placement::PushedAddress`");
        }
        if self.kind() == Kind::Tensor {
            return Some("is a tensor, which ashpipe cannot put in a heap");
        }
        let is_pushed_data = matches!(self.placement, Some(Placement::PushedData(_)));
        if self.is_inline() != is_pushed_data {
            return Some("must be both inline and `Placement::PushedData`, or neither");
        }

        let has_address = matches!(
            self.ty,
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER | Type::ACCELERATION_STRUCTURE_KHR
        );
        match self.placement? {
            Placement::PushedAddress(_) if !has_address || self.count != Some(1) => {
                Some("is placed at an address, but is not one buffer or acceleration structure")
            }
            Placement::PushedAddress(offset) if !offset.is_multiple_of(8) => {
                Some("has its address at an offset that is not a multiple of 8")
            }
            Placement::PushedIndex(offset) | Placement::PushedData(offset)
                if !offset.is_multiple_of(4) =>
            {
                Some("is pushed at an offset that is not a multiple of 4")
            }
            Placement::PushedIndex(_) if self.has_immutable_samplers() => {
                Some("has an immutable sampler, but is picked from the heap by an index")
            }
            // Its kinds can differ in size, and so would not agree on what an index counts.
            Placement::PushedIndex(_) if self.kind() == Kind::Mutable => {
                Some("is mutable, but is picked from the heap by an index")
            }
            _ => None,
        }
    }
}

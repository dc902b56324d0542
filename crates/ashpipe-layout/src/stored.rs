//! The form that descriptions have in a recording.
//!
//! These types are a file format: their names for fields and variants never change, and a new field
//! needs a default. Enumerations and flags are Vulkan's numbers. Each `restore` names every field,
//! so a description cannot grow without this file being changed too.

use ash::vk;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::describe::{Change, PushRange};
use crate::plain::Float;
use crate::vertex::Attribute;
use crate::{
    BindingDescription, DescriptorModel, HeapBytes, InputSelector, LayoutDescription, Overrides,
    Placement, SamplerDescription, Selector, SetDescription, VertexBuffer,
};

/// Has each type that a recording holds written and read as its stored form.
macro_rules! stored_as {
    ($($live:ident => $stored:ident,)*) => {$(
        impl Serialize for $live {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $stored::new(self).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $live {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $stored::deserialize(deserializer).map($stored::restore)
            }
        }
    )*};
}

stored_as! {
    DescriptorModel => StoredModel,
    LayoutDescription => StoredLayout,
    Overrides => StoredOverrides,
    SetDescription => StoredSet,
    VertexBuffer => StoredVertexBuffer,
}

#[derive(Default, Serialize, Deserialize)]
enum StoredModel {
    #[default]
    Sets,
    Buffer,
    Heap,
}

impl StoredModel {
    fn new(model: &DescriptorModel) -> Self {
        match model {
            DescriptorModel::Sets => Self::Sets,
            DescriptorModel::Buffer => Self::Buffer,
            DescriptorModel::Heap => Self::Heap,
        }
    }

    fn restore(self) -> DescriptorModel {
        match self {
            Self::Sets => DescriptorModel::Sets,
            Self::Buffer => DescriptorModel::Buffer,
            Self::Heap => DescriptorModel::Heap,
        }
    }
}

#[derive(Serialize, Deserialize)]
enum StoredPlacement {
    Fixed { resources: u32, samplers: u32 },
    PushedIndex(u32),
    PushedAddress(u32),
    PushedData(u32),
}

impl StoredPlacement {
    fn new(placement: Placement) -> Self {
        match placement {
            Placement::Fixed(HeapBytes { resources, samplers }) => {
                Self::Fixed { resources, samplers }
            }
            Placement::PushedIndex(offset) => Self::PushedIndex(offset),
            Placement::PushedAddress(offset) => Self::PushedAddress(offset),
            Placement::PushedData(offset) => Self::PushedData(offset),
        }
    }

    fn restore(self) -> Placement {
        match self {
            Self::Fixed { resources, samplers } => {
                Placement::Fixed(HeapBytes { resources, samplers })
            }
            Self::PushedIndex(offset) => Placement::PushedIndex(offset),
            Self::PushedAddress(offset) => Placement::PushedAddress(offset),
            Self::PushedData(offset) => Placement::PushedData(offset),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLayout {
    sets: Vec<StoredSet>,
    push_ranges: Vec<StoredPushRange>,
    depth_bounds: Option<u32>,
    #[serde(default)]
    model: StoredModel,
}

impl StoredLayout {
    fn new(layout: &LayoutDescription) -> Self {
        let LayoutDescription { sets, push_ranges, depth_bounds, model } = layout;
        Self {
            sets: sets.iter().map(StoredSet::new).collect(),
            push_ranges: push_ranges.iter().map(StoredPushRange::new).collect(),
            depth_bounds: *depth_bounds,
            model: StoredModel::new(model),
        }
    }

    fn restore(self) -> LayoutDescription {
        LayoutDescription {
            sets: self.sets.into_iter().map(StoredSet::restore).collect(),
            push_ranges: self.push_ranges.into_iter().map(StoredPushRange::restore).collect(),
            depth_bounds: self.depth_bounds,
            model: self.model.restore(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredPushRange {
    start: u32,
    end: u32,
    stages: u32,
}

impl StoredPushRange {
    fn new(range: &PushRange) -> Self {
        let PushRange { start, end, stages } = *range;
        Self { start, end, stages: stages.as_raw() }
    }

    fn restore(self) -> PushRange {
        let stages = vk::ShaderStageFlags::from_raw(self.stages);
        PushRange { start: self.start, end: self.end, stages }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredSet {
    bindings: Vec<StoredBinding>,
    flags: u32,
    #[serde(default)]
    model: StoredModel,
}

impl StoredSet {
    fn new(set: &SetDescription) -> Self {
        let SetDescription { bindings, flags, model } = set;
        Self {
            bindings: bindings.iter().map(StoredBinding::new).collect(),
            flags: flags.as_raw(),
            model: StoredModel::new(model),
        }
    }

    fn restore(self) -> SetDescription {
        SetDescription {
            bindings: self.bindings.into_iter().map(StoredBinding::restore).collect(),
            flags: vk::DescriptorSetLayoutCreateFlags::from_raw(self.flags),
            model: self.model.restore(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredBinding {
    binding: u32,
    ty: i32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    mutable_types: Vec<i32>,
    count: Option<u32>,
    stages: u32,
    flags: u32,
    samplers: Vec<StoredSampler>,
    raw_samplers: Vec<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    placement: Option<StoredPlacement>,
}

impl StoredBinding {
    fn new(live: &BindingDescription) -> Self {
        let BindingDescription {
            binding,
            ty,
            mutable_types,
            count,
            stages,
            flags,
            samplers,
            raw_samplers,
            placement,
        } = live;
        Self {
            binding: *binding,
            ty: ty.as_raw(),
            mutable_types: mutable_types.iter().map(|ty| ty.as_raw()).collect(),
            count: *count,
            stages: stages.as_raw(),
            flags: flags.as_raw(),
            samplers: samplers.iter().map(StoredSampler::new).collect(),
            raw_samplers: raw_samplers.clone(),
            placement: placement.map(StoredPlacement::new),
        }
    }

    fn restore(self) -> BindingDescription {
        BindingDescription {
            binding: self.binding,
            ty: vk::DescriptorType::from_raw(self.ty),
            mutable_types: self
                .mutable_types
                .into_iter()
                .map(vk::DescriptorType::from_raw)
                .collect(),
            count: self.count,
            stages: vk::ShaderStageFlags::from_raw(self.stages),
            flags: vk::DescriptorBindingFlags::from_raw(self.flags),
            samplers: self.samplers.into_iter().map(StoredSampler::restore).collect(),
            raw_samplers: self.raw_samplers,
            placement: self.placement.map(StoredPlacement::restore),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredSampler {
    magnify: i32,
    minify: i32,
    mipmap: i32,
    address_u: i32,
    address_v: i32,
    address_w: i32,
    border: i32,
    compare: Option<i32>,
    anisotropy: Option<f32>,
    lod_bias: f32,
    lod_range: [f32; 2],
    unnormalized: bool,
    #[serde(default)]
    reduction: i32,
}

impl StoredSampler {
    fn new(sampler: &SamplerDescription) -> Self {
        Self {
            magnify: sampler.magnify.as_raw(),
            minify: sampler.minify.as_raw(),
            mipmap: sampler.mipmap.as_raw(),
            address_u: sampler.address_u.as_raw(),
            address_v: sampler.address_v.as_raw(),
            address_w: sampler.address_w.as_raw(),
            border: sampler.border.as_raw(),
            compare: sampler.compare.map(vk::CompareOp::as_raw),
            anisotropy: sampler.anisotropy.map(|Float(ratio)| ratio),
            lod_bias: sampler.lod_bias.0,
            lod_range: sampler.lod_range.map(|Float(level)| level),
            unnormalized: sampler.unnormalized,
            reduction: sampler.reduction.as_raw(),
        }
    }

    fn restore(self) -> SamplerDescription {
        SamplerDescription {
            magnify: vk::Filter::from_raw(self.magnify),
            minify: vk::Filter::from_raw(self.minify),
            mipmap: vk::SamplerMipmapMode::from_raw(self.mipmap),
            address_u: vk::SamplerAddressMode::from_raw(self.address_u),
            address_v: vk::SamplerAddressMode::from_raw(self.address_v),
            address_w: vk::SamplerAddressMode::from_raw(self.address_w),
            border: vk::BorderColor::from_raw(self.border),
            compare: self.compare.map(vk::CompareOp::from_raw),
            anisotropy: self.anisotropy.map(Float),
            lod_bias: Float(self.lod_bias),
            lod_range: self.lod_range.map(Float),
            unnormalized: self.unnormalized,
            reduction: vk::SamplerReductionMode::from_raw(self.reduction),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredOverrides {
    changes: Vec<(StoredSelector, StoredChange)>,
    default_count: Option<u32>,
    push_descriptor_set: Option<u32>,
    all_stages: u32,
    push_ranges: Vec<StoredPushRange>,
}

impl StoredOverrides {
    fn new(overrides: &Overrides) -> Self {
        let mut changes = Vec::new();
        for (selector, change) in &overrides.changes {
            changes.push((StoredSelector::new(selector), StoredChange::new(change)));
        }
        Self {
            changes,
            default_count: overrides.default_count,
            push_descriptor_set: overrides.push_descriptor_set,
            all_stages: overrides.all_stages.as_raw(),
            push_ranges: overrides.push_ranges.iter().map(StoredPushRange::new).collect(),
        }
    }

    fn restore(self) -> Overrides {
        let mut changes = Vec::new();
        for (selector, change) in self.changes {
            changes.push((selector.restore(), change.restore()));
        }
        Overrides {
            changes,
            default_count: self.default_count,
            push_descriptor_set: self.push_descriptor_set,
            all_stages: vk::ShaderStageFlags::from_raw(self.all_stages),
            push_ranges: self.push_ranges.into_iter().map(StoredPushRange::restore).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
enum StoredSelector {
    Name(String),
    Number(u32, u32),
}

impl StoredSelector {
    fn new(selector: &Selector) -> Self {
        match selector {
            Selector::Name(name) => Self::Name(name.to_string()),
            Selector::Number(set, binding) => Self::Number(*set, *binding),
        }
    }

    fn restore(self) -> Selector<'static> {
        match self {
            Self::Name(name) => Selector::Name(name.into()),
            Self::Number(set, binding) => Selector::Number(set, binding),
        }
    }
}

#[derive(Serialize, Deserialize)]
enum StoredChange {
    Dynamic,
    Inline,
    Samplers(Vec<StoredSampler>),
    Count(u32),
    Stages(u32),
    Flags(u32),
    Place(StoredPlacement),
}

impl StoredChange {
    fn new(change: &Change) -> Self {
        match change {
            Change::Dynamic => Self::Dynamic,
            Change::Inline => Self::Inline,
            Change::Samplers(all) => Self::Samplers(all.iter().map(StoredSampler::new).collect()),
            Change::Count(count) => Self::Count(*count),
            Change::Stages(stages) => Self::Stages(stages.as_raw()),
            Change::Flags(flags) => Self::Flags(flags.as_raw()),
            Change::Place(placement) => Self::Place(StoredPlacement::new(*placement)),
        }
    }

    fn restore(self) -> Change {
        match self {
            Self::Dynamic => Change::Dynamic,
            Self::Inline => Change::Inline,
            Self::Samplers(all) => {
                Change::Samplers(all.into_iter().map(StoredSampler::restore).collect())
            }
            Self::Count(count) => Change::Count(count),
            Self::Stages(stages) => Change::Stages(vk::ShaderStageFlags::from_raw(stages)),
            Self::Flags(flags) => Change::Flags(vk::DescriptorBindingFlags::from_raw(flags)),
            Self::Place(placement) => Change::Place(placement.restore()),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredVertexBuffer {
    is_per_instance: bool,
    stride: Option<u32>,
    divisor: Option<u32>,
    attributes: Vec<StoredAttribute>,
}

impl StoredVertexBuffer {
    fn new(buffer: &VertexBuffer) -> Self {
        Self {
            is_per_instance: buffer.is_per_instance,
            stride: buffer.stride,
            divisor: buffer.divisor,
            attributes: buffer.attributes.iter().map(StoredAttribute::new).collect(),
        }
    }

    fn restore(self) -> VertexBuffer {
        VertexBuffer {
            is_per_instance: self.is_per_instance,
            stride: self.stride,
            divisor: self.divisor,
            attributes: self.attributes.into_iter().map(StoredAttribute::restore).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredAttribute {
    input: StoredInput,
    format: Option<i32>,
    offset: Option<u32>,
}

#[derive(Serialize, Deserialize)]
enum StoredInput {
    Name(String),
    Location(u32),
}

impl StoredAttribute {
    fn new(attribute: &Attribute) -> Self {
        let input = match &attribute.input {
            InputSelector::Name(name) => StoredInput::Name(name.to_string()),
            InputSelector::Location(location) => StoredInput::Location(*location),
        };
        Self { input, format: attribute.format.map(vk::Format::as_raw), offset: attribute.offset }
    }

    fn restore(self) -> Attribute {
        let input = match self.input {
            StoredInput::Name(name) => InputSelector::Name(name.into()),
            StoredInput::Location(location) => InputSelector::Location(location),
        };
        Attribute { input, format: self.format.map(vk::Format::from_raw), offset: self.offset }
    }
}

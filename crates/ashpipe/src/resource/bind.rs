//! Everything that can be bound to a shader's variable.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{BlockData, Descriptor, DescriptorWrites, Selector};
use ashpipe_reflect::{Access, DescriptorKind};
use bytemuck::NoUninit;

use super::Object;
use super::Structure;
use super::View;
use super::sampler::SamplerObject;
use super::texels::TexelView;
use crate::device::Gpu;
use crate::error::{ensure, given_buffer, given_image, misuse};
use crate::queue::{Record, STAGING_USAGE};
use crate::track::Cells;
use crate::{
    AccelerationStructure, Buffer, BufferRange, Device, Error, Image, Result, Sampler, TexelBuffer,
};

/// What keeps a bound descriptor's resource alive.
#[derive(Clone)]
pub(crate) enum Held {
    Nothing,
    Buffer {
        object: Arc<Object>,
        bytes: Cells,
    },
    /// A buffer that the recording holds, under this index. Sharing it anew for each command would
    /// cost as much as all the checks.
    Tracked {
        resource: usize,
        bytes: Cells,
    },
    Texels(Arc<TexelView>),
    Image(Arc<View>),
    /// An input attachment. It is ordered as a target of its pass, which it must be.
    Input(Arc<View>),
    Sampler(Arc<SamplerObject>),
    Structure(Arc<Structure>),
}

impl Held {
    /// The buffer or image, unless it is one that a recording tracks.
    pub(crate) fn object(&self) -> Option<&Object> {
        match self {
            Self::Buffer { object, .. } => Some(object),
            Self::Texels(view) => Some(&view.object),
            Self::Image(view) | Self::Input(view) => Some(&view.info.object),
            Self::Nothing | Self::Tracked { .. } | Self::Sampler(_) | Self::Structure(_) => None,
        }
    }
}

/// A resource that can be bound to a shader's variable. These implement it:
///
/// - a [`Buffer`], a [`BufferRange`] or a [`TexelBuffer`]
/// - an [`Image`], a [`Sampler`], or the pair `(image, sampler)`
/// - an [`AccelerationStructure`]
/// - data for a block that shaders only read: a [`BlockData`], or [`Uniform`] around a struct
/// - an array or slice of any of these, for as many elements of an array
/// - [`BindAs`] around any of these, where a mutable binding leaves a choice
///
/// To implement it for a type of your own, pass the [`Binder`] on to one of them.
///
/// # Examples
///
/// ```no_run
/// use ashpipe::{Bind, Binder, Image, Sampler};
///
/// struct Texture {
///     image: Image,
///     sampler: Sampler,
/// }
///
/// impl Bind for Texture {
///     fn bind(&self, binder: Binder<'_>) -> ashpipe::Result {
///         (&self.image, &self.sampler).bind(binder)
///     }
/// }
/// ```
pub trait Bind {
    /// Binds this resource to the place that `binder` stands for.
    ///
    /// # Errors
    ///
    /// It fails if there is no such variable, or the resource does not suit it;
    /// [`Call`](crate::Call#errors) lists the codes.
    fn bind(&self, binder: Binder<'_>) -> Result;
}

/// The place that a [`Bind`] value is being bound to.
pub struct Binder<'a> {
    pub(crate) device: &'a Device,
    pub(crate) writes: &'a mut DescriptorWrites<Held>,
    pub(crate) resource: &'a Selector<'a>,
    pub(crate) element: u32,
    /// What a [`BindAs`] has said that it is to be.
    pub(crate) kind: Option<DescriptorKind>,
    /// The recording, or `None` if this is for a kept set.
    pub(crate) record: Option<&'a mut Record>,
}

impl Binder<'_> {
    #[inline(always)]
    fn put(self, owner: &Arc<Gpu>, descriptor: Descriptor, held: Held) -> Result {
        if !Arc::ptr_eq(owner, self.device.gpu()) {
            return Err(of_another_device(self.resource, held));
        }
        match self.kind {
            None => self.writes.bind_with(self.resource, self.element, descriptor, held)?,
            Some(kind) => {
                self.writes.bind_as(self.resource, self.element, kind, descriptor, held)?
            }
        }
        Ok(())
    }

    /// Binds a copy of `data`: in the set itself for an inline block, and otherwise in a buffer.
    fn put_data(mut self, data: &[u8]) -> Result {
        let device = self.device;
        let Some(binding) = self.writes.layout().find_binding(self.resource)? else {
            return Ok(());
        };
        if binding.description().ty() == vk::DescriptorType::INLINE_UNIFORM_BLOCK {
            return self.put(device.gpu(), Descriptor::inline(data), Held::Nothing);
        }
        ensure!(
            !binding.any_access().contains(Access::WRITE),
            UnsuitedResource,
            "{} is written by the shaders, so it takes a buffer and not data; make one with \
             `Device::buffer_from`",
            binding.label()
        );
        let Some(record) = &mut self.record else { return device.buffer_from(data)?.bind(self) };

        let limits = device.gpu().limits().core();
        let alignment = limits
            .min_uniform_buffer_offset_alignment
            .max(limits.min_storage_buffer_offset_alignment);
        let staged = record.stage(device.queue(), data, alignment)?;
        let bytes = staged.offset..staged.offset + data.len() as u64;
        // What lies further on is other commands' data, and no dynamic offset may reach it.
        let info = vk::BufferCreateInfo::default().size(bytes.end).usage(STAGING_USAGE);
        // SAFETY: the buffer has this usage and at least this size, and the recording holds it.
        let descriptor = unsafe { Descriptor::buffer(staged.buffer, &info, bytes) };
        self.put(device.gpu(), descriptor, Held::Nothing)
    }

    /// A binder for the place that is `elements` further on in the same array.
    fn skipping(&mut self, elements: usize) -> Binder<'_> {
        // Past the end of any array, the element stays out of range instead of wrapping.
        let element = self.element.saturating_add(elements.try_into().unwrap_or(u32::MAX));
        Binder {
            device: self.device,
            writes: self.writes,
            resource: self.resource,
            element,
            kind: self.kind,
            record: self.record.as_deref_mut(),
        }
    }
}

#[cold]
fn of_another_device(resource: &Selector, held: Held) -> Error {
    let given = match held.object() {
        Some(object) => format!("what is given ({object})"),
        None => "what is given".into(),
    };
    misuse!(WrongDevice, "{given} for the resource {resource} belongs to another device")
}

impl std::fmt::Debug for Binder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Binder")
            .field("resource", self.resource)
            .field("element", &self.element)
            .finish_non_exhaustive()
    }
}

impl Bind for BufferRange<'_> {
    #[inline(always)]
    fn bind(&self, mut binder: Binder<'_>) -> Result {
        let Self { buffer, start, end } = *self;
        let info = vk::BufferCreateInfo::default().size(buffer.size()).usage(buffer.usage());
        // SAFETY: the buffer has this size and usage, and is held with the descriptor.
        let descriptor = unsafe { Descriptor::buffer(buffer.raw(), &info, start..end) };
        let bytes = start..if end == vk::WHOLE_SIZE { buffer.size() } else { end };
        // Another device's buffer is left for `put` to refuse, whose error names the resource.
        let held = match &mut binder.record {
            Some(record) if Arc::ptr_eq(&buffer.object.gpu, binder.device.gpu()) => {
                Held::Tracked { resource: record.resources.index(&buffer.object)?, bytes }
            }
            _ => Held::Buffer { object: buffer.object.clone(), bytes },
        };
        binder
            .put(&buffer.object.gpu, descriptor, held)
            .map_err(|error| given_buffer(&buffer.object, error))
    }
}

impl Bind for Buffer {
    #[inline(always)]
    fn bind(&self, binder: Binder<'_>) -> Result {
        self.range(..).bind(binder)
    }
}

impl Bind for TexelBuffer {
    fn bind(&self, binder: Binder<'_>) -> Result {
        let object = &self.0.object;
        binder
            .put(&object.gpu, self.0.descriptor.clone(), Held::Texels(self.0.clone()))
            .map_err(|error| given_buffer(object, error))
    }
}

impl Bind for Image {
    fn bind(&self, binder: Binder<'_>) -> Result {
        let gpu = &self.view_info().object.gpu;
        let explain = |error| given_image(self.view_info(), error);
        if let Some(descriptor) = &self.view.input_descriptor
            && let Some(binding) = binder.writes.layout().find_binding(binder.resource)?
            && binding.description().ty() == vk::DescriptorType::INPUT_ATTACHMENT
        {
            let held = Held::Input(self.view.clone());
            return binder.put(gpu, Descriptor::clone(descriptor), held).map_err(explain);
        }
        binder
            .put(gpu, self.view.descriptor.clone(), Held::Image(self.view.clone()))
            .map_err(explain)
    }
}

impl Bind for Sampler {
    fn bind(&self, binder: Binder<'_>) -> Result {
        binder.put(&self.0.gpu, self.0.descriptor.clone(), Held::Sampler(self.0.clone()))
    }
}

impl Bind for AccelerationStructure {
    fn bind(&self, binder: Binder<'_>) -> Result {
        let is_top_level = self.0.level == vk::AccelerationStructureTypeKHR::TOP_LEVEL;
        ensure!(
            is_top_level,
            UnsuitedResource,
            "the resource {} is given a bottom-level structure, but shaders take top levels; make \
             one with `Device::top_level`",
            binder.resource
        );
        self.0.check_usable(binder.device, binder.record.as_deref())?;
        // SAFETY: the structure is a top level, and is held with the descriptor.
        let descriptor = unsafe { Descriptor::acceleration_structure(self.raw()) };
        binder.put(&self.0.storage.gpu, descriptor, Held::Structure(self.0.clone()))
    }
}

impl Bind for BlockData<'_> {
    fn bind(&self, binder: Binder<'_>) -> Result {
        binder.put_data(self.bytes())
    }
}

/// A struct that is bound as the contents of a block that shaders only read, with no buffer of
/// yours. Its bytes are copied at once, so each draw can have its own.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Pass, Pipeline, Uniform};
/// # fn draw(pass: &mut Pass, pipeline: &Pipeline, transforms: &[[[f32; 4]; 4]]) -> ashpipe::Result {
/// for transform in transforms {
///     pass.graphics(pipeline).bind("object", Uniform(transform)).draw(0..36, 0..1)?;
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Uniform<'a, T>(pub &'a T);

impl<T: NoUninit> Bind for Uniform<'_, T> {
    fn bind(&self, binder: Binder<'_>) -> Result {
        binder.put_data(bytemuck::bytes_of(self.0))
    }
}

/// A resource that is bound as one kind of descriptor, for a mutable binding.
///
/// Runtime arrays of several types on one binding make it mutable. The variable's name says which
/// type an element is to have, and so does what is bound. But Slang gives all such variables one
/// name, and a buffer can be a uniform or a storage buffer. This settles it.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{BindAs, Buffer, Device, PipelineLayout, reflect::DescriptorKind};
/// # fn heap(device: &Device, layout: &PipelineLayout, lights: &Buffer) -> ashpipe::Result {
/// let set = device
///     .descriptor_set(layout, 0)
///     .bind_element("__slang_resource_heap", 7, BindAs(DescriptorKind::StorageBuffer, lights))
///     .build()?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BindAs<T>(pub DescriptorKind, pub T);

impl<T: Bind> Bind for BindAs<T> {
    fn bind(&self, binder: Binder<'_>) -> Result {
        let Self(kind, resource) = self;
        resource.bind(Binder { kind: Some(*kind), ..binder })
    }
}

impl<I: Bind, S: Bind> Bind for (I, S) {
    fn bind(&self, mut binder: Binder<'_>) -> Result {
        // Both go to the same element, as the two halves of a combined image sampler.
        let (image, sampler) = self;
        image.bind(binder.skipping(0))?;
        sampler.bind(binder)
    }
}

impl<T: Bind> Bind for [T] {
    fn bind(&self, mut binder: Binder<'_>) -> Result {
        for (index, element) in self.iter().enumerate() {
            element.bind(binder.skipping(index))?;
        }
        Ok(())
    }
}

impl<T: Bind, const N: usize> Bind for [T; N] {
    fn bind(&self, binder: Binder<'_>) -> Result {
        self.as_slice().bind(binder)
    }
}

impl<T: Bind> Bind for Vec<T> {
    fn bind(&self, binder: Binder<'_>) -> Result {
        self.as_slice().bind(binder)
    }
}

impl<T: Bind + ?Sized> Bind for &T {
    #[inline(always)]
    fn bind(&self, binder: Binder<'_>) -> Result {
        T::bind(self, binder)
    }
}

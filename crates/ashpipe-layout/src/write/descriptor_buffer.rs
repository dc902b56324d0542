//! Writing descriptors to a descriptor buffer.

use ash::vk::{self, DescriptorType as Type, Handle};
use ashpipe_reflect::{DescriptorKind as Kind, SourcePositions};
use smallvec::SmallVec;

use super::descriptor::Contents;
use super::list::Bound;
use super::refusal::Cause;
use crate::convert::descriptor_type;
use crate::{
    BindError, BindingDescription, DescriptorModel, DescriptorWrites, PipelineLayout, Properties,
    Selector, SetLayout,
};

impl SetLayout {
    /// Returns the bytes that the set takes in a descriptor buffer, rounded up so that another set
    /// can follow. It is `None` unless the set is stored in such a buffer, which push descriptors
    /// and embedded samplers are not.
    #[doc(alias = "vkGetDescriptorSetLayoutSizeEXT")]
    pub fn buffer_size(&self) -> Option<u64> {
        if !self.is_in_buffer() {
            return None;
        }
        let functions = &self.device().functions().descriptor_buffer;
        // SAFETY: the layout was created for descriptor buffers, so the device has them.
        let size = unsafe { functions.get_descriptor_set_layout_size(self.raw()) };
        let properties = &self.device().limits().properties().descriptor_buffer;
        Some(size.next_multiple_of(properties.descriptor_buffer_offset_alignment.max(1)))
    }

    /// Returns the offset of a binding within the set's bytes in a descriptor buffer. It is `None`
    /// if there is no such binding, or the set is not stored in such a buffer.
    #[doc(alias = "vkGetDescriptorSetLayoutBindingOffsetEXT")]
    pub fn buffer_offset(&self, binding: u32) -> Option<u64> {
        if !self.is_in_buffer() || self.description().binding(binding).is_none() {
            return None;
        }
        let functions = &self.device().functions().descriptor_buffer;
        // SAFETY: as for the size, and the layout has the binding.
        Some(unsafe { functions.get_descriptor_set_layout_binding_offset(self.raw(), binding) })
    }

    fn is_in_buffer(&self) -> bool {
        use vk::DescriptorSetLayoutCreateFlags as Flags;
        let elsewhere = Flags::PUSH_DESCRIPTOR_KHR | Flags::EMBEDDED_IMMUTABLE_SAMPLERS_EXT;
        self.description().model == DescriptorModel::Buffer
            && !self.description().flags.intersects(elsewhere)
    }
}

impl PipelineLayout {
    /// Returns the offset of a resource within its set's bytes in a descriptor buffer.
    ///
    /// It is `None` if its set is not stored in such a buffer, or if the shaders declare the
    /// resource but do not use it. A binding that the layout has can always be selected by number.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::Undeclared`] if no shader declares `resource`, and
    /// [`BindError::Ambiguous`] if several bindings have that name.
    #[doc(alias = "vkGetDescriptorSetLayoutBindingOffsetEXT")]
    pub fn buffer_offset<'s>(
        &self,
        resource: impl Into<Selector<'s>>,
    ) -> Result<Option<u64>, BindError> {
        let Some(slot) = self.table().find(&resource.into())? else { return Ok(None) };
        let (set, binding) = slot.number();
        Ok(self.sets()[set as usize].buffer_offset(binding))
    }
}

impl<T> DescriptorWrites<T> {
    /// Writes the descriptors of set number `set` to the start of `bytes`, which are mapped from a
    /// descriptor buffer. Immutable samplers are written too, and elements that are not bound are
    /// left as they are.
    ///
    /// # Errors
    ///
    /// - [`BindError::Unsuited`] if the layout is not for descriptor buffers, the set is of push
    ///   descriptors or embedded samplers, or a buffer lacks `SHADER_DEVICE_ADDRESS` usage.
    /// - [`BindError::WrongSize`] if `bytes` is shorter than [`SetLayout::buffer_size`].
    /// - Any error of [`check_complete`](Self::check_complete).
    #[doc(alias = "vkGetDescriptorEXT")]
    pub fn write_to_buffer(&self, set: u32, bytes: &mut [u8]) -> Result<(), BindError> {
        self.check_model(set, DescriptorModel::Buffer)?;
        self.check_addressable(set)?;
        let layout = &self.layout.sets()[set as usize];
        let Some(needed) = layout.buffer_size() else {
            let problem = "is pushed or embedded, and so is not in a descriptor buffer".into();
            return Err(BindError::unsuited_set(set, Cause::WrongSet, problem));
        };
        if needed > bytes.len() as u64 {
            return Err(BindError::WrongSize {
                block: format!("set {set}"),
                needed,
                given: bytes.len(),
                positions: SourcePositions::default(),
            });
        }

        let mut writer =
            Writer { layout, properties: layout.device().limits().properties(), bytes };
        for halves in self.descriptors_in(set) {
            writer.write_bound(halves);
        }
        writer.write_lone_samplers();
        Ok(())
    }
}

struct Writer<'a> {
    /// It is kept in a buffer, and `bytes` have room for it.
    layout: &'a SetLayout,
    properties: &'a Properties,
    bytes: &'a mut [u8],
}

impl Writer<'_> {
    /// `halves` have been checked, addresses included.
    fn write_bound(&mut self, halves: &[Bound]) {
        let at = halves[0].at;
        let position = at.slot as usize;
        let immutable = self.layout.immutable_sampler(position, at.element);
        let mut image = vk::DescriptorImageInfo::default().sampler(immutable.unwrap_or_default());
        // SAFETY: the descriptor is bound on this device, and its usage was checked.
        let range = unsafe { halves[0].descriptor.address_range(self.layout.device()) };
        let mut buffer =
            vk::DescriptorAddressInfoEXT::default().address(range.address).range(range.size);
        for half in halves {
            match half.descriptor.contents() {
                Contents::Image(view, _) => {
                    image = image.image_view(view.view).image_layout(view.layout)
                }
                Contents::Sampler(sampler, ..) => image.sampler = *sampler,
                Contents::Texels { texels, .. } => buffer.format = texels.format,
                Contents::Inline(block) => return self.copy(position, 0, block),
                Contents::Buffer { .. } | Contents::AccelerationStructure(_) => {}
            }
        }

        // The members of the union are all pointers to one of these, but for the last.
        let data = match at.kind {
            // Only a binding that no shader uses can lack a half, and Vulkan cannot write that.
            Kind::CombinedImageSampler if image.image_view.is_null() || image.sampler.is_null() => {
                return;
            }
            Kind::CombinedImageSampler
            | Kind::SampledImage
            | Kind::StorageImage
            | Kind::InputAttachment => vk::DescriptorDataEXT { p_sampled_image: &image },
            Kind::Sampler => vk::DescriptorDataEXT { p_sampler: &image.sampler },
            Kind::AccelerationStructure => {
                vk::DescriptorDataEXT { acceleration_structure: range.address }
            }
            _ => vk::DescriptorDataEXT { p_storage_buffer: &buffer },
        };
        let Some(ty) = descriptor_type(at.kind) else { return };
        // SAFETY: `data` is of this type, and was checked against the binding.
        unsafe { self.write(position, at.element, ty, data) };
    }

    /// Unlike a set, a buffer has its immutable samplers only once they are written.
    fn write_lone_samplers(&mut self) {
        for (position, binding) in self.layout.description().bindings().iter().enumerate() {
            if binding.ty != Type::SAMPLER {
                continue;
            }
            for element in 0..binding.descriptors() {
                let Some(sampler) = self.layout.immutable_sampler(position, element) else { break };
                let data = vk::DescriptorDataEXT { p_sampler: &sampler };
                // SAFETY: the sampler is the layout's own.
                unsafe { self.write(position, element, Type::SAMPLER, data) };
            }
        }
    }

    /// # Safety
    ///
    /// `data` is a valid descriptor of type `ty`.
    unsafe fn write(
        &mut self,
        position: usize,
        element: u32,
        ty: Type,
        data: vk::DescriptorDataEXT,
    ) {
        let info = vk::DescriptorGetInfoEXT::default().ty(ty).data(data);
        // Vulkan allows a descriptor no more than this.
        let mut descriptor = SmallVec::<[u8; 256]>::from_elem(0, size_of_type(ty, self.properties));
        let functions = &self.layout.device().functions().descriptor_buffer;
        // SAFETY: the caller's promise, and the size is the device's for this type.
        unsafe { functions.get_descriptor(&info, &mut descriptor) };

        let binding = &self.layout.description().bindings()[position];
        let element = element as usize;
        let device = &self.properties.descriptor_buffer;
        if binding.ty == Type::COMBINED_IMAGE_SAMPLER
            && device.combined_image_sampler_descriptor_single_array == vk::FALSE
        {
            // Such a device takes all the images of an array, and then all its samplers.
            let (image, sampler) = descriptor.split_at(device.sampled_image_descriptor_size);
            let images = binding.descriptors() as usize * image.len();
            self.copy(position, element * image.len(), image);
            self.copy(position, images + element * sampler.len(), sampler);
        } else {
            self.copy(position, element * stride(binding, self.properties), &descriptor);
        }
    }

    /// Puts `data` at `offset` within the binding at `position`.
    fn copy(&mut self, position: usize, offset: usize, data: &[u8]) {
        let binding = self.layout.description().bindings()[position].binding;
        let start = self.layout.buffer_offset(binding).expect("the set is in a buffer") as usize;
        self.bytes[start + offset..][..data.len()].copy_from_slice(data);
    }
}

/// An element of a mutable binding has room for the largest of its types.
fn stride(binding: &BindingDescription, properties: &Properties) -> usize {
    binding.types().iter().map(|&ty| size_of_type(ty, properties)).max().unwrap_or(0)
}

fn size_of_type(ty: Type, properties: &Properties) -> usize {
    let sizes = &properties.descriptor_buffer;
    let is_robust = properties.is_robust;
    match ty {
        Type::SAMPLER => sizes.sampler_descriptor_size,
        Type::COMBINED_IMAGE_SAMPLER => sizes.combined_image_sampler_descriptor_size,
        Type::SAMPLED_IMAGE => sizes.sampled_image_descriptor_size,
        Type::STORAGE_IMAGE => sizes.storage_image_descriptor_size,
        Type::INPUT_ATTACHMENT => sizes.input_attachment_descriptor_size,
        Type::UNIFORM_TEXEL_BUFFER if is_robust => {
            sizes.robust_uniform_texel_buffer_descriptor_size
        }
        Type::UNIFORM_TEXEL_BUFFER => sizes.uniform_texel_buffer_descriptor_size,
        Type::STORAGE_TEXEL_BUFFER if is_robust => {
            sizes.robust_storage_texel_buffer_descriptor_size
        }
        Type::STORAGE_TEXEL_BUFFER => sizes.storage_texel_buffer_descriptor_size,
        Type::UNIFORM_BUFFER if is_robust => sizes.robust_uniform_buffer_descriptor_size,
        Type::UNIFORM_BUFFER => sizes.uniform_buffer_descriptor_size,
        Type::STORAGE_BUFFER if is_robust => sizes.robust_storage_buffer_descriptor_size,
        Type::STORAGE_BUFFER => sizes.storage_buffer_descriptor_size,
        // Nothing else can be bound.
        _ => sizes.acceleration_structure_descriptor_size,
    }
}

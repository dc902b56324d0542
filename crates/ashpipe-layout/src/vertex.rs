//! Vertex buffers and attributes, checked against a vertex shader.

use std::collections::BTreeMap;

use ash::vk;
use ashpipe_reflect::text::{Printable, nearest};
use ashpipe_reflect::{EntryPoint, InterfaceVariable, ScalarType, SourcePositions, Stage};

use crate::link::interface::check_size;
use crate::{Fault, FormatInfo, LinkError, NumericType};

/// The name or location of a vertex shader input. It converts from a string or a `u32`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputSelector {
    /// The variable of this name. A matrix or array takes an attribute for each of its locations.
    Name(std::borrow::Cow<'static, str>),
    /// One location.
    Location(u32),
}

impl From<&'static str> for InputSelector {
    fn from(name: &'static str) -> Self {
        Self::Name(name.into())
    }
}

impl From<String> for InputSelector {
    fn from(name: String) -> Self {
        Self::Name(name.into())
    }
}

impl From<u32> for InputSelector {
    fn from(location: u32) -> Self {
        Self::Location(location)
    }
}

/// The description of one vertex buffer binding: its input rate, stride and attributes.
///
/// Attributes follow each other, aligned to their components, unless they are given offsets.
/// [`VertexLayout::new`] checks them against a shader.
///
/// # Examples
///
/// ```
/// use ash::vk::Format;
/// use ashpipe_layout::VertexBuffer;
///
/// let mesh = VertexBuffer::per_vertex()
///     .attribute("position")
///     .attribute_as("color", Format::R8G8B8A8_UNORM);
/// let instances = VertexBuffer::per_instance().attribute("transform");
/// assert_ne!(mesh, instances);
/// ```
#[doc(alias = "VkVertexInputBindingDescription")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct VertexBuffer {
    pub(crate) is_per_instance: bool,
    pub(crate) stride: Option<u32>,
    pub(crate) divisor: Option<u32>,
    pub(crate) attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Attribute {
    pub(crate) input: InputSelector,
    pub(crate) format: Option<vk::Format>,
    pub(crate) offset: Option<u32>,
}

impl VertexBuffer {
    /// Creates a buffer with an element for each vertex (`inputRate` is `VERTEX`), and no
    /// attributes.
    #[doc(alias = "inputRate", alias = "VK_VERTEX_INPUT_RATE_VERTEX")]
    pub fn per_vertex() -> Self {
        Self::default()
    }

    /// Creates a buffer with an element for each instance (`inputRate` is `INSTANCE`), and no
    /// attributes.
    #[doc(alias = "inputRate", alias = "VK_VERTEX_INPUT_RATE_INSTANCE")]
    pub fn per_instance() -> Self {
        Self { is_per_instance: true, ..Self::default() }
    }

    /// Sets `divisor`: how many instances share each element of a
    /// [per-instance](Self::per_instance) buffer. With 0, all share the first. The default is 1.
    #[doc(alias = "VkVertexInputBindingDivisorDescriptionKHR")]
    pub fn divisor(self, instances: u32) -> Self {
        Self { divisor: Some(instances), ..self }
    }

    /// Sets `stride`, the bytes from one element to the next. The default is where the attributes
    /// end, rounded up to their largest alignment.
    pub fn stride(self, bytes: u32) -> Self {
        Self { stride: Some(bytes), ..self }
    }

    /// Adds an attribute whose `format` is that of the type which the shader declares.
    #[doc(alias = "VkVertexInputAttributeDescription")]
    pub fn attribute(mut self, input: impl Into<InputSelector>) -> Self {
        self.attributes.push(Attribute { input: input.into(), format: None, offset: None });
        self
    }

    /// Adds an attribute with this `format`. A location that the shader lacks only takes up room,
    /// so one buffer can serve shaders that read different parts of it.
    #[doc(alias = "format")]
    pub fn attribute_as(mut self, input: impl Into<InputSelector>, format: vk::Format) -> Self {
        self.attributes.push(Attribute { input: input.into(), format: Some(format), offset: None });
        self
    }

    /// Adds an attribute as [`attribute_as`](Self::attribute_as) does, at `offset` bytes into each
    /// element. The later columns of a matrix follow the first.
    #[doc(alias = "offset")]
    pub fn attribute_at(
        mut self,
        input: impl Into<InputSelector>,
        format: vk::Format,
        offset: u32,
    ) -> Self {
        self.attributes.push(Attribute {
            input: input.into(),
            format: Some(format),
            offset: Some(offset),
        });
        self
    }
}

/// What the shader reads from one location. Variables packed into it share one attribute.
#[derive(Clone, Copy)]
struct Input<'m> {
    variable: InterfaceVariable<'m>,
    scalar: ScalarType,
    components: u32,
}

impl Input<'_> {
    fn fault(&self, location: u32, problem: String) -> Fault {
        let input = self.variable.to_string();
        let ty = self.variable.ty().to_string();
        let positions = SourcePositions::of([self.variable.position()]);
        Fault::VertexInput { input, location, ty, problem, positions }
    }

    fn natural_format(&self) -> Option<vk::Format> {
        // Vulkan numbers formats by width, then by components, then by numeric type.
        let (unsigned, per_component) = match self.scalar.bits() {
            16 => (vk::Format::R16_UINT, 7),
            32 => (vk::Format::R32_UINT, 3),
            64 => (vk::Format::R64_UINT, 3),
            _ => return None,
        };
        let numeric = match NumericType::of(self.scalar)? {
            NumericType::Unsigned => 0,
            NumericType::Signed => 1,
            _ => 2,
        };
        if !(1..=4).contains(&self.components) {
            return None;
        }
        let extra = self.components as i32 - 1;
        Some(vk::Format::from_raw(unsigned.as_raw() + numeric + extra * per_component))
    }

    fn mismatch(&self, format: vk::Format, info: FormatInfo, offset: u32) -> Option<String> {
        let is_wide = self.scalar.bits() == 64;
        let problem = if NumericType::of(self.scalar) != Some(info.numeric()) {
            format!("which is read as {}", info.numeric())
        } else if is_wide != (info.component_bits() == 64) {
            "and only one of them is 64-bit".into()
        } else if is_wide && info.components() < self.components {
            "and missing 64-bit components have no default".into()
        } else if !offset.is_multiple_of(info.alignment()) {
            format!("and offset {offset} is not a multiple of {}", info.alignment())
        } else {
            return None;
        };
        Some(format!("its attribute is {format:?}, {problem}"))
    }
}

fn inputs<'m>(entry: EntryPoint<'m>) -> BTreeMap<u32, Input<'m>> {
    let mut inputs = BTreeMap::new();
    for variable in entry.inputs() {
        for slot in variable.slots() {
            let scalar = slot.scalar();
            // `Component` counts 32-bit words, of which a 64-bit value takes two.
            let first = slot.component() / scalar.bits().div_ceil(32).max(1);
            let end = first.saturating_add(slot.components());
            let input =
                inputs.entry(slot.location()).or_insert(Input { variable, scalar, components: 0 });
            input.components = input.components.max(end);
        }
    }
    inputs
}

impl Attribute {
    /// The format that was given, or else the one that `input` declares.
    fn format_for(&self, input: Option<&Input>) -> Option<(vk::Format, FormatInfo)> {
        let format = match self.format {
            Some(given) => given,
            None => input?.natural_format()?,
        };
        Some((format, FormatInfo::of(format)?))
    }
}

/// The room that the attributes of one buffer have taken so far.
struct Packing {
    /// Where the last attribute ends. With offsets of the caller's, it need not be the furthest.
    next: u32,
    end: u32,
    alignment: u32,
}

impl Packing {
    /// Takes room for an attribute, at `offset` or else after the last, and returns where.
    fn place(&mut self, format: FormatInfo, offset: Option<u32>) -> u32 {
        let offset = offset.unwrap_or(round_up(self.next, format.alignment()));
        self.next = offset.saturating_add(format.block_size());
        self.end = self.end.max(self.next);
        self.alignment = self.alignment.max(format.alignment());
        offset
    }
}

/// The vertex bindings and attributes for one vertex shader, as Vulkan's structs.
///
/// # Examples
///
/// ```no_run
/// use ash::vk;
/// use ashpipe_layout::{VertexBuffer, VertexLayout};
/// use ashpipe_reflect::Module;
///
/// let module = Module::from_bytes(&std::fs::read("mesh.vert.spv")?)?;
/// let entry = module.entry_point(0).ok_or("no entry point")?;
/// let buffer = VertexBuffer::per_vertex().attribute("position").attribute("normal");
/// let layout = VertexLayout::new(entry, &[buffer])?;
/// let state = vk::PipelineVertexInputStateCreateInfo::default()
///     .vertex_binding_descriptions(layout.bindings())
///     .vertex_attribute_descriptions(layout.attributes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "VkPipelineVertexInputStateCreateInfo")]
#[derive(Clone, Debug, Default)]
pub struct VertexLayout {
    bindings: Vec<vk::VertexInputBindingDescription>,
    attributes: Vec<vk::VertexInputAttributeDescription>,
    divisors: Vec<vk::VertexInputBindingDivisorDescriptionKHR>,
}

impl VertexLayout {
    /// Derives the layout of `buffers`, whose bindings are numbered from 0, for a vertex shader.
    ///
    /// With no buffers, all inputs are packed into binding 0, in order of location.
    ///
    /// # Errors
    ///
    /// Returns a [`LinkError`] with every fault found:
    ///
    /// - [`Fault::VertexInput`] if an input has no attribute or several, or its attribute has a
    ///   format that does not suit it or a misaligned offset.
    /// - [`Fault::Undeclared`] if an attribute names an input that the shader lacks.
    /// - [`Fault::Layout`] if an attribute has no known format, a stride is misaligned, or a
    ///   per-vertex buffer has a divisor other than 1.
    /// - [`Fault::TooManyLocations`] if the inputs take more than
    ///   [`MAX_LOCATIONS`](crate::MAX_LOCATIONS).
    pub fn new(entry: EntryPoint<'_>, buffers: &[VertexBuffer]) -> Result<Self, LinkError> {
        check_size(Stage::Vertex, entry.inputs())?;
        let inputs = inputs(entry);
        let mut layout = Self::default();
        let mut faults = Vec::new();
        for buffer in buffers {
            layout.add(buffer, entry, &inputs, &mut faults);
        }
        if buffers.is_empty() && !inputs.is_empty() {
            let mut packed = VertexBuffer::per_vertex();
            for &location in inputs.keys() {
                packed = packed.attribute(location);
            }
            layout.add(&packed, entry, &inputs, &mut faults);
        }
        layout.attributes.sort_by_key(|attribute| attribute.location);

        // Vulkan wants exactly one attribute for every input, whether or not the shader reads it.
        for (&location, input) in &inputs {
            let given = layout.attributes.iter().filter(|given| given.location == location);
            let problem = match given.count() {
                0 => "no vertex buffer has an attribute for it".into(),
                1 => continue,
                count => format!("it is given {count} attributes"),
            };
            faults.push(input.fault(location, problem));
        }
        LinkError::check(faults)?;
        Ok(layout)
    }

    fn add(
        &mut self,
        buffer: &VertexBuffer,
        entry: EntryPoint,
        inputs: &BTreeMap<u32, Input>,
        faults: &mut Vec<Fault>,
    ) {
        let binding = self.bindings.len() as u32;
        let mut packing = Packing { next: 0, end: 0, alignment: 1 };
        for attribute in &buffer.attributes {
            let locations = match locations(&attribute.input, entry) {
                Ok(locations) => locations,
                Err(fault) => {
                    faults.push(fault);
                    continue;
                }
            };
            // An offset places the first column of a matrix, and the others follow it.
            let mut given_offset = attribute.offset;
            for location in locations {
                let input = inputs.get(&location);
                let Some((format, info)) = attribute.format_for(input) else {
                    faults.push(Fault::layout(
                        format!("the vertex attribute at location {location}"),
                        "needs a format, as no input of the shader implies one",
                    ));
                    continue;
                };
                let offset = packing.place(info, given_offset.take());
                // A location that the shader lacks only takes up room.
                let Some(input) = input else { continue };
                if let Some(problem) = input.mismatch(format, info, offset) {
                    faults.push(input.fault(location, problem));
                }
                self.attributes.push(vk::VertexInputAttributeDescription {
                    location,
                    binding,
                    format,
                    offset,
                });
            }
        }
        // Every element's attributes must be aligned, not only those of the first.
        let alignment = packing.alignment;
        let stride = buffer.stride.unwrap_or(round_up(packing.end, alignment));
        if !stride.is_multiple_of(alignment) {
            faults.push(Fault::layout(
                format!("vertex buffer {binding}"),
                format!("has a stride of {stride}, but its attributes align to {alignment}"),
            ));
        }
        if let Some(divisor) = buffer.divisor
            && divisor != 1
        {
            if !buffer.is_per_instance {
                let problem = "has a divisor, which only a buffer that is per instance can";
                faults.push(Fault::layout(format!("vertex buffer {binding}"), problem));
            }
            self.divisors.push(vk::VertexInputBindingDivisorDescriptionKHR { binding, divisor });
        }
        let input_rate = vk::VertexInputRate::from_raw(buffer.is_per_instance.into());
        self.bindings.push(vk::VertexInputBindingDescription { binding, stride, input_rate });
    }

    /// Returns the binding descriptions, one for each buffer.
    #[doc(alias = "pVertexBindingDescriptions")]
    #[inline]
    pub fn bindings(&self) -> &[vk::VertexInputBindingDescription] {
        &self.bindings
    }

    /// Returns the attribute descriptions, one for each of the shader's input locations, in
    /// ascending order.
    #[doc(alias = "pVertexAttributeDescriptions")]
    #[inline]
    pub fn attributes(&self) -> &[vk::VertexInputAttributeDescription] {
        &self.attributes
    }

    /// Returns the [divisors](VertexBuffer::divisor) other than 1, in ascending order of binding.
    #[doc(alias = "pVertexBindingDivisors")]
    pub fn divisors(&self) -> &[vk::VertexInputBindingDivisorDescriptionKHR] {
        &self.divisors
    }

    /// Returns how many instances share each element of the buffer at `binding`. It is 1 unless a
    /// [divisor](VertexBuffer::divisor) was set.
    #[inline]
    pub fn divisor(&self, binding: u32) -> u32 {
        match self.divisors.iter().find(|listed| listed.binding == binding) {
            Some(listed) => listed.divisor,
            None => 1,
        }
    }

    /// ash's structs cannot be compared or hashed, so these stand for them.
    fn numbers(&self) -> impl Iterator<Item = [u32; 4]> {
        let bindings = self
            .bindings
            .iter()
            .map(|b| [u32::MAX, self.divisor(b.binding), b.stride, b.input_rate.as_raw() as u32]);
        bindings.chain(
            self.attributes
                .iter()
                .map(|a| [a.location, a.binding, a.format.as_raw() as u32, a.offset]),
        )
    }

    /// The same with these strides, one for each buffer, as a command may set them.
    #[doc(hidden)]
    pub fn with_strides(&self, strides: &[u32]) -> Result<Self, LinkError> {
        let mut layout = self.clone();
        for (binding, &stride) in layout.bindings.iter_mut().zip(strides) {
            binding.stride = stride;
        }
        let mut faults = Vec::new();
        for &vk::VertexInputAttributeDescription { location, binding, format, offset } in
            &self.attributes
        {
            let Some(info) = FormatInfo::of(format) else { continue };
            let stride = layout.bindings[binding as usize].stride;
            let end = offset.saturating_add(info.block_size());
            let alignment = info.alignment();
            // 06209 and 10390.
            if stride != 0 && (stride < end || !stride.is_multiple_of(alignment)) {
                faults.push(Fault::layout(
                    format!("vertex buffer {binding}"),
                    format!(
                        "has a stride of {stride}, but location {location} ends at byte {end} and \
                         aligns to {alignment}"
                    ),
                ));
            }
        }
        LinkError::check(faults)?;
        Ok(layout)
    }

    /// Returns the layout with every stride set to 0, for pipelines that take strides as dynamic
    /// state.
    pub fn without_strides(mut self) -> Self {
        for binding in &mut self.bindings {
            binding.stride = 0;
        }
        self
    }
}

impl PartialEq for VertexLayout {
    fn eq(&self, other: &Self) -> bool {
        self.numbers().eq(other.numbers())
    }
}

impl Eq for VertexLayout {}

impl std::hash::Hash for VertexLayout {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.bindings.len(), self.attributes.len()).hash(state);
        for numbers in self.numbers() {
            numbers.hash(state);
        }
    }
}

fn round_up(offset: u32, alignment: u32) -> u32 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

fn locations(input: &InputSelector, entry: EntryPoint) -> Result<Vec<u32>, Fault> {
    let name = match input {
        InputSelector::Location(location) => return Ok(vec![*location]),
        InputSelector::Name(name) => name,
    };
    match entry.inputs().find(|variable| variable.name() == Some(name)) {
        Some(variable) => Ok(variable.slots().map(|slot| slot.location()).collect()),
        None => Err(Fault::Undeclared {
            what: "a vertex input",
            selector: format!("named `{}`", Printable(name)),
            nearest: nearest(name, entry.inputs().filter_map(|variable| variable.name()))
                .map(str::to_owned),
        }),
    }
}

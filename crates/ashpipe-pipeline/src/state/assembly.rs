//! Vertex input, and how vertices make primitives.

use std::sync::{Arc, OnceLock};

use ash::vk::{self, DynamicState as Dynamic, PrimitiveTopology as Topology};
use ashpipe_layout::{FormatInfo, LinkError, VertexBuffer, VertexLayout};
use ashpipe_reflect::{Primitive, Stage};

use super::dynamic::{EXTENDED, EXTENDED_2, Needs};
use super::{DynamicStates, Problems, Surroundings};
use crate::profile::{Audit, Feature, Lack, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::PRIMITIVE_TOPOLOGY, EXTENDED),
    (Dynamic::VERTEX_INPUT_BINDING_STRIDE, EXTENDED),
    (Dynamic::PRIMITIVE_RESTART_ENABLE, EXTENDED_2),
    (Dynamic::VERTEX_INPUT_EXT, Needs::Always(Feature::VERTEX_INPUT_DYNAMIC_STATE)),
];

const LISTS: [Topology; 5] = [
    Topology::POINT_LIST,
    Topology::LINE_LIST,
    Topology::TRIANGLE_LIST,
    Topology::LINE_LIST_WITH_ADJACENCY,
    Topology::TRIANGLE_LIST_WITH_ADJACENCY,
];
const LINES_WITH_ADJACENCY: [Topology; 2] =
    [Topology::LINE_LIST_WITH_ADJACENCY, Topology::LINE_STRIP_WITH_ADJACENCY];
const TRIANGLES_WITH_ADJACENCY: [Topology; 2] =
    [Topology::TRIANGLE_LIST_WITH_ADJACENCY, Topology::TRIANGLE_STRIP_WITH_ADJACENCY];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Assembly {
    pub(crate) buffers: Vec<VertexBuffer>,
    /// `None` leaves it to the shaders. Once normalized, only a mesh pipeline has none.
    pub(crate) topology: Option<Topology>,
    pub(crate) restarts: bool,
}

impl Assembly {
    /// Turns the buffers into what Vulkan takes. They are then dropped, so that two ways of
    /// describing one layout compare equal.
    pub(super) fn take_vertex_layout(
        &mut self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        packed: &OnceLock<Arc<VertexLayout>>,
    ) -> Result<Arc<VertexLayout>, LinkError> {
        let buffers = std::mem::take(&mut self.buffers);
        let Some(shader) = around.stage(Stage::Vertex) else { return Ok(Arc::default()) };
        if dynamic.has(Dynamic::VERTEX_INPUT_EXT) {
            return Ok(Arc::default());
        }

        let layout = if !buffers.is_empty() {
            Arc::new(VertexLayout::new(shader, &buffers)?)
        } else if let Some(known) = packed.get() {
            known.clone()
        } else {
            let new = VertexLayout::new(shader, &[])?;
            packed.get_or_init(|| Arc::new(new)).clone()
        };
        if dynamic.has(Dynamic::VERTEX_INPUT_BINDING_STRIDE) {
            return Ok(Arc::new(Arc::unwrap_or_clone(layout).without_strides()));
        }
        Ok(layout)
    }

    pub(super) fn normalize(
        &mut self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        problems: &mut Problems,
    ) {
        if around.has(Stage::Mesh) {
            *self = Self::default();
            return;
        }
        let mut topology = self.choose_topology(around, problems);
        // This comes first, as the topology that stands for a class depends on it.
        if dynamic.has(Dynamic::PRIMITIVE_RESTART_ENABLE) {
            self.restarts = false;
        }
        if dynamic.has(Dynamic::PRIMITIVE_TOPOLOGY) {
            topology = class_of(topology, self.restarts);
        }
        self.topology = Some(topology);
    }

    /// The topology that was given, or else the one that the stages take.
    fn choose_topology(&self, around: &Surroundings, problems: &mut Problems) -> Topology {
        if around.has(Stage::TessControl) {
            let topology = self.topology.unwrap_or(Topology::PATCH_LIST);
            if topology != Topology::PATCH_LIST {
                problems.push(format!(
                    "tessellation takes PATCH_LIST, but the topology is {topology:?}"
                ));
            }
            return topology;
        }

        let taken = around.stage(Stage::Geometry).and_then(|geometry| geometry.modes().input);
        let suitable = topologies_of(taken.unwrap_or(Primitive::Triangles));
        let topology = self.topology.unwrap_or(suitable[0]);
        if topology == Topology::PATCH_LIST {
            problems.push("the topology is PATCH_LIST, but there is no tessellation".into());
        } else if let Some(taken) = taken
            && !suitable.contains(&topology)
        {
            problems.push(format!(
                "the geometry stage takes {taken:?}, but the topology is {topology:?}"
            ));
        }
        topology
    }

    /// Whether the topology makes triangles, or patches.
    pub(super) fn makes_triangles(&self) -> bool {
        let Some(topology) = self.topology else { return true };
        let others = [Primitive::Points, Primitive::Lines, Primitive::LinesAdjacency];
        !others.into_iter().any(|primitive| topologies_of(primitive).contains(&topology))
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        let Some(topology) = self.topology else { return };
        if LINES_WITH_ADJACENCY.contains(&topology) || TRIANGLES_WITH_ADJACENCY.contains(&topology)
        {
            needs.need(Feature::GEOMETRY_SHADER, "a topology with adjacency");
        }
        if topology == Topology::TRIANGLE_FAN {
            needs.need(Feature::TRIANGLE_FANS, "triangle fans");
        }
        if self.restarts && LISTS.contains(&topology) {
            needs.need(Feature::PRIMITIVE_TOPOLOGY_LIST_RESTART, "restarts in a list");
        }
        if self.restarts && topology == Topology::PATCH_LIST {
            needs.need(Feature::PRIMITIVE_TOPOLOGY_PATCH_LIST_RESTART, "restarts in patches");
        }
    }

    /// `None` for a mesh pipeline.
    pub(crate) fn raw(&self) -> Option<vk::PipelineInputAssemblyStateCreateInfo<'static>> {
        let info = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(self.topology?)
            .primitive_restart_enable(self.restarts);
        Some(info)
    }
}

/// The topologies that make a primitive, the plainest first.
fn topologies_of(primitive: Primitive) -> &'static [Topology] {
    match primitive {
        Primitive::Points => &[Topology::POINT_LIST],
        Primitive::Lines => &[Topology::LINE_LIST, Topology::LINE_STRIP],
        Primitive::LinesAdjacency => &LINES_WITH_ADJACENCY,
        Primitive::TrianglesAdjacency => &TRIANGLES_WITH_ADJACENCY,
        _ => &[Topology::TRIANGLE_LIST, Topology::TRIANGLE_STRIP, Topology::TRIANGLE_FAN],
    }
}

/// A dynamic topology stays within the pipeline's class, so one stands for all of a class. With
/// restarts that must be a strip, as a list would need a feature.
fn class_of(topology: Topology, restarts: bool) -> Topology {
    let is_line = matches!(topology, Topology::LINE_LIST | Topology::LINE_STRIP);
    let is_triangle = topologies_of(Primitive::Triangles).contains(&topology);
    if is_line {
        return if restarts { Topology::LINE_STRIP } else { Topology::LINE_LIST };
    }
    if is_triangle {
        return if restarts { Topology::TRIANGLE_STRIP } else { Topology::TRIANGLE_LIST };
    }
    topology
}

/// Whether a pipeline that is built for one topology can be drawn with the other (07500).
pub(super) fn is_same_class(first: Topology, second: Topology) -> bool {
    let plainest = |topology| {
        if LINES_WITH_ADJACENCY.contains(&topology) {
            Topology::LINE_LIST
        } else if TRIANGLES_WITH_ADJACENCY.contains(&topology) {
            Topology::TRIANGLE_LIST
        } else {
            class_of(topology, false)
        }
    };
    plainest(first) == plainest(second)
}

pub(super) fn require_for(
    vertex: &VertexLayout,
    dynamic: &DynamicStates,
    needs: &mut Requirements,
) {
    for attribute in vertex.attributes() {
        needs.add_format(attribute.format);
    }
    for listed in vertex.divisors() {
        needs.need(Feature::VERTEX_ATTRIBUTE_INSTANCE_RATE_DIVISOR, "a vertex divisor");
        if listed.divisor == 0 {
            needs.need(
                Feature::VERTEX_ATTRIBUTE_INSTANCE_RATE_ZERO_DIVISOR,
                "a vertex divisor of 0",
            );
        }
    }
    // A dynamic stride is 0 here, and is not known until it is set.
    if dynamic.has(Dynamic::VERTEX_INPUT_BINDING_STRIDE) {
        return;
    }
    for attribute in vertex.attributes() {
        let stride = vertex.bindings()[attribute.binding as usize].stride;
        if let Some(format) = FormatInfo::of(attribute.format)
            && attribute.offset.saturating_add(format.block_size()) > stride
        {
            let location = attribute.location;
            let reason =
                format!("location {location} ending past its stride on a portability device");
            needs.need(Feature::VERTEX_ATTRIBUTE_ACCESS_BEYOND_STRIDE, reason);
        }
    }
}

pub(super) fn audit(
    vertex: &VertexLayout,
    around: &Surroundings,
    dynamic: &DynamicStates,
    audit: &mut Audit,
) {
    audit_buffers(vertex, dynamic, audit);

    let core = &audit.properties().core.limits;
    // They are sorted by location.
    if let Some(last) = vertex.attributes().last() {
        let count = last.location.saturating_add(1);
        audit.limit(count, ("maxVertexInputAttributes", core.max_vertex_input_attributes), || {
            let input = input_at(around, last.location);
            format!("a vertex location count of {count}, with {input},")
        });
    }
    for attribute in vertex.attributes() {
        let vk::VertexInputAttributeDescription { format, location, offset, .. } = *attribute;
        let limit = ("maxVertexInputAttributeOffset", core.max_vertex_input_attribute_offset);
        audit.limit(offset, limit, || {
            format!("an attribute offset of {offset}, for {},", input_at(around, location))
        });
        let offered = audit.format_features(format).buffer;
        if !offered.contains(vk::FormatFeatureFlags2::VERTEX_BUFFER) {
            audit.lack(Lack::format(format, "vertex format", input_at(around, location), offered));
        }
    }
}

fn audit_buffers(vertex: &VertexLayout, dynamic: &DynamicStates, audit: &mut Audit) {
    let properties = audit.properties();
    let core = &properties.core.limits;
    let count = vertex.bindings().len() as u64;
    audit.limit(count, ("maxVertexInputBindings", core.max_vertex_input_bindings), || {
        format!("a vertex buffer count of {count}")
    });

    for &vk::VertexInputBindingDivisorDescriptionKHR { binding, divisor } in vertex.divisors() {
        audit.named_limit(divisor.into(), ("maxVertexAttribDivisor", u16::MAX.into()), || {
            format!("the divisor {divisor} of vertex buffer {binding}")
        });
    }

    // Only a portability device states an alignment, which is its least stride too (04456).
    let mut alignment = properties.portability_subset.min_vertex_input_binding_stride_alignment;
    if dynamic.has(Dynamic::VERTEX_INPUT_BINDING_STRIDE) {
        alignment = 0;
    }
    for &vk::VertexInputBindingDescription { binding, stride, .. } in vertex.bindings() {
        let limit = ("maxVertexInputBindingStride", core.max_vertex_input_binding_stride);
        audit.limit(stride, limit, || format!("a vertex stride of {stride}"));
        if alignment > 0 && (stride == 0 || !stride.is_multiple_of(alignment)) {
            let name = match stride {
                0 => "vertex strides of 0".into(),
                _ => {
                    format!("vertex strides such as {stride} that are not multiples of {alignment}")
                }
            };
            audit.lack(Lack::property(
                name,
                format!("vertex buffer {binding}"),
                format!("minVertexInputBindingStrideAlignment {alignment}"),
            ));
        }
    }
}

/// Names a vertex location, with the variable that reads it.
fn input_at(around: &Surroundings, location: u32) -> String {
    if let Some(shader) = around.stage(Stage::Vertex) {
        for input in shader.inputs() {
            if input.slots().any(|slot| slot.location() == location) {
                return format!("location {location} ({input})");
            }
        }
    }
    format!("location {location}")
}

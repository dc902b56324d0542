//! The features that graphics state needs.

use ash::vk::{self, PrimitiveTopology as Topology};
use ashpipe_reflect::{EntryPoint, Stage};

use super::{GraphicsState, dynamic};
use crate::{Feature, Requirement, Requirements};

impl GraphicsState {
    pub(crate) fn require(&self, entries: &[EntryPoint], requirements: &mut Requirements) {
        let super::State { assembly, raster, multisample, tests, output, view_mask, dynamic } =
            &self.state;
        let is = |topologies: &[Topology]| {
            assembly.topology.is_some_and(|own| topologies.contains(&own))
        };
        let multiview_in =
            |stage| *view_mask != 0 && entries.iter().any(|entry| entry.stage() == stage);
        let is_adjacent = is(&[
            Topology::LINE_LIST_WITH_ADJACENCY,
            Topology::LINE_STRIP_WITH_ADJACENCY,
            Topology::TRIANGLE_LIST_WITH_ADJACENCY,
            Topology::TRIANGLE_STRIP_WITH_ADJACENCY,
        ]);
        let is_list = is(&[
            Topology::POINT_LIST,
            Topology::LINE_LIST,
            Topology::TRIANGLE_LIST,
            Topology::LINE_LIST_WITH_ADJACENCY,
            Topology::TRIANGLE_LIST_WITH_ADJACENCY,
        ]);
        let blends_differ = output
            .colors
            .windows(2)
            .any(|pair| (pair[0].blend, pair[0].mask) != (pair[1].blend, pair[1].mask));
        let references_differ =
            tests.stencil.as_ref().is_some_and(|faces| faces[0].reference != faces[1].reference);

        let needs = [
            (is_adjacent, Feature::GEOMETRY_SHADER, "a topology with adjacency"),
            (is(&[Topology::TRIANGLE_FAN]), Feature::TRIANGLE_FANS, "triangle fans"),
            (
                assembly.restarts && is_list,
                Feature::PRIMITIVE_TOPOLOGY_LIST_RESTART,
                "restarts in a list",
            ),
            (
                assembly.restarts && is(&[Topology::PATCH_LIST]),
                Feature::PRIMITIVE_TOPOLOGY_PATCH_LIST_RESTART,
                "restarts in patches",
            ),
            (raster.viewports > 1, Feature::MULTI_VIEWPORT, "several viewports"),
            (raster.clamps_depth, Feature::DEPTH_CLAMP, "depth clamping"),
            (
                raster.polygon_mode != vk::PolygonMode::FILL,
                Feature::FILL_MODE_NON_SOLID,
                "the polygon mode",
            ),
            (
                raster.polygon_mode == vk::PolygonMode::POINT,
                Feature::POINT_POLYGONS,
                "the polygon mode",
            ),
            (raster.bias[1].0 != 0.0, Feature::DEPTH_BIAS_CLAMP, "a clamp on depth bias"),
            (raster.line_width.0 != 1.0, Feature::WIDE_LINES, "a line width other than 1"),
            (multisample.shading.is_some(), Feature::SAMPLE_RATE_SHADING, "sample shading"),
            (multisample.alpha_to_one, Feature::ALPHA_TO_ONE, "alpha to one"),
            (tests.tests_bounds, Feature::DEPTH_BOUNDS, "the depth bounds test"),
            (
                references_differ,
                Feature::SEPARATE_STENCIL_MASK_REF,
                "a stencil reference for each face",
            ),
            (output.has_logic_op, Feature::LOGIC_OP, "a logic operation"),
            (
                blends_differ,
                Feature::INDEPENDENT_BLEND,
                "colour targets that are blended or masked differently",
            ),
            (self.is_dual_source(), Feature::DUAL_SRC_BLEND, "dual-source blending"),
            (*view_mask != 0, Feature::MULTIVIEW, "a view mask"),
            (
                multiview_in(Stage::TessEval),
                Feature::MULTIVIEW_TESSELLATION_SHADER,
                "multiview with tessellation",
            ),
            (
                multiview_in(Stage::Geometry),
                Feature::MULTIVIEW_GEOMETRY_SHADER,
                "multiview with a geometry stage",
            ),
            (
                multiview_in(Stage::Mesh),
                Feature::MULTIVIEW_MESH_SHADER,
                "multiview with a mesh stage",
            ),
        ];
        requirements.need_where(&needs);
        for rule in dynamic
            .iter()
            .filter_map(|&own| dynamic::rule(own))
            .filter(|rule| !rule.needs.is_empty())
        {
            requirements.push(Requirement::new(
                format!("dynamic state {:?}", rule.state),
                rule.needs.iter().copied(),
            ));
        }
    }

    pub(crate) fn is_dual_source(&self) -> bool {
        self.state
            .output
            .colors
            .iter()
            .any(|target| target.blend.is_some_and(|blend| blend.is_dual_source()))
    }
}

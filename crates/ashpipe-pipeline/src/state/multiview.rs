//! Rendering to several layers at once.

use ash::vk::DynamicState as Dynamic;
use ashpipe_reflect::{Access, BuiltIn, Capability, Stage};

use super::{DynamicStates, Problems, Raster, Surroundings};
use crate::profile::{Audit, Feature, Lack, Requirements};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Multiview {
    /// 0 without multiview.
    pub(crate) view_mask: u32,
}

impl Multiview {
    pub(super) fn check(&self, around: &Surroundings, problems: &mut Problems) {
        if self.view_mask == 0 {
            return;
        }
        // The view picks the layer. glslang lists members of a block that nothing uses (06059).
        for entry in around.entries {
            for layer in entry.built_ins().filter(|found| found.built_in() == BuiltIn::LAYER) {
                if layer.access().contains(Access::WRITE) {
                    problems.push(format!("the {entry} writes Layer, which multiview forbids"));
                } else if layer.member().is_none() {
                    problems.push(format!("the {entry} declares Layer, which multiview forbids"));
                }
            }
        }
    }

    pub(super) fn require(&self, around: &Surroundings, needs: &mut Requirements) {
        if self.view_mask == 0 {
            return;
        }
        needs.need(Feature::MULTIVIEW, "a view mask");
        if around.has(Stage::TessEval) {
            needs.need(Feature::MULTIVIEW_TESSELLATION_SHADER, "multiview with tessellation");
        }
        if around.has(Stage::Geometry) {
            needs.need(Feature::MULTIVIEW_GEOMETRY_SHADER, "multiview with a geometry stage");
        }
        if around.has(Stage::Mesh) {
            needs.need(Feature::MULTIVIEW_MESH_SHADER, "multiview with a mesh stage");
        }
    }

    pub(super) fn audit(
        &self,
        around: &Surroundings,
        raster: &Raster,
        dynamic: &DynamicStates,
        audit: &mut Audit,
    ) {
        if self.view_mask == 0 {
            return;
        }
        // The limit is on the highest view, however few are rendered.
        let views = u32::BITS - self.view_mask.leading_zeros();
        let most = audit.properties().multiview.max_multiview_view_count;
        audit.limit(views, ("maxMultiviewViewCount", most), || format!("a view count of {views}"));

        // 12325 and 12326.
        if let Some(mesh) = around.stage(Stage::Mesh)
            && !mesh.module().capabilities().contains(&Capability::MESH_SHADING_NV)
        {
            let most = audit.properties().mesh_shader.max_mesh_multiview_view_count;
            audit.limit(views, ("maxMeshMultiviewViewCount", most), || {
                format!("a view count of {views} with a mesh stage")
            });
        }

        // With this feature on, each view takes the viewport of its own number (12249, 12250).
        let are_counts_dynamic =
            dynamic.has(Dynamic::VIEWPORT_WITH_COUNT) && dynamic.has(Dynamic::SCISSOR_WITH_COUNT);
        if audit.profile().abilities().has(Feature::MULTIVIEW_PER_VIEW_VIEWPORTS)
            && audit.profile().is_of_device()
            && !are_counts_dynamic
            && views > raster.viewports
        {
            audit.lack(Lack::property(
                "multiview with fewer viewports than views".into(),
                format!("{views} views and {} viewports", raster.viewports),
                "multiviewPerViewViewports on".into(),
            ));
        }
    }
}

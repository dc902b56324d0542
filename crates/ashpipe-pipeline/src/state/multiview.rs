//! Rendering to several layers at once.

use ashpipe_reflect::{BuiltIn, Stage};

use super::Surroundings;
use crate::profile::{Audit, Feature, Requirements};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Multiview {
    /// 0 without multiview.
    pub(crate) view_mask: u32,
}

impl Multiview {
    pub(super) fn check(&self, around: &Surroundings, problems: &mut Vec<String>) {
        if self.view_mask == 0 {
            return;
        }
        // The view picks the layer.
        for entry in around.entries {
            if entry.stage() != Stage::Fragment && entry.writes(BuiltIn::LAYER) {
                problems.push(format!("the {entry} writes Layer, which multiview forbids"));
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

    pub(super) fn audit(&self, audit: &mut Audit) {
        // The limit is on the highest view, however few are rendered.
        let views = u32::BITS - self.view_mask.leading_zeros();
        let most = audit.properties().multiview.max_multiview_view_count;
        audit.limit(views, ("maxMultiviewViewCount", most), || format!("a view count of {views}"));
    }
}

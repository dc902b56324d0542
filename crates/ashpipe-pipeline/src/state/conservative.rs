//! Conservative rasterization.

use ash::ext::conservative_rasterization::NAME;
use ash::vk::{self, ConservativeRasterizationModeEXT as Mode, DynamicState as Dynamic};
use ashpipe_layout::plain::Float;

use super::dynamic::Needs::{self, Both};
use super::{Chains, DynamicStates, Problems, State, StateBlock, Surroundings};
use crate::profile::{Audit, Enable, Feature, Lack, Property, Requirement, Requirements};

const EXTENSION: &[Enable] = &[Enable::Extension(NAME)];

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (
        Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT,
        Both(Feature::EXTENDED_DYNAMIC_STATE3_CONSERVATIVE_RASTERIZATION_MODE, EXTENSION),
    ),
    (
        Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT,
        Both(Feature::EXTENDED_DYNAMIC_STATE3_EXTRA_PRIMITIVE_OVERESTIMATION_SIZE, EXTENSION),
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Conservative {
    pub(crate) mode: Mode,
    /// The pixels by which an overestimated primitive grows further.
    pub(crate) extra_size: Float,
}

impl Conservative {
    pub(crate) const PLAIN: Self = Self { mode: Mode::DISABLED, extra_size: Float(0.0) };

    pub(super) fn normalize(&mut self, dynamic: &DynamicStates, problems: &mut Problems) {
        let is_switched = dynamic.has(Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT);
        let may_overestimate = is_switched || self.mode == Mode::OVERESTIMATE;
        if is_switched {
            self.mode = Self::PLAIN.mode;
        }
        if !may_overestimate || dynamic.has(Dynamic::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT) {
            self.extra_size = Self::PLAIN.extra_size;
        }
        if !(0.0..f32::INFINITY).contains(&self.extra_size.0) {
            problems.push("the extra size of conservative rasterization must be 0 or more".into());
        }
    }

    pub(super) fn require(&self, state: &State, around: &Surroundings, needs: &mut Requirements) {
        if self.mode == Mode::DISABLED {
            return;
        }
        needs.push(Requirement::new("conservative rasterization", [Enable::Extension(NAME)]));
        if self.mode == Mode::UNDERESTIMATE {
            needs.need_property(Property::Named("primitiveUnderestimation"), "underestimating");
        }
        // 08892.
        if !state.draws_triangles(around.entries) {
            let property = Property::Named("conservativePointAndLineRasterization");
            needs.need_property(property, "conservative points or lines");
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        const LIMIT: &str = "maxExtraPrimitiveOverestimationSize";
        let Float(size) = self.extra_size;
        if size == 0.0 || audit.has_unmet_requirement() {
            return;
        }
        let stated = audit.profile().abilities().property(LIMIT);
        let most = stated.and_then(|most| most.as_float()).unwrap_or(0.0);
        if f64::from(size) > most {
            let name = format!("an extra size of {size}");
            audit.lack(Lack::property(
                name,
                "conservative rasterization",
                format!("{LIMIT} {most}"),
            ));
        }
    }

    /// A dynamic mode needs the struct too, for the size (09639), unless the caller gives it.
    pub(crate) fn raw(
        &self,
        dynamic: &DynamicStates,
        chains: &Chains,
    ) -> Option<vk::PipelineRasterizationConservativeStateCreateInfoEXT<'static>> {
        let info = vk::PipelineRasterizationConservativeStateCreateInfoEXT::default()
            .conservative_rasterization_mode(self.mode)
            .extra_primitive_overestimation_size(self.extra_size.0);
        let is_needed =
            *self != Self::PLAIN || dynamic.has(Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT);
        if is_needed && !chains.block_holds(StateBlock::Rasterization, info.s_type) {
            Some(info)
        } else {
            None
        }
    }
}

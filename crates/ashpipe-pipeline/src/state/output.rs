//! The targets, and how fragments are combined with them.

use ash::vk::{
    self, DynamicState as Dynamic, FormatFeatureFlags2 as Features, ImageAspectFlags as Aspect,
};
use ashpipe_layout::FormatInfo;
use ashpipe_layout::plain::Float;
use smallvec::SmallVec;

use super::dynamic::Needs::{self, Always, AnyOf, Nothing};
use super::{
    Blend, ColorTarget, DynamicStates, LocalRead, Problems, Raster, Surroundings, fragment,
};
use crate::profile::{Audit, Enable, Feature, Lack, Requirements};

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::BLEND_CONSTANTS, Nothing),
    (Dynamic::LOGIC_OP_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE2_LOGIC_OP)),
    (Dynamic::COLOR_WRITE_ENABLE_EXT, AnyOf(&[Enable::Feature(Feature::COLOR_WRITE_ENABLE)])),
    (Dynamic::LOGIC_OP_ENABLE_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_LOGIC_OP_ENABLE)),
    (Dynamic::COLOR_BLEND_ENABLE_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_ENABLE)),
    (
        Dynamic::COLOR_BLEND_EQUATION_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_EQUATION),
    ),
    (Dynamic::COLOR_WRITE_MASK_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_COLOR_WRITE_MASK)),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Output {
    /// One is held in place, so that asking for the usual pipeline allocates nothing.
    pub(crate) colors: SmallVec<[ColorTarget; 1]>,
    pub(crate) depth_format: vk::Format,
    pub(crate) has_logic_op: bool,
    pub(crate) logic_op: vk::LogicOp,
    pub(crate) blend_constants: [Float; 4],
}

impl Default for Output {
    #[inline]
    fn default() -> Self {
        Self {
            colors: SmallVec::new(),
            depth_format: vk::Format::UNDEFINED,
            has_logic_op: false,
            logic_op: vk::LogicOp::COPY,
            blend_constants: Default::default(),
        }
    }
}

impl Output {
    /// Whether the depth target has `aspect`.
    pub(super) fn has(&self, aspect: Aspect) -> bool {
        FormatInfo::of(self.depth_format).is_some_and(|info| info.aspects().contains(aspect))
    }

    /// The depth target's format if it has `aspect`, else `UNDEFINED`.
    pub(crate) fn format_with(&self, aspect: Aspect) -> vk::Format {
        if self.has(aspect) { self.depth_format } else { vk::Format::UNDEFINED }
    }

    fn blends(&self) -> impl Iterator<Item = Blend> {
        self.colors.iter().filter_map(|target| target.blend)
    }

    pub(super) fn normalize(
        &mut self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        raster: &Raster,
        mapping: &LocalRead,
        problems: &mut Problems,
    ) {
        self.reset_dynamic(dynamic);
        if raster.discards {
            // The formats stay, as they say which targets the pipeline may be used with.
            for target in &mut self.colors {
                *target = ColorTarget::new(target.format);
            }
            self.has_logic_op = false;
        } else if !around
            .chains
            .pipeline_holds(vk::StructureType::RENDERING_ATTACHMENT_LOCATION_INFO_KHR)
        {
            let has_dynamic_masks = dynamic.has(Dynamic::COLOR_WRITE_MASK_EXT);
            fragment::match_targets(&mut self.colors, mapping, around, has_dynamic_masks, problems);
        }
        self.reset_ignored(dynamic);

        mapping.check_inputs(self.colors.len(), around, problems);
        let format = self.depth_format;
        if format != vk::Format::UNDEFINED && !self.has(Aspect::DEPTH) && !self.has(Aspect::STENCIL)
        {
            problems.push(format!("the depth target is {format:?}, which has no depth or stencil"));
        }
        // 01406.
        if self.blends().any(|blend| blend.is_advanced() && blend.color.op != blend.alpha.op) {
            problems
                .push("an advanced blend operation must be the same for colour and alpha".into());
        }
    }

    fn reset_dynamic(&mut self, dynamic: &DynamicStates) {
        let plain = Self::default();
        if dynamic.has(Dynamic::BLEND_CONSTANTS) {
            self.blend_constants = plain.blend_constants;
        }
        if dynamic.has(Dynamic::LOGIC_OP_ENABLE_EXT) {
            self.has_logic_op = plain.has_logic_op;
        }
        if dynamic.has(Dynamic::LOGIC_OP_EXT) {
            self.logic_op = plain.logic_op;
        }
        for target in &mut self.colors {
            // One field holds both the switch and the equation, so it goes only if both are dynamic.
            if target.blend.is_some() && dynamic.has(Dynamic::COLOR_BLEND_EQUATION_EXT) {
                let is_switched = dynamic.has(Dynamic::COLOR_BLEND_ENABLE_EXT);
                target.blend = if is_switched { None } else { Some(Blend::REPLACE) };
            }
            target.is_written |= dynamic.has(Dynamic::COLOR_WRITE_ENABLE_EXT);
            if dynamic.has(Dynamic::COLOR_WRITE_MASK_EXT) {
                target.mask = vk::ColorComponentFlags::RGBA;
            }
        }
    }

    fn reset_ignored(&mut self, dynamic: &DynamicStates) {
        let plain = Self::default();
        if !self.has_logic_op && !dynamic.has(Dynamic::LOGIC_OP_ENABLE_EXT) {
            self.logic_op = plain.logic_op;
        }

        let has_fixed_equations = !dynamic.has(Dynamic::COLOR_BLEND_EQUATION_EXT);
        for target in &mut self.colors {
            let is_idle = has_fixed_equations && target.blend == Some(Blend::REPLACE);
            // A logic operation takes the place of blending.
            if is_idle || self.has_logic_op || target.mask.is_empty() {
                target.blend = None;
            }
        }

        // A gap takes the state of a real target, so that it never calls for independent blending.
        let real = self.colors.iter().copied().find(|target| !target.is_gap());
        let model = real.unwrap_or(ColorTarget::new(vk::Format::UNDEFINED));
        for target in &mut self.colors {
            if target.is_gap() {
                target.blend = model.blend;
                target.mask = model.mask;
                target.is_written = true;
            }
        }

        if has_fixed_equations && !self.uses_constants() {
            self.blend_constants = plain.blend_constants;
        }
    }

    pub(crate) fn has_advanced_blend(&self) -> bool {
        self.blends().any(|blend| blend.is_advanced())
    }

    pub(crate) fn has_disabled_writes(&self) -> bool {
        self.colors.iter().any(|target| !target.is_written)
    }

    pub(crate) fn uses_constants(&self) -> bool {
        self.blends().any(|blend| blend.uses_constants())
    }

    fn is_dual_source(&self) -> bool {
        self.blends().any(|blend| blend.is_dual_source())
    }

    pub(super) fn require(&self, around: &Surroundings, raster: &Raster, needs: &mut Requirements) {
        for target in &self.colors {
            needs.add_format(target.format);
        }
        if self.has_logic_op {
            needs.need(Feature::LOGIC_OP, "a logic operation");
        }
        for pair in self.colors.windows(2) {
            if pair[0].blend != pair[1].blend || pair[0].mask != pair[1].mask {
                let reason = "colour targets that are blended or masked differently";
                needs.need(Feature::INDEPENDENT_BLEND, reason);
            }
        }
        if self.has_disabled_writes() {
            needs.need(Feature::COLOR_WRITE_ENABLE, "a colour target that is not written");
        }
        if self.is_dual_source() {
            needs.need(Feature::DUAL_SRC_BLEND, "dual-source blending");
        }
        if self.blends().any(|blend| blend.uses_constant_alpha_for_color()) {
            let reason = "blending colour by a constant alpha on a portability device";
            needs.need(Feature::CONSTANT_ALPHA_COLOR_BLEND_FACTORS, reason);
        }
        if !around.has_render_pass {
            needs.need(Feature::DYNAMIC_RENDERING, "a pipeline with no render pass");
            // This goes by the capability, even if nothing is read (06061).
            if around.declares_input_attachments && !raster.discards {
                let reason = "input attachments with no render pass";
                needs.need(Feature::DYNAMIC_RENDERING_LOCAL_READ, reason);
            }
        }
    }

    pub(super) fn audit(&self, around: &Surroundings, audit: &mut Audit) {
        let core = &audit.properties().core.limits;
        let count = self.colors.len();
        audit.limit(count as u64, ("maxColorAttachments", core.max_color_attachments), || {
            format!("a colour target count of {count}, with {},", target_at(around, count - 1))
        });
        if self.is_dual_source() {
            let limit = ("maxFragmentDualSrcAttachments", core.max_fragment_dual_src_attachments);
            audit.limit(count as u64, limit, || format!("a dual-source target count of {count}"));
            // The limit holds for outputs too, even those that have no target (09239).
            if let Some(last) = fragment::last_location(around)
                && last as usize >= count
            {
                audit.limit(u64::from(last) + 1, limit, || {
                    format!(
                        "a fragment output at {}, with dual-source blending,",
                        target_at(around, last as usize)
                    )
                });
            }
        }

        for (location, target) in self.colors.iter().enumerate() {
            if target.is_gap() {
                continue;
            }
            let offered = audit.format_features(target.format).image;
            let role = match target.blend {
                Some(_) if !offered.contains(Features::COLOR_ATTACHMENT_BLEND) => {
                    "blended colour target"
                }
                None if !offered.contains(Features::COLOR_ATTACHMENT) => "colour target",
                _ => continue,
            };
            audit.lack(Lack::format(target.format, role, target_at(around, location), offered));
        }

        let offered = audit.format_features(self.depth_format).image;
        if self.depth_format != vk::Format::UNDEFINED
            && !offered.contains(Features::DEPTH_STENCIL_ATTACHMENT)
        {
            let role = if self.has(Aspect::DEPTH) { "depth target" } else { "stencil target" };
            audit.lack(Lack::format(self.depth_format, role, "`depth_target`".into(), offered));
        }
    }

    pub(crate) fn raw_attachments(&self) -> SmallVec<[vk::PipelineColorBlendAttachmentState; 8]> {
        self.colors.iter().map(ColorTarget::raw).collect()
    }

    pub(crate) fn raw_write_enables(&self) -> SmallVec<[vk::Bool32; 8]> {
        self.colors.iter().map(|target| target.is_written.into()).collect()
    }

    pub(crate) fn raw<'a>(
        &self,
        attachments: &'a [vk::PipelineColorBlendAttachmentState],
    ) -> vk::PipelineColorBlendStateCreateInfo<'a> {
        vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(attachments)
            .logic_op_enable(self.has_logic_op)
            .logic_op(self.logic_op)
            .blend_constants(self.blend_constants.map(|Float(constant)| constant))
    }
}

/// Names a colour target's location, with the variable that writes it.
fn target_at(around: &Surroundings, location: usize) -> String {
    match fragment::output_at(around, location) {
        Some(output) => format!("location {location} ({output})"),
        None => format!("location {location}"),
    }
}

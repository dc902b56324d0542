//! The create flags that can be checked.

use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use ashpipe_layout::PipelineKind::{self, Compute, Graphics, RayTracing};
use ashpipe_reflect::EntryPoint;

use super::{GroupKind, Linkage};
use crate::error::{BuildErrorKind, Result};
use crate::profile::{Enable, Feature, Requirement, Requirements, V1_4};

/// These are newer than ash.
pub(crate) const DESCRIPTOR_HEAP: Flags = Flags::from_raw(1 << 36);
pub(super) const WIDE_INDEXING: Flags = Flags::from_raw(1 << 43);
const INDIRECT_BINDABLE: Flags = Flags::from_raw(1 << 38);

struct Rule {
    flag: Flags,
    name: &'static str,
    /// The only kind of pipeline that can have it.
    kind: Option<PipelineKind>,
    feature: Option<Feature>,
    /// The bit of `VkShaderCreateFlagsEXT` that means the same.
    shader_bit: Option<u32>,
}

const fn rule(
    flag: Flags,
    name: &'static str,
    kind: Option<PipelineKind>,
    feature: Option<Feature>,
    shader_bit: Option<u32>,
) -> Rule {
    Rule { flag, name, kind, feature, shader_bit }
}

#[rustfmt::skip]
const RULES: &[Rule] = &[
    rule(Flags::DISABLE_OPTIMIZATION, "DISABLE_OPTIMIZATION", None, None, None),
    rule(Flags::ALLOW_DERIVATIVES, "ALLOW_DERIVATIVES", None, None, None),
    rule(Flags::VIEW_INDEX_FROM_DEVICE_INDEX, "VIEW_INDEX_FROM_DEVICE_INDEX", Some(Graphics), None, None),
    rule(Flags::DISPATCH_BASE, "DISPATCH_BASE", Some(Compute), None, Some(4)),
    rule(Flags::CAPTURE_STATISTICS, "CAPTURE_STATISTICS", None, Some(Feature::PIPELINE_EXECUTABLE_INFO), None),
    rule(Flags::CAPTURE_INTERNAL_REPRESENTATIONS, "CAPTURE_INTERNAL_REPRESENTATIONS", None, Some(Feature::PIPELINE_EXECUTABLE_INFO), None),
    rule(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, "FAIL_ON_PIPELINE_COMPILE_REQUIRED", None, Some(Feature::PIPELINE_CREATION_CACHE_CONTROL), None),
    rule(Flags::EARLY_RETURN_ON_FAILURE, "EARLY_RETURN_ON_FAILURE", None, Some(Feature::PIPELINE_CREATION_CACHE_CONTROL), None),
    rule(Flags::NO_PROTECTED_ACCESS_EXT, "NO_PROTECTED_ACCESS", None, Some(Feature::PIPELINE_PROTECTED_ACCESS), None),
    rule(Flags::RAY_TRACING_SKIP_TRIANGLES, "RAY_TRACING_SKIP_TRIANGLES", Some(RayTracing), Some(Feature::RAY_TRAVERSAL_PRIMITIVE_CULLING), None),
    rule(Flags::RAY_TRACING_SKIP_AABBS, "RAY_TRACING_SKIP_AABBS", Some(RayTracing), Some(Feature::RAY_TRAVERSAL_PRIMITIVE_CULLING), None),
    rule(Flags::RAY_TRACING_NO_NULL_ANY_HIT_SHADERS, "RAY_TRACING_NO_NULL_ANY_HIT_SHADERS", Some(RayTracing), None, None),
    rule(Flags::RAY_TRACING_NO_NULL_CLOSEST_HIT_SHADERS, "RAY_TRACING_NO_NULL_CLOSEST_HIT_SHADERS", Some(RayTracing), None, None),
    rule(Flags::RAY_TRACING_NO_NULL_MISS_SHADERS, "RAY_TRACING_NO_NULL_MISS_SHADERS", Some(RayTracing), None, None),
    rule(Flags::RAY_TRACING_NO_NULL_INTERSECTION_SHADERS, "RAY_TRACING_NO_NULL_INTERSECTION_SHADERS", Some(RayTracing), None, None),
    rule(Flags::RAY_TRACING_OPACITY_MICROMAP_EXT, "RAY_TRACING_OPACITY_MICROMAP", Some(RayTracing), Some(Feature::MICROMAP), None),
    rule(Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT, "RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT", Some(Graphics), Some(Feature::ATTACHMENT_FRAGMENT_SHADING_RATE), Some(5)),
    rule(Flags::COLOR_ATTACHMENT_FEEDBACK_LOOP_EXT, "COLOR_ATTACHMENT_FEEDBACK_LOOP", Some(Graphics), Some(Feature::ATTACHMENT_FEEDBACK_LOOP_LAYOUT), None),
    rule(Flags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT, "DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP", Some(Graphics), Some(Feature::ATTACHMENT_FEEDBACK_LOOP_LAYOUT), None),
    rule(INDIRECT_BINDABLE, "INDIRECT_BINDABLE", None, Some(Feature::DEVICE_GENERATED_COMMANDS), Some(7)),
    rule(WIDE_INDEXING, "64_BIT_INDEXING", None, Some(Feature::SHADER64_BIT_INDEXING), Some(15)),
];

/// Checks `flags` against the pipeline, and adds what they need.
pub(super) fn check(
    flags: Flags,
    linkage: &Linkage,
    entries: &[EntryPoint],
    is_for_objects: bool,
    needs: &mut Requirements,
) -> Result<()> {
    let refuse = |problem: String| Err(BuildErrorKind::state(problem).into());
    let mut unknown = flags;
    for rule in RULES.iter().filter(|rule| flags.contains(rule.flag)) {
        unknown &= !rule.flag;
        let name = rule.name;
        if rule.kind.is_some_and(|kind| kind != linkage.kind) {
            return refuse(format!("the flag {name} is not for a {} pipeline", linkage.kind));
        }
        if is_for_objects && rule.shader_bit.is_none() {
            return Err(BuildErrorKind::Form(format!("shader objects have no flag {name}")).into());
        }
        if let Some(feature) = rule.feature {
            needs.need(feature, format!("the flag {name}"));
        }
    }
    if !unknown.is_empty() {
        return refuse(format!(
            "the flags {:#x} cannot be checked, or follow from another setting; vouch for them with `flags` or `next`",
            unknown.as_raw()
        ));
    }

    // 12341.
    if flags.contains(Flags::NO_PROTECTED_ACCESS_EXT) && linkage.kind == RayTracing {
        return refuse("the flag NO_PROTECTED_ACCESS is not for a ray-tracing pipeline".into());
    }
    // 11001 and 11006.
    if flags.contains(INDIRECT_BINDABLE)
        && let Some(entry) = entries.iter().find(|entry| entry.modes().transform_feedback)
    {
        return refuse(format!(
            "the {entry} has transform feedback, which the flag INDIRECT_BINDABLE rules out"
        ));
    }
    // 06546, 03470 and 03471.
    if flags.contains(Flags::RAY_TRACING_SKIP_TRIANGLES | Flags::RAY_TRACING_SKIP_AABBS) {
        return refuse("the flags skip both triangles and boxes".into());
    }
    let hits = linkage.groups.all.iter().filter(|group| group.kind == GroupKind::Hit);
    for (number, group) in hits.enumerate() {
        if flags.contains(Flags::RAY_TRACING_NO_NULL_ANY_HIT_SHADERS) && group.any_hit.is_none() {
            return refuse(format!(
                "hit group {number} has no any-hit shader, which a flag promises"
            ));
        }
        if flags.contains(Flags::RAY_TRACING_NO_NULL_CLOSEST_HIT_SHADERS)
            && group.closest_hit.is_none()
        {
            return refuse(format!(
                "hit group {number} has no closest-hit shader, which a flag promises"
            ));
        }
    }

    // Heaps depend on the same, so their flag needs no more.
    if narrowed(flags).is_none() && !is_for_objects {
        let any_of = [
            Enable::Version(V1_4),
            Enable::Extension(ash::khr::maintenance5::NAME),
            Enable::Extension(c"VK_KHR_extended_flags"),
        ];
        needs.push(Requirement::new("64-bit create flags", any_of));
    }
    Ok(())
}

/// The same flags in 32 bits, if they fit.
pub(crate) fn narrowed(flags: Flags) -> Option<vk::PipelineCreateFlags> {
    // The highest bit is no part of a C enumeration.
    let bits = i32::try_from(flags.as_raw()).ok()?;
    Some(vk::PipelineCreateFlags::from_raw(bits as u32))
}

/// What `flags` come to for the shader object of `stage`.
pub(crate) fn for_shader(
    mut flags: Flags,
    stage: vk::ShaderStageFlags,
) -> vk::ShaderCreateFlagsEXT {
    if stage != vk::ShaderStageFlags::FRAGMENT {
        flags &= !Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT;
    }
    let mut bits = 0;
    if flags.contains(DESCRIPTOR_HEAP) {
        bits |= 1 << 10;
    }
    for rule in RULES {
        if let Some(bit) = rule.shader_bit
            && flags.contains(rule.flag)
        {
            bits |= 1 << bit;
        }
    }
    vk::ShaderCreateFlagsEXT::from_raw(bits)
}

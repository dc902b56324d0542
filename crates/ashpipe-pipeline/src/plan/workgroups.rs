//! Holding a stage's workgroup and subgroups against a device.

use ashpipe_layout::{Properties, stage_flag};
use ashpipe_reflect::{EntryPoint, SourcePositions, SpecConstant, Stage};

use super::ShaderStage;
use super::limits::is_nvidia_mesh;
use crate::error::{BuildErrorKind, Result};
use crate::profile::{Audit, Lack, stage_list};

pub(super) fn audit(stage: &ShaderStage, audit: &mut Audit) -> Result<()> {
    let entry = stage.entry();
    let positions = || positions(entry, &entry.workgroup_size_constants());
    let known = audit.count();
    let outcome = audit_stage(stage, audit);
    audit.point_at(known, positions);
    outcome.map_err(|error| error.at(&positions()))
}

/// Where the source sets a figure of `entry`: at the `constants` behind it, or else in its function.
pub(super) fn positions(entry: EntryPoint, constants: &[SpecConstant]) -> SourcePositions {
    let positions = SpecConstant::positions(constants);
    if positions.is_empty() { SourcePositions::of([entry.position()]) } else { positions }
}

fn audit_stage(stage: &ShaderStage, audit: &mut Audit) -> Result<()> {
    if let Some(size) = stage.workgroup_size {
        audit_size(stage.entry(), size, audit);
        check_derivatives(stage.entry(), size)?;
    }
    if let Some(size) = stage.subgroups.size {
        audit_required_subgroups(stage.entry(), size, audit)?;
    }
    if stage.subgroups.are_full {
        check_full_subgroups(stage, audit.properties())?;
    }
    Ok(())
}

/// A profile of many devices states no range of sizes, and only a least `subgroupSize`.
pub(super) fn are_subgroup_sizes_known(properties: &Properties) -> bool {
    let control = &properties.subgroup_size_control;
    control.min_subgroup_size > 0 && control.max_subgroup_size > 0
}

struct WorkgroupLimits {
    /// As it is spelled in the limits' names.
    stage: &'static str,
    invocations: u32,
    sides: [u32; 3],
}

fn workgroup_limits(entry: EntryPoint, properties: &Properties) -> Option<WorkgroupLimits> {
    let core = &properties.core.limits;
    let mesh = &properties.mesh_shader;
    match entry.stage() {
        Stage::Compute => Some(WorkgroupLimits {
            stage: "Compute",
            invocations: core.max_compute_work_group_invocations,
            sides: core.max_compute_work_group_size,
        }),
        Stage::Task if !is_nvidia_mesh(entry) => Some(WorkgroupLimits {
            stage: "Task",
            invocations: mesh.max_task_work_group_invocations,
            sides: mesh.max_task_work_group_size,
        }),
        Stage::Mesh if !is_nvidia_mesh(entry) => Some(WorkgroupLimits {
            stage: "Mesh",
            invocations: mesh.max_mesh_work_group_invocations,
            sides: mesh.max_mesh_work_group_size,
        }),
        _ => None,
    }
}

fn audit_size(entry: EntryPoint, size: [u32; 3], audit: &mut Audit) {
    let Some(limits) = workgroup_limits(entry, audit.properties()) else {
        return audit_nvidia_size(entry, size, audit);
    };
    let stage = limits.stage;
    audit.limit(
        invocations(size),
        (format_args!("max{stage}WorkGroupInvocations"), limits.invocations),
        || describe(entry),
    );
    for (axis, side) in size.into_iter().enumerate() {
        audit.limit(
            side,
            (format_args!("max{stage}WorkGroupSize[{axis}]"), limits.sides[axis]),
            || describe(entry),
        );
    }
}

fn audit_nvidia_size(entry: EntryPoint, size: [u32; 3], audit: &mut Audit) {
    const OWNER: &str = "VkPhysicalDeviceMeshShaderPropertiesNV";
    let stage = if entry.stage() == Stage::Task { "Task" } else { "Mesh" };
    let name = format!("{OWNER}::max{stage}WorkGroupInvocations");
    audit.named_limit(invocations(size), (&name, 32), || describe(entry));
    for (axis, least) in [32, 1, 1].into_iter().enumerate() {
        let name = format!("{OWNER}::max{stage}WorkGroupSize[{axis}]");
        audit.named_limit(size[axis].into(), (&name, least), || describe(entry));
    }
}

/// Derivatives are taken among four invocations, so a workgroup must be made of whole such groups
/// (10151, 10152).
fn check_derivatives(entry: EntryPoint, size: [u32; 3]) -> Result<()> {
    let modes = entry.modes();
    let [x, y, _] = size;
    let wanted = if modes.quad_derivatives && !(x.is_multiple_of(2) && y.is_multiple_of(2)) {
        "an even width and height"
    } else if modes.linear_derivatives && !invocations(size).is_multiple_of(4) {
        "a multiple of 4 invocations"
    } else {
        return Ok(());
    };
    let problem = format!("the derivatives in the {entry} need {wanted}, not {}", describe(entry));
    Err(BuildErrorKind::state(problem).into())
}

fn audit_required_subgroups(entry: EntryPoint, size: u32, audit: &mut Audit) -> Result<()> {
    const NEEDED_BY: &str = "a required subgroup size";
    let control = &audit.properties().subgroup_size_control;
    let stages = control.required_subgroup_size_stages;
    if !stages.contains(stage_flag(entry.stage())) {
        let name = format!("requiredSubgroupSizeStages with {}", entry.stage());
        audit.lack(Lack::property(name, NEEDED_BY, stage_list(stages)));
        return Ok(());
    }
    if !size.is_power_of_two() {
        let problem = format!("subgroup size {size} is not a power of two");
        return Err(BuildErrorKind::state(problem).into());
    }
    if !are_subgroup_sizes_known(audit.properties()) {
        return Ok(());
    }

    let least = control.min_subgroup_size;
    let most = control.max_subgroup_size;
    if !(least..=most).contains(&size) {
        let name = format!("subgroups of size {size}");
        audit.lack(Lack::property(name, NEEDED_BY, format!("{least} to {most}")));
    } else if let Some(workgroup) = entry.workgroup_size()
        // A profile may state the sizes and not this.
        && control.max_compute_workgroup_subgroups > 0
    {
        let count = invocations(workgroup).div_ceil(size.into());
        let limit = ("maxComputeWorkgroupSubgroups", control.max_compute_workgroup_subgroups);
        audit.limit(count, limit, || {
            format!("{}, which is {count} subgroups of {size},", describe(entry))
        });
    }
    Ok(())
}

fn check_full_subgroups(stage: &ShaderStage, properties: &Properties) -> Result<()> {
    let entry = stage.entry();
    let Some([width, _, _]) = stage.workgroup_size else {
        let problem = format!("full subgroups need workgroups, which the {entry} does not have");
        return Err(BuildErrorKind::state(problem).into());
    };
    let Some(size) = subgroup_size(stage, properties) else { return Ok(()) };
    if width.is_multiple_of(size) {
        return Ok(());
    }
    let problem = format!(
        "full subgroups need a width that is a multiple of {size}, not {}",
        describe(entry)
    );
    Err(BuildErrorKind::state(problem).into())
}

/// The largest that the stage's subgroups can be, if the device says.
pub(super) fn subgroup_size(stage: &ShaderStage, properties: &Properties) -> Option<u32> {
    let size = match stage.subgroups.size {
        Some(required) => required,
        None if !are_subgroup_sizes_known(properties) => return None,
        // From SPIR-V 1.6 the size may vary, up to the largest.
        None if stage.entry().module().version() >= (1, 6) => {
            properties.subgroup_size_control.max_subgroup_size
        }
        None => properties.subgroup.subgroup_size,
    };
    if size == 0 { None } else { Some(size) }
}

pub(super) fn invocations([x, y, z]: [u32; 3]) -> u64 {
    u64::from(x).saturating_mul(y.into()).saturating_mul(z.into())
}

/// The workgroup's size, with the constants that set it.
pub(super) fn describe(entry: EntryPoint) -> String {
    let [x, y, z] = entry.workgroup_size().unwrap_or_default();
    let sources = SpecConstant::sources_note(&entry.workgroup_size_constants());
    format!("workgroup size {x} x {y} x {z}{sources}")
}

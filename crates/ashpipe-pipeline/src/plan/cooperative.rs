//! Holding cooperative matrices and vectors against what a device lists. A driver that is given
//! any other may crash, or compute wrong numbers.

use ashpipe_reflect::{CooperativeMatrix, EntryPoint, MatrixScope, SpecConstant};

use super::workgroups::{describe, invocations, subgroup_size};
use super::{ShaderStage, limits};
use crate::profile::{Audit, Cooperative, Lack, MatrixShape};

/// How many shapes an error lists. A device may have a hundred.
const MOST_LISTED: usize = 12;

pub(super) fn audit(stage: &ShaderStage, audit: &mut Audit) {
    // Without the feature the lists are empty, which would only say again that it is missing.
    if audit.has_unmet_requirement() {
        return;
    }
    let entry = stage.entry();
    if entry.module().cooperative_matrices().len() > 0 {
        audit_workgroup(stage, audit);
        audit_sides(entry, audit);
    }
    let Some(offer) = &audit.profile().answers().cooperative else { return };
    let invocations = stage.workgroup_size.map_or(0, invocations);
    // One lack is enough, as each lists the shapes on offer.
    let lack = unlisted_matrix(entry, offer, invocations)
        .or_else(|| unlisted_product(entry, offer, invocations))
        .or_else(|| unlisted_vector_product(entry, offer));
    if let Some(lack) = lack {
        audit.lack(lack);
    }
}

fn shapes_for<'o>(offer: &'o Cooperative, matrix: CooperativeMatrix) -> &'o [MatrixShape] {
    if matrix.role().is_some() { &offer.matrices } else { &offer.nvidia_matrices }
}

/// 10163, 10165 and 06316.
fn unlisted_matrix(entry: EntryPoint, offer: &Cooperative, invocations: u64) -> Option<Lack> {
    for matrix in entry.module().cooperative_matrices() {
        let shapes = shapes_for(offer, matrix);
        if !shapes.iter().any(|shape| shape.holds(matrix, invocations)) {
            let name = format!("a cooperative {matrix}");
            let offered = list(shapes, matrix);
            return Some(Lack::property(name, user(entry, &[matrix]), offered));
        }
    }
    None
}

/// 10060, 10166 and 10059.
fn unlisted_product(entry: EntryPoint, offer: &Cooperative, invocations: u64) -> Option<Lack> {
    for product in entry.module().matrix_products() {
        let [left, right, ..] = product.matrices;
        let shapes = shapes_for(offer, left);
        if !shapes.iter().any(|shape| shape.performs(&product, invocations)) {
            let [a, b, c, result] = product.scalars;
            let name = format!(
                "a cooperative matrix product of {} x {} x {} ({a} * {b} + {c} = {result}{})",
                left.rows(),
                right.columns(),
                left.columns(),
                if product.saturates { ", saturating" } else { "" },
            );
            return Some(Lack::property(name, user(entry, &product.matrices), list(shapes, left)));
        }
    }
    None
}

/// 10089.
fn unlisted_vector_product(entry: EntryPoint, offer: &Cooperative) -> Option<Lack> {
    for product in entry.module().vector_products() {
        if !offer.vectors.iter().any(|shape| shape.performs(&product)) {
            let name = format!("a cooperative {product:?}");
            let offered = format!("{} others", offer.vectors.len());
            return Some(Lack::property(name, format!("the {entry}"), offered));
        }
    }
    None
}

/// Names the entry point, with the constants that shape `matrices`.
fn user(entry: EntryPoint, matrices: &[CooperativeMatrix]) -> String {
    let mut constants = Vec::new();
    for matrix in matrices {
        constants.extend(matrix.constants());
    }
    constants.sort_by_key(SpecConstant::id);
    constants.dedup_by_key(|constant| constant.id());
    let mut text = format!("the {entry}{}", SpecConstant::sources_note(&constants));
    if matrices[0].scope() == MatrixScope::Workgroup {
        text += &format!(", shared by {}", describe(entry));
    }
    text
}

/// The shapes that come nearest to holding `matrix`: those of its scope and type, or else all.
fn list(shapes: &[MatrixShape], matrix: CooperativeMatrix) -> String {
    let mut nearest = shapes.to_vec();
    nearest.retain(|shape| shape.scope == matrix.scope() && shape.has_scalar_of(matrix));
    let listed = if nearest.is_empty() { shapes } else { &nearest };
    if listed.is_empty() {
        return "no shapes".into();
    }
    let mut names: Vec<_> = listed.iter().take(MOST_LISTED).map(ToString::to_string).collect();
    if listed.len() > MOST_LISTED {
        names.push(format!("and {} more", listed.len() - MOST_LISTED));
    }
    format!("M x N x K of {}", names.join(", "))
}

/// 08987, 10168 and 10169, none of which is about NVIDIA's first extension.
fn audit_workgroup(stage: &ShaderStage, audit: &mut Audit) {
    let entry = stage.entry();
    let Some(size) = stage.workgroup_size else { return };
    let mut matrices = entry.module().cooperative_matrices();
    if matrices.all(|matrix| matrix.role().is_none()) {
        return;
    }
    let mut matrices = entry.module().cooperative_matrices();
    let has_workgroup_scope = matrices.any(|matrix| matrix.scope() == MatrixScope::Workgroup);
    let total = invocations(size);

    if let Some(subgroup) = subgroup_size(stage, audit.properties()) {
        let mut wanted = None;
        if !size[0].is_multiple_of(subgroup) {
            wanted = Some(format!("a subgroup size that divides {}", size[0]));
        } else if has_workgroup_scope && !(total / u64::from(subgroup)).is_power_of_two() {
            wanted = Some(format!("a subgroup size that doubles up to {total}"));
        }
        if let Some(wanted) = wanted {
            let needed_by = format!("cooperative matrices in {}", describe(entry));
            audit.lack(Lack::property(wanted, needed_by, format!("subgroups of {subgroup}")));
        }
    }
    if has_workgroup_scope {
        // Vulkan guarantees two subgroups.
        let least = 2 * audit.properties().subgroup.subgroup_size;
        let limit = ("cooperativeMatrixWorkgroupScopeMaxWorkgroupSize", least);
        audit.named_limit(total, limit, || describe(entry));
        let reserve = "cooperativeMatrixWorkgroupScopeReservedSharedMemory";
        let most = audit.properties().core.limits.max_compute_shared_memory_size / 2;
        limits::audit_reserved_memory(entry, reserve, most, audit);
    }
}

/// 10167. The limit is stated only by devices that have flexible shapes.
fn audit_sides(entry: EntryPoint, audit: &mut Audit) {
    const LIMIT: (&str, u32) = ("cooperativeMatrixFlexibleDimensionsMaxDimension", 256);
    if audit.property(LIMIT.0).is_none_or(|most| most == 0) {
        return;
    }
    let matrices = entry.module().cooperative_matrices();
    let Some(longest) = matrices.max_by_key(longer_side) else { return };
    audit.named_limit(longer_side(&longest).into(), LIMIT, || {
        format!("a cooperative {longest} in {}", user(entry, &[longest]))
    });
}

fn longer_side(matrix: &CooperativeMatrix) -> u32 {
    matrix.rows().max(matrix.columns())
}

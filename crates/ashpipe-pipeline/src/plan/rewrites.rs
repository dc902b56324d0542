//! Which rewrites a stage needs in this pipeline, on this device.

use std::fmt;

use ash::vk;
use ashpipe_reflect::{EntryPoint, Primitive, Stage};
use ashpipe_rewrite::{Change, Pass, TessellationModes};
use smallvec::SmallVec;

use crate::profile::{
    Abilities, Feature, Profile, REMARK_PASSES, Requirements, is_older_than_tables,
};
use crate::request::Request;

/// A change that was made to a shader to make it valid in a pipeline, or one that could not be
/// made.
///
/// [`Pipeline::rewrites`](crate::Pipeline::rewrites) lists them. Each displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rewrite {
    /// This change was made to the stage's module.
    Applied(Stage, Change),
    /// The stage makes points without writing `PointSize`, and the write could not be added, as the
    /// device lacks `shaderTessellationAndGeometryPointSize`. The points are then 1 pixel wide.
    PointSizeForbidden(Stage),
}

impl fmt::Display for Rewrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Applied(stage, change) => write!(f, "{stage}: {change}"),
            Self::PointSizeForbidden(stage) => write!(
                f,
                "{stage}: did not add a write to PointSize, which a device without {} forbids; points are 1 pixel wide",
                Feature::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE
            ),
        }
    }
}

#[derive(Default)]
pub(super) struct Choice {
    pub(super) passes: SmallVec<[Pass; 2]>,
    pub(super) is_point_size_forbidden: bool,
}

/// The passes that `entry`, one of the sorted `entries`, needs.
pub(super) fn choose(
    entry: EntryPoint,
    entries: &[EntryPoint],
    depth_bounds: Option<u32>,
    profile: &Profile,
    request: &Request,
) -> Choice {
    let abilities = profile.abilities();
    let mut choice = Choice::default();
    let mut candidates = SmallVec::<[Pass; 12]>::new();
    if !request.options().skips_rewrites {
        candidates.extend([Pass::PruneInterface, Pass::Flat, Pass::SampleMask]);
        candidates.extend([Pass::Invocations, Pass::PadTexels]);
        for pass in REMARK_PASSES {
            if pass.is_needed(entry) && !can_keep(pass, entry, profile) {
                candidates.push(pass);
            }
        }
        if is_older_than_language(profile, entry.module().newest_source_language()) {
            candidates.push(Pass::SourceLanguage);
        }
        if request.is_for_objects()
            && let [_vertex, control, evaluation, ..] = entries
            && control.stage() == Stage::TessControl
        {
            candidates.push(Pass::Tessellation(TessellationModes::of(
                &control.modes(),
                &evaluation.modes(),
            )));
        }
        if is_old_mesa(abilities) {
            candidates.push(Pass::CopiedNames);
        }
        // With maintenance5 the size defaults to 1.
        if !abilities.has(Feature::MAINTENANCE5) && makes_points(entry, entries, request) {
            if may_write_point_size(entry.stage(), abilities) {
                candidates.push(Pass::PointSize);
            } else {
                choice.is_point_size_forbidden = true;
            }
        }
    }
    // The clamp was asked for, so it stays where repairs are turned off.
    if let Some(offset) = depth_bounds {
        candidates.push(Pass::ClampFragDepth { offset });
    }
    choice.passes = candidates.into_iter().filter(|pass| pass.is_needed(entry)).collect();
    choice
}

/// Whether the device takes what `pass` would drop.
fn can_keep(pass: Pass, entry: EntryPoint, profile: &Profile) -> bool {
    // A layer allows forward references only in the versions of debug information that it knows.
    let has_older_layer = profile.answers().layer_patch.is_some_and(is_older_than_tables);
    if pass == Pass::DropForwardReferences && has_older_layer {
        return false;
    }
    let mut needs = Requirements::default();
    needs.add_remarks(entry.module(), pass);
    needs.iter().all(|requirement| profile.meets(requirement))
}

fn may_write_point_size(stage: Stage, abilities: &Abilities) -> bool {
    matches!(stage, Stage::Vertex | Stage::Mesh)
        || abilities.has(Feature::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE)
}

/// Whether the driver or the validation layer is. The driver's age stands in for that of any others.
fn is_older_than_language(profile: &Profile, language: u32) -> bool {
    // The patch number of the first Vulkan SDK whose SPIR-V headers have it.
    let known_since = match language {
        ..=7 => 0,
        8..=10 => 261, // HERO_C, NZSL, WGSL
        11 => 268,     // Slang
        12 => 280,     // Zig
        13 => 309,     // Rust
        _ => u32::MAX,
    };
    let driver_patch = vk::api_version_patch(profile.abilities().properties().api_version);
    driver_patch.min(profile.answers().layer_patch.unwrap_or(u32::MAX)) < known_since
}

/// Mesa 22.3 compares the names of the structs in an `OpCopyLogical`, and 26.2 is known not to.
fn is_old_mesa(abilities: &Abilities) -> bool {
    let info = abilities.driver().driver_info_as_c_str().unwrap_or_default();
    info.to_bytes().starts_with(b"Mesa")
        && abilities.properties().driver_version < vk::make_api_version(0, 26, 2, 0)
}

/// Whether `entry` is the last stage before the rasterizer, and its vertices may be drawn as points.
fn makes_points(entry: EntryPoint, entries: &[EntryPoint], request: &Request) -> bool {
    let is_last = entries
        .iter()
        .all(|other| other.stage() <= entry.stage() || other.stage() == Stage::Fragment);
    let points = request.points();
    let outputs_points = match entry.stage() {
        Stage::Vertex => points.by_topology,
        Stage::TessEval => entries.iter().any(|either| either.modes().point_mode),
        Stage::Geometry | Stage::Mesh => entry.modes().output == Some(Primitive::Points),
        _ => return false,
    };
    is_last && (outputs_points || points.by_polygon_mode)
}

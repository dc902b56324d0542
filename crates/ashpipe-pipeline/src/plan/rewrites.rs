//! Which rewrites a stage needs in this pipeline, on this device.

use std::fmt;

use ash::vk;
use ashpipe_reflect::{EntryPoint, Primitive, Stage};
use ashpipe_rewrite::{Change, Pass};
use smallvec::SmallVec;

use super::Analysis;
use crate::request::Request;
use crate::{Abilities, Feature};

/// What was done to a shader to make it valid in a pipeline. Displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rewrite {
    /// The stage was changed.
    Applied(Stage, Change),
    /// The stage makes points and writes no size, and the device forbids adding the write. The
    /// points are then 1 pixel wide.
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

pub(crate) type Passes = SmallVec<[Pass; 2]>;

/// The passes that `entry`, one of the sorted `entries`, needs. What cannot be done goes in `notes`.
pub(super) fn choose(
    entry: EntryPoint,
    entries: &[EntryPoint],
    analysis: &Analysis,
    abilities: &Abilities,
    request: &Request,
    notes: &mut Vec<Rewrite>,
) -> Passes {
    let mut passes = Passes::new();
    let mut consider = |pass: Pass| passes.extend(pass.is_needed(entry).then_some(pass));
    if !request.options().skips_rewrites {
        [Pass::PruneInterface, Pass::Flat, Pass::SampleMask].into_iter().for_each(&mut consider);
        if is_older_than_language(abilities, entry.module().newest_source_language()) {
            consider(Pass::SourceLanguage);
        }
        if is_old_mesa(abilities) {
            consider(Pass::CopiedNames);
        }
        // With maintenance5 the size defaults to 1.
        if !abilities.has(Feature::MAINTENANCE5) && makes_points(entry, entries, request) {
            match entry.stage() {
                Stage::Vertex | Stage::Mesh => consider(Pass::PointSize),
                _ if abilities.has(Feature::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE) => {
                    consider(Pass::PointSize)
                }
                stage => notes.push(Rewrite::PointSizeForbidden(stage)),
            }
        }
    }
    if let Some(offset) = analysis.depth_bounds {
        consider(Pass::ClampFragDepth { offset });
    }
    passes
}

/// The driver's age stands in for that of the layers above it, which a context cannot know.
fn is_older_than_language(abilities: &Abilities, language: u32) -> bool {
    // The patch number of the first Vulkan SDK whose SPIR-V headers have it.
    let known_since = match language {
        ..=7 => 0,
        8..=10 => 261, // HERO_C, NZSL, WGSL
        11 => 268,     // Slang
        12 => 280,     // Zig
        13 => 309,     // Rust
        _ => u32::MAX,
    };
    vk::api_version_patch(abilities.properties().api_version) < known_since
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

//! What all the variants of a pipeline share: everything but the constants' values and the state.

use std::ffi::CString;
use std::hash::{Hash, Hasher};
use std::num::NonZero;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{PipelineKind, stage_flag};
use ashpipe_rewrite::{Change, Pass};

use super::{Linkage, Rewrite, ShaderStage, Stages, rewrites};
use crate::error::Result;
use crate::key::Key;
use crate::profile::{Abilities, Feature, Profile};
use crate::request::{Request, Subgroups};
use crate::shader::{Rewritten, Shader};

/// Linked shaders that suit one device, in the form that its driver is to get them.
pub(crate) struct Shape {
    pub(crate) linkage: Linkage,
    /// One for each of the [`Stages`].
    pub(crate) stages: Vec<PlannedStage>,
    pub(crate) rewrites: Vec<Rewrite>,
    pub(crate) has_render_pass: bool,
    pub(super) can_fast_link: bool,
}

#[derive(Hash)]
pub(crate) struct PlannedStage {
    pub(crate) words: Words,
    pub(crate) name: CString,
    pub(crate) stage: vk::ShaderStageFlags,
    pub(crate) subgroups: Subgroups,
    /// The identity of its chain, if it has one. The chain itself is each request's own.
    chain: Option<Option<u64>>,
}

impl Shape {
    /// Requests with equal keys have equal shapes, on one device.
    pub(crate) fn key(request: &Request, stages: &Stages) -> Key {
        let mut key = Key::new();
        stages.write_shape(&mut key);
        request.write_settings(&mut key);
        key.add(request.points());
        key
    }

    pub(super) fn new(
        linkage: Linkage,
        request: &Request,
        stages: &Stages,
        profile: &Profile,
    ) -> Result<Self> {
        let entries = stages.entries();
        let mut planned = Vec::with_capacity(stages.len());
        let mut rewrites = Vec::new();
        let mut interpolation_differs = linkage.interpolation_differs;
        for (position, stage) in stages.iter().enumerate() {
            let stage = linkage.as_built(position, stage)?;
            let entry = stage.entry();
            let choice = rewrites::choose(entry, &entries, linkage.depth_bounds, profile, request);
            // This pass changes an input, and not the output that feeds it.
            interpolation_differs |= choice.passes.contains(&Pass::Flat);
            if choice.is_point_size_forbidden {
                rewrites.push(Rewrite::PointSizeForbidden(entry.stage()));
            }

            let words = Words::new(&stage.shader, entry.index(), &choice.passes)?;
            for change in words.changes() {
                rewrites.push(Rewrite::Applied(entry.stage(), change.clone()));
            }
            planned.push(PlannedStage {
                words,
                name: entry_name(&stage),
                stage: stage_flag(entry.stage()),
                subgroups: stage.subgroups,
                chain: stage.next.map(|next| next.identity),
            });
        }

        // We cannot tell which library a chain or a render pass would belong to. And
        // input attachments need the targets, which the fragment stage's library does not have.
        let foreign = request.foreign();
        let can_fast_link = linkage.kind == PipelineKind::Graphics
            && foreign.is_empty()
            && !request.has_chains()
            && !linkage.declares_input_attachments
            && links_fast(profile.abilities(), interpolation_differs);
        Ok(Self {
            linkage,
            stages: planned,
            rewrites,
            has_render_pass: foreign.render_pass.is_some(),
            can_fast_link,
        })
    }

    /// How many stages of a graphics pipeline run before the rasterizer. They come first.
    pub(crate) fn stages_before_fragment(&self) -> usize {
        self.stages.partition_point(|stage| stage.stage != vk::ShaderStageFlags::FRAGMENT)
    }
}

fn links_fast(abilities: &Abilities, interpolation_differs: bool) -> bool {
    let libraries = abilities.graphics_pipeline_library();
    let may_differ = libraries.graphics_pipeline_library_independent_interpolation_decoration;
    abilities.has(Feature::GRAPHICS_PIPELINE_LIBRARY)
        && libraries.graphics_pipeline_library_fast_linking != vk::FALSE
        && (!interpolation_differs || may_differ != vk::FALSE)
}

/// The name as the module spells it. Reflection's is text, which a name need not be.
fn entry_name(stage: &ShaderStage) -> CString {
    const WORDS_BEFORE_NAME: usize = 3;
    let words = &stage.shader.words()[stage.entry().word_offset() + WORDS_BEFORE_NAME..];
    let mut name = Vec::new();
    for byte in words.iter().flat_map(|word| word.to_le_bytes()) {
        let Some(byte) = NonZero::new(byte) else { break };
        name.push(byte);
    }
    name.into()
}

/// A module as the driver is to get it.
pub(crate) struct Words {
    pub(crate) original: Shader,
    rewritten: Option<Arc<Rewritten>>,
    /// The original's hash, and any passes with the entry point that they were for.
    key: Box<[u8]>,
}

impl Words {
    fn new(shader: &Shader, entry_point: usize, passes: &[Pass]) -> Result<Self> {
        let mut key = Key::of(shader.hash());
        let mut rewritten = None;
        // A module that is left as it is serves all its entry points.
        if !passes.is_empty() {
            // So does one that is changed as a whole, and a library may have hundreds of them.
            let is_shared = passes.iter().all(|pass| pass.is_for_whole_module());
            let entry_point = if is_shared { 0 } else { entry_point };
            key.add((entry_point, passes));
            rewritten = Some(shader.rewritten(entry_point, passes)?);
        }
        Ok(Self { original: shader.clone(), rewritten, key: key.bytes().into() })
    }

    /// All that was done to the module that the caller gave.
    fn changes(&self) -> impl Iterator<Item = &Change> {
        let by_passes = self.rewritten.iter().flat_map(|rewritten| &rewritten.changes);
        self.original.changes().iter().chain(by_passes)
    }

    pub(crate) fn as_slice(&self) -> &[u32] {
        match &self.rewritten {
            Some(rewritten) => &rewritten.words,
            None => self.original.words(),
        }
    }
}

impl Hash for Words {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entry_points_share_a_rewrite_of_the_whole_module() {
        let shader =
            Shader::from_spirv(&testkit::shader("tests/pipelines/library.spvasm")).unwrap();
        let is_shared = |passes: &[Pass]| {
            let first = Words::new(&shader, 1, passes).unwrap();
            let second = Words::new(&shader, 2, passes).unwrap();
            assert_eq!(first.key == second.key, std::ptr::eq(first.as_slice(), second.as_slice()));
            first.key == second.key
        };
        assert!(is_shared(&[Pass::DropReflection, Pass::PadTexels]));
        assert!(!is_shared(&[Pass::DropReflection, Pass::Flat]));
    }
}

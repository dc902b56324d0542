//! Drawing entry points that link, from all the shaders in the repository.

use std::path::Path;

use ashpipe::layout::link;
use ashpipe::reflect::EntryPoint;
use ashpipe::{PipelineBuilder, Shader, ShaderObjects, Stage};
use devicekit::Result;
use fastrand::Rng;

const LEFT_OUT: &[&str] = &[
    // These are invalid on purpose, and no rewrite of one entry point mends them.
    "codegen/names.spvasm",
    "reflect/handles.spvasm",
    "reflect/stages.spvasm",
    "rewrite/flat_conflicts.spvasm",
    "rewrite/scalar_masks.spvasm",
    "rewrite/shared_input.spvasm",
    // The validation layer hangs on decoration groups for members.
    "reflect/groups.spvasm",
    "rewrite/whole_block.spvasm",
    // The layer's optimizer puts a constant after its use, for some values.
    "rewrite/sizes.comp",
    // lavapipe crashes on a constant that is inserted into a null array.
    "rewrite/long_insert.spvasm",
];

/// The stages of each kind of pipeline. Those that come more often here are drawn more often.
const OUTLINES: &[&[Stage]] = {
    use Stage::*;
    &[
        &[Compute],
        &[Compute],
        &[Compute],
        &[Vertex],
        &[Vertex, Fragment],
        &[Vertex, Fragment],
        &[Vertex, Fragment],
        &[Vertex, Geometry, Fragment],
        &[Vertex, TessControl, TessEval, Fragment],
        &[Vertex, TessControl, TessEval, Geometry],
        &[Mesh, Fragment],
        &[Task, Mesh, Fragment],
        &[RayGen, Miss, ClosestHit],
        &[RayGen, Intersection, AnyHit, ClosestHit, Callable],
    ]
};

/// Most draws do not link. The last is kept in any case, to be refused.
const ATTEMPTS: usize = 30;

/// The first word of an `OpDecorationGroup`.
const DECORATION_GROUP: u32 = 0x0002_0049;

pub(super) struct Library(Vec<Shader>);

impl Library {
    pub(super) fn load() -> Result<Self> {
        let mut shaders = Vec::new();
        add_folder(&testkit::root().join("shaders"), &mut shaders)?;
        Ok(Self(shaders))
    }

    /// A builder with no context, and the entry points that it has.
    pub(super) fn draw(&self, rng: &mut Rng) -> (PipelineBuilder<'_>, Vec<EntryPoint<'_>>) {
        let outline = rng.choice(OUTLINES).unwrap();
        let mut shaders = Vec::new();
        let mut entries = Vec::new();
        for _ in 0..ATTEMPTS {
            (shaders, entries) = outline.iter().map(|&stage| self.draw_stage(stage, rng)).unzip();
            if link(&entries).is_ok() {
                break;
            }
        }

        let mut builder = PipelineBuilder::without_context(shaders[0]);
        for (position, entry) in entries.iter().enumerate() {
            if position > 0 {
                builder = builder.stage(shaders[position]);
            }
            builder = builder.entry_point(entry.name()).entry_stage(entry.stage());
            builder = super::options::draw_for_stage(builder, *entry, rng);
        }
        // The layer finds no entry point in a shader object that has a decoration group.
        let has_group = shaders.iter().any(|shader| shader.words().contains(&DECORATION_GROUP));
        if rng.u8(..4) == 0 && !has_group {
            let linking = if rng.bool() { ShaderObjects::Linked } else { ShaderObjects::Separate };
            builder = builder.shader_objects(linking);
        }
        (builder, entries)
    }

    fn draw_stage(&self, stage: Stage, rng: &mut Rng) -> (&Shader, EntryPoint<'_>) {
        let mut candidates = Vec::new();
        for shader in &self.0 {
            for entry in shader.module().entry_points().filter(|entry| entry.stage() == stage) {
                // The layer looks for the domain only here, although the control stage may have it.
                if stage != Stage::TessEval || entry.modes().input.is_some() {
                    candidates.push((shader, entry));
                }
            }
        }
        rng.choice(candidates).unwrap()
    }
}

fn add_folder(folder: &Path, shaders: &mut Vec<Shader>) -> Result {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        paths.push(entry?.path());
    }
    // A seed must mean the same on every machine.
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_folder(&path, shaders)?;
        } else if path.extension().is_some_and(|extension| extension == "spv")
            && !LEFT_OUT.iter().any(|name| path.ends_with(format!("{name}.spv")))
        {
            shaders.push(Shader::from_file(path)?);
        }
    }
    Ok(())
}

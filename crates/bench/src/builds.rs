//! Building pipelines that are not cached. Destroying them is never timed.

use std::num::NonZero;
use std::time::Duration;

use anyhow::Result;
use ashpipe::vk::{self, BlendFactor, GraphicsPipelineLibraryFlagsEXT as Part};
use ashpipe::{Blend, ColorTarget, Device, Feature, PipelineBuilder, Shader, spec};

use crate::first_use;
use crate::hits::saxpy;
use crate::peers::graph::VkGraph;
use crate::peers::raw::Program;
use crate::peers::vulkano::Vulkano;
use crate::peers::{FRAGMENT, GROUP_SIZE, SAXPY, VERTEX};
use crate::timing::{self, Contender, interleave, timed};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

pub(crate) fn run(device: &Device) -> Result<()> {
    let vulkano = Vulkano::new(device)?;
    let graph = VkGraph::new(device)?;
    first_use::dispatch(device)?;
    first_use::draw(device)?;
    first_builds(device, &vulkano, &graph);
    variants(device, &vulkano, &graph)?;
    if device.context().abilities().has(Feature::GRAPHICS_PIPELINE_LIBRARY) {
        new_state(device)?;
    }
    batch()?;
    cache_file()
}

/// A contender of `parts` builds, which are all kept until the last is done and `empty` is called.
fn keeping<'a, T: 'a>(
    name: &str,
    parts: usize,
    mut build: impl FnMut(usize) -> T + 'a,
    empty: impl Fn() + 'a,
) -> Contender<'a> {
    let mut kept = Vec::with_capacity(parts);
    Contender::self_timed(name, parts, move |part| {
        let (time, built) = timed(|| build(part));
        kept.push(built);
        if part + 1 == parts {
            kept.clear();
            empty();
        }
        time
    })
}

fn first_builds(device: &Device, vulkano: &Vulkano, graph: &VkGraph) {
    const ROUNDS: usize = 1000;
    let empty = || device.context().trim(0);
    let raw = |_| {
        let program = Program::saxpy(device.raw());
        (program.compute(0.5), program)
    };
    let contenders = vec![
        keeping("raw ash", 1, raw, || ()),
        keeping("ashpipe", 1, |_| saxpy(device, &*SAXPY, 0.5), empty),
        keeping("vulkano 0.35", 1, |_| vulkano.compute(&vulkano.module(&SAXPY), 0.5), || ()),
        keeping("vk-graph 0.14", 1, |_| graph.compute(0.5), || ()),
    ];
    timing::print_with_excess(
        "First build from words: compute",
        1,
        &interleave(ROUNDS, contenders),
    );

    let raw = |_| {
        let program = Program::triangle(device.raw());
        (program.graphics(None, None), program)
    };
    let ours = |_| {
        PipelineBuilder::from_spirv(device, &*VERTEX)
            .stage(&*FRAGMENT)
            .color_target(FORMAT)
            .build()
            .unwrap()
    };
    let contenders = vec![
        keeping("raw ash", 1, raw, || ()),
        keeping("ashpipe", 1, ours, empty),
        keeping("vulkano 0.35", 1, |_| vulkano.triangle(), || ()),
    ];
    timing::print_with_excess(
        "First build from words: the triangle",
        1,
        &interleave(ROUNDS, contenders),
    );
}

fn variants(device: &Device, vulkano: &Vulkano, graph: &VkGraph) -> Result<()> {
    const VARIANTS: usize = 200;
    let shader = Shader::from_spirv(&*SAXPY)?;
    let program = Program::saxpy(device.raw());
    let module = vulkano.module(&SAXPY);
    let bias = |variant| 1.5 + variant as f32;
    let contenders = vec![
        keeping("raw ash", VARIANTS, |variant| program.compute(bias(variant)), || ()),
        keeping(
            "ashpipe",
            VARIANTS,
            |variant| saxpy(device, &shader, bias(variant)),
            || device.context().trim(0),
        ),
        keeping("vulkano 0.35", VARIANTS, |variant| vulkano.compute(&module, bias(variant)), || ()),
        keeping("vk-graph 0.14", VARIANTS, |variant| graph.compute(bias(variant)), || ()),
    ];
    timing::print_with_excess(
        "Each of 200 specialization variants",
        VARIANTS,
        &interleave(40, contenders),
    );
    Ok(())
}

/// Each state has its own blend constant, so it needs a new output library as well as the link.
fn new_state(device: &Device) -> Result<()> {
    const STATES: usize = 20;
    let context = device.context();
    let shaders = [Shader::from_spirv(&*VERTEX)?, Shader::from_spirv(&*FRAGMENT)?];
    let constant = |state| state as f32 / STATES as f32;
    let builder = |constant: f32| {
        let blend = Blend::new(BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, BlendFactor::ZERO);
        let builder = PipelineBuilder::from_spirv(device, &shaders[0]).stage(&shaders[1]);
        builder.color_target(ColorTarget::new(FORMAT).blend(blend)).blend_constants([constant; 4])
    };
    // This keeps the shaders known through each trim.
    let _known = builder(1.0).fast_link(true).build()?;
    let ours = |name, fast_links: bool| {
        Contender::self_timed(name, STATES, move |state| {
            let (time, _) =
                timed(|| builder(constant(state)).fast_link(fast_links).build().unwrap());
            if state + 1 == STATES {
                context.wait_for_background();
                context.trim(0);
            }
            time
        })
    };

    let program = Program::triangle(device.raw());
    let known =
        [Part::VERTEX_INPUT_INTERFACE, Part::PRE_RASTERIZATION_SHADERS, Part::FRAGMENT_SHADER]
            .map(|part| program.graphics(None, Some(part)));
    let raw_link = |state| {
        let output = program.graphics(Some(constant(state)), Some(Part::FRAGMENT_OUTPUT_INTERFACE));
        (program.link([&known[0], &known[1], &known[2], &output]), output)
    };
    let contenders = vec![
        ours("ashpipe, fast-linked", true),
        ours("ashpipe, monolithic", false),
        keeping("raw ash, fast-linked", STATES, raw_link, || ()),
        keeping(
            "raw ash, monolithic",
            STATES,
            |state| program.graphics(Some(constant(state)), None),
            || (),
        ),
    ];
    timing::print("New state for known shaders", STATES, &interleave(100, contenders));
    Ok(())
}

fn variant_builders<'a>(
    device: &'a Device,
    shader: &'a Shader,
    count: usize,
) -> Vec<PipelineBuilder<'a>> {
    let values = |variant| spec! { "GROUP_SIZE" => GROUP_SIZE, "BIAS" => 1.5 + variant as f32 };
    (0..count)
        .map(|variant| PipelineBuilder::from_spirv(device, shader).specialize(values(variant)))
        .collect()
}

fn time_batch(device: &Device, builders: &[PipelineBuilder]) -> Duration {
    let (time, built) = timed(|| device.context().build_all(builders, |_| ()));
    built.into_iter().for_each(|pipeline| drop(pipeline.unwrap()));
    device.context().trim(0);
    time
}

fn batch() -> Result<()> {
    const PIPELINES: usize = 200;
    let shader = Shader::from_spirv(&*SAXPY)?;
    let device = |threads| Device::builder().threads(NonZero::new(threads).unwrap()).build();
    let one = device(1)?;
    let two = device(2)?;
    let builders = variant_builders(&one, &shader, PIPELINES);
    let program = Program::saxpy(one.raw());
    let raw = |threads: usize| {
        let share = |first| {
            (first..PIPELINES)
                .step_by(threads)
                .map(|variant| program.compute(1.5 + variant as f32))
                .collect::<Vec<_>>()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..threads).map(|first| scope.spawn(move || share(first))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
        })
    };
    let contenders = vec![
        Contender::self_timed("ashpipe, two threads", 1, |_| time_batch(&two, &builders)),
        Contender::self_timed("ashpipe, one thread", 1, |_| time_batch(&one, &builders)),
        keeping("raw ash, two threads", 1, |_| raw(2), || ()),
        keeping("raw ash, one thread", 1, |_| raw(1), || ()),
    ];
    timing::print("A batch of 200", 1, &interleave(60, contenders));
    Ok(())
}

/// Tells something only on a GPU, with the driver's own disk cache off: lavapipe stores nothing.
fn cache_file() -> Result<()> {
    const PIPELINES: usize = 50;
    let shader = Shader::from_spirv(&*SAXPY)?;
    let folder = tempfile::tempdir()?;
    let absent = folder.path().join("absent");
    let saved = folder.path().join("saved");
    let start = |path: &std::path::Path, saves: bool| {
        let device = Device::new().unwrap();
        let (opening, file) = timed(|| device.context().open_cache_file(path).unwrap());
        let building = time_batch(&device, &variant_builders(&device, &shader, PIPELINES));
        saves.then(|| file.save().unwrap());
        opening + building
    };
    start(&saved, true);
    let contenders = vec![
        Contender::self_timed("warm cache file", 1, |_| start(&saved, false)),
        Contender::self_timed("cold", 1, |_| start(&absent, false)),
    ];
    let title = format!(
        "50 pipelines on a new device; the cache file has {} bytes",
        saved.metadata()?.len()
    );
    timing::print(&title, 1, &interleave(10, contenders));
    Ok(())
}

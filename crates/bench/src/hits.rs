//! Asking for a pipeline that is cached.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ashpipe::{AsSpirv, Device, Pipeline, PipelineBuilder, Shader, bytemuck, spec, vk};
use parking_lot::RwLock;
use xxhash_rust::xxh3::xxh3_128;

use crate::memory;
use crate::peers::graph::VkGraph;
use crate::peers::vulkano::Vulkano;
use crate::peers::{FRAGMENT, GROUP_SIZE, SAXPY, VERTEX};
use crate::timing::{self, Contender, interleave};

const ROUNDS: usize = 300;

/// The whole request, from making the builder on.
#[inline]
pub(crate) fn saxpy(device: &Device, spirv: &impl AsSpirv, bias: f32) -> Pipeline {
    let builder = PipelineBuilder::from_spirv(device, spirv);
    builder
        .specialize(spec! { "GROUP_SIZE" => black_box(GROUP_SIZE), "BIAS" => bias })
        .build()
        .unwrap()
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let shader = Shader::from_spirv(&*SAXPY)?;
    let vertex = Shader::from_spirv(&*VERTEX)?;
    let fragment = Shader::from_spirv(&*FRAGMENT)?;
    let vulkano = Vulkano::new(device)?;
    let graph = VkGraph::new(device)?;
    let module = vulkano.module(&SAXPY);

    // The least that any cache could do: the module's hash and two values, in the standard map.
    let key = |hash| (hash, GROUP_SIZE, 0.5f32.to_bits());
    let map = RwLock::new(HashMap::from([(key(shader.hash()), Arc::new(0u64))]));
    let floor = |hash| map.read().get(&black_box(key(hash))).cloned();
    let triangle = || {
        let builder = PipelineBuilder::from_spirv(device, black_box(&vertex)).stage(&fragment);
        builder.color_target(vk::Format::R8G8B8A8_UNORM).build().unwrap()
    };
    let contenders = vec![
        Contender::new("floor: `HashMap` under a `RwLock`, `Arc` clone", || floor(shader.hash())),
        Contender::new("ashpipe, from a `Shader`", || {
            saxpy(device, black_box(&shader), black_box(0.5))
        }),
        Contender::new("one xxh3 of the module", || {
            xxh3_128(bytemuck::cast_slice(black_box(&SAXPY)))
        }),
        Contender::new("ashpipe, from raw words", || {
            saxpy(device, black_box(&*SAXPY), black_box(0.5))
        }),
        Contender::new("ashpipe, the triangle from `Shader`s", triangle),
        Contender::new("vulkano 0.35, which builds again", || vulkano.compute(&module, 0.5)),
        Contender::new("vk-graph 0.14, which builds again", || graph.compute(0.5)),
    ];
    timing::print(
        "A repeated request with two named constants",
        1,
        &interleave(ROUNDS, contenders),
    );
    let allocated =
        memory::peak(|| (saxpy(device, &shader, 0.5), saxpy(device, &*SAXPY, 0.5), triangle()));
    println!("Bytes allocated by ashpipe's three hits: {allocated}\n");
    among_many(&shader)
}

fn among_many(shader: &Shader) -> Result<()> {
    const REQUESTS: usize = 10_000;
    let filled = |count: usize| -> Result<_> {
        let device = Device::new()?;
        let mut biases: Vec<_> = (0..REQUESTS).map(|index| (index % count) as f32).collect();
        biases.iter().for_each(|&bias| drop(saxpy(&device, shader, bias)));
        ensure!(device.context().statistics().pipelines == count, "each bias should be a pipeline");
        fastrand::Rng::with_seed(1).shuffle(&mut biases);
        Ok((device, biases))
    };
    let few = filled(10)?;
    let many = filled(REQUESTS)?;
    let cases = [
        ("among 10", &few.0, &few.1),
        ("among 10,000, asking for 10 of them", &many.0, &few.1),
        ("among 10,000, asking for all of them", &many.0, &many.1),
    ];
    let contenders = cases.into_iter().map(|(name, device, biases)| {
        Contender::new(name, move || {
            biases.iter().for_each(|&bias| drop(saxpy(device, shader, bias)))
        })
    });
    timing::print(
        "A hit, with requests in random order",
        REQUESTS,
        &interleave(ROUNDS, contenders.collect()),
    );
    Ok(())
}

//! Warnings on pipelines and in the log, and where build errors point in the source.

use std::sync::Mutex;

use ashpipe::{
    Blend, ColorTarget, Device, Feature, Overrides, Pipeline, PipelineBuilder, VertexBuffer,
    WarningKind, spec, vk,
};
use devicekit::{Result, Test, test};

use crate::support::*;

/// Layers remark on the same things, each in its own words.
const OF_OUTPUTS: &[&str] = &["OutputNotConsumed", "TypeMismatch", "ShaderFragmentOutputMismatch"];

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(an_output_without_a_target_is_discarded).tolerating(OF_OUTPUTS),
        test!(an_output_of_another_type_is_warned_of).tolerating(OF_OUTPUTS),
        test!(outputs_that_are_dropped_on_purpose_are_not_warned_of),
        test!(a_warning_is_logged_once_for_all_variants).tolerating(OF_OUTPUTS),
        test!(build_errors_point_at_the_source)
            .device(|device| device.without(Feature::SHADER_FLOAT64)),
    ]
}

fn kinds(pipeline: &Pipeline) -> Vec<WarningKind> {
    pipeline.warnings().iter().map(|warning| warning.kind()).collect()
}

fn an_output_without_a_target_is_discarded(device: &Device) -> Result {
    let builder = painter(device, &["cover.vert", "two.frag"]);
    let pipeline = builder.build()?;
    assert_eq!(kinds(&pipeline), [WarningKind::OutputWithoutTarget]);
    assert_eq!(
        pipeline.warnings()[0].to_string(),
        "fragment output `second` (location 1) is vec2<f32>, but there is no colour target 1; add \
         one with `color_target`, of format UNDEFINED if it is meant to be discarded"
    );
    assert_eq!(builder.check(device.context().profile())?.warnings(), pipeline.warnings());
    let pixels =
        paint(device, |pass| triangle(pass.graphics(&pipeline).push("color", floats(RED))))?;
    assert_eq!(pixels, [RED; 16]);
    Ok(())
}

fn an_output_of_another_type_is_warned_of(device: &Device) -> Result {
    let two = painter(device, &["cover.vert", "two.frag"]);
    let pipeline = two.color_target(vk::Format::R32_UINT).build()?;
    assert_eq!(kinds(&pipeline), [WarningKind::OutputType]);
    assert_eq!(
        pipeline.warnings()[0].message(),
        "fragment output `second` (location 1) is vec2<f32>, but its target is R32_UINT, which is \
         written as unsigned integer; the values will be undefined"
    );
    Ok(())
}

fn outputs_that_are_dropped_on_purpose_are_not_warned_of(device: &Device) -> Result {
    let two = painter(device, &["cover.vert", "two.frag"]);
    let masked =
        ColorTarget::new(vk::Format::R32_UINT).write_mask(vk::ColorComponentFlags::empty());
    for builder in [
        two.clone().color_target(vk::Format::UNDEFINED),
        two.clone().color_target(masked),
        two.rasterizer_discard(true),
        stages(device, &["cover.vert", "white.frag"]).depth_target(DEPTH).alpha_to_coverage(true),
    ] {
        assert_eq!(builder.check(device.context().profile())?.warnings(), [], "{builder:?}");
    }
    Ok(())
}

/// Keeps what is logged about the pipeline of one test.
struct Log(Mutex<Vec<String>>);

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() == "ashpipe" && metadata.level() == log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        let text = record.args().to_string();
        if self.enabled(record.metadata()) && text.starts_with("logged") {
            self.0.lock().unwrap().push(text);
        }
    }

    fn flush(&self) {}
}

fn a_warning_is_logged_once_for_all_variants(device: &Device) -> Result {
    static LOG: Log = Log(Mutex::new(Vec::new()));
    log::set_logger(&LOG).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let builder = painter(device, &["cover.vert", "two.frag"]).name("logged");
    let first = builder.build()?;
    builder.build()?;
    device.context().trim(0);
    let variant = builder.cull(vk::CullModeFlags::BACK).build()?;
    assert_eq!(variant.warnings(), first.warnings());
    assert_eq!(*LOG.0.lock().unwrap(), [format!("logged: {}", first.warnings()[0])]);
    Ok(())
}

fn build_errors_point_at_the_source(device: &Device) -> Result {
    #[track_caller]
    fn places(builder: PipelineBuilder) -> Vec<String> {
        let error = builder.build().unwrap_err();
        assert_eq!(error.to_string(), format!("{}{}", error.message(), error.positions()));
        error.positions().iter().map(ToString::to_string).collect()
    }
    let sky = painter(device, &["../source/sky.vert", "../source/doubtful.frag"]);
    let integers = VertexBuffer::per_vertex().attribute_as("position", vk::Format::R32_UINT);
    assert_eq!(places(sky.clone().vertex_buffer(integers)), ["sky.vert:7"]);
    assert_eq!(
        places(sky.overrides(Overrides::new().count("camera", 0))),
        ["./camera.h:2", "doubtful.frag:5"]
    );
    let blended = ColorTarget::new(RGBA).blend(Blend::DUAL_SOURCE);
    let sky = stages(device, &["../source/sky.vert", "../source/doubtful.frag"]);
    assert_eq!(places(sky.color_target(blended)), ["doubtful.frag:13"]);

    let sized = stages(device, &["../source/sized.comp"]);
    assert_eq!(places(sized.clone().specialize(spec! { "WORDS" => -1 })), ["sized.comp:4"]);
    // The double that the device lacks, and then the constant behind too much shared memory.
    assert_eq!(
        places(sized.specialize(spec! { "WORDS" => 1 << 24 })),
        ["sized.comp:5", "sized.comp:4"]
    );
    Ok(())
}

//! `ashpipe build`.

use ashpipe::Feature;

use crate::{ashpipe, exits};

#[test]
fn builds_with_everything_inferred_and_validated() {
    let plain = |stage| format!("tests/cache/plain.{stage}.spv");
    let tessellated = ["vert", "tesc", "tese", "geom"].map(plain).join(" ");
    for (arguments, parts) in [
        ("saxpy.comp.spv --spec GROUP_SIZE=64", ["a compute pipeline", "storage"]),
        ("triangle.frag.spv triangle.vert.spv", ["a graphics pipeline", "(vertex, fragment)"]),
        ("triangle.vert.spv tests/cache/material.frag.spv", ["tuning", "albedo"]),
        (&tessellated, ["a graphics pipeline", "geometry"]),
    ] {
        let run = exits(0, &mut ashpipe(&format!("build {arguments}"))).prints(&parts);
        assert!(!run.stderr.contains("warning: building unchecked"), "{}", run.stderr);
    }
}

#[test]
fn prints_its_rewrites() {
    let line = "build triangle.vert.spv tests/rewrite/unused.frag.spv";
    exits(0, &mut ashpipe(line)).prints(&["fragment: dropped", "`spare_image`"]);
    exits(0, ashpipe(line).arg("--clamp-frag-depth")).prints(&["fragment: clamped FragDepth"]);
    let untouched = exits(0, ashpipe(line).arg("--no-rewrites"));
    assert!(!untouched.stdout.contains("dropped"), "{}", untouched.stdout);
}

#[test]
fn sets_the_workgroup_size() {
    exits(0, &mut ashpipe("build tests/pipelines/add.comp.spv --workgroup-size 8,4"))
        .prints(&["set the workgroup size to 8 x 4 x 1"]);
    exits(1, &mut ashpipe("build triangle.vert.spv --workgroup-size 8"))
        .complains(&["has no workgroups"]);
    exits(2, &mut ashpipe("build saxpy.comp.spv --workgroup-size 1,1,1,1"))
        .complains(&["three sides"]);
}

#[test]
fn wrong_input_exits_with_1() {
    exits(1, &mut ashpipe("build tests/cache/plain.vert.spv triangle.frag.spv"))
        .complains(&["triangle.frag.spv", "`tint`"]);
    exits(1, &mut ashpipe("build tests/cache/plain.vert.spv tests/cache/plain.geom.spv --points"))
        .complains(&["plain.geom.spv", "POINT_LIST"]);
}

#[test]
fn what_the_device_lacks_exits_with_3() {
    exits(3, &mut ashpipe("build saxpy.comp.spv --spec GROUP_SIZE=1000000"))
        .complains(&["GROUP_SIZE", "maxComputeWorkGroup"]);
    exits(3, &mut ashpipe("build tests/requirements/newer.spvasm.spv"))
        .complains(&["--vouch 9999", "--vouch SPV_EXT_from_the_future"]);
}

/// ashpipe does not check the types of arithmetic, so this fault is left to the layer.
#[test]
fn an_objection_of_the_layer_exits_with_4() {
    const FLOAT_ADD: u32 = 5 << 16 | 129;
    const INTEGER_ADD: u32 = 5 << 16 | 128;
    let mut words = testkit::shader("saxpy.comp");
    *words.iter_mut().find(|word| **word == FLOAT_ADD).unwrap() = INTEGER_ADD;
    let file = testkit::module_file(&words);
    exits(4, ashpipe("build").arg(file.path())).complains(&["validation layer objected", "IAdd"]);
}

#[test]
fn builds_each_form_or_names_what_the_device_lacks() {
    let device = ashpipe::Device::new().unwrap();
    for (form, feature, printed) in [
        ("shader-objects", Feature::SHADER_OBJECT, "shader objects"),
        ("descriptor-buffer", Feature::DESCRIPTOR_BUFFER, "descriptor buffers"),
        ("descriptor-heap", Feature::DESCRIPTOR_HEAP, "descriptor heaps"),
    ] {
        let mut command =
            ashpipe(&format!("build triangle.vert.spv tests/cache/material.frag.spv --as {form}"));
        if device.context().abilities().has(feature) {
            exits(0, &mut command).prints(&[printed, "albedo"]);
        } else {
            exits(3, &mut command).complains(&[&feature.to_string()]);
        }
    }
    exits(0, &mut ashpipe("build saxpy.comp.spv --as pipeline")).prints(&["a compute pipeline"]);
    exits(3, &mut ashpipe("build tests/cache/plain.rgen.spv --as shader-objects"));
    exits(2, &mut ashpipe("build saxpy.comp.spv --as heap")).complains(&["descriptor-heap"]);
}

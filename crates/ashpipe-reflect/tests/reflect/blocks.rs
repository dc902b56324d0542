use ashpipe_reflect::{Block, Module, TypeKind};
use testkit::assert_error;

use crate::{first_entry, reflect};

fn block<'m>(module: &'m Module, name: &str) -> Block<'m> {
    module.resource(name).unwrap().block().unwrap()
}

#[test]
fn members_have_offsets_sizes_and_strides() {
    let module = reflect("blocks.comp");
    let scene = block(&module, "scene");
    let found: Vec<_> = scene
        .members()
        .map(|it| {
            (it.name().unwrap(), it.offset(), it.size(), it.array_stride(), it.matrix_stride())
        })
        .collect();
    let expected = [
        ("normals", 0, 48, None, Some(16)),
        ("view", 48, 48, None, Some(16)),
        ("lights", 96, 128, Some(32), None),
        ("exposure", 224, 4, None, None),
    ];
    assert_eq!((&found[..], scene.size()), (&expected[..], 228));
    assert!(scene.members().map(|member| member.is_row_major()).eq([false, true, false, false]));
}

#[test]
fn a_block_ends_at_its_furthest_member_or_its_runtime_array() {
    let module = reflect("blocks.comp");
    let push = first_entry(&module).push_constants().unwrap();
    assert_eq!((push.start(), push.size()), (16, 28));
    assert_eq!(block(&module, "Points").size(), 12);
}

#[test]
fn buffer_references_may_form_cycles() {
    let module = reflect("blocks.comp");
    let head = block(&module, "Points").member("head").unwrap();
    let TypeKind::Pointer { pointee: Some(node), .. } = head.ty().kind() else { panic!("{head}") };
    assert_eq!((head.size(), node.name(), node.size()), (8, Some("Node"), 12));
    assert_eq!(node.part(0).unwrap().id(), head.ty().id());
}

#[test]
fn paths_lead_through_arrays_structs_columns_and_lanes() {
    let module = reflect("blocks.comp");
    for (name, path, offset, ty) in [
        ("scene", "lights[2].color", 176, "vec3<f32>"),
        ("scene", "lights[3].position[1]", 196, "f32"),
        ("scene", "2[2].1", 176, "vec3<f32>"),
        ("scene", "normals[2]", 32, "vec3<f32>"),
        ("Points", "points[1000]", 12_012, "vec3<f32>"),
    ] {
        let member = block(&module, name).member(path).unwrap();
        assert_eq!((member.offset(), member.ty().to_string()), (offset, ty.into()), "{path}");
    }
}

#[test]
fn paths_see_through_wrappers_and_take_dotted_names() {
    let module = reflect("stages.spvasm");
    let push = module.blocks().next().unwrap();
    assert_eq!(["light.color", "light"].map(|path| push.member(path).unwrap().offset()), [16, 20]);
}

#[test]
fn a_bad_path_says_where_it_goes_wrong() {
    let module = reflect("blocks.comp");
    for (path, message) in [
        ("lihgts", "block `scene` has no member `lihgts`; did you mean `lights`?"),
        ("lights[0].colour", "`lights[0]` has no member `colour`; did you mean `color`?"),
        ("lights[4]", "index 4 is past the end of `lights`, which is array<Light, 4>"),
        ("exposure[0]", "`exposure` is f32, which cannot be indexed"),
        ("view[0]", "`view` is a row-major mat4x3<f32>, which cannot be indexed"),
        ("lights[-1]", "`lights[-1]` is not a member path"),
        ("lights[0].", "is not a member path"),
    ] {
        assert_error(block(&module, "scene").member(path), &[message]);
    }
}

#[test]
fn a_member_is_found_in_every_block_that_has_it() {
    let module = reflect("blocks.comp");
    let mut found: Vec<_> = module
        .find_member("exposure")
        .map(|(block, it)| (block.name().unwrap(), it.offset()))
        .collect();
    found.sort_unstable();
    assert_eq!(found, [("Points", 8), ("scene", 224)]);
}

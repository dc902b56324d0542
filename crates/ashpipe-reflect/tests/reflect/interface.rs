use ashpipe_reflect::{BuiltIn, InterfaceVariable, Qualifiers};
use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::writer::{MAIN, Writer};
use crate::{first_entry, memory_access, reflect};

/// Each variable as `name: type @location.component xLOCATIONS`.
fn describe<'m>(variables: impl Iterator<Item = InterfaceVariable<'m>>) -> Vec<String> {
    let one = |it: InterfaceVariable| {
        let name = it.name().unwrap_or("");
        format!("{name}: {} @{}.{} x{}", it.ty(), it.location(), it.component(), it.locations())
    };
    variables.map(one).collect()
}

#[test]
fn inputs_ascend_and_take_locations_by_width_and_shape() {
    let module = reflect("interface.frag");
    let expected = [
        "first: vec2<f32> @0.0 x1",
        "second: vec2<f32> @0.2 x1",
        "wide: vec3<f64> @1.0 x2",
        "narrow: vec4<f16> @3.0 x1",
        "basis: mat3x2<f32> @4.0 x3",
        "corners: vec3<f32> @7.0 x1",
        "block: Packed @9.0 x2",
    ];
    assert_eq!(describe(first_entry(&module).inputs()), expected);
    use Qualifiers as Q;
    let qualifiers = [
        Q::NO_PERSPECTIVE,
        Q::NO_PERSPECTIVE,
        Q::FLAT,
        Q::CENTROID,
        Q::SAMPLE,
        Q::PER_VERTEX,
        Q::empty(),
    ];
    assert!(first_entry(&module).inputs().map(|input| input.qualifiers()).eq(qualifiers));
}

#[test]
fn the_members_of_a_block_have_slots_of_their_own() {
    let module = reflect("interface.frag");
    let block = first_entry(&module).inputs().last().unwrap();
    let slots = block
        .slots()
        .map(|it| (it.member_name().unwrap(), it.location(), it.component(), it.qualifiers()));
    let plain = Qualifiers::empty();
    assert!(slots.eq([
        ("id", 12, 0, Qualifiers::FLAT),
        ("low", 9, 0, plain),
        ("high", 9, 2, plain)
    ]));
}

#[test]
fn dual_source_outputs_share_a_location() {
    let module = reflect("interface.frag");
    let outputs =
        first_entry(&module).outputs().map(|it| (it.name().unwrap(), it.location(), it.index()));
    assert!(outputs.eq([("color", 0, Some(0)), ("factor", 0, Some(1))]));
}

#[test]
fn only_per_vertex_and_per_primitive_arrays_are_stripped() {
    let module = reflect("interface.tesc");
    let entry = first_entry(&module);
    assert_eq!(describe(entry.inputs()), ["uv: vec2<f32> @0.0 x1"]);
    assert_eq!(
        describe(entry.outputs()),
        ["pairs: array<vec2<f32>, 2> @0.0 x2", "weights: array<f32, 3> @2.0 x3"]
    );
    assert!(
        entry.outputs().map(|it| it.qualifiers()).eq([Qualifiers::INVARIANT, Qualifiers::PATCH])
    );

    let module = reflect("interface.mesh");
    let entry = first_entry(&module);
    assert_eq!(describe(entry.outputs()), ["normals: vec3<f32> @0.0 x1", "faces: Face @1.0 x2"]);
    assert_eq!(entry.outputs().last().unwrap().qualifiers(), Qualifiers::PER_PRIMITIVE);
}

#[test]
fn a_declared_built_in_is_neither_read_nor_written() {
    let module = reflect("interface.tesc");
    let entry = first_entry(&module);
    let touched = entry.built_ins().filter(|it| !it.access().is_empty());
    let touched: Vec<_> = touched
        .map(|it| {
            format!("{} {}:{}", it.storage_class(), it.built_in(), memory_access(it.access()))
        })
        .collect();
    assert_eq!(touched, ["Output Position:w", "Input InvocationId:r", "Input PointSize:r"]);
    assert_eq!(entry.built_ins().filter(|it| it.built_in() == BuiltIn::POINT_SIZE).count(), 2);
    assert!(entry.writes(BuiltIn::POSITION) && !entry.writes(BuiltIn::POINT_SIZE));
}

#[test]
fn a_variable_listed_twice_is_reported_once() {
    let mut writer = Writer::new();
    let [plain, built_in] = [(); 2].map(|()| writer.variable(StorageClass::Input, writer.uint));
    writer.decorate(built_in, Decoration::BuiltIn, BuiltIn::VERTEX_INDEX.as_raw());
    writer.entry_point(0, MAIN, &[plain, built_in, plain, built_in]);
    let module = writer.reflect().unwrap();
    let entry = module.entry_point(1).unwrap();
    assert_eq!((entry.inputs().len(), entry.built_ins().count()), (1, 1));
}

#[test]
fn a_members_location_overrides_its_variables() {
    let mut writer = Writer::new();
    let block = writer.ty(Op::TypeStruct, &[writer.uint]);
    writer.decorate_member(block, 0, Decoration::Location, 7);
    let variable = writer.variable(StorageClass::Output, block);
    writer.decorate(variable, Decoration::Location, 3);
    writer.entry_point(0, MAIN, &[variable]);
    let module = writer.reflect().unwrap();
    assert_eq!(describe(module.entry_point(1).unwrap().outputs()), [": struct @7.0 x1"]);
}

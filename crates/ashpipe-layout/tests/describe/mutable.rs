//! Several types on one binding.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::{
    BindingDescription, LayoutDescription, Overrides, SetDescription, link, link_with_mutable,
};
use ashpipe_reflect::DescriptorKind;
use testkit::assert_error;

use crate::{entries, merged};

fn layout_of(types: &[Type]) -> LayoutDescription {
    let binding = BindingDescription::new(0, Type::MUTABLE_EXT, 2, Stages::COMPUTE);
    LayoutDescription::new([SetDescription::new([binding.with_mutable_types(types.to_vec())])], &[])
}

#[test]
fn runtime_arrays_of_several_types_make_one_binding() {
    let layout = merged(&["heap.comp"]);
    let heap = layout.binding(1, 0).unwrap();
    assert_eq!(heap.kind(), DescriptorKind::Mutable);
    assert_eq!(
        heap.types(),
        [Type::SAMPLED_IMAGE, Type::STORAGE_IMAGE, Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER]
    );
    assert_eq!(heap.flags(), vk::DescriptorBindingFlags::PARTIALLY_BOUND);
}

#[test]
fn fixed_arrays_need_a_layout_that_is_mutable_already() {
    let fixed = entries(&["heap_fixed.comp"]);
    assert_error(link(&fixed), &["has two types", "`textures`", "`totals`"]);
    link_with_mutable(&fixed, |_, _| true).unwrap();
    layout_of(&[Type::STORAGE_BUFFER, Type::SAMPLED_IMAGE]).check(&fixed).unwrap();
    assert_error(
        layout_of(&[Type::STORAGE_BUFFER, Type::STORAGE_IMAGE]).check(&fixed),
        &["`textures`", "[STORAGE_IMAGE, STORAGE_BUFFER] there"],
    );
}

#[test]
fn what_cannot_be_mutable_is_refused() {
    assert_error(layout_of(&[]).check(&[]), &["needs types"]);
    assert_error(layout_of(&[Type::UNIFORM_BUFFER_DYNAMIC]).check(&[]), &["a type that cannot be"]);

    let heap = entries(&["heap.comp"]);
    let with = |overrides: Overrides| {
        let mut layout = merged(&["heap.comp"]);
        layout.apply(&overrides.default_count(4), &heap)?;
        layout.check(&heap)
    };
    with(Overrides::new()).unwrap();
    assert_error(with(Overrides::new().dynamic("scales")), &["cannot be dynamic"]);
    assert_error(with(Overrides::new().push_descriptors(1)), &["push descriptors cannot be"]);
}

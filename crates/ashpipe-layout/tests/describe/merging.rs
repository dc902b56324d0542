//! What several stages use becomes one layout.

use ash::vk::{DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe_layout::LayoutDescription;
use testkit::assert_error;

use crate::{entries, merged, spans};

const PAIR: [&str; 2] = ["link/merge.vert", "link/merge.frag"];
const BOTH: Stages = Stages::from_raw(Stages::VERTEX.as_raw() | Stages::FRAGMENT.as_raw());

fn binding(set: u32, binding: u32) -> Option<(Type, u32, Stages)> {
    let raw = merged(&PAIR).binding(set, binding)?.raw();
    Some((raw.descriptor_type, raw.descriptor_count, raw.stage_flags))
}

#[test]
fn a_binding_is_for_the_stages_that_use_it() {
    assert_eq!(binding(0, 0), Some((Type::UNIFORM_BUFFER, 1, BOTH)));
    assert_eq!(binding(0, 2), Some((Type::SAMPLED_IMAGE, 1, Stages::FRAGMENT)));
    assert_eq!(binding(0, 7), None);
}

#[test]
fn aliases_share_a_binding() {
    assert_eq!(binding(0, 3), Some((Type::STORAGE_BUFFER, 1, Stages::VERTEX)));
}

#[test]
fn an_image_and_a_sampler_combine() {
    assert_eq!(binding(0, 1), Some((Type::COMBINED_IMAGE_SAMPLER, 1, BOTH)));
}

#[test]
fn the_largest_count_serves() {
    assert_eq!(binding(2, 0), Some((Type::COMBINED_IMAGE_SAMPLER, 5, BOTH)));
}

#[test]
fn gaps_are_empty_sets() {
    let lengths: Vec<_> = merged(&PAIR).sets().iter().map(|set| set.raw_bindings().len()).collect();
    assert_eq!(lengths, [4, 0, 1]);
}

#[test]
fn pool_sizes_add_up_the_sets() {
    let sizes = merged(&PAIR).pool_sizes();
    assert_eq!(
        Vec::from_iter(sizes.iter().map(|size| (size.ty, size.descriptor_count))),
        [
            (Type::COMBINED_IMAGE_SAMPLER, 6),
            (Type::SAMPLED_IMAGE, 1),
            (Type::UNIFORM_BUFFER, 1),
            (Type::STORAGE_BUFFER, 1)
        ]
    );
}

#[test]
fn overlapping_push_constants_are_cut_into_legal_writes() {
    let layout = merged(&PAIR);
    assert_eq!(
        spans(layout.push_constant_ranges()),
        [(Stages::VERTEX, 0..16), (Stages::FRAGMENT, 8..24)]
    );
    assert_eq!(
        spans(layout.push_constant_pieces()),
        [(Stages::VERTEX, 0..8), (BOTH, 8..16), (Stages::FRAGMENT, 16..24)]
    );
}

#[test]
fn bytes_between_ranges_are_in_no_piece() {
    let pieces = merged(&["shifted.vert", "depth.frag"]).push_constant_pieces();
    assert_eq!(spans(pieces), [(Stages::FRAGMENT, 0..4), (Stages::VERTEX, 16..32)]);
}

#[test]
fn a_stage_has_one_range_for_all_its_shaders() {
    let layout = merged(&["link/merge.frag", "depth.frag"]);
    assert_eq!(spans(layout.push_constant_ranges()), [(Stages::FRAGMENT, 0..24)]);
}

#[test]
fn stages_with_equal_ranges_share_one() {
    let layout = merged(&["link/merge.vert", "color.frag"]);
    assert_eq!(spans(layout.push_constant_ranges()), [(BOTH, 0..16)]);
}

#[test]
fn a_conflict_names_both_variables_and_stages() {
    assert_error(
        LayoutDescription::merge(&entries(&["link/merge.vert", "link/conflict.frag"])),
        &["set 0, binding 0", "`camera`", "in the vertex stage", "`sky`", "in the fragment stage"],
    );
}

#[test]
fn the_order_of_entry_points_does_not_matter() {
    let mut entries = entries(&[PAIR[0], PAIR[1], "color.frag", "shifted.vert", "add.comp"]);
    let expected = LayoutDescription::merge(&entries).unwrap();
    for _ in 0..entries.len() {
        entries.rotate_left(1);
        for other in 0..entries.len() {
            let mut swapped = entries.clone();
            swapped.swap(0, other);
            assert_eq!(LayoutDescription::merge(&swapped).unwrap(), expected);
        }
    }
}

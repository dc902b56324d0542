use ashpipe_reflect::{Access, DescriptorUse, Module, spec};
use rspirv::spirv::Op;

use crate::writer::Writer;
use crate::{accesses, binding, first_entry, reflect};

const NORMALIZED: Access = Access::NEEDS_NORMALIZED_COORDINATES;

/// Each sampler that is used with each image, as `sampler[0] image[any]`.
fn pairs(module: &Module) -> Vec<String> {
    let spell = |descriptor: DescriptorUse| {
        let index = descriptor.index().map_or("any".into(), |index| index.to_string());
        format!("{}[{index}]", descriptor.resource().name().unwrap())
    };
    let descriptors = first_entry(module).bindings().flat_map(|binding| binding.descriptors());
    let pair_up = |sampler: DescriptorUse| -> Vec<_> {
        sampler
            .sampled_images()
            .map(|image| format!("{} {}", spell(sampler), spell(image)))
            .collect()
    };
    let mut pairs: Vec<_> = descriptors.flat_map(pair_up).collect();
    pairs.sort();
    pairs
}

#[test]
fn access_is_what_the_code_does() {
    let expected = [
        "filtering:",
        "samples:r",
        "skies:r",
        "counters:rwa",
        "table:r",
        "texels:w",
        "cameras:r",
        "Log:",
        "alias:r",
        "albedo:r",
        "scene:r",
    ];
    assert_eq!(accesses(&reflect("descriptors.frag")), expected);
    assert_eq!(
        accesses(&reflect("operations.comp")),
        ["Loaded:ra", "Stored:wa", "Summed:rwa", "Split:w"]
    );
}

#[test]
fn pointers_are_followed_through_selects_phis_calls_variables_and_copies() {
    let expected = [
        "chosen_a:w",
        "chosen_b:w",
        "looped:w",
        "returned:rwa",
        "handed_out:r",
        "kept:w",
        "compared:",
        "copy_source:r",
        "copy_target:w",
    ];
    assert_eq!(accesses(&reflect("pointers.spvasm")), expected);
}

#[test]
fn untyped_pointers_are_followed() {
    let module = reflect("untyped.spvasm");
    assert_eq!(accesses(&module), ["read:r", "written:w", "measured:"]);
    let written = binding(&module, "written");
    assert_eq!([0, 2].map(|index| written.access_at(index)), [Access::empty(), Access::WRITE]);
}

#[test]
fn handles_are_followed_through_structs_and_private_variables() {
    let module = reflect("handles.spvasm");
    assert_eq!(accesses(&module), ["in_struct:r", "in_private:r", "shadow_sampler:"]);
    assert!(binding(&module, "shadow_sampler").access().contains(Access::COMPARE));
    assert_eq!(
        pairs(&module),
        ["shadow_sampler[0] in_private[0]", "shadow_sampler[0] in_struct[0]"]
    );
}

#[test]
fn access_through_an_address_is_not_the_holders() {
    assert_eq!(accesses(&reflect("blocks.comp")), ["scene:r", "Points:r"]);
}

#[test]
fn debug_information_uses_nothing() {
    assert_eq!(accesses(&reflect("debug_info.comp")), ["Source:r", "Target:w"]);
}

#[test]
fn each_way_of_sampling_has_its_own_demands() {
    let module = reflect("samplers.frag");
    let sample = Access::READ | Access::SAMPLE;
    for (name, expected) in [
        ("explicit_lod", sample),
        ("implicit_lod", sample | NORMALIZED),
        ("offset", sample | NORMALIZED | Access::FORBIDS_YCBCR),
        ("gathered", sample | Access::FORBIDS_YCBCR),
        ("fetched", Access::READ | Access::FORBIDS_YCBCR),
        ("shadow", Access::READ | Access::COMPARE | NORMALIZED),
        ("cube", sample | NORMALIZED),
        ("measured", Access::empty()),
    ] {
        assert_eq!(binding(&module, name).access(), expected, "{name}");
    }
}

#[test]
fn each_descriptor_of_an_array_has_its_own_access() {
    let module = reflect("samplers.frag");
    let samplers = binding(&module, "samplers");
    let expected = [
        Access::SAMPLE,
        Access::COMPARE | NORMALIZED,
        Access::empty(),
        Access::SAMPLE | NORMALIZED,
    ];
    assert_eq!([0, 1, 2, 3].map(|index| samplers.access_at(index)), expected);
    assert!(!samplers.is_dynamically_indexed());

    let images = binding(&module, "images");
    let is_sampled = [0, 1, 2, 3].map(|index| images.access_at(index).contains(Access::SAMPLE));
    assert_eq!(is_sampled, [false, true, true, false]);
    assert!(images.is_dynamically_indexed() && images.access_at(3).contains(Access::COMPARE));
}

#[test]
fn samplers_pair_with_images_through_parameters_and_constants() {
    let module = reflect("samplers.frag").specialize(&spec! { "PICK" => 3 }).unwrap();
    let expected = [
        "samplers[0] images[2]",
        "samplers[0] images[3]",
        "samplers[1] images[any]",
        "samplers[3] layers[0]",
    ];
    assert_eq!(pairs(&module), expected);
}

#[test]
fn each_entry_point_has_only_what_it_reaches() {
    let mut writer = Writer::new();
    // So many that the function is not folded into its callers.
    let loads: Vec<_> = (0..101)
        .map(|binding| {
            let (buffer, block) = writer.buffer(writer.uint, binding);
            writer.code(Op::Load, block, &[buffer])
        })
        .collect();
    let [shared, other, uncalled] = [(); 3].map(|()| writer.id());
    writer.function(shared, &loads[3..].concat());
    writer.function(uncalled, &loads[2]);
    writer.main = [writer.call(shared), loads[0].clone()].concat();
    let body = [writer.call(shared), loads[1].clone()].concat();
    writer.function(other, &body);
    writer.entry_point(0, other, &[]);

    let module = writer.reflect().unwrap();
    for (entry, own) in module.entry_points().zip([0, 1]) {
        assert!(entry.bindings().map(|it| it.binding()).eq([own].into_iter().chain(3..101)));
    }
}

use ashpipe_reflect::{Count, DescriptorKind, Dimension, ImageFormat, Resource, ScalarType};

use crate::{binding, first_entry, reflect};

fn names<'m>(resources: impl Iterator<Item = Resource<'m>>) -> Vec<&'m str> {
    let mut names: Vec<_> = resources.map(|resource| resource.name().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn bindings_ascend_with_their_kinds_and_counts() {
    use DescriptorKind::*;
    let module = reflect("descriptors.frag");
    let found: Vec<_> = first_entry(&module)
        .bindings()
        .map(|it| (it.set(), it.binding(), it.name().unwrap(), it.kind(), it.count()))
        .collect();
    let one = Count::Fixed(1);
    let expected = [
        (0, 0, "filtering", Sampler, one),
        (0, 1, "samples", CombinedImageSampler, one),
        (0, 2, "skies", SampledImage, Count::Runtime),
        (0, 3, "counters", StorageImage, one),
        (0, 4, "table", UniformTexelBuffer, one),
        (0, 5, "texels", StorageTexelBuffer, one),
        (0, 6, "cameras", UniformBuffer, Count::Fixed(3)),
        (0, 7, "Log", StorageBuffer, one),
        (0, 7, "alias", StorageBuffer, one),
        (1, 9, "albedo", InputAttachment, one),
        (2, 0, "scene", AccelerationStructure, one),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_combined_descriptor_serves_either_half() {
    use DescriptorKind::*;
    assert!(CombinedImageSampler.serves(Sampler) && CombinedImageSampler.serves(SampledImage));
    assert!(
        !SampledImage.serves(CombinedImageSampler) && !CombinedImageSampler.serves(StorageImage)
    );
}

#[test]
fn images_say_what_view_they_need() {
    let module = reflect("descriptors.frag");
    let view = |name| {
        let image = binding(&module, name).image().unwrap();
        (
            image.dimension(),
            image.is_arrayed(),
            image.is_multisampled(),
            image.sampled_type(),
            image.format(),
        )
    };
    assert_eq!(view("samples"), (Dimension::D2, true, true, ScalarType::U32, None));
    assert_eq!(view("skies"), (Dimension::Cube, false, false, ScalarType::F32, None));
    assert_eq!(
        view("counters"),
        (Dimension::D3, false, false, ScalarType::U64, Some(ImageFormat::R64UI))
    );
    assert_eq!(view("table"), (Dimension::Buffer, false, false, ScalarType::I32, None));
    assert_eq!(binding(&module, "albedo").input_attachment_index(), Some(2));
}

#[test]
fn resources_are_listed_and_found_by_either_name() {
    let module = reflect("descriptors.frag");
    assert_eq!(names(module.uniform_blocks()), ["cameras"]);
    let opaque =
        ["albedo", "counters", "filtering", "idle", "samples", "scene", "skies", "table", "texels"];
    assert_eq!(names(module.opaque_uniforms()), opaque);
    let number = |name| module.resource(name).map(|resource| resource.binding());
    assert_eq!(
        ["cameras", "Camera", "Log", "lines"].map(number),
        [Some(6), Some(6), Some(7), None]
    );
    assert!(module.resource("alias").unwrap().is_declared_read_only());
    assert!(!module.resource("Log").unwrap().is_declared_read_only());
}

#[test]
fn being_listed_in_the_entry_point_is_no_use() {
    let module = reflect("descriptors.frag");
    let entry = first_entry(&module);
    assert_eq!(names(entry.unused_resources()), ["idle"]);
    assert!(entry.push_constants().is_none());
    let idle = ["idle", "Idle"].map(|name| {
        let block = module.blocks().find(|block| block.name() == Some(name)).map(|it| it.id());
        block.or(module.resource(name).map(|it| it.id())).unwrap()
    });
    assert_eq!(entry.listed_unused().collect::<Vec<_>>(), idle);
}

#[test]
fn decoration_groups_count_as_decorations() {
    let module = reflect("groups.spvasm");
    let target = binding(&module, "target");
    assert_eq!(
        (target.set(), target.binding(), target.kind()),
        (1, 3, DescriptorKind::StorageBuffer)
    );
    let offsets: Vec<_> = target.block().unwrap().members().map(|member| member.offset()).collect();
    assert_eq!(offsets, [4, 12]);
}

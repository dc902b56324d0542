//! Kept descriptor sets, and the pools behind all sets.

use std::collections::HashSet;

use ashpipe::{Buffer, DescriptorSet, Device, Image, Pass, PipelineBuilder, Target, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{Kit, compute, shader};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(one_set_serves_several_pipelines_and_holds_its_resources),
        test!(pools_grow_for_transient_sets),
        test!(kept_sets_are_recycled),
        test!(a_set_sees_writes_between_its_uses),
        test!(a_set_from_an_earlier_pass_cannot_hold_the_target),
        test!(a_set_from_an_earlier_pass_is_read_before_a_later_draw_writes),
        test!(a_repeated_set_is_read_again_where_the_pass_splits),
        test!(a_replaced_set_is_still_ordered_when_it_is_next_used),
        test!(mistakes_are_refused).unvalidated(),
    ]
}

fn mixing(device: &Device, kit: &Kit, picture: &Image, source: &Buffer) -> Result<DescriptorSet> {
    let set = device.descriptor_set(kit.mix.layout(), 0).bind("picture", (picture, &kit.sampler));
    Ok(set.bind("source", source).build()?)
}

/// After the second draw, the recorder takes the set's resources as ordered.
fn mix_twice(kit: &Kit, pass: &mut Pass, set: &DescriptorSet) -> ashpipe::Result {
    (0..2).try_for_each(|_| pass.graphics(&kit.mix).set(set).draw(0..3, 0..1))
}

fn one_set_serves_several_pipelines_and_holds_its_resources(device: &Device) -> Result {
    let narrow = compute(device, "add.comp")?;
    let wide = PipelineBuilder::from_spirv(device, &shader("add.comp"))
        .specialize(spec! { 0 => 8 })
        .build()?;
    let first = device
        .descriptor_set(narrow.layout(), 1)
        .bind("source", device.buffer_from(&[10u32])?)
        .build()?;
    let second = first.to_builder().bind("source", device.buffer_from(&[20u32])?).build()?;
    for (pipeline, set, expected) in
        [(&narrow, &first, 11), (&wide, &first, 11), (&wide, &second, 21)]
    {
        let sum = device.buffer(4)?;
        device.run(|cmd| {
            cmd.compute(pipeline).set(set).bind("sum", &sum).push("amount", 1).dispatch([1; 3])
        })?;
        assert_eq!(sum.read::<u32>()?, [expected]);
    }
    Ok(())
}

fn pools_grow_for_transient_sets(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let even = kit.buffer(0)?;
    let odd = kit.buffer(0)?;
    for round in 1..=2 {
        device.run(|cmd| {
            (0..300).try_for_each(|_| {
                kit.add(cmd, &odd, &even, 1)?;
                kit.add(cmd, &even, &odd, 1)
            })
        })?;
        assert_eq!(even.read::<u32>()?, [600 * round; 16]);
    }
    Ok(())
}

fn kept_sets_are_recycled(device: &Device) -> Result {
    let pipeline = compute(device, "add.comp")?;
    let source = device.buffer(4)?;
    let make = |_| device.descriptor_set(pipeline.layout(), 1).bind("source", &source).build();
    let handles =
        |sets: &[DescriptorSet]| sets.iter().map(DescriptorSet::raw).collect::<HashSet<_>>();
    let mut sets = (0..100).map(make).collect::<ashpipe::Result<Vec<_>>>()?;
    let before = handles(&sets);
    sets.drain(20..70);
    sets.extend((0..50).map(make).collect::<ashpipe::Result<Vec<_>>>()?);
    assert_eq!((before.len(), handles(&sets)), (100, before));
    Ok(())
}

fn a_set_sees_writes_between_its_uses(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let picture = kit.image(0)?;
    let source = kit.buffer(0)?;
    let target = kit.image(0)?;
    let set = mixing(device, &kit, &picture, &source)?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| mix_twice(&kit, pass, &set))?;
        cmd.clear(&picture, [4u32; 4])?;
        cmd.fill(&source, 1)?;
        cmd.render(&[Target::keep(&target)], |pass| mix_twice(&kit, pass, &set))
    })?;
    assert_eq!(target.read::<u32>()?, [5; 16]);
    Ok(())
}

fn a_set_from_an_earlier_pass_cannot_hold_the_target(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let picture = kit.image(0)?;
    let target = kit.image(0)?;
    let set = mixing(device, &kit, &picture, &kit.buffer(0)?)?;
    let outcome = device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| mix_twice(&kit, pass, &set))?;
        cmd.render(&[Target::keep(&picture)], |pass| {
            pass.graphics(&kit.mix).set(&set).draw(0..3, 0..1)
        })
    });
    assert_error(outcome, &["is a target of this pass"]);
    Ok(())
}

fn a_set_from_an_earlier_pass_is_read_before_a_later_draw_writes(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let source = kit.buffer(1)?;
    let other = kit.buffer(7)?;
    let target = kit.image(0)?;
    let set = mixing(device, &kit, &kit.image(0)?, &source)?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| mix_twice(&kit, pass, &set))?;
        cmd.render(&[Target::keep(&target)], |pass| {
            pass.graphics(&kit.mix).set(&set).draw(0..3, 0..1)?;
            let before = pass.raw()?;
            kit.store(pass, &source, &other)?;
            assert_ne!(pass.raw()?, before, "the pass must split");
            Ok(())
        })
    })?;
    assert_eq!(source.read::<u32>()?, [8; 16]);
    Ok(())
}

fn a_repeated_set_is_read_again_where_the_pass_splits(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let source = kit.buffer(1)?;
    let other = kit.buffer(7)?;
    let sum = kit.buffer(0)?;
    let target = kit.image(0)?;
    let set = mixing(device, &kit, &kit.image(0)?, &source)?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| {
            kit.store(pass, &sum, &other)?;
            mix_twice(&kit, pass, &set)?;
            pass.graphics(&kit.mix).set(&set).reads(&sum).draw(0..3, 0..1)?;
            let before = pass.raw()?;
            kit.store(pass, &source, &other)?;
            assert_ne!(pass.raw()?, before, "the pass must split again");
            Ok(())
        })
    })?;
    Ok(())
}

fn a_replaced_set_is_still_ordered_when_it_is_next_used(device: &Device) -> Result {
    let kit = Kit::new(device)?;
    let picture = kit.image(0)?;
    let source = kit.buffer(1)?;
    let target = kit.image(0)?;
    let set = mixing(device, &kit, &picture, &source)?;
    let other = mixing(device, &kit, &kit.image(0)?, &source)?;
    device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| mix_twice(&kit, pass, &set))?;
        cmd.clear(&picture, [4u32; 4])?;
        cmd.render(&[Target::keep(&target)], |pass| {
            mix_twice(&kit, pass, &other)?;
            pass.graphics(&kit.mix).set(&set).set(&other).draw(0..3, 0..1)?;
            mix_twice(&kit, pass, &set)
        })
    })?;
    assert_eq!(target.read::<u32>()?, [5; 16]);
    Ok(())
}

fn mistakes_are_refused(device: &Device) -> Result {
    let add = compute(device, "add.comp")?;
    let uniforms = compute(device, "uniforms.comp")?;
    let buffer = device.buffer(16)?;
    let start = |index| device.descriptor_set(add.layout(), index);
    assert_error(start(0).build(), &["`sum`", "is not bound"]);
    assert_error(start(0).bind("source", &buffer).build(), &["`source` is in set 1, not in set 0"]);
    assert_error(start(2).build(), &["there is no set 2"]);
    let set = start(0).bind("sum", &buffer).build()?;
    assert_error(
        device.run(|cmd| cmd.compute(&uniforms).set(&set).dispatch([1; 3])),
        &["set 0 was made for another layout"],
    );
    assert_error(
        device.run(|cmd| {
            cmd.compute(&add).set(&set).bind("sum", &buffer).push("amount", 0).dispatch([1; 3])
        }),
        &["set 0 is given as a kept set"],
    );
    Ok(())
}

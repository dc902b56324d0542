//! The examples that show no picture, which check themselves and say so.

use ashpipe::{Device, Feature};
use devicekit::{Result, Test, test};

use crate::example::Example;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(compute),
        test!(prefix_sum),
        test!(matmul),
        test!(plain_ash),
        test!(shader_objects),
        test!(heaps),
    ]
}

fn compute(device: &Device) -> Result {
    let example = Example::run("compute", &[])?;
    testkit::assert_contains(
        example.said(),
        &[device.name(), "workgroup [64, 1, 1]", "verified: all 1000 results"],
    );
    Ok(())
}

fn prefix_sum(device: &Device) -> Result {
    let limits = device.context().abilities().limits();
    let most = limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
    let mut example = Example::start("prefix_sum", &[], &[])?;
    for size in (5..=11).map(|power| 1 << power) {
        let line = example.wait_for(&format!("{size:>4}: "))?;
        let expected = if size <= most { "sums match the CPU" } else { "maxComputeWorkGroup" };
        assert!(line.contains(expected), "{line}");
    }
    let fastest = example.wait_for("fastest: GROUP_SIZE = ")?;
    let fastest: u32 = fastest.rsplit(' ').next().unwrap_or_default().parse()?;
    assert!(fastest.is_power_of_two() && fastest <= most);
    example.finish()
}

fn matmul(device: &Device) -> Result {
    let example = Example::run("matmul", &["--size", "128", "--batches", "10"])?;
    let said = example.said();
    testkit::assert_contains(
        said,
        &["tiles of 4 x 4, groups of 8 x 8: matches the CPU", "submitted 10 times"],
    );
    let fastest = said.lines().find_map(|line| line.strip_prefix("fastest: ")).unwrap_or_default();
    let (winner, _) = fastest.split_once(", at ").expect("a winner");
    assert!(said.contains(&format!("\n{winner}: matches the CPU")), "{said}");

    let last = said.lines().last().unwrap_or_default();
    if device.context().abilities().has(Feature::COOPERATIVE_MATRIX) {
        let is_tried = |line: &str| line.starts_with("cooperative ") && line.contains("matches");
        assert!(said.lines().any(is_tried) || last.contains("lacks a shape"), "{said}");
    } else {
        assert!(last.ends_with("the device lacks cooperativeMatrix"), "{said}");
    }
    Ok(())
}

fn plain_ash(_: &Device) -> Result {
    let said = Example::run("plain_ash", &[])?.said().to_owned();
    assert!(said.contains("match the CPU; 871 takes the most steps, 178"), "{said}");
    Ok(())
}

fn shader_objects(device: &Device) -> Result {
    let lacking = "lacks VK_EXT_shader_object";
    verifies_or_says(device, "shader_objects", Feature::SHADER_OBJECT, ["from 1 compile", lacking])
}

fn heaps(device: &Device) -> Result {
    let lacking = "lacks VK_EXT_descriptor_heap";
    verifies_or_says(device, "heaps", Feature::DESCRIPTOR_HEAP, ["all 64 results match", lacking])
}

fn verifies_or_says(
    device: &Device,
    name: &str,
    feature: Feature,
    [verified, lacking]: [&str; 2],
) -> Result {
    let has_feature = device.context().abilities().offers(feature.into());
    let mut example = Example::start(name, &[], &[])?;
    assert_eq!(example.wait()?, has_feature, "{}", example.said());
    testkit::assert_contains(example.said(), &[if has_feature { verified } else { lacking }]);
    Ok(())
}

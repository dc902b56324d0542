//! The examples that compute, which check themselves and say so.

use ashpipe::Device;
use devicekit::{Result, Test, test};

use crate::example::Example;

pub(crate) fn tests() -> Vec<Test> {
    vec![test!(compute), test!(prefix_sum), test!(plain_ash)]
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

fn plain_ash(_: &Device) -> Result {
    let said = Example::run("plain_ash", &[])?.said().to_owned();
    assert!(said.contains("match the CPU; 871 takes the most steps, 178"), "{said}");
    Ok(())
}

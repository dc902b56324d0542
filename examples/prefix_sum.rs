//! A prefix sum in several passes, with its workgroup size tuned through specialization.
//!
//! There is no barrier here: they follow from what each pass reads and writes.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use ashpipe::{Buffer, Commands, Device, Pipeline, PipelineBuilder, Result, spec};

const COUNT: u32 = 100_003;

struct PrefixSum {
    scan: Pipeline,
    carry: Pipeline,
    /// The values, then their groups' totals, then the totals of those, down to a single one.
    levels: Vec<(Buffer, u32)>,
}

impl PrefixSum {
    fn new(device: &Device, group_size: u32) -> Result<Self> {
        let build = |spirv: &[u8]| {
            let values = spec! { "GROUP_SIZE" => group_size };
            PipelineBuilder::from_spirv(device, spirv).specialize(values).build()
        };
        let scan = build(include_bytes!("../shaders/gallery/scan.comp.spv"))?;
        let carry = build(include_bytes!("../shaders/gallery/carry.comp.spv"))?;
        let groups = |&count: &u32| (count > 1).then(|| count.div_ceil(group_size));
        let levels = std::iter::successors(Some(COUNT), groups)
            .map(|count| Ok((device.buffer(4 * u64::from(count))?, count)))
            .collect::<Result<_>>()?;
        Ok(Self { scan, carry, levels })
    }

    /// Scans each level on the way up, and carries the totals back on the way down.
    fn record(&self, cmd: &mut Commands) -> Result {
        let steps = || self.levels.iter().zip(&self.levels[1..]);
        let up = steps().map(|step| (&self.scan, step));
        let down = steps().rev().skip(1).map(|step| (&self.carry, step));
        up.chain(down).try_for_each(|(pipeline, ((values, count), (totals, _)))| {
            let call = cmd.compute(pipeline).bind("values", values).bind("totals", totals);
            call.dispatch_threads([*count, 1, 1])
        })
    }

    fn run(&self, device: &Device, input: &[u32]) -> Result<(Vec<u32>, Duration)> {
        let (values, _) = &self.levels[0];
        values.write(0, input)?;
        let start = Instant::now();
        device.run(|cmd| self.record(cmd))?;
        let time = start.elapsed();
        Ok((values.read()?, time))
    }
}

fn main() -> anyhow::Result<()> {
    let device = Device::new()?;
    println!("device: {}", device.name());
    let input: Vec<u32> = (0..COUNT).map(|_| fastrand::u32(..100)).collect();
    let mut expected = input.clone();
    (1..expected.len()).for_each(|index| expected[index] += expected[index - 1]);

    let mut times = Vec::new();
    for size in [32, 64, 128, 256, 512, 1024, 2048] {
        // A size beyond the device's limits is an error here, and never reaches the driver.
        let job = PrefixSum::new(&device, size).inspect_err(|error| println!("{size:>4}: {error}"));
        let Ok(job) = job else { continue };
        // The best of three, as a driver may put off compiling until the first.
        let mut best = Duration::MAX;
        for _ in 0..3 {
            let (sums, time) = job.run(&device, &input)?;
            ensure!(sums == expected, "with groups of {size}, the GPU and the CPU disagree");
            best = best.min(time);
        }
        println!("{size:>4}: {COUNT} sums match the CPU, in {best:.2?}");
        times.push((best, size));
    }
    let (_, size) = times.iter().min().context("no workgroup size will do")?;
    println!("fastest: GROUP_SIZE = {size}");
    Ok(())
}

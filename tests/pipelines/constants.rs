//! Constants that ashpipe evaluates or freezes have the values that the driver gives them.

use std::collections::HashMap;
use std::ops::Range;

use ashpipe::reflect::{ConstantValue, Module};
use ashpipe::{Device, Feature, PipelineBuilder, Specialization, rewrite};
use devicekit::{Result, Test, test};

use crate::expressions::Program;

const SEEDS: Range<u64> = 0..12;

pub(crate) fn tests() -> Vec<Test> {
    let widths = [
        Feature::SHADER_INT8,
        Feature::SHADER_INT16,
        Feature::SHADER_INT64,
        Feature::SHADER_FLOAT16,
        Feature::SHADER_FLOAT64,
    ];
    // The validation layer folds constants itself, at times into forward references, and then
    // rejects what it has made. `spirv-val` checks the modules instead.
    [test!(the_evaluator_agrees_with_the_driver), test!(a_frozen_module_computes_the_same)]
        .map(|test| {
            widths.into_iter().fold(test.unvalidated().needs_program("spirv-val"), Test::needs)
        })
        .into()
}

fn compute(
    device: &Device,
    words: &[u32],
    values: Specialization,
    count: usize,
) -> Result<Vec<u64>> {
    testkit::spirv_val(words).map_err(anyhow::Error::msg)?;
    let pipeline = PipelineBuilder::from_spirv(device, words).specialize(values).build()?;
    let results = device.buffer_from(&vec![u64::MAX; count])?;
    device.run(|cmd| cmd.compute(&pipeline).bind((0, 0), &results).dispatch([1, 1, 1]))?;
    Ok(results.read()?)
}

/// Compares what `ours` makes of each program with what the driver makes of it.
fn compare(device: &Device, ours: impl Fn(&Program) -> Result<Vec<u64>>) -> Result {
    for seed in SEEDS {
        let program = Program::new(seed);
        let drivers = compute(device, &program.words, program.values.clone(), program.terms.len())?;
        let ours = ours(&program)?;
        for (index, term) in program.terms.iter().enumerate() {
            let ours = ours[index];
            let drivers = drivers[index];
            assert!(
                ours == drivers,
                "seed {seed}: {term} is {ours:#x}, but the driver says {drivers:#x}"
            );
        }
    }
    Ok(())
}

fn the_evaluator_agrees_with_the_driver(device: &Device) -> Result {
    compare(device, |program| {
        let module = Module::from_words(&program.words)?.specialize(&program.values)?;
        let values: HashMap<_, _> = module.constants().map(|it| (it.id(), it.value())).collect();
        let bits = program.terms.iter().map(|term| match values[&Some(term.id)] {
            ConstantValue::Scalar(scalar) => Ok(scalar.to_bits()),
            other => anyhow::bail!("{term} is {other:?}"),
        });
        bits.collect()
    })
}

fn a_frozen_module_computes_the_same(device: &Device) -> Result {
    compare(device, |program| {
        let frozen = rewrite::freeze(&program.words, &program.values)?;
        assert_eq!(Module::from_words(frozen.words())?.spec_constants().len(), 0);
        compute(device, frozen.words(), Specialization::new(), program.terms.len())
    })
}

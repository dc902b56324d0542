//! `ashpipe layout`.

use ashpipe::layout::{LayoutDescription, stages_in};
use ashpipe::{Requirements, vk};
use ashpipe_reflect::{Count, EntryPoint, Stage};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::output::{self, Table, list};
use crate::stages::StageArgs;

/// Link the files as one pipeline, and print its layout and what it needs of a device
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    stages: StageArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let stages = args.stages.load()?;
    let (linked, entries) = (stages.link()?, stages.entries());
    let mut requirements = Requirements::default();
    entries.iter().for_each(|&entry| requirements.merge(&Requirements::of(entry)));
    requirements.add_linked(&linked);
    requirements.add_layout(&linked.layout);

    if args.json {
        return output::print(to_json(&linked.kind.to_string(), &linked.layout, &requirements));
    }
    let needs = requirements.iter().map(|requirement| [requirement.to_string()]);
    let (kind, needs) = (linked.kind, Table::new(["requires"], needs));
    output::print(format_args!(
        "{kind} pipeline: {}{}{needs}",
        stage_list(&entries),
        tables(&linked.layout, &entries)
    ))
}

pub(crate) fn stage_list(entries: &[EntryPoint]) -> String {
    let mut stages: Vec<_> = entries.iter().map(EntryPoint::stage).collect();
    stages.sort();
    list(stages)
}

/// The bindings and the push-constant ranges, for a person.
pub(crate) fn tables(layout: &LayoutDescription, entries: &[EntryPoint]) -> String {
    let mut names = std::collections::BTreeMap::<_, std::collections::BTreeSet<_>>::new();
    for used in entries.iter().flat_map(EntryPoint::bindings) {
        names.entry((used.set(), used.binding())).or_default().extend(used.name());
    }
    let bindings = layout.bindings().map(|(set, binding)| {
        let count = match binding.count() {
            Count::Fixed(count) => count.to_string(),
            Count::Runtime => "runtime".into(),
        };
        let (number, stages) = (binding.binding(), list(stages_in(binding.stages())));
        let names = list(names.get(&(set, number)).into_iter().flatten());
        [set.to_string(), number.to_string(), names, binding.kind().to_string(), count, stages]
    });
    let ranges = layout.push_constant_ranges().into_iter().map(|range| {
        [
            format!("bytes {}..{}", range.offset, range.offset + range.size),
            list(stages_in(range.stage_flags)),
        ]
    });
    let bindings = Table::new(["set", "binding", "name", "type", "count", "stages"], bindings);
    format!("{bindings}{}", Table::new(["push constants", "stages"], ranges))
}

fn to_json(kind: &str, layout: &LayoutDescription, requirements: &Requirements) -> Value {
    let stages =
        |flags: vk::ShaderStageFlags| stages_in(flags).map(Stage::name).collect::<Vec<_>>();
    let sets = layout.sets().iter().zip(0..).map(|(set, index)| {
        let bindings = set.bindings().iter().map(|binding| {
            json!({
                "binding": binding.binding(),
                "type": binding.kind().name(),
                "count": binding.count().fixed(),
                "stages": stages(binding.stages()),
            })
        });
        json!({ "set": index, "bindings": Value::from_iter(bindings) })
    });
    let ranges = layout.push_constant_ranges().into_iter();
    let ranges = ranges.map(|range| json!({ "offset": range.offset, "size": range.size, "stages": stages(range.stage_flags) }));
    let requirements = requirements.iter().map(|requirement| {
        let any_of = requirement.any_of().iter().map(ToString::to_string);
        json!({ "any_of": Value::from_iter(any_of), "reason": requirement.reason() })
    });
    json!({
        "kind": kind,
        "sets": Value::from_iter(sets),
        "push_constant_ranges": Value::from_iter(ranges),
        "requirements": Value::from_iter(requirements),
    })
}

//! `ashpipe layout`.

use std::collections::{BTreeMap, BTreeSet};

use ashpipe::layout::{BindingDescription, LayoutDescription, Linked, stages_in};
use ashpipe::{Requirements, vk};
use ashpipe_reflect::{DescriptorKind, EntryPoint, Stage};
use serde_json::{Value, json};

use crate::diagnostic;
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
    let linked = stages.link()?;
    let entries = stages.entries();

    // Beyond what each stage needs, the way that they link and their layout may need features too.
    let mut requirements = Requirements::default();
    for &entry in &entries {
        requirements.merge(&Requirements::of(entry));
    }
    requirements.add_linked(&linked);
    requirements.add_layout(&linked.layout);

    if args.json {
        return output::print_json(&to_json(&linked, &requirements));
    }
    diagnostic::warnings(stages.subject(), &linked.warnings);
    let kind = linked.kind;
    let stages = stage_list(&entries);
    let tables = tables(&linked.layout, &entries);
    let needs = output::lines("requires", requirements.iter());
    output::print(format_args!("{kind} pipeline: {stages}{tables}{needs}"))
}

/// The stages of `entries`, in pipeline order.
pub(crate) fn stage_list(entries: &[EntryPoint]) -> String {
    let mut stages: Vec<_> = entries.iter().map(EntryPoint::stage).collect();
    stages.sort();
    list(stages)
}

/// The bindings and the push-constant ranges, for a person.
pub(crate) fn tables(layout: &LayoutDescription, entries: &[EntryPoint]) -> String {
    format!("{}{}", binding_table(layout, entries), push_constant_table(layout))
}

fn binding_table(layout: &LayoutDescription, entries: &[EntryPoint]) -> Table {
    // A layout has no names, and each stage may know a binding by another.
    let mut names = BTreeMap::<(u32, u32), BTreeSet<&str>>::new();
    for entry in entries {
        for used in entry.bindings() {
            if let Some(name) = used.name() {
                names.entry((used.set(), used.binding())).or_default().insert(name);
            }
        }
    }

    let mut rows = Vec::new();
    for (set, binding) in layout.bindings() {
        let number = binding.binding();
        let names = match names.get(&(set, number)) {
            Some(names) => list(names),
            None => String::new(),
        };
        let mut kind = binding.kind().to_string();
        if binding.kind() == DescriptorKind::Mutable {
            kind += &format!(" ({})", list(binding.kinds()));
        }
        let count = output::count(binding.count());
        let stages = list(stages_in(binding.stages()));
        rows.push([set.to_string(), number.to_string(), names, kind, count, stages]);
    }
    Table::new(["set", "binding", "name", "type", "count", "stages"], rows)
}

fn push_constant_table(layout: &LayoutDescription) -> Table {
    let mut rows = Vec::new();
    for range in layout.push_constant_ranges() {
        let bytes = format!("bytes {}..{}", range.offset, range.offset + range.size);
        rows.push([bytes, list(stages_in(range.stage_flags))]);
    }
    Table::new(["push constants", "stages"], rows)
}

fn to_json(linked: &Linked, requirements: &Requirements) -> Value {
    let layout = &linked.layout;
    let mut sets = Vec::new();
    for (index, set) in layout.sets().iter().enumerate() {
        let bindings: Value = set.bindings().iter().map(binding_json).collect();
        sets.push(json!({ "set": index, "bindings": bindings }));
    }

    let mut ranges = Vec::new();
    for range in layout.push_constant_ranges() {
        let stages = stage_names(range.stage_flags);
        ranges.push(json!({ "offset": range.offset, "size": range.size, "stages": stages }));
    }

    let mut needs = Vec::new();
    for requirement in requirements.iter() {
        let any_of: Vec<_> = requirement.any_of().iter().map(ToString::to_string).collect();
        needs.push(json!({ "any_of": any_of, "reason": requirement.reason() }));
    }

    json!({
        "kind": linked.kind.to_string(),
        "sets": sets,
        "push_constant_ranges": ranges,
        "requirements": needs,
        "warnings": diagnostic::warnings_json(&linked.warnings),
    })
}

fn binding_json(binding: &BindingDescription) -> Value {
    let mut row = json!({
        "binding": binding.binding(),
        "type": binding.kind().name(),
        "count": binding.count().fixed(),
        "stages": stage_names(binding.stages()),
    });
    if binding.kind() == DescriptorKind::Mutable {
        row["mutable_types"] = binding.kinds().map(DescriptorKind::name).collect();
    }
    row
}

fn stage_names(flags: vk::ShaderStageFlags) -> Vec<&'static str> {
    stages_in(flags).map(Stage::name).collect()
}

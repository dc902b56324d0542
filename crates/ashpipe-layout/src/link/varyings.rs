//! Warning of inputs that match their outputs by location, but seem to mean something else.

use std::collections::HashMap;

use ashpipe_reflect::{EntryPoint, InterfaceVariable, SourcePositions, Type, TypeKind};

use super::interface::{Part, parts};
use crate::{Warning, WarningKind};

/// Nobody types a longer name, and comparing such names would take quadratic time.
const LONGEST_NAME: usize = 128;

/// What people put before or after a varying's name to say which way it goes.
const DIRECTIONS: [&str; 12] =
    ["in", "out", "i", "o", "v", "f", "vs", "fs", "ps", "vert", "frag", "varying"];

/// Two stages, of which one feeds the other.
pub(super) struct Varyings<'m> {
    producer: EntryPoint<'m>,
    consumer: EntryPoint<'m>,
    /// These are made only when an input's stem differs from its output's.
    outputs: Option<ByStem<'m>>,
    inputs: Option<ByStem<'m>>,
}

/// The first part with each stem.
type ByStem<'m> = HashMap<String, Part<'m>>;

impl<'m> Varyings<'m> {
    pub(super) fn new(producer: EntryPoint<'m>, consumer: EntryPoint<'m>) -> Self {
        Self { producer, consumer, outputs: None, inputs: None }
    }

    /// `output` is the one that feeds `input`.
    pub(super) fn check(&mut self, input: Part, output: Part) -> Option<Warning> {
        self.check_names(input, output).or_else(|| self.check_shapes(input, output))
    }

    fn check_names(&mut self, input: Part, output: Part) -> Option<Warning> {
        let wanted = stem(&input)?;
        let given = stem(&output)?;
        if wanted.eq_ignore_ascii_case(given) {
            return None;
        }
        let wanted = folded(wanted);
        let given = folded(given);
        let outputs = self.outputs.get_or_insert_with(|| by_stem(self.producer.outputs()));
        let meant = *outputs.get(&wanted)?;
        // One stage may well call `pos` what the other calls `worldPos`, unless it has both.
        let inputs = self.inputs.get_or_insert_with(|| by_stem(self.consumer.inputs()));
        let is_abbreviated = wanted.contains(&given) || given.contains(&wanted);
        if wanted == given || (is_abbreviated && !inputs.contains_key(&given)) {
            return None;
        }

        let producer = self.producer.stage();
        let consumer = self.consumer.stage();
        let message = format!(
            "{consumer} input {} (location {}) reads the {producer} output {}, while {} is written \
             at location {}",
            input.name(),
            input.slot.location(),
            output.name(),
            meant.name(),
            meant.slot.location(),
        );
        let positions =
            SourcePositions::of([input, output, meant].map(|part| part.variable.position()));
        Some(Warning::new(WarningKind::SwappedVaryings, message, positions))
    }

    fn check_shapes(&self, input: Part, output: Part) -> Option<Warning> {
        let read = input.variable;
        let written = output.variable;
        // Some compilers keep a struct of varyings whole, and others take it apart.
        let is_struct = |ty: Type| matches!(ty.innermost().kind(), TypeKind::Struct);
        if is_struct(read.ty()) || is_struct(written.ty()) {
            return None;
        }
        if read.location() == written.location() && have_one_shape(read.ty(), written.ty()) {
            return None;
        }
        let producer = self.producer.stage();
        let consumer = self.consumer.stage();
        let message = format!(
            "{consumer} input {read} (location {}) is {}, but the {producer} stage writes {written} \
             (location {}) as {}; Vulkan matches only variables of the same type",
            read.location(),
            read.ty(),
            written.location(),
            written.ty(),
        );
        let positions = SourcePositions::of([read.position(), written.position()]);
        Some(Warning::new(WarningKind::VaryingShape, message, positions))
    }
}

/// Whether both are the same arrays or matrices of vectors. The vectors have been matched.
fn have_one_shape(first: Type, second: Type) -> bool {
    match (first.kind(), second.kind()) {
        (TypeKind::Array { element: own, .. }, TypeKind::Array { element: other, .. }) => {
            first.part_count() == second.part_count() && have_one_shape(own, other)
        }
        (TypeKind::Matrix { .. }, TypeKind::Matrix { .. }) => {
            first.part_count() == second.part_count()
        }
        (TypeKind::Array { .. } | TypeKind::Matrix { .. }, _)
        | (_, TypeKind::Array { .. } | TypeKind::Matrix { .. }) => false,
        _ => true,
    }
}

fn by_stem<'m>(variables: impl Iterator<Item = InterfaceVariable<'m>>) -> ByStem<'m> {
    let mut by_stem = HashMap::new();
    for part in variables.flat_map(parts) {
        if let Some(stem) = stem(&part) {
            by_stem.entry(folded(stem)).or_insert(part);
        }
    }
    by_stem
}

fn stem<'m>(part: &Part<'m>) -> Option<&'m str> {
    let name = part.slot.member_name().or(part.variable.name())?;
    if name.len() > LONGEST_NAME { None } else { Some(without_direction(name)) }
}

/// `Color` of `outColor`, `in_Color`, `ColorOut`, DXC's `in.var.Color` and Slang's `input.Color`.
fn without_direction(name: &str) -> &str {
    let name = name.rsplit('.').next().unwrap_or(name);
    for direction in DIRECTIONS {
        if let Some(rest) = name.strip_prefix(direction)
            && rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase())
        {
            return rest.trim_start_matches('_');
        }
    }
    for direction in ["In", "Out", "_in", "_out"] {
        if let Some(rest) = name.strip_suffix(direction) {
            return rest;
        }
    }
    name
}

fn folded(stem: &str) -> String {
    stem.to_ascii_lowercase().replace('_', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_direction_and_nothing_else() {
        for name in ["outUV", "inUV", "v_UV", "fragUV", "UV_out", "in.var.UV", "input.UV", "UV"] {
            assert_eq!(without_direction(name), "UV");
        }
        for name in ["index", "outline", "view", "fog", "origin", "layout"] {
            assert_eq!(without_direction(name), name);
        }
    }
}

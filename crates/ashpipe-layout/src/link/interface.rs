//! Matching each stage's inputs with the outputs before it.

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, InterfaceSlot, InterfaceVariable, Qualifiers, Stage};

use crate::{Fault, Linked, MAX_LOCATIONS};

const MUST_AGREE: Qualifiers = Qualifiers::PATCH.union(Qualifiers::PER_PRIMITIVE);
const INTERPOLATION: Qualifiers = Qualifiers::FLAT.union(Qualifiers::NO_PERSPECTIVE);

/// A scalar or vector, and the variable that it is part of.
#[derive(Clone, Copy)]
struct Part<'m> {
    variable: InterfaceVariable<'m>,
    slot: InterfaceSlot<'m>,
}

impl Part<'_> {
    /// Counts 32-bit components from location 0. A 16-bit value takes a whole one.
    fn span(&self) -> std::ops::Range<u64> {
        let start = u64::from(self.slot.location()) * 4 + u64::from(self.slot.component());
        start..start + u64::from(self.slot.components() * self.slot.scalar().bits().div_ceil(32))
    }

    fn name(&self) -> String {
        match self.slot.member_name() {
            Some(member) => format!("`{}` of {}", Printable(member), self.variable),
            None => self.variable.to_string(),
        }
    }

    /// The type, with whatever else must match.
    fn signature(&self) -> String {
        let qualifiers = self.slot.qualifiers();
        let prefix = [(Qualifiers::PATCH, "patch "), (Qualifiers::PER_PRIMITIVE, "per-primitive ")]
            .into_iter()
            .find_map(|(qualifier, word)| qualifiers.contains(qualifier).then_some(word));
        let ty = format!("{}{}", prefix.unwrap_or(""), self.slot.ty());
        match self.slot.component() {
            0 => ty,
            component => format!("{ty} at component {component}"),
        }
    }
}

fn parts(variable: InterfaceVariable<'_>) -> impl Iterator<Item = Part<'_>> {
    variable.slots().map(move |slot| Part { variable, slot })
}

/// `entries` form a graphics pipeline, and are sorted by stage.
pub(super) fn check(entries: &[EntryPoint], linked: &mut Linked, faults: &mut Vec<Fault>) {
    let known = faults.len();
    for entry in entries {
        faults.extend(check_size(entry.stage(), entry.inputs()).err());
        faults.extend(check_size(entry.stage(), entry.outputs()).err());
    }
    if faults.len() > known {
        return;
    }
    for pair in entries.windows(2).filter(|pair| pair[0].stage() != Stage::Task) {
        let (producer, consumer) = (pair[0], pair[1]);
        let mut outputs: Vec<_> = producer.outputs().flat_map(parts).collect();
        outputs.sort_by_key(|output| output.span().start);
        for input in consumer.inputs() {
            let stages = (producer.stage(), consumer.stage());
            // One fault for each variable: a mismatched array would otherwise give hundreds.
            faults.extend(parts(input).find_map(|part| mismatch(part, &outputs, stages, linked)));
        }
    }
}

/// A few words can declare billions of locations, so this comes before any walk over them.
pub(crate) fn check_size<'m>(
    stage: Stage,
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
) -> Result<(), Fault> {
    match variables.map(|variable| u64::from(variable.locations())).sum() {
        locations if locations > MAX_LOCATIONS.into() => {
            Err(Fault::TooManyLocations { stage, locations, limit: MAX_LOCATIONS })
        }
        _ => Ok(()),
    }
}

fn mismatch(
    input: Part,
    outputs: &[Part],
    (producer, stage): (Stage, Stage),
    linked: &mut Linked,
) -> Option<Fault> {
    let (span, location) = (input.span(), input.slot.location());
    let next = outputs.partition_point(|output| output.span().end <= span.start);
    let Some(output) = outputs.get(next).filter(|output| output.span().start < span.end) else {
        let (ty, input) = (input.signature(), input.name());
        return Some(Fault::MissingOutput { stage, input, location, ty, producer });
    };

    let (read, written) = (input.slot, output.slot);
    let differing = read.qualifiers() ^ written.qualifiers();
    if output.span().start != span.start
        || read.scalar() != written.scalar()
        || read.components() > written.components()
        || differing.intersects(MUST_AGREE)
    {
        return Some(Fault::InterfaceMismatch {
            stage,
            input: input.name(),
            location,
            ty: input.signature(),
            producer,
            output: output.name(),
            output_ty: output.signature(),
        });
    }
    linked.interpolation_differs |= stage == Stage::Fragment && differing.intersects(INTERPOLATION);
    if read.components() < written.components() {
        linked.longer_output.get_or_insert_with(|| {
            let (output, input) = (output.name(), input.name());
            format!("{producer} output {output}, which is longer than {stage} input {input}")
        });
    }
    None
}

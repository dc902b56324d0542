//! Matching each stage's inputs with the outputs before it.

use std::ops::Range;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{
    EntryPoint, InterfaceSlot, InterfaceVariable, Qualifiers, SourcePositions, Stage,
};

use super::varyings::Varyings;
use crate::{Fault, Linked, MAX_LOCATIONS};

/// A location holds four components of 32 bits.
const COMPONENTS_PER_LOCATION: u64 = 4;
const COMPONENT_BITS: u32 = 32;

/// An output matches an input only if both have the same of these.
const MUST_AGREE: Qualifiers = Qualifiers::PATCH.union(Qualifiers::PER_PRIMITIVE);
/// These may differ, and then the fragment stage's apply.
const INTERPOLATION: Qualifiers = Qualifiers::FLAT.union(Qualifiers::NO_PERSPECTIVE);

/// A scalar or vector, and the variable that it is part of.
#[derive(Clone, Copy)]
pub(super) struct Part<'m> {
    pub(super) variable: InterfaceVariable<'m>,
    pub(super) slot: InterfaceSlot<'m>,
}

impl Part<'_> {
    /// The components that it takes, counted from the first of location 0.
    fn span(&self) -> Range<u64> {
        let start = u64::from(self.slot.location()) * COMPONENTS_PER_LOCATION
            + u64::from(self.slot.component());
        // A 16-bit scalar takes a whole component, and a 64-bit one takes two.
        let per_scalar = self.slot.scalar().bits().div_ceil(COMPONENT_BITS);
        start..start + u64::from(self.slot.components() * per_scalar)
    }

    pub(super) fn name(&self) -> String {
        match self.slot.member_name() {
            Some(member) => format!("`{}` of {}", Printable(member), self.variable),
            None => self.variable.to_string(),
        }
    }

    /// The type, with whatever else must match.
    fn signature(&self) -> String {
        let qualifiers = self.slot.qualifiers();
        let prefix = if qualifiers.contains(Qualifiers::PATCH) {
            "patch "
        } else if qualifiers.contains(Qualifiers::PER_PRIMITIVE) {
            "per-primitive "
        } else {
            ""
        };
        let ty = format!("{prefix}{}", self.slot.ty());
        match self.slot.component() {
            0 => ty,
            component => format!("{ty} at component {component}"),
        }
    }
}

pub(super) fn parts(variable: InterfaceVariable<'_>) -> impl Iterator<Item = Part<'_>> {
    variable.slots().map(move |slot| Part { variable, slot })
}

/// Checks each stage's inputs against the outputs before it, and notes in `linked` what only some
/// devices allow. `entries` form a graphics pipeline, and are sorted by stage.
pub(super) fn check(entries: &[EntryPoint], linked: &mut Linked, faults: &mut Vec<Fault>) {
    let earlier_faults = faults.len();
    for entry in entries {
        if let Err(fault) = check_size(entry.stage(), entry.inputs()) {
            faults.push(fault);
        }
        if let Err(fault) = check_size(entry.stage(), entry.outputs()) {
            faults.push(fault);
        }
    }
    // Matching walks every location, which is only safe once their number is bounded.
    if faults.len() > earlier_faults {
        return;
    }

    for pair in entries.windows(2) {
        let producer = pair[0];
        let consumer = pair[1];
        // A task stage hands the mesh stage a payload, and nothing by location.
        if producer.stage() == Stage::Task {
            continue;
        }
        let boundary = Boundary::new(producer, consumer.stage());
        let mut varyings = Varyings::new(producer, consumer);
        for input in consumer.inputs() {
            if let Err(fault) = boundary.check_variable(input, &mut varyings, linked) {
                faults.push(fault);
            }
        }
    }
}

/// A few words can declare billions of locations, so this comes before any walk over them.
pub(crate) fn check_size<'m>(
    stage: Stage,
    variables: impl Iterator<Item = InterfaceVariable<'m>>,
) -> Result<(), Fault> {
    let locations: u64 = variables.map(|variable| u64::from(variable.locations())).sum();
    if locations > u64::from(MAX_LOCATIONS) {
        return Err(Fault::TooManyLocations { stage, locations, limit: MAX_LOCATIONS });
    }
    Ok(())
}

/// Where one stage hands its outputs to the next.
struct Boundary<'m> {
    producer: Stage,
    consumer: Stage,
    /// Sorted by their first component.
    outputs: Vec<Part<'m>>,
}

impl<'m> Boundary<'m> {
    fn new(producer: EntryPoint<'m>, consumer: Stage) -> Self {
        let mut outputs = Vec::new();
        for variable in producer.outputs() {
            outputs.extend(parts(variable));
        }
        outputs.sort_by_key(|output| output.span().start);
        Self { producer: producer.stage(), consumer, outputs }
    }

    /// The first output that has any of the components `span`.
    fn output_in(&self, span: &Range<u64>) -> Option<&Part<'m>> {
        let next = self.outputs.partition_point(|output| output.span().end <= span.start);
        self.outputs.get(next).filter(|output| output.span().start < span.end)
    }

    fn check_variable(
        &self,
        input: InterfaceVariable,
        varyings: &mut Varyings,
        linked: &mut Linked,
    ) -> Result<(), Fault> {
        // One fault or warning for each variable: a mismatched array would otherwise give hundreds.
        let mut warning = None;
        for part in parts(input) {
            let output = self.check_part(part, linked)?;
            if warning.is_none() {
                warning = varyings.check(part, output);
            }
        }
        linked.warnings.extend(warning);
        Ok(())
    }

    /// Returns the output that feeds `input`.
    fn check_part(&self, input: Part, linked: &mut Linked) -> Result<Part<'m>, Fault> {
        let producer = self.producer;
        let stage = self.consumer;
        let location = input.slot.location();
        let span = input.span();
        let Some(output) = self.output_in(&span) else {
            return Err(Fault::MissingOutput {
                stage,
                input: input.name(),
                location,
                ty: input.signature(),
                producer,
                positions: SourcePositions::of([input.variable.position()]),
            });
        };

        // An input may read the start of a longer vector, but not its middle or past its end.
        let read = input.slot;
        let written = output.slot;
        let differing = read.qualifiers() ^ written.qualifiers();
        if output.span().start != span.start
            || read.scalar() != written.scalar()
            || read.components() > written.components()
            || differing.intersects(MUST_AGREE)
        {
            return Err(Fault::InterfaceMismatch {
                stage,
                input: input.name(),
                location,
                ty: input.signature(),
                producer,
                output: output.name(),
                output_ty: output.signature(),
                positions: SourcePositions::of([
                    input.variable.position(),
                    output.variable.position(),
                ]),
            });
        }

        // Only the fragment stage's inputs are interpolated.
        if stage == Stage::Fragment && differing.intersects(INTERPOLATION) {
            linked.interpolation_differs = true;
        }
        // One example is enough to say why `maintenance4` is needed.
        if read.components() < written.components() && linked.longer_output.is_none() {
            let output = output.name();
            let input = input.name();
            linked.longer_output = Some(format!(
                "{producer} output {output}, which is longer than {stage} input {input}"
            ));
        }
        Ok(*output)
    }
}

//! Choosing which of its kinds an element of a mutable binding is to be.

use ashpipe_reflect::DescriptorKind as Kind;

use super::descriptor::{Contents, Descriptor};
use super::refusal::Cause;
use super::slot::Slot;
use crate::{BindError, Limits};

impl Descriptor {
    /// The variant of the mutable `slot` that it is bound to as `element`, after checking it for that.
    ///
    /// Of the kinds that it could be, the caller's `wanted` one counts first, then those of the
    /// variables with this `name`, then that which a shader picks this element as.
    pub(super) fn choose_variant<'s>(
        &self,
        slot: &'s Slot,
        element: u32,
        name: Option<&str>,
        wanted: Option<Kind>,
        limits: &Limits,
    ) -> Result<&'s Slot, BindError> {
        let mut variants: Vec<_> = slot.variants.iter().collect();
        if let Some(wanted) = wanted {
            variants.retain(|variant| variant.kind == wanted);
            if variants.is_empty() {
                let problem = format!("can be {}, but not a {wanted}", kinds(&slot.variants));
                return Err(slot.unsuited(element, Cause::Mismatch, problem));
            }
        }
        if let Some(name) = name {
            narrow(&mut variants, |variant| variant.aliases_named(name).next().is_some());
            // The name of a separate image or sampler is known to the combined variant too.
            narrow(&mut variants, |variant| {
                variant.aliases_named(name).any(|alias| alias.kind == variant.kind)
            });
        }
        narrow(&mut variants, |variant| !variant.may_pass_over(element));
        narrow(&mut variants, |variant| self.can_be(variant.kind));

        let mut suited = Vec::new();
        let mut refusal = None;
        for variant in variants {
            match self.check(variant, element, name.is_some(), limits) {
                Ok(()) => suited.push(variant),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
        match (&suited[..], refusal) {
            ([only], _) => {
                check_picked_as(slot, only, element)?;
                Ok(only)
            }
            ([], Some(refusal)) => Err(refusal),
            _ => {
                let kinds = kinds(suited.iter().copied());
                let error = slot.unsuited(element, Cause::Mismatch, format!("could be {kinds}"));
                Err(error.with_advice("say which to bind it as"))
            }
        }
    }

    fn can_be(&self, kind: Kind) -> bool {
        use Kind::*;
        match self.contents() {
            Contents::Buffer { .. } => matches!(kind, UniformBuffer | StorageBuffer),
            Contents::Image(..) => {
                matches!(kind, CombinedImageSampler | SampledImage | StorageImage | InputAttachment)
            }
            Contents::Sampler(..) => kind.serves(Sampler),
            Contents::Texels { .. } => matches!(kind, UniformTexelBuffer | StorageTexelBuffer),
            Contents::AccelerationStructure(_) => kind == AccelerationStructure,
            Contents::Inline(_) => false,
        }
    }
}

/// Checks that an `element` which the shaders pick by a constant index is bound as a `variant` that
/// they can read it as.
pub(super) fn check_picked_as(slot: &Slot, variant: &Slot, element: u32) -> Result<(), BindError> {
    if slot.may_pass_over(element) || !variant.may_pass_over(element) {
        return Ok(());
    }
    let picking = slot.variants.iter().filter(|other| !other.may_pass_over(element));
    let problem = format!("is used as {}, but is bound as a {}", kinds(picking), variant.kind);
    Err(variant.unsuited(element, Cause::Mismatch, problem))
}

/// Keeps the variants that are `preferred`, unless none is.
fn narrow(variants: &mut Vec<&Slot>, preferred: impl Fn(&Slot) -> bool) {
    if variants.iter().any(|variant| preferred(variant)) {
        variants.retain(|variant| preferred(variant));
    }
}

fn kinds<'s>(variants: impl IntoIterator<Item = &'s Slot>) -> String {
    let names: Vec<_> = variants.into_iter().map(|variant| format!("a {}", variant.kind)).collect();
    names.join(" or ")
}

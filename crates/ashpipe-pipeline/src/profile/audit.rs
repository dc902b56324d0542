//! Holding a pipeline against a profile, and noting all that is lacking.

use std::fmt::Display;

use ash::vk;
use ashpipe_layout::{LimitError, Limits, Properties};
use ashpipe_reflect::SourcePositions;

use super::{Culprits, FormatFeatures, Lack, Profile, Requirements};

/// Goes on past the first lack, so that one error can list them all.
pub(crate) struct Audit<'p> {
    profile: &'p Profile,
    lacks: Vec<Lack>,
    has_unmet_requirement: bool,
}

impl<'p> Audit<'p> {
    pub(crate) fn new(profile: &'p Profile) -> Self {
        Self { profile, lacks: Vec::new(), has_unmet_requirement: false }
    }

    pub(crate) fn profile(&self) -> &'p Profile {
        self.profile
    }

    pub(crate) fn has_unmet_requirement(&self) -> bool {
        self.has_unmet_requirement
    }

    /// An integer property by its name in Vulkan. It takes a search, which suits only rare ones.
    pub(crate) fn property(&self, name: &str) -> Option<i64> {
        self.profile.abilities().property(name)?.as_integer()?.try_into().ok()
    }

    pub(crate) fn limits(&self) -> &'p Limits {
        self.profile.abilities().named_limits()
    }

    pub(crate) fn properties(&self) -> &'p Properties {
        self.limits().properties()
    }

    pub(crate) fn format_features(&self, format: vk::Format) -> FormatFeatures {
        self.profile.format_features(format)
    }

    /// Notes the requirements that are not met. It comes before any limit. Finding `culprits` takes
    /// a walk through the shaders, which is spared if all is well.
    pub(crate) fn require(
        &mut self,
        requirements: &Requirements,
        culprits: impl FnOnce() -> Culprits,
    ) {
        let profile = self.profile;
        let unmet: Vec<_> = requirements.iter().filter(|wanted| !profile.meets(wanted)).collect();
        if unmet.is_empty() {
            return;
        }
        self.has_unmet_requirement = true;
        let culprits = culprits();
        for requirement in unmet {
            let offered = profile.instead_of(requirement);
            let mut lack = Lack::unmet(requirement, culprits.of(requirement), offered);
            lack.positions = culprits.positions(requirement);
            self.lacks.push(lack);
        }
    }

    /// Notes a lack if `value`, which `what` describes, is over the named limit.
    pub(crate) fn limit(
        &mut self,
        value: impl Into<u64>,
        limit: (impl Display, u32),
        what: impl FnOnce() -> String,
    ) {
        if let Err(error) = self.limits().check(value, limit, |_| what()) {
            self.exceeded(error);
        }
    }

    /// Like [`limit`](Self::limit), for a [`property`](Self::property). The figure beside its name
    /// is what Vulkan guarantees, and stands where a profile is silent.
    pub(crate) fn named_limit(
        &mut self,
        value: u64,
        (name, guaranteed): (&str, u32),
        what: impl FnOnce() -> String,
    ) {
        let stated = self.property(name);
        // A device states nothing of an extension that is missing, which has been noted.
        if stated.is_none() && self.has_unmet_requirement {
            return;
        }
        let most = stated.map_or(guaranteed.into(), |most| most.max(0) as u64);
        let member = name.rsplit("::").next().unwrap_or(name);
        if let Err(error) = self.limits().check(value, (member, most), |_| what()) {
            self.lacks.push(Lack::limit(error, stated.is_none()));
        }
    }

    pub(crate) fn exceeded(&mut self, error: LimitError) {
        // The limits of a missing feature are 0, and would only say again that it is missing.
        if error.limit == 0 && self.has_unmet_requirement {
            return;
        }
        let is_assumed = self.profile.assumes(&error.name);
        self.lacks.push(Lack::limit(error, is_assumed));
    }

    pub(crate) fn lack(&mut self, lack: Lack) {
        self.lacks.push(lack);
    }

    /// How many lacks there are so far.
    pub(crate) fn count(&self) -> usize {
        self.lacks.len()
    }

    /// Points the lacks after the first `known` at the source, if there are any.
    pub(crate) fn point_at(&mut self, known: usize, positions: impl Fn() -> SourcePositions) {
        for lack in &mut self.lacks[known..] {
            lack.positions.add_all(&positions());
        }
    }

    pub(crate) fn into_lacks(self) -> Vec<Lack> {
        self.lacks
    }
}

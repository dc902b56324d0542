//! What blocks of capabilities state, and how blocks combine.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};

use ash::{khr, vk};

use super::figure::Figure;
use crate::profile::feature_chain::PORTABILITY_FEATURES;
use crate::profile::{Feature, Reported};

/// Where a format is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Image,
    Buffer,
}

/// Only what is stated is here, so that the rest can still be told from a 0 or a `false`.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub(super) extensions: BTreeSet<CString>,
    pub(super) features: BTreeMap<Feature, bool>,
    /// For a feature that is on, the extension whose struct it was stated in.
    pub(super) providers: BTreeMap<Feature, &'static CStr>,
    /// By the name of ash's field.
    pub(super) figures: BTreeMap<&'static str, Figure>,
    /// Every property that is stated, whether or not it is among the figures.
    pub(super) reported: Reported,
    pub(super) formats: BTreeMap<(vk::Format, Place), vk::FormatFeatureFlags2>,
    pub(super) driver_info: Option<CString>,
    /// Whether this is a report of what one device has, and not what a class of them must have.
    pub(super) is_of_one_device: bool,
}

/// One thing is often stated twice, in an extension's struct and in its version's. The better counts.
impl Facts {
    pub(super) fn add_feature(&mut self, feature: Feature, is_on: bool) {
        *self.features.entry(feature).or_default() |= is_on;
    }

    pub(super) fn add_figure(&mut self, name: &'static str, figure: Figure) {
        let known = self.figures.entry(name).or_insert(figure);
        *known = known.both(figure);
    }

    pub(super) fn add_format(
        &mut self,
        format: vk::Format,
        place: Place,
        features: vk::FormatFeatureFlags2,
    ) {
        *self.formats.entry((format, place)).or_default() |= features;
    }

    /// Becomes what a device has that has both this and `other`.
    pub(super) fn add(&mut self, other: &Self) {
        self.extensions.extend(other.extensions.iter().cloned());
        self.providers.extend(&other.providers);
        self.reported.add(&other.reported);
        for (&feature, &is_on) in &other.features {
            self.add_feature(feature, is_on);
        }
        for (&name, &figure) in &other.figures {
            self.add_figure(name, figure);
        }
        for (&(format, place), &features) in &other.formats {
            self.add_format(format, place, features);
        }
        if self.driver_info.is_none() {
            self.driver_info.clone_from(&other.driver_info);
        }
        self.is_of_one_device |= other.is_of_one_device;
    }

    /// Becomes what a device is sure to have that has this or `other`. What only one of them states
    /// is then unsaid.
    pub(super) fn keep_common(&mut self, other: &Self) {
        // This extension takes features away, so it counts if only one of them has it.
        let subset = match (self.is_portability_subset(), other.is_portability_subset()) {
            (true, false) => self.portability(),
            (false, true) => other.portability(),
            _ => Self::default(),
        };

        self.extensions.retain(|extension| other.extensions.contains(extension));
        keep_common(&mut self.features, &other.features, |a, b| a && b);
        keep_common(&mut self.figures, &other.figures, Figure::either);
        keep_common(&mut self.formats, &other.formats, |a, b| a & b);
        self.reported.keep_common(&other.reported);
        self.driver_info = None;
        self.is_of_one_device = false;
        self.add(&subset);
    }

    fn is_portability_subset(&self) -> bool {
        self.extensions.contains(khr::portability_subset::NAME)
    }

    /// Just `VK_KHR_portability_subset`, and what is stated of its features.
    fn portability(&self) -> Self {
        let mut subset = Self::default();
        subset.extensions.insert(khr::portability_subset::NAME.to_owned());
        for (&feature, &is_on) in &self.features {
            if PORTABILITY_FEATURES.contains(feature) {
                subset.add_feature(feature, is_on);
            }
        }
        subset
    }
}

fn keep_common<K: Ord, V: Copy>(
    ours: &mut BTreeMap<K, V>,
    theirs: &BTreeMap<K, V>,
    combine: impl Fn(V, V) -> V,
) {
    ours.retain(|key, value| {
        let Some(&other) = theirs.get(key) else { return false };
        *value = combine(*value, other);
        true
    });
}

//! From what a profile states to all that its devices have.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::{khr, vk};
use ashpipe_layout::Properties;
use foldhash::HashMap;

use super::facts::{Facts, Place};
use super::figure::Figure;
use super::gather::{Gathered, Named, Said};
use super::{least_features, least_formats, least_limits};
use crate::profile::feature_chain::FeatureStruct;
use crate::profile::{Abilities, Doubtful, Enabled, Feature, FormatFeatures, Offer, Profile};

pub(super) fn resolve(name: &str, gathered: Gathered) -> Profile {
    let Gathered { version, said, choices, optional } = gathered;
    let abilities = abilities(name, version, &said);
    let formats = formats(&said, abilities.enabled());

    let mut doubtful = Doubtful::default();
    for choice in &choices {
        doubtful.choices.push(each_alone(choice, version));
    }
    doubtful.optional = each_alone(&optional, version);
    let unsaid = unsaid(&said);
    Profile(Arc::new(Offer { abilities, formats, doubtful, unsaid, answers: Default::default() }))
}

fn each_alone(blocks: &[Named], version: u32) -> Vec<Abilities> {
    let mut all = Vec::new();
    for block in blocks {
        let said = Said { stated: Facts::clone(&block.facts), ..Said::default() };
        all.push(abilities(&block.name, version, &said));
    }
    all
}

fn unsaid(said: &Said) -> BTreeSet<&'static str> {
    let mut names = least_limits::names();
    let alternatives = said.alternatives.iter().map(Arc::as_ref);
    for facts in [&said.stated, &said.older].into_iter().chain(alternatives) {
        names.retain(|name| !facts.figures.contains_key(name));
    }
    names
}

fn abilities(name: &str, version: u32, said: &Said) -> Abilities {
    let enabled = enabled(version, said);
    let mut properties = Properties::default();
    least_limits::fill(&mut properties, &figures(&enabled, said), &enabled);
    // Which rewrites a driver needs depends on its age and its maker.
    properties.core.api_version = version;
    if let Some(info) = &said.stated.driver_info
        && let Ok(driver) = properties.driver.driver_info(info)
    {
        properties.driver = driver;
    }
    let mut reported = said.stated.reported.clone();
    reported.add(&said.older.reported);
    Abilities::new(name, enabled, properties, reported)
}

fn enabled(version: u32, said: &Said) -> Enabled {
    let Said { stated, older, alternatives } = said;
    let mut enabled = Enabled::new(version);
    for facts in [stated, older] {
        for extension in &facts.extensions {
            enabled.insert_extension(extension);
        }
    }
    for facts in [stated, older] {
        for (&feature, &is_on) in &facts.features {
            if is_on {
                add_stated_feature(&mut enabled, feature, facts);
            }
        }
    }
    // Not every driver conforms, so a `false` stands even against a guarantee.
    least_features::add_implied(&mut enabled, |feature| {
        let denies = |facts: &Facts| facts.features.get(&feature) == Some(&false);
        denies(stated) || alternatives.iter().any(|facts| denies(facts))
    });
    enabled
}

/// As on a device, a feature counts only if the version or an extension provides it.
fn add_stated_feature(enabled: &mut Enabled, feature: Feature, facts: &Facts) {
    if !FeatureStruct::holding(feature).any(|row| row.is_available_to(enabled)) {
        let Some(extension) = facts.providers.get(&feature) else { return };
        enabled.insert_extension(extension);
    }
    enabled.features.insert(feature);
}

fn figures(enabled: &Enabled, said: &Said) -> BTreeMap<&'static str, Figure> {
    let Said { stated, older, alternatives } = said;
    let mut figures = least_limits::guaranteed(enabled);
    for alternative in alternatives {
        for (name, &figure) in &alternative.figures {
            if let Some(least) = figures.get_mut(name) {
                *least = least.either(figure);
            }
        }
    }
    for (&name, &figure) in &stated.figures {
        match figures.get_mut(name) {
            Some(least) if !stated.is_of_one_device && may_be_outdated(name, figure) => {
                *least = least.both(figure);
            }
            // As with features, what is stated stands even against a guarantee.
            _ => _ = figures.insert(name, figure),
        }
    }
    for (&name, &figure) in &older.figures {
        let known = figures.entry(name).or_insert(figure);
        *known = known.both(figure);
    }
    figures
}

/// Profiles for 1.4 reuse older blocks, from before it required more subgroup operations and
/// anisotropy.
fn may_be_outdated(name: &str, figure: Figure) -> bool {
    matches!(figure, Figure::Operations(_))
        || (name == "max_sampler_anisotropy" && figure == Figure::Ratio(1.0))
}

fn formats(said: &Said, enabled: &Enabled) -> HashMap<vk::Format, FormatFeatures> {
    let Said { stated, older, alternatives } = said;
    let mut formats = formats_of(stated, enabled);
    for alternative in alternatives {
        // Only a report can lack what is guaranteed.
        if alternative.is_of_one_device {
            let theirs = formats_of(alternative, enabled);
            for (format, ours) in &mut formats {
                let theirs = theirs.get(format).copied().unwrap_or_default();
                ours.image &= theirs.image;
                ours.buffer &= theirs.buffer;
            }
        }
    }
    // What is stated of every device holds whatever an alternative lacks.
    for facts in [stated, older] {
        for (&(format, place), &features) in &facts.formats {
            *features_in(&mut formats, format, place) |= features;
        }
    }
    formats
}

/// The guaranteed formats, as `stated` changes them.
fn formats_of(stated: &Facts, enabled: &Enabled) -> HashMap<vk::Format, FormatFeatures> {
    // A report leaves out the formats that its device lacks. Only a portability device may lack
    // one that Vulkan guarantees.
    let is_complete = stated.is_of_one_device
        && !stated.formats.is_empty()
        && enabled.has_extension(khr::portability_subset::NAME);
    let mut formats = if is_complete { HashMap::default() } else { least_formats::guaranteed() };

    for (&(format, place), &features) in &stated.formats {
        let known = features_in(&mut formats, format, place);
        // A class's list only adds to the guarantees: Android's has no vertices of four floats.
        if stated.is_of_one_device {
            *known = features;
        } else {
            *known |= features;
        }
    }
    formats
}

fn features_in(
    formats: &mut HashMap<vk::Format, FormatFeatures>,
    format: vk::Format,
    place: Place,
) -> &mut vk::FormatFeatureFlags2 {
    let features = formats.entry(format).or_default();
    match place {
        Place::Image => &mut features.image,
        Place::Buffer => &mut features.buffer,
    }
}

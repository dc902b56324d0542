//! Choosing what to turn on, so that `vkCreateDevice` accepts the whole. Five-digit numbers are the
//! ends of valid usage ids.

use std::ffi::CStr;

use ash::{amd, ext, khr};

use super::feature_chain::{FeatureStruct, PORTABILITY_FEATURES};
use super::tables::{self, NEVER, V1_1};
use super::{Abilities, Enable, Enabled, Feature as F, Requirement, Requirements};

/// The first may be on only with the second (00580, 00581, 01431, 03575, 04000, 04896-04898, 04975,
/// 07032, 07033).
#[rustfmt::skip]
const FEATURE_NEEDS: &[(F, F)] = &[
    (F::MULTIVIEW_GEOMETRY_SHADER, F::MULTIVIEW),
    (F::MULTIVIEW_TESSELLATION_SHADER, F::MULTIVIEW),
    (F::MULTIVIEW_MESH_SHADER, F::MULTIVIEW),
    (F::VARIABLE_POINTERS, F::VARIABLE_POINTERS_STORAGE_BUFFER),
    (F::ROBUST_BUFFER_ACCESS2, F::ROBUST_BUFFER_ACCESS),
    (F::SPARSE_IMAGE_INT64_ATOMICS, F::SHADER_IMAGE_INT64_ATOMICS),
    (F::SPARSE_IMAGE_FLOAT32_ATOMICS, F::SHADER_IMAGE_FLOAT32_ATOMICS),
    (F::SPARSE_IMAGE_FLOAT32_ATOMIC_ADD, F::SHADER_IMAGE_FLOAT32_ATOMIC_ADD),
    (F::SPARSE_IMAGE_FLOAT32_ATOMIC_MIN_MAX, F::SHADER_IMAGE_FLOAT32_ATOMIC_MIN_MAX),
    (F::PRIMITIVE_FRAGMENT_SHADING_RATE_MESH_SHADER, F::PRIMITIVE_FRAGMENT_SHADING_RATE),
    (F::RAY_TRACING_PIPELINE_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_MIXED, F::RAY_TRACING_PIPELINE_SHADER_GROUP_HANDLE_CAPTURE_REPLAY),
];

/// Extensions that became features, which must agree with them (02831-02835, 04476, 10858).
const EXTENSION_IMPLIES: &[(&CStr, F)] = &[
    (khr::shader_draw_parameters::NAME, F::SHADER_DRAW_PARAMETERS),
    (khr::push_descriptor::NAME, F::PUSH_DESCRIPTOR),
    (khr::draw_indirect_count::NAME, F::DRAW_INDIRECT_COUNT),
    (khr::sampler_mirror_clamp_to_edge::NAME, F::SAMPLER_MIRROR_CLAMP_TO_EDGE),
    (ext::descriptor_indexing::NAME, F::DESCRIPTOR_INDEXING),
    (ext::sampler_filter_minmax::NAME, F::SAMPLER_FILTER_MINMAX),
    (ext::shader_viewport_index_layer::NAME, F::SHADER_OUTPUT_VIEWPORT_INDEX),
    (ext::shader_viewport_index_layer::NAME, F::SHADER_OUTPUT_LAYER),
];

/// Nothing on one side may be on with anything on the other.
type Conflict = (&'static [Enable], &'static [Enable]);

/// 03328, 04478-04483, 04748 and 08095.
const CONFLICTS: &[Conflict] = &[
    (
        &[Enable::Extension(ext::buffer_device_address::NAME)],
        &[
            Enable::Extension(khr::buffer_device_address::NAME),
            Enable::Feature(F::BUFFER_DEVICE_ADDRESS),
        ],
    ),
    (
        &[Enable::Feature(F::SHADING_RATE_IMAGE), Enable::Feature(F::FRAGMENT_DENSITY_MAP)],
        &[
            Enable::Feature(F::PIPELINE_FRAGMENT_SHADING_RATE),
            Enable::Feature(F::PRIMITIVE_FRAGMENT_SHADING_RATE),
            Enable::Feature(F::ATTACHMENT_FRAGMENT_SHADING_RATE),
        ],
    ),
    (
        &[Enable::Feature(F::DESCRIPTOR_BUFFER)],
        &[Enable::Extension(amd::shader_fragment_mask::NAME)],
    ),
];

/// A conflict on devices without `robustBufferAccessUpdateAfterBind` (10247).
const ROBUST_UPDATE_AFTER_BIND: Conflict = (
    &[Enable::Feature(F::ROBUST_BUFFER_ACCESS)],
    &[
        Enable::Feature(F::DESCRIPTOR_BINDING_UNIFORM_BUFFER_UPDATE_AFTER_BIND),
        Enable::Feature(F::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND),
        Enable::Feature(F::DESCRIPTOR_BINDING_UNIFORM_TEXEL_BUFFER_UPDATE_AFTER_BIND),
        Enable::Feature(F::DESCRIPTOR_BINDING_STORAGE_TEXEL_BUFFER_UPDATE_AFTER_BIND),
    ],
);

impl Requirements {
    /// Returns a version, extensions and features that meet these requirements, chosen with no
    /// device at hand.
    ///
    /// Core features are preferred, then KHR extensions, then EXT. The version is `api_version`,
    /// raised to 1.1 and further only where nothing else will do.
    ///
    /// Properties, and whatever is newer than ashpipe's tables, cannot be listed. On a portability
    /// device, also enable all the features of the subset.
    pub fn to_enable(&self, api_version: u32) -> Enabled {
        let mut enabled = Enabled::new(api_version.max(V1_1));
        enabled.meet(self, None);
        enabled
    }
}

impl Enabled {
    /// Turns on one supported alternative for each unmet requirement, with all that it depends on.
    ///
    /// The version rises only where nothing else will do. Nothing is turned off, so an alternative
    /// that conflicts with what is on is passed over.
    /// [`meets`](Self::meets) tells what is still unmet.
    pub fn satisfy(&mut self, requirements: &Requirements, supported: &Abilities) {
        self.complete_for(supported.enabled());
        self.meet(requirements, Some(supported.enabled()));
    }

    /// Returns a copy of this list with all that it depends on added.
    ///
    /// That is the extensions of features that are not core, the extensions that those need, and
    /// features that must be on together. A feature that only a later version has is dropped.
    pub fn completed(&self) -> Self {
        let mut completed = self.clone();
        completed.complete(None);
        completed
    }

    /// Completes this for a device, which must have its portability subset enabled (04451).
    pub(super) fn complete_for(&mut self, supported: &Self) {
        self.try_turn_on(Enable::Extension(khr::portability_subset::NAME), Some(supported));
        self.complete(Some(supported));
    }

    fn complete(&mut self, supported: Option<&Self>) {
        // Of an extension that is newer than our tables, we do not know what it depends on.
        let extensions: Vec<_> = self.extensions().filter_map(tables::known_extension).collect();
        let features = self.features();
        for name in extensions {
            self.insert_all(self.closure(Enable::Extension(name), supported));
        }
        for feature in features {
            if self.version_for(feature.into()) > self.api_version {
                self.remove(feature);
            } else {
                self.insert_all(self.closure(feature.into(), supported));
            }
        }
    }

    fn insert_all(&mut self, enables: Vec<Enable>) {
        for enable in enables {
            self.insert(enable);
        }
    }

    fn meet(&mut self, requirements: &Requirements, supported: Option<&Self>) {
        // A higher version makes extensions needless, and what has no alternative may settle what
        // has several, so those go first.
        let mut ordered: Vec<_> = requirements.iter().collect();
        ordered.sort_by_cached_key(|requirement| {
            let version = requirement.any_of().iter().map(|&one| self.version_for(one)).min();
            (std::cmp::Reverse(version), requirement.any_of().len())
        });
        for requirement in ordered {
            self.meet_one(requirement, supported);
        }
        // The memory model alone would make every plain atomic invalid, in any shader (06265).
        if self.has(F::VULKAN_MEMORY_MODEL) {
            self.try_turn_on(F::VULKAN_MEMORY_MODEL_DEVICE_SCOPE.into(), supported);
        }
    }

    fn meet_one(&mut self, requirement: &Requirement, supported: Option<&Self>) {
        if self.meets(requirement) {
            return;
        }
        let mut alternatives = requirement.any_of().to_vec();
        alternatives.sort_by_cached_key(|&one| (self.version_for(one), self.vendor_rank(one)));
        for alternative in alternatives {
            if self.try_turn_on(alternative, supported) {
                break;
            }
        }
    }

    /// Turns on `wanted` and all that it depends on, unless any is unsupported or in conflict.
    pub(super) fn try_turn_on(&mut self, wanted: Enable, supported: Option<&Self>) -> bool {
        let mut closure = self.closure(wanted, supported);
        closure.push(Enable::Version(self.version_for(wanted)));
        for &enable in &closure {
            if is_unsupported(enable, supported) || self.conflicts_with(enable, supported) {
                return false;
            }
        }
        self.insert_all(closure);
        true
    }

    /// Whether something is on that `enable` may not be on with.
    fn conflicts_with(&self, enable: Enable, supported: Option<&Self>) -> bool {
        if let Some(device) = supported
            && device.lacks_robust_update_after_bind
            && self.has_rival(enable, &ROBUST_UPDATE_AFTER_BIND)
        {
            return true;
        }
        CONFLICTS.iter().any(|conflict| self.has_rival(enable, conflict))
    }

    fn has_rival(&self, enable: Enable, (left, right): &Conflict) -> bool {
        let rivals = if left.contains(&enable) {
            right
        } else if right.contains(&enable) {
            left
        } else {
            return false;
        };
        rivals.iter().any(|&rival| self.allows(rival))
    }

    /// `wanted`, and everything that it cannot be on without.
    fn closure(&self, wanted: Enable, supported: Option<&Self>) -> Vec<Enable> {
        let mut closure = vec![wanted];
        let mut visited = 0;
        while let Some(&enable) = closure.get(visited) {
            visited += 1;
            for need in self.direct_needs(enable, supported) {
                if !closure.contains(&need) {
                    closure.push(need);
                }
            }
        }
        closure
    }

    fn direct_needs(&self, enable: Enable, supported: Option<&Self>) -> Vec<Enable> {
        let mut needs = Vec::new();
        match enable {
            Enable::Feature(feature) => {
                for &(dependent, needed) in FEATURE_NEEDS {
                    if dependent == feature {
                        needs.push(needed.into());
                    }
                }
                if let Some(provider) = self.provider(feature, supported) {
                    needs.push(provider);
                }
            }
            Enable::Extension(name) => {
                for &(extension, implied) in EXTENSION_IMPLIES {
                    // In an older version there is no such feature to agree with.
                    if extension == name && self.version_for(implied.into()) == self.api_version {
                        needs.push(implied.into());
                    }
                }
                needs.extend(tables::dependencies(name, self.api_version).map(Enable::Extension));
            }
            Enable::Version(_) | Enable::Property(_) => {}
        }
        needs
    }

    /// What must be added before a struct with `feature` can be chained: an extension, or failing
    /// that a version.
    fn provider(&self, feature: F, supported: Option<&Self>) -> Option<Enable> {
        // Where the subset's extension is not enabled, its features are simply there.
        if PORTABILITY_FEATURES.contains(feature) {
            return None;
        }
        let mut providers = Vec::new();
        let mut core = NEVER;
        for row in FeatureStruct::holding(feature) {
            if row.is_available_to(self) {
                return None;
            }
            providers.extend(row.extensions.iter().copied().map(Enable::Extension));
            core = core.min(row.core);
        }
        if core != NEVER {
            providers.push(Enable::Version(core));
        }
        // The first that the device has, or else the first.
        providers.into_iter().min_by_key(|&provider| is_unsupported(provider, supported))
    }

    /// The lowest version, from ours up, in which `enable` can be on.
    fn version_for(&self, enable: Enable) -> u32 {
        match enable {
            Enable::Version(version) => version.max(self.api_version),
            Enable::Feature(feature) => match self.provider(feature, None) {
                Some(provider) => self.version_for(provider),
                None => self.api_version,
            },
            Enable::Extension(name) => tables::since(name).max(self.api_version),
            Enable::Property(_) => self.api_version,
        }
    }

    /// Lower for what takes no further extension, then for KHR, then for EXT.
    fn vendor_rank(&self, enable: Enable) -> usize {
        match enable {
            Enable::Extension(name) if name.to_bytes().starts_with(b"VK_KHR_") => 1,
            Enable::Extension(name) if name.to_bytes().starts_with(b"VK_EXT_") => 2,
            Enable::Extension(_) => 3,
            Enable::Feature(feature) => match self.provider(feature, None) {
                Some(provider) => self.vendor_rank(provider),
                None => 0,
            },
            Enable::Version(_) | Enable::Property(_) => 0,
        }
    }
}

/// With no device at hand, everything counts as supported.
fn is_unsupported(enable: Enable, supported: Option<&Enabled>) -> bool {
    supported.is_some_and(|device| !device.allows(enable))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No public call but a query of such a device sets this property.
    #[test]
    fn robustness_wins_where_it_excludes_updating_buffers_after_binding() {
        let buffers = F::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND;
        let images = F::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND;
        let mut supported = Enabled::new(tables::V1_2)
            .feature(F::ROBUST_BUFFER_ACCESS)
            .feature(buffers)
            .feature(images);
        assert!(supported.recommended().has(buffers));

        supported.lacks_robust_update_after_bind = true;
        assert!(supported.recommended().features().eq([images, F::ROBUST_BUFFER_ACCESS]));
    }
}

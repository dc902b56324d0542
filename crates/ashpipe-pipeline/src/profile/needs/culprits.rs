//! Finding the variables and constants behind a requirement, for an error to name.
//!
//! A capability is declared for a whole module, and says nothing of what uses it. So this goes the
//! other way, and asks of each variable what it would need by itself.

use std::collections::BTreeMap;
use std::fmt::Display;

use ashpipe_layout::LayoutDescription;
use ashpipe_reflect::{
    BuiltIn, EntryPoint, ScalarType, SourcePosition, SourcePositions, StorageClass, Type,
};
use foldhash::HashMap;

use super::entry_point::non_uniform_indexing_feature;
use super::storage::{Scalars, storage_feature};
use crate::profile::{Enable, Feature, Requirement, Requirements};

/// How many an error names.
const MOST_NAMED: usize = 4;

/// Names as an error gives them, each with its place in the source.
type Named = BTreeMap<String, Option<SourcePosition>>;

/// For each thing that a device can have, what in a pipeline needs it.
#[derive(Default)]
pub(crate) struct Culprits {
    variables: HashMap<Enable, Named>,
    /// These are named where the need comes from code, and not from a variable.
    stages: HashMap<Enable, Named>,
    scalars: Scalars,
}

impl Culprits {
    pub(crate) fn find(entries: &[EntryPoint], layout: &LayoutDescription) -> Self {
        let mut culprits = Self::default();
        for &entry in entries {
            // Ids mean nothing in another module.
            culprits.scalars = Scalars::default();
            for requirement in &Requirements::of(entry) {
                for &enable in requirement.any_of() {
                    let stages = culprits.stages.entry(enable).or_default();
                    stages.insert(format!("the {} stage", entry.stage()), None);
                }
            }
            culprits.add_resources(entry, layout);
            culprits.add_interface(entry);
            for constant in entry.module().spec_constants() {
                if let Some(feature) = arithmetic_feature(constant.ty()) {
                    culprits.blame(
                        feature,
                        format_args!("constant {constant}"),
                        constant.position(),
                    );
                }
            }
        }
        culprits
    }

    /// A phrase to follow the reason of `requirement`, with what needs it and is not named there.
    pub(in crate::profile) fn of(&self, requirement: &Requirement) -> Option<String> {
        let mut named = gather(&self.variables, requirement);
        if named.is_empty() {
            named = gather(&self.stages, requirement);
        }
        let mut names: Vec<_> = named.into_keys().collect();
        let all = names.len();
        names.retain(|name| !requirement.reason().contains(name.as_str()));
        if names.is_empty() {
            return None;
        }
        let lead = if names.len() < all { "and likewise for" } else { "in" };
        if names.len() > MOST_NAMED {
            let more = names.len() - MOST_NAMED;
            names.truncate(MOST_NAMED);
            names.push(format!("and {more} more"));
        }
        Some(format!("{lead} {}", names.join(", ")))
    }

    /// Where the source has the variables that need `requirement`.
    pub(in crate::profile) fn positions(&self, requirement: &Requirement) -> SourcePositions {
        SourcePositions::of(gather(&self.variables, requirement).into_values().take(MOST_NAMED))
    }

    fn add_resources(&mut self, entry: EntryPoint, layout: &LayoutDescription) {
        for binding in entry.bindings() {
            let resource = binding.resource();
            let mut needs = Requirements::default();
            needs.add_binding(binding, entry.stage());
            if let Some(described) = layout.binding(binding.set(), binding.binding()) {
                needs.add_layout_binding(described);
            }
            for requirement in &needs {
                for &enable in requirement.any_of() {
                    self.blame(enable, resource, resource.position());
                }
            }
            if binding.is_dynamically_indexed()
                && let Some(feature) = non_uniform_indexing_feature(binding.kind())
            {
                self.blame(feature, resource, resource.position());
            }
            if let Some(block) = binding.block() {
                self.add_type(block.ty(), block.storage_class(), resource, resource.position());
            }
        }
        if let Some(block) = entry.push_constants() {
            let name = format!("push-constant {block}");
            self.add_type(block.ty(), block.storage_class(), name, block.position());
        }
    }

    fn add_interface(&mut self, entry: EntryPoint) {
        let stage = entry.stage();
        for input in entry.inputs() {
            let name = format!("{stage} input {input}");
            self.add_type(input.ty(), StorageClass::INPUT, name, input.position());
        }
        for output in entry.outputs() {
            let name = format!("{stage} output {output}");
            self.add_type(output.ty(), StorageClass::OUTPUT, name, output.position());
        }
        for variable in entry.built_ins() {
            if !variable.access().is_empty() {
                let built_in = variable.built_in();
                for &feature in built_in_features(built_in) {
                    self.blame(feature, format_args!("built-in {built_in}"), variable.position());
                }
            }
        }
    }

    fn add_type(
        &mut self,
        ty: Type,
        class: StorageClass,
        name: impl Display,
        position: Option<SourcePosition>,
    ) {
        for scalar in self.scalars.unusual_in(ty) {
            if let Some(feature) = arithmetic_feature(scalar) {
                self.blame(feature, &name, position.clone());
            }
            // Compilers declare the capability of either class for a buffer.
            let classes = match class {
                StorageClass::UNIFORM | StorageClass::STORAGE_BUFFER => {
                    [StorageClass::UNIFORM, StorageClass::STORAGE_BUFFER]
                }
                _ => [class; 2],
            };
            for class in classes {
                if let Some(feature) = storage_feature(scalar, class) {
                    self.blame(feature, &name, position.clone());
                }
            }
        }
    }

    fn blame(
        &mut self,
        enable: impl Into<Enable>,
        name: impl Display,
        position: Option<SourcePosition>,
    ) {
        self.variables.entry(enable.into()).or_default().insert(name.to_string(), position);
    }
}

/// The names under any of a requirement's alternatives, sorted.
fn gather(names: &HashMap<Enable, Named>, requirement: &Requirement) -> Named {
    let mut all = Named::new();
    for enable in requirement.any_of() {
        if let Some(names) = names.get(enable) {
            all.extend(names.clone());
        }
    }
    all
}

fn arithmetic_feature(scalar: ScalarType) -> Option<Feature> {
    match scalar {
        ScalarType::I8 | ScalarType::U8 => Some(Feature::SHADER_INT8),
        ScalarType::I16 | ScalarType::U16 => Some(Feature::SHADER_INT16),
        ScalarType::I64 | ScalarType::U64 => Some(Feature::SHADER_INT64),
        ScalarType::F16 => Some(Feature::SHADER_FLOAT16),
        ScalarType::BF16 => Some(Feature::SHADER_B_FLOAT16_TYPE),
        ScalarType::F8E4M3 | ScalarType::F8E5M2 => Some(Feature::SHADER_FLOAT8),
        ScalarType::F64 => Some(Feature::SHADER_FLOAT64),
        _ => None,
    }
}

fn built_in_features(built_in: BuiltIn) -> &'static [Feature] {
    match built_in {
        BuiltIn::CLIP_DISTANCE => &[Feature::SHADER_CLIP_DISTANCE],
        BuiltIn::CULL_DISTANCE => &[Feature::SHADER_CULL_DISTANCE],
        BuiltIn::POINT_SIZE => &[Feature::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE],
        // A fragment shader that reads these declares the capability of geometry shaders.
        BuiltIn::PRIMITIVE_ID => &[Feature::GEOMETRY_SHADER],
        BuiltIn::LAYER => &[Feature::GEOMETRY_SHADER, Feature::SHADER_OUTPUT_LAYER],
        BuiltIn::VIEWPORT_INDEX => {
            &[Feature::MULTI_VIEWPORT, Feature::SHADER_OUTPUT_VIEWPORT_INDEX]
        }
        _ => &[],
    }
}

//! Finding the variables and constants behind a requirement, for an error to name.
//!
//! A capability is declared for a whole module, and says nothing of what uses it. So this goes the
//! other way, and asks of each variable what it would need by itself.

use std::collections::BTreeSet;
use std::fmt::Display;

use ashpipe_layout::LayoutDescription;
use ashpipe_reflect::{BuiltIn, EntryPoint, ScalarType, StorageClass, Type, TypeKind};
use foldhash::HashMap;

use crate::profile::{Enable, Feature, Requirement, Requirements};

/// How many an error names.
const MOST_NAMED: usize = 4;

/// For each thing that a device can have, what in a pipeline needs it.
#[derive(Default)]
pub(crate) struct Culprits {
    variables: HashMap<Enable, BTreeSet<String>>,
    /// These are named where the need comes from code, and not from a variable.
    stages: HashMap<Enable, BTreeSet<String>>,
    /// The narrow and wide scalars in each struct, by id. Structs that share members would
    /// otherwise take exponential time.
    structs: HashMap<u32, Vec<ScalarType>>,
}

impl Culprits {
    pub(crate) fn find(entries: &[EntryPoint], layout: &LayoutDescription) -> Self {
        let mut culprits = Self::default();
        for &entry in entries {
            // Ids mean nothing in another module.
            culprits.structs.clear();
            for requirement in &Requirements::of(entry) {
                for &enable in requirement.any_of() {
                    let stages = culprits.stages.entry(enable).or_default();
                    stages.insert(format!("the {} stage", entry.stage()));
                }
            }
            culprits.add_resources(entry, layout);
            culprits.add_interface(entry);
            for constant in entry.module().spec_constants() {
                if let Some(feature) = arithmetic_feature(constant.ty()) {
                    culprits.blame(feature, format_args!("constant {constant}"));
                }
            }
        }
        culprits
    }

    /// A phrase to follow the reason of `requirement`, with what needs it and is not named there.
    pub(in crate::profile) fn of(&self, requirement: &Requirement) -> Option<String> {
        let mut names = gather(&self.variables, requirement);
        if names.is_empty() {
            names = gather(&self.stages, requirement);
        }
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
                    self.blame(enable, resource);
                }
            }
            if binding.is_dynamically_indexed()
                && let Some(feature) = super::shader::non_uniform_indexing_feature(binding.kind())
            {
                self.blame(feature, resource);
            }
            if let Some(block) = binding.block() {
                self.add_type(block.ty(), block.storage_class(), resource);
            }
        }
        if let Some(block) = entry.push_constants() {
            self.add_type(block.ty(), block.storage_class(), format_args!("push-constant {block}"));
        }
    }

    fn add_interface(&mut self, entry: EntryPoint) {
        let stage = entry.stage();
        for input in entry.inputs() {
            self.add_type(input.ty(), StorageClass::INPUT, format_args!("{stage} input {input}"));
        }
        for output in entry.outputs() {
            let name = format!("{stage} output {output}");
            self.add_type(output.ty(), StorageClass::OUTPUT, name);
        }
        for variable in entry.built_ins() {
            if !variable.access().is_empty() {
                let built_in = variable.built_in();
                for &feature in built_in_features(built_in) {
                    self.blame(feature, format_args!("built-in {built_in}"));
                }
            }
        }
    }

    fn add_type(&mut self, ty: Type, class: StorageClass, name: impl Display) {
        for scalar in self.scalars_in(ty) {
            if let Some(feature) = arithmetic_feature(scalar) {
                self.blame(feature, &name);
            }
            for &feature in storage_features(scalar, class) {
                self.blame(feature, &name);
            }
        }
    }

    /// The scalar types in `ty` that need a feature, each once.
    fn scalars_in(&mut self, ty: Type) -> Vec<ScalarType> {
        let ty = ty.innermost();
        let mut scalars = Vec::new();
        if !matches!(ty.kind(), TypeKind::Struct) {
            if let Some(scalar) = ty.scalar()
                && arithmetic_feature(scalar).is_some()
            {
                scalars.push(scalar);
            }
            return scalars;
        }
        if let Some(known) = self.structs.get(&ty.id()) {
            return known.clone();
        }
        for member in ty.members() {
            for scalar in self.scalars_in(member.ty()) {
                if !scalars.contains(&scalar) {
                    scalars.push(scalar);
                }
            }
        }
        self.structs.insert(ty.id(), scalars.clone());
        scalars
    }

    fn blame(&mut self, enable: impl Into<Enable>, name: impl Display) {
        self.variables.entry(enable.into()).or_default().insert(name.to_string());
    }
}

/// The names under any of a requirement's alternatives, sorted.
fn gather(names: &HashMap<Enable, BTreeSet<String>>, requirement: &Requirement) -> Vec<String> {
    let mut all = BTreeSet::new();
    for enable in requirement.any_of() {
        if let Some(names) = names.get(enable) {
            all.extend(names);
        }
    }
    all.into_iter().cloned().collect()
}

fn arithmetic_feature(scalar: ScalarType) -> Option<Feature> {
    match scalar {
        ScalarType::I8 | ScalarType::U8 => Some(Feature::SHADER_INT8),
        ScalarType::I16 | ScalarType::U16 => Some(Feature::SHADER_INT16),
        ScalarType::I64 | ScalarType::U64 => Some(Feature::SHADER_INT64),
        ScalarType::F16 => Some(Feature::SHADER_FLOAT16),
        ScalarType::F64 => Some(Feature::SHADER_FLOAT64),
        _ => None,
    }
}

fn storage_features(scalar: ScalarType, class: StorageClass) -> &'static [Feature] {
    match (scalar.bits(), class) {
        (8, StorageClass::PUSH_CONSTANT) => &[Feature::STORAGE_PUSH_CONSTANT8],
        (16, StorageClass::PUSH_CONSTANT) => &[Feature::STORAGE_PUSH_CONSTANT16],
        (16, StorageClass::INPUT | StorageClass::OUTPUT) => &[Feature::STORAGE_INPUT_OUTPUT16],
        // Compilers declare either capability for a buffer.
        (8, _) => {
            &[Feature::STORAGE_BUFFER8_BIT_ACCESS, Feature::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS]
        }
        (16, _) => &[
            Feature::STORAGE_BUFFER16_BIT_ACCESS,
            Feature::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS,
        ],
        _ => &[],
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

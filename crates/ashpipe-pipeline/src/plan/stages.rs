//! The entry points that a request picks, specialized.

use std::sync::Arc;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, Scalar, Specialization, Stage, TypeKind};
use smallvec::SmallVec;

use super::GroupKind;
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::key::Key;
use crate::request::{Code, ModuleRequest, Request, Subgroups};
use crate::shader::Shader;

/// How many of a module's entry points an error lists.
const MOST_LISTED: usize = 16;

#[derive(Clone)]
pub(crate) struct ShaderStage {
    pub(crate) shader: Shader,
    module: Arc<Module>,
    index: usize,
    pub(crate) workgroup_size: Option<[u32; 3]>,
    pub(crate) subgroups: Subgroups,
    pub(super) hit_group: u32,
}

impl ShaderStage {
    #[inline]
    pub(crate) fn entry(&self) -> EntryPoint<'_> {
        self.module.entry_point(self.index).expect("the index came from this module")
    }

    /// The constants that the driver must be told of, ascending by id.
    pub(crate) fn values(&self) -> impl Iterator<Item = (u32, Scalar)> + Clone {
        self.module
            .spec_constants()
            .filter_map(|constant| Some((constant.id(), constant.changed_value()?)))
    }

    pub(crate) fn write_values(&self, key: &mut Key) {
        for (id, value) in self.values() {
            key.add((true, id, value.to_bits()));
        }
        key.add(false);
    }
}

/// In the order in which they run, or for ray tracing in that of their groups.
#[derive(Clone)]
pub(crate) struct Stages(SmallVec<[ShaderStage; 2]>);

impl std::ops::Deref for Stages {
    type Target = [ShaderStage];

    fn deref(&self) -> &[ShaderStage] {
        &self.0
    }
}

impl Stages {
    pub(crate) fn new(request: &Request, load: impl Fn(&Code) -> Result<Shader>) -> Result<Self> {
        let mut shaders = SmallVec::<[_; 2]>::new();
        for module in request.modules.iter() {
            shaders.push(load(&module.code)?);
        }
        // A shared value needs only one of the modules to declare it.
        request.values.check_keys(shaders.iter().map(Shader::module))?;

        let mut stages = Self(SmallVec::new());
        for (module, shader) in request.modules.iter().zip(&shaders) {
            let added = stages.add(module, shader, &request.values);
            added.map_err(|error| error.about(shader.name().as_deref()))?;
        }
        // The sort is stable, so ray-tracing stages of one kind stay as they were added.
        stages.0.sort_by_key(|stage| match stage.entry().stage() {
            stage if stage.is_ray_tracing() => (GroupKind::of(stage), None),
            stage => (None, Some(stage)),
        });
        Ok(stages)
    }

    /// Adds the entry points that `request` picks from `shader`.
    fn add(
        &mut self,
        request: &ModuleRequest,
        shader: &Shader,
        shared: &Specialization,
    ) -> Result<()> {
        let options = request.options();
        let module = specialize(shader, shared, &options.values)?;
        let name = request.entry_point.as_deref();
        let known = self.0.len();
        for entry in module.entry_points() {
            let has_name = name.is_none_or(|name| name == entry.name());
            let has_stage = options.stage.is_none_or(|stage| stage == entry.stage());
            if has_name && has_stage {
                self.0.push(ShaderStage {
                    shader: shader.clone(),
                    module: module.clone(),
                    index: entry.index(),
                    workgroup_size: entry.workgroup_size(),
                    subgroups: options.subgroups,
                    hit_group: options.hit_group,
                });
            }
        }
        if self.0.len() == known {
            return Err(no_entry_point(&module, name, options.stage));
        }
        Ok(())
    }

    pub(crate) fn entries(&self) -> SmallVec<[EntryPoint<'_>; 5]> {
        self.iter().map(ShaderStage::entry).collect()
    }

    /// Writes the stages with all that constants can change about a layout or an interface: the
    /// lengths of arrays, and which descriptors are picked from them.
    pub(super) fn write_shape(&self, key: &mut Key) {
        key.add(self.len());
        for stage in self.iter() {
            key.add((stage.shader.hash(), stage.index, stage.subgroups, stage.hit_group));
            if !stage.shader.can_change_shape() {
                continue;
            }
            for ty in stage.module.types() {
                if let TypeKind::Array { length: Some(length), .. } = ty.kind() {
                    key.add(length);
                }
            }
            for binding in stage.entry().bindings() {
                let is_array = binding.dimensions().next().is_some();
                if is_array {
                    for descriptor in binding.descriptors() {
                        key.add(descriptor.index());
                    }
                }
            }
        }
    }
}

/// The module with the values of the whole pipeline, and over those its `own`.
fn specialize(
    shader: &Shader,
    shared: &Specialization,
    own: &Specialization,
) -> Result<Arc<Module>> {
    let module = shader.module();
    if !own.is_empty() {
        own.check_keys(std::iter::once(module))?;
        let mut values = shared.clone();
        values.merge(own.clone());
        return Ok(Arc::new(module.specialize_declared(&values)?));
    }
    if !shared.is_empty() && module.spec_constants().len() > 0 {
        return Ok(Arc::new(module.specialize_declared(shared)?));
    }
    // SPIR-V allows defaults that make a module invalid, until they are used.
    shader.check_defaults()?;
    Ok(shader.shared_module())
}

#[cold]
fn no_entry_point(module: &Module, name: Option<&str>, stage: Option<Stage>) -> BuildError {
    let mut wanted = match stage {
        Some(stage) => format!("{stage} entry point"),
        None => "entry point".into(),
    };
    if let Some(name) = name {
        wanted += &format!(" named `{}`", Printable(name));
    }
    let listed = module.entry_points().take(MOST_LISTED);
    let found = listed.map(|entry| format!("the {entry}")).collect();
    BuildErrorKind::NoEntryPoint { wanted, found }.into()
}

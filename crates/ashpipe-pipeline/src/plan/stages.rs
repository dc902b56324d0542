//! The entry points that a request picks, specialized.

use std::sync::Arc;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, Module, Scalar, Specialization, Stage, TypeKind};
use smallvec::SmallVec;

use crate::error::Result;
use crate::key::Key;
use crate::request::{Code, ModuleOptions, ModuleRequest, Request, Subgroups};
use crate::{BuildError, BuildErrorKind, GroupKind, Shader};

#[derive(Clone)]
pub(crate) struct ShaderStage {
    pub(crate) shader: Shader,
    module: Arc<Module>,
    index: usize,
    pub(crate) workgroup_size: Option<[u32; 3]>,
    pub(crate) subgroups: Subgroups,
    pub(crate) hit_group: u32,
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
        self.values().for_each(|(id, value)| key.add((true, id, value.to_bits())));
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
        let shaders = request.modules.iter().map(|module| load(&module.code));
        let shaders: SmallVec<[_; 2]> = shaders.collect::<Result<_>>()?;
        request.values.check_keys(shaders.iter().map(Shader::module))?;

        let mut stages = Self(SmallVec::new());
        for (module, shader) in request.modules.iter().zip(&shaders) {
            let added = stages.add(module, shader, &request.values);
            added.map_err(|error| error.about(shader.name().as_deref()))?;
        }
        stages.0.sort_by_key(|stage| match stage.entry().stage() {
            stage if stage.is_ray_tracing() => (GroupKind::of(stage), None),
            stage => (None, Some(stage)),
        });
        Ok(stages)
    }

    fn add(
        &mut self,
        request: &ModuleRequest,
        shader: &Shader,
        shared: &Specialization,
    ) -> Result<()> {
        let options = request.options.as_deref();
        let module = match options.map(|options| &options.values).filter(|own| !own.is_empty()) {
            Some(own) => {
                own.check_keys(std::iter::once(shader.module()))?;
                let mut values = shared.clone();
                values.merge(own.clone());
                Arc::new(shader.module().specialize_declared(&values)?)
            }
            None if shared.is_empty() || shader.module().spec_constants().len() == 0 => {
                shader.check_defaults()?;
                shader.shared_module()
            }
            None => Arc::new(shader.module().specialize_declared(shared)?),
        };

        let (name, stage) =
            (request.entry_point.as_deref(), options.and_then(|options| options.stage));
        let (subgroups, hit_group) = options
            .map(|&ModuleOptions { subgroups, hit_group, .. }| (subgroups, hit_group))
            .unwrap_or_default();
        let known = self.0.len();
        for entry in module.entry_points() {
            if name.is_none_or(|name| name == entry.name())
                && stage.is_none_or(|stage| stage == entry.stage())
            {
                let (shader, module, index) = (shader.clone(), module.clone(), entry.index());
                self.0.push(ShaderStage {
                    shader,
                    module,
                    index,
                    workgroup_size: entry.workgroup_size(),
                    subgroups,
                    hit_group,
                });
            }
        }
        if self.0.len() == known { Err(no_entry_point(&module, name, stage)) } else { Ok(()) }
    }

    pub(crate) fn entries(&self) -> SmallVec<[EntryPoint<'_>; 5]> {
        self.iter().map(ShaderStage::entry).collect()
    }

    /// Writes the stages with all that constants can change about a layout or an interface: the
    /// lengths of arrays, and which descriptors are picked from them.
    pub(crate) fn write_shape(&self, key: &mut Key) {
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
            for array in
                stage.entry().bindings().filter(|binding| binding.dimensions().next().is_some())
            {
                array.descriptors().for_each(|descriptor| key.add(descriptor.index()));
            }
        }
    }
}

#[cold]
fn no_entry_point(module: &Module, name: Option<&str>, stage: Option<Stage>) -> BuildError {
    let stage = stage.map_or(String::new(), |stage| format!("{stage} "));
    let name = name.map_or(String::new(), |name| format!(" named `{}`", Printable(name)));
    let found = module.entry_points().take(16).map(|entry| format!("the {entry}")).collect();
    BuildErrorKind::NoEntryPoint { wanted: format!("{stage}entry point{name}"), found }.into()
}

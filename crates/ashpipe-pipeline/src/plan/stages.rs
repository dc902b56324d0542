//! The entry points that a request picks, specialized.

use std::sync::Arc;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{EntryPoint, InstructionGroup, Module, Scalar, Specialization, Stage};
use ashpipe_rewrite::{Pass, rewrite};
use smallvec::SmallVec;

use super::GroupKind;
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::key::Key;
use crate::request::{Code, ModuleRequest, Request, Subgroups};
use crate::shader::{Shader, settable_length};
use crate::state::Next;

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
    /// It is valid only until the build has ended.
    pub(crate) next: Option<Next>,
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

    /// The same stage, as entry point `index` of a `shader` that was derived from its own.
    pub(super) fn moved_to(&self, shader: &Shader, index: usize) -> Result<Self> {
        let mut values = Specialization::new();
        for (id, value) in self.values() {
            values.set(id, value);
        }
        let module = Arc::new(shader.module().specialize_declared(&values)?);
        let mut moved = Self { shader: shader.clone(), module, index, ..*self };
        moved.workgroup_size = moved.entry().workgroup_size();
        Ok(moved)
    }

    fn with_workgroup_size(self, size: [u32; 3]) -> Result<Self> {
        if self.workgroup_size == Some(size) {
            return Ok(self);
        }
        let passes = [Pass::WorkgroupSize(size)];
        let resized = self.shader.derive(|words| rewrite(words, self.index, &passes))?;
        self.moved_to(&resized, self.index)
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
        let name = request.entry_point.as_deref();
        let is_picked = |entry: &EntryPoint| {
            name.is_none_or(|name| name == entry.name())
                && options.stage.is_none_or(|stage| stage == entry.stage())
        };
        if !shader.module().entry_points().any(|entry| is_picked(&entry)) {
            return Err(no_entry_point(shader.module(), name, options.stage));
        }
        let module = match options.workgroup_size {
            Some(size) => {
                let picked = shader.module().entry_points().filter(is_picked);
                let sides = side_values(picked, size)?;
                specialize_under(shader, shared, &options.values, &sides)?
            }
            None => specialize(shader, shared, &options.values)?,
        };

        for entry in module.entry_points().filter(is_picked) {
            let mut stage = ShaderStage {
                shader: shader.clone(),
                module: module.clone(),
                index: entry.index(),
                workgroup_size: entry.workgroup_size(),
                subgroups: options.subgroups,
                hit_group: options.hit_group,
                next: options.next,
            };
            stage.subgroups.are_full |= needs_full_subgroups(entry);
            if let Some(size) = options.workgroup_size
                && entry.stage().has_workgroups()
            {
                stage = stage.with_workgroup_size(size)?;
            }
            self.0.push(stage);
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
            key.add_rare(stage.next);
            if !stage.shader.can_change_shape() {
                continue;
            }
            for ty in stage.module.types() {
                if let Some(length) = settable_length(ty) {
                    key.add(length);
                }
            }
            for matrix in stage.module.cooperative_matrices() {
                key.add(matrix.scope());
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

/// Before SPIR-V 1.6, cooperative matrices have to ask for them (10770).
fn needs_full_subgroups(entry: EntryPoint) -> bool {
    let module = entry.module();
    if module.version() >= (1, 6) || !entry.stage().has_workgroups() {
        return false;
    }
    // Matrices that only another entry point uses will be dropped with it.
    let is_alone = module.entry_points().len() == 1;
    module.cooperative_matrices().any(|matrix| matrix.role().is_some())
        && (is_alone || entry.executes(InstructionGroup::CooperativeMatrix))
}

/// The constants that give the `entries` a workgroup of `size`.
fn side_values<'m>(
    entries: impl Iterator<Item = EntryPoint<'m>>,
    size: [u32; 3],
) -> Result<Specialization> {
    let [x, y, z] = size;
    let refuse =
        |problem| BuildErrorKind::state(format!("workgroup size {x} x {y} x {z} {problem}"));
    if size.contains(&0) {
        return Err(refuse("has no invocations").into());
    }
    let mut values = Specialization::new();
    let mut has_workgroups = false;
    for entry in entries {
        has_workgroups |= entry.stage().has_workgroups();
        for (id, side) in entry.workgroup_size_ids().into_iter().zip(size) {
            if let Some(id) = id {
                values.set(id, side);
            }
        }
    }
    if !has_workgroups {
        return Err(refuse("is given to a stage that has no workgroups").into());
    }
    Ok(values)
}

/// The module with the values of the whole pipeline, and over those its `own`.
fn specialize(
    shader: &Shader,
    shared: &Specialization,
    own: &Specialization,
) -> Result<Arc<Module>> {
    let module = shader.module();
    if !own.is_empty() {
        return Ok(Arc::new(module.specialize_declared(&merged(module, shared, own)?)?));
    }
    if !shared.is_empty() && module.spec_constants().len() > 0 {
        return Ok(Arc::new(module.specialize_declared(shared)?));
    }
    // SPIR-V allows defaults that make a module invalid, until they are used.
    shader.check_defaults()?;
    Ok(shader.shared_module())
}

/// Like [`specialize`], with the `sides` of the workgroup over all.
fn specialize_under(
    shader: &Shader,
    shared: &Specialization,
    own: &Specialization,
    sides: &Specialization,
) -> Result<Arc<Module>> {
    if sides.is_empty() {
        return specialize(shader, shared, own);
    }
    // This takes two steps, because in one an id would conflict with a name for the same constant.
    let module = shader.module().with_values(&merged(shader.module(), shared, own)?)?;
    Ok(Arc::new(module.specialize_declared(sides)?))
}

fn merged(
    module: &Module,
    shared: &Specialization,
    own: &Specialization,
) -> Result<Specialization> {
    own.check_keys(std::iter::once(module))?;
    let mut values = shared.clone();
    values.merge(own.clone());
    Ok(values)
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

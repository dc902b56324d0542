//! Everything that a builder was told.

mod choices;
mod given;
mod modules;

use std::borrow::Cow;

use ash::vk;
use ashpipe_layout::{DescriptorModel, Overrides, SetLayout};
use ashpipe_reflect::{Specialization, Stage};
use xxhash_rust::xxh3::xxh3_128;

pub use self::choices::{Robustness, ShaderObjects};
pub(crate) use self::given::{Foreign, GivenLayout, GivenSet, Handles, RenderPass};
use self::modules::Modules;
use crate::error::{BuildError, Result};
use crate::key::Key;
use crate::shader::{AsSpirv, Shader, Source};
use crate::state::{Next, Points, State};

/// What is common is held in place, so that asking for a cached pipeline allocates nothing.
#[derive(Clone, Debug)]
pub(crate) struct Request<'a> {
    pub(crate) modules: Modules<ModuleRequest<'a>>,
    pub(crate) values: Specialization,
    pub(crate) state: Option<State>,
    pub(crate) layout: Option<GivenLayout<'a>>,
    pub(crate) options: Option<Box<Options>>,
    pub(crate) handles: Option<Box<Handles>>,
    /// These two do not change the pipeline, so they are not in its key.
    pub(crate) name: Option<Cow<'a, str>>,
    pub(crate) fast_links: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct ModuleRequest<'a> {
    pub(crate) code: Code<'a>,
    pub(crate) entry_point: Option<Cow<'a, str>>,
    pub(crate) options: Option<Box<ModuleOptions>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Code<'a> {
    Borrowed(Source<'a>),
    Owned(Shader),
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct ModuleOptions {
    pub(crate) stage: Option<Stage>,
    pub(crate) values: Specialization,
    pub(crate) subgroups: Subgroups,
    pub(crate) workgroup_size: Option<[u32; 3]>,
    /// How often `hit_group` was called before this module was added.
    pub(crate) hit_group: u32,
    pub(crate) next: Option<Next>,
}

#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Subgroups {
    pub(crate) size: Option<u32>,
    pub(crate) are_full: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Options {
    pub(crate) overrides: Vec<Overrides>,
    /// Whether the given layout is only the start of the pipeline's.
    pub(crate) extends_layout: bool,
    pub(crate) descriptors: Option<DescriptorModel>,
    pub(crate) shader_objects: Option<ShaderObjects>,
    /// The caller vouches for the first, and the second are checked.
    pub(crate) flags: vk::PipelineCreateFlags,
    pub(crate) checked_flags: vk::PipelineCreateFlags2KHR,
    pub(crate) robustness: Robustness,
    pub(crate) wants_statistics: bool,
    pub(crate) skips_rewrites: bool,
    pub(crate) clamps_frag_depth: bool,
    pub(crate) recursion_depth: Option<u32>,
    pub(crate) hit_groups: u32,
    pub(crate) has_ray_libraries: bool,
    pub(crate) least_ray_payload: u32,
}

impl<'a> ModuleRequest<'a> {
    #[inline]
    pub(crate) fn new(spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        Self { code: Code::Borrowed(spirv.as_spirv().0), entry_point: None, options: None }
    }

    pub(crate) fn options(&self) -> Cow<'_, ModuleOptions> {
        match &self.options {
            Some(options) => Cow::Borrowed(options),
            None => Cow::default(),
        }
    }
}

impl Code<'_> {
    #[inline]
    pub(crate) fn source(&self) -> Source<'_> {
        match self {
            Self::Borrowed(source) => *source,
            Self::Owned(shader) => Source::Loaded(shader),
        }
    }

    #[inline]
    pub(crate) fn hash(&self) -> u128 {
        match self.source() {
            Source::Bytes(bytes) => xxh3_128(bytes),
            Source::Loaded(shader) => shader.hash(),
        }
    }
}

impl<'a> Request<'a> {
    #[inline]
    pub(crate) fn new(first: ModuleRequest<'a>) -> Self {
        Self {
            modules: Modules::new(first),
            values: Specialization::new(),
            state: None,
            layout: None,
            options: None,
            handles: None,
            name: None,
            fast_links: false,
        }
    }

    pub(crate) fn options(&self) -> Cow<'_, Options> {
        match &self.options {
            Some(options) => Cow::Borrowed(options),
            None => Cow::default(),
        }
    }

    pub(crate) fn is_for_objects(&self) -> bool {
        self.options.as_ref().is_some_and(|options| options.shader_objects.is_some())
    }

    pub(crate) fn given_sets(&self) -> &[(u32, GivenSet)] {
        match &self.handles {
            Some(handles) => &handles.sets,
            None => &[],
        }
    }

    /// The layout that was given in place of the derived one, and not only for its start.
    pub(crate) fn whole_layout(&self) -> Option<&GivenLayout<'a>> {
        self.layout.as_ref().filter(|_| self.layout_start().is_none())
    }

    /// The layout that the derived one is to start with.
    pub(crate) fn layout_start(&self) -> Option<&GivenLayout<'a>> {
        if self.options.as_ref()?.extends_layout { self.layout.as_ref() } else { None }
    }

    /// Those of the given sets that are Vulkan objects, after any that the layout starts with.
    pub(crate) fn made_sets(&self) -> Vec<(u32, SetLayout)> {
        let mut made = Vec::new();
        if let Some(GivenLayout::Made(start)) = self.layout_start() {
            made.extend((0..).zip(start.sets().iter().cloned()));
        }
        for (index, set) in self.given_sets() {
            if let GivenSet::Made(layout) = set {
                made.push((*index, layout.clone()));
            }
        }
        made
    }

    /// Whether someone else created a layout that it was given.
    pub(crate) fn has_adopted_layout(&self) -> bool {
        self.layout.as_ref().is_some_and(GivenLayout::is_adopted)
            || self.given_sets().iter().any(|(_, set)| set.is_adopted())
    }

    #[inline]
    pub(crate) fn foreign(&self) -> &Foreign {
        match &self.handles {
            Some(handles) => &handles.foreign,
            None => &Foreign::NONE,
        }
    }

    /// The chains that were given for stages.
    pub(crate) fn stage_chains(&self) -> impl Iterator<Item = Next> {
        self.modules.iter().filter_map(|module| module.options.as_ref()?.next)
    }

    /// Whether any chain was given.
    pub(crate) fn has_chains(&self) -> bool {
        self.foreign().chains.iter().next().is_some() || self.stage_chains().next().is_some()
    }

    /// Whether its key stands for all of it, so that what it builds can be cached.
    pub(crate) fn is_identified(&self) -> bool {
        self.foreign().is_identified() && self.stage_chains().all(|next| next.identity.is_some())
    }

    /// All of the state that can change a shader.
    pub(crate) fn points(&self) -> Points {
        match &self.state {
            Some(state) => state.points(),
            None => Points::default(),
        }
    }

    /// Writes the request as it was made. Equal keys mean equal pipelines, but not the reverse.
    #[inline]
    pub(crate) fn write_key(&self, key: &mut Key) {
        // A flag before each module ends the list in fewer bytes than a length would. `for_each`
        // walks the list's three parts faster than a loop does.
        self.modules.iter().for_each(|module| {
            key.add((true, module.code.hash()));
            key.add_rare(module.entry_point.as_ref());
            key.add_rare(module.options.as_ref());
        });
        key.add(false);
        key.add(&self.values);
        key.add_rare(self.state.as_ref());
        self.write_settings(key);
    }

    /// Writes all that is not about modules, their constants and graphics state.
    #[inline]
    pub(crate) fn write_settings(&self, key: &mut Key) {
        key.add_rare(self.layout.as_ref());
        key.add_rare(self.options.as_ref());
        key.add_rare(
            self.handles.as_ref().map(|handles| (&handles.sets, handles.foreign.identity())),
        );
    }

    /// What errors and debuggers call it: its name, or else its files.
    pub(crate) fn subject(&self) -> Option<String> {
        if let Some(name) = &self.name {
            return Some(name.to_string());
        }
        let mut files = Vec::new();
        for module in self.modules.iter() {
            if let Source::Loaded(shader) = module.code.source()
                && let Some(file) = shader.name()
            {
                files.push(file.into_owned());
            }
        }
        // One file may be given for several stages.
        files.dedup();
        if files.is_empty() { None } else { Some(files.join(", ")) }
    }

    /// Has an error say that it is about this request.
    #[cold]
    pub(crate) fn blame(&self, error: BuildError) -> BuildError {
        error.about(self.subject().as_deref())
    }

    /// A copy that borrows nothing.
    pub(crate) fn to_static(
        &self,
        load: impl Fn(&Code) -> Result<Shader>,
    ) -> Result<Request<'static>> {
        let modules = self.modules.try_map(|module| {
            Ok(ModuleRequest {
                code: Code::Owned(load(&module.code)?),
                entry_point: owned(&module.entry_point),
                options: module.options.clone(),
            })
        })?;
        Ok(Request {
            modules,
            values: self.values.clone(),
            state: self.state.clone(),
            layout: self.layout.as_ref().map(GivenLayout::to_static),
            options: self.options.clone(),
            handles: self.handles.clone(),
            name: owned(&self.name),
            fast_links: self.fast_links,
        })
    }
}

fn owned(text: &Option<Cow<str>>) -> Option<Cow<'static, str>> {
    Some(Cow::Owned(text.as_deref()?.to_owned()))
}

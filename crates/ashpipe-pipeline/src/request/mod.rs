//! Everything that a builder was told.

mod modules;

use std::borrow::Cow;
use std::hash::Hash;

use ash::vk;
use ashpipe_layout::{Overrides, PipelineLayout, SetLayout};
use ashpipe_reflect::{Specialization, Stage};
use xxhash_rust::xxh3::xxh3_128;

use self::modules::Modules;
use crate::error::Result;
use crate::key::Key;
use crate::shader::Source;
use crate::state::{Points, State};
use crate::{AsSpirv, Shader};

/// What is common is held in place, so that asking for a cached pipeline allocates nothing.
#[derive(Clone, Debug)]
pub(crate) struct Request<'a> {
    pub(crate) modules: Modules<ModuleRequest<'a>>,
    pub(crate) values: Specialization,
    pub(crate) state: Option<State>,
    pub(crate) layout: Option<Cow<'a, PipelineLayout>>,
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
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct ModuleOptions {
    pub(crate) stage: Option<Stage>,
    pub(crate) values: Specialization,
    pub(crate) subgroups: Subgroups,
    /// How often `hit_group` was called before this module was added.
    pub(crate) hit_group: u32,
}

#[derive(Clone, Copy, Debug, Default, Hash)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct Subgroups {
    pub(crate) size: Option<u32>,
    pub(crate) are_full: bool,
}

#[derive(Clone, Debug, Default, Hash)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub(crate) struct Options {
    pub(crate) overrides: Vec<Overrides>,
    #[cfg_attr(feature = "persist", serde(with = "ashpipe_layout::plain::raw"))]
    pub(crate) flags: vk::PipelineCreateFlags,
    pub(crate) skips_rewrites: bool,
    pub(crate) clamps_frag_depth: bool,
    pub(crate) recursion_depth: Option<u32>,
    pub(crate) hit_groups: u32,
}

/// What only has meaning on one device.
#[derive(Clone, Debug, Default)]
pub(crate) struct Handles {
    pub(crate) sets: Vec<(u32, SetLayout)>,
    pub(crate) foreign: Foreign,
}

/// What cannot be compared, each with the identity that the caller gave it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Foreign {
    pub(crate) render_pass: Option<(vk::RenderPass, u32, Option<u64>)>,
    pub(crate) next: Option<(NextPointer, Option<u64>)>,
}

/// The head of a `pNext` chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NextPointer(pub(crate) *const std::ffi::c_void);

// SAFETY: the chain is only read, and whoever gave it promised that any thread may do so.
unsafe impl Send for NextPointer {}
// SAFETY: as above.
unsafe impl Sync for NextPointer {}

impl Foreign {
    pub(crate) fn is_empty(&self) -> bool {
        self.render_pass.is_none() && self.next.is_none()
    }

    pub(crate) fn is_identified(&self) -> bool {
        self.render_pass.is_none_or(|pass| pass.2.is_some())
            && self.next.is_none_or(|next| next.1.is_some())
    }

    pub(crate) fn identity(&self) -> impl Hash + use<> {
        (
            self.render_pass.map(|(_, subpass, identity)| (subpass, identity)),
            self.next.map(|next| next.1),
        )
    }
}

impl<'a> ModuleRequest<'a> {
    #[inline]
    pub(crate) fn new(spirv: &'a (impl AsSpirv + ?Sized)) -> Self {
        Self { code: Code::Borrowed(spirv.as_spirv().0), entry_point: None, options: None }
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
        self.options.as_deref().map_or_else(Cow::default, Cow::Borrowed)
    }

    pub(crate) fn pinned_sets(&self) -> &[(u32, SetLayout)] {
        self.handles.as_ref().map_or(&[], |handles| &handles.sets)
    }

    #[inline]
    pub(crate) fn foreign(&self) -> Foreign {
        self.handles.as_ref().map(|handles| handles.foreign).unwrap_or_default()
    }

    /// All of the state that can change a shader.
    pub(crate) fn points(&self) -> Points {
        self.state.as_ref().map(State::points).unwrap_or_default()
    }

    /// Writes the request as it was made. Equal keys mean equal pipelines, but not the reverse.
    #[inline]
    pub(crate) fn write_key(&self, key: &mut Key) {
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
        let file = |module: &ModuleRequest| match module.code.source() {
            Source::Loaded(shader) => shader.name().map(Cow::into_owned),
            Source::Bytes(_) => None,
        };
        let mut files: Vec<_> = self.modules.iter().filter_map(file).collect();
        files.dedup();
        self.name.as_deref().map(str::to_owned).or((!files.is_empty()).then(|| files.join(", ")))
    }

    /// A copy that borrows nothing.
    pub(crate) fn to_owned(
        &self,
        load: impl Fn(&Code) -> Result<Shader>,
    ) -> Result<Request<'static>> {
        let own = |text: &Option<Cow<str>>| text.as_deref().map(|text| Cow::Owned(text.to_owned()));
        let modules: Result<_> = self.modules.try_map(|module| {
            let (entry_point, options) = (own(&module.entry_point), module.options.clone());
            Ok(ModuleRequest { code: Code::Owned(load(&module.code)?), entry_point, options })
        });
        Ok(Request {
            modules: modules?,
            values: self.values.clone(),
            state: self.state.clone(),
            layout: self.layout.as_deref().cloned().map(Cow::Owned),
            options: self.options.clone(),
            handles: self.handles.clone(),
            name: own(&self.name),
            fast_links: self.fast_links,
        })
    }
}

//! Vulkan objects and chains that the caller supplies. Planning reads only their descriptions, and
//! passes the rest through.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{LayoutDescription, PipelineLayout, SetDescription, SetLayout};

use crate::state::Chains;

/// A layout to use in place of the derived one.
#[derive(Clone, Debug, Hash)]
pub(crate) enum GivenLayout<'a> {
    Made(Cow<'a, PipelineLayout>),
    /// A recording holds only this, and can be checked with no device to make it on.
    Described(Arc<LayoutDescription>),
}

impl GivenLayout<'_> {
    pub(crate) fn description(&self) -> &LayoutDescription {
        match self {
            Self::Made(layout) => layout.description(),
            Self::Described(description) => description,
        }
    }

    /// Whether someone else created it, or one of its sets.
    pub(crate) fn is_adopted(&self) -> bool {
        matches!(self, Self::Made(layout) if layout.is_adopted())
    }

    pub(super) fn to_static(&self) -> GivenLayout<'static> {
        match self {
            Self::Made(layout) => GivenLayout::Made(Cow::Owned(PipelineLayout::clone(layout))),
            Self::Described(description) => GivenLayout::Described(description.clone()),
        }
    }
}

/// A layout to use in place of one derived set, as for [`GivenLayout`].
#[derive(Clone, Debug, Hash)]
pub(crate) enum GivenSet {
    Made(SetLayout),
    #[cfg_attr(not(feature = "persist"), expect(dead_code))]
    Described(SetDescription),
}

impl GivenSet {
    pub(crate) fn description(&self) -> &SetDescription {
        match self {
            Self::Made(layout) => layout.description(),
            Self::Described(description) => description,
        }
    }

    pub(crate) fn is_adopted(&self) -> bool {
        matches!(self, Self::Made(layout) if layout.is_adopted())
    }
}

/// The rarer of the things that are given, which a request keeps out of line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Handles {
    /// Each with its index. Of several for one index, the last counts.
    pub(crate) sets: Vec<(u32, GivenSet)>,
    pub(crate) foreign: Foreign,
}

/// What can be neither read nor compared.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Foreign {
    pub(crate) render_pass: Option<RenderPass>,
    pub(crate) chains: Chains,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RenderPass {
    pub(crate) raw: vk::RenderPass,
    pub(crate) subpass: u32,
    /// The caller's stand-in for its contents. Without one, the pipeline cannot be cached.
    pub(crate) identity: Option<u64>,
}

impl Foreign {
    pub(crate) const NONE: Self = Self { render_pass: None, chains: Chains::NONE };

    pub(crate) fn is_empty(&self) -> bool {
        self.render_pass.is_none() && self.chains.iter().next().is_none()
    }

    pub(super) fn is_identified(&self) -> bool {
        self.render_pass.is_none_or(|pass| pass.identity.is_some())
            && self.chains.iter().all(|next| next.identity.is_some())
    }

    /// What stands for it in a key. Vulkan reuses handles.
    pub(crate) fn identity(&self) -> impl Hash {
        let render_pass = self.render_pass.map(|pass| (pass.subpass, pass.identity));
        let chains = self.chains.iter().next().map(|_| &self.chains);
        (render_pass, chains)
    }
}

//! What something needs of a device, and why.

use std::borrow::Cow;
use std::fmt;

use ashpipe_reflect::Capability;
use ashpipe_reflect::text::Printable;
use smallvec::SmallVec;

use super::tables::REGISTRY_VERSION;
use super::{Enable, Feature, Property};

/// What a module declares, and a user can vouch for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Declaration {
    Capability(Capability),
    Extension(Cow<'static, str>),
}

/// One need of a shader or pipeline: alternatives of which a device must have one, and the reason.
///
/// It displays as `feature shaderFloat64, for capability Float64`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    any_of: SmallVec<[Enable; 3]>,
    declaration: Option<Declaration>,
    reason: Cow<'static, str>,
}

impl Requirement {
    /// Creates a requirement that any one of `any_of` meets. `reason` is displayed after the word
    /// "for".
    pub fn new(
        reason: impl Into<Cow<'static, str>>,
        any_of: impl IntoIterator<Item = Enable>,
    ) -> Self {
        Self { any_of: any_of.into_iter().collect(), declaration: None, reason: reason.into() }
    }

    /// A requirement that vouching for `declaration` meets too.
    pub(super) fn declared(
        declaration: Declaration,
        reason: impl Into<Cow<'static, str>>,
        any_of: &[Enable],
    ) -> Self {
        Self { declaration: Some(declaration), ..Self::new(reason, any_of.iter().copied()) }
    }

    /// Returns what has this requirement, such as `capability Float64`.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// Returns the alternatives that each meet the requirement. There are none for what is newer
    /// than ashpipe's tables.
    pub fn any_of(&self) -> &[Enable] {
        &self.any_of
    }

    pub(super) fn declaration(&self) -> Option<&Declaration> {
        self.declaration.as_ref()
    }

    /// The alternatives as text, such as `Vulkan 1.2 or extension VK_KHR_spirv_1_4`.
    pub(super) fn alternatives(&self) -> String {
        if self.any_of.is_empty() {
            return format!("something that Vulkan {REGISTRY_VERSION} does not define");
        }
        let names: Vec<_> = self.any_of.iter().map(Enable::to_string).collect();
        names.join(" or ")
    }

    /// Requirements with the same key ask for the same thing.
    fn key(&self) -> (&[Enable], Option<&str>) {
        // Unknown things all have no alternatives, so only their reasons tell them apart.
        let unknown = if self.any_of.is_empty() { Some(self.reason()) } else { None };
        (&self.any_of, unknown)
    }

    /// The least of several reasons for one thing is kept. A declaration says it best.
    fn precedence(&self) -> impl Ord {
        (self.declaration.is_none(), &self.declaration, &self.reason)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, for {}", self.alternatives(), Printable(&self.reason))?;
        if !self.any_of.is_empty() {
            return Ok(());
        }
        let (method, flag) = match self.declaration {
            Some(Declaration::Capability(capability)) => {
                ("vouch_for", capability.as_raw().to_string())
            }
            Some(Declaration::Extension(ref name)) => ("vouch_for_extension", name.to_string()),
            None => return Ok(()),
        };
        write!(
            f,
            " (if the device has it enabled, say so with `{method}` of `Enabled` or \
             `DeviceBuilder`, or `--vouch {}`)",
            Printable(&flag)
        )
    }
}

/// A set of [`Requirement`]s: what shaders or pipelines need of a device. It displays one on each
/// line.
///
/// [`PipelineBuilder::requirements`](crate::PipelineBuilder::requirements) returns those of a
/// pipeline. Where several have the same alternatives, one reason is kept. Neither that choice nor
/// the order depends on the order in which they were added.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{Feature, Requirements, ash, vk};
///
/// let mut needs = Requirements::default();
/// needs.need(Feature::MESH_SHADER, "the terrain");
/// assert_eq!(needs.to_string(), "feature meshShader, for the terrain");
///
/// let enabled = needs.to_enable(vk::API_VERSION_1_3);
/// assert!(enabled.has_extension(ash::ext::mesh_shader::NAME));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements(Vec<Requirement>);

impl Requirements {
    /// Adds a requirement, or merges it with one that has the same alternatives.
    pub fn push(&mut self, requirement: Requirement) {
        match self.0.binary_search_by(|other| other.key().cmp(&requirement.key())) {
            Ok(at) if requirement.precedence() < self.0[at].precedence() => {
                self.0[at] = requirement
            }
            Ok(_) => {}
            Err(at) => self.0.insert(at, requirement),
        }
    }

    /// Adds a requirement for one feature. `reason` is displayed after the word "for".
    pub fn need(&mut self, feature: Feature, reason: impl Into<Cow<'static, str>>) {
        self.push(Requirement::new(reason, [feature.into()]));
    }

    pub(crate) fn need_property(&mut self, property: Property, reason: &'static str) {
        self.push(Requirement::new(reason, [Enable::Property(property)]));
    }

    /// Adds all the requirements of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.extend(other.iter().cloned());
    }

    /// Returns an iterator over the requirements: versions first, then extensions, features and
    /// properties.
    pub fn iter(&self) -> std::slice::Iter<'_, Requirement> {
        self.0.iter()
    }

    /// Returns whether there are no requirements, so that every device meets them.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Extend<Requirement> for Requirements {
    fn extend<I: IntoIterator<Item = Requirement>>(&mut self, requirements: I) {
        for requirement in requirements {
            self.push(requirement);
        }
    }
}

impl FromIterator<Requirement> for Requirements {
    fn from_iter<I: IntoIterator<Item = Requirement>>(requirements: I) -> Self {
        let mut all = Self::default();
        all.extend(requirements);
        all
    }
}

impl<'a> IntoIterator for &'a Requirements {
    type Item = &'a Requirement;
    type IntoIter = std::slice::Iter<'a, Requirement>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Requirements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, requirement) in self.iter().enumerate() {
            write!(f, "{}{requirement}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

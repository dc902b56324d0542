//! Checking a layout against a device's limits.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::fmt::Display;

use ash::vk::{self, DescriptorType as Type};
use ashpipe_reflect::{EntryPoint, Resource, Stage};
use foldhash::HashMap;

use super::classes::{Class, Limit, classes};
use crate::describe::binding_label;
use crate::{
    BindingDescription, DescriptorModel, LayoutDescription, LimitError, Limits, stage_flag,
    stages_in,
};

/// Vulkan states no limit, but drivers allocate for every number up to the highest, and crash where
/// that overflows.
const HIGHEST_BINDING: u32 = 1 << 20;

/// How many variables an error names, of those that add up to too much.
const MOST_NAMED: usize = 8;

/// The types that `maxPerStageResources` leaves out.
const NOT_RESOURCES: [Type; 3] =
    [Type::SAMPLER, Type::INLINE_UNIFORM_BLOCK, Type::ACCELERATION_STRUCTURE_KHR];

impl Limits {
    /// Checks a pipeline layout against every limit of the device that applies to it.
    ///
    /// # Errors
    ///
    /// Returns a [`LimitError`] for the first limit that is exceeded.
    /// [`exceeded_by`](Self::exceeded_by) lists them all.
    pub fn check_layout(&self, layout: &LayoutDescription) -> Result<(), LimitError> {
        match self.exceeded_by(layout, &[]).into_iter().next() {
            Some(first) => Err(first),
            None => Ok(()),
        }
    }

    /// Returns every limit that a pipeline layout exceeds. Each error names the variables of
    /// `entries` that count toward it.
    pub fn exceeded_by(
        &self,
        layout: &LayoutDescription,
        entries: &[EntryPoint<'_>],
    ) -> Vec<LimitError> {
        if layout.model == DescriptorModel::Heap {
            return self
                .exceeded_in_heaps(layout, |set, binding| binding_label(entries, set, binding));
        }
        let mut fit = Fit::new(self, layout, entries);
        fit.check_sets();
        fit.check_push_constants();
        fit.check_bindings();
        if !layout.sets.is_empty() {
            fit.check_counts(Counted::PlainSets);
        }
        if layout.sets.iter().any(|set| set.is_updated_after_bind()) {
            fit.check_counts(Counted::AllSets);
        }
        fit.exceeded
    }

    /// Returns an error if the fragment stage's resources and `targets` colour attachments together
    /// exceed `maxPerStageResources`, or its update-after-bind form. Vulkan counts colour
    /// attachments toward that limit.
    pub fn exceeded_by_targets(
        &self,
        layout: &LayoutDescription,
        entries: &[EntryPoint<'_>],
        targets: u32,
    ) -> Option<LimitError> {
        if layout.model == DescriptorModel::Heap {
            return None;
        }
        let mut fit = Fit::new(self, layout, entries);
        if layout.sets.iter().any(|set| set.is_updated_after_bind()) {
            fit.check_resources(Stage::Fragment, targets, Counted::AllSets);
        }
        fit.check_resources(Stage::Fragment, targets, Counted::PlainSets);
        fit.exceeded.pop()
    }
}

/// The plain limits leave update-after-bind sets out, and their own limits count every set.
#[derive(Clone, Copy, PartialEq)]
enum Counted {
    PlainSets,
    AllSets,
}

impl Counted {
    fn pick(self, limit: Limit) -> u32 {
        match self {
            Self::PlainSets => limit.plain,
            Self::AllSets => limit.after_bind,
        }
    }

    /// What the names of its limits have in the middle.
    fn infix(self) -> &'static str {
        match self {
            Self::PlainSets => "",
            Self::AllSets => "UpdateAfterBind",
        }
    }
}

/// A binding, with the number of its set.
type InSet<'a> = (u32, &'a BindingDescription);

struct Fit<'a> {
    limits: &'a Limits,
    layout: &'a LayoutDescription,
    entries: &'a [EntryPoint<'a>],
    /// By set and binding. It is made only once there is an error to write.
    variables: OnceCell<HashMap<(u32, u32), Resource<'a>>>,
    exceeded: Vec<LimitError>,
}

impl<'a> Fit<'a> {
    fn new(
        limits: &'a Limits,
        layout: &'a LayoutDescription,
        entries: &'a [EntryPoint<'a>],
    ) -> Self {
        Self { limits, layout, entries, variables: OnceCell::new(), exceeded: Vec::new() }
    }

    fn check_sets(&mut self) {
        let layout = self.layout;
        let most = self.limits.core().max_bound_descriptor_sets;
        let sets = layout.sets.len() as u64;
        let beyond = layout.bindings().filter(|(set, _)| *set >= most);
        self.check(sets, ("maxBoundDescriptorSets", most), beyond, || {
            format!("a layout of {sets} sets")
        });

        let most = self.limits.properties().push_descriptor.max_push_descriptors;
        for (index, set) in (0..).zip(&layout.sets) {
            if set.is_push_descriptor() {
                let members = set.bindings.iter().map(|binding| (index, binding));
                let count = total(members.clone());
                self.check(count, ("maxPushDescriptors", most), members, || {
                    format!("set {index}, with {count} push descriptors,")
                });
            }
        }
    }

    fn check_push_constants(&mut self) {
        let most = self.limits.core().max_push_constants_size;
        let end = self.layout.push_constant_size();
        let outcome = self.limits.check(end, ("maxPushConstantsSize", most), |end| {
            let what = format!("a push-constant range that ends at byte {end}");
            for entry in self.entries {
                if let Some(block) = entry.push_constants()
                    && block.size() > most.into()
                {
                    return format!("{what}, from {block} in the {} stage,", entry.stage());
                }
            }
            what
        });
        if let Err(error) = outcome {
            self.exceeded.push(error);
        }
    }

    fn check_bindings(&mut self) {
        let most_inline =
            self.limits.properties().inline_uniform_block.max_inline_uniform_block_size;
        for (set, binding) in self.layout.bindings() {
            let number = binding.binding;
            let only = [(set, binding)];
            self.check(
                number.into(),
                ("the highest safe binding number", HIGHEST_BINDING),
                only,
                || format!("binding {number} of set {set}"),
            );
            if binding.is_inline() {
                let bytes = binding.count.unwrap_or(0);
                self.check(bytes.into(), ("maxInlineUniformBlockSize", most_inline), only, || {
                    format!(
                        "the inline uniform block of {bytes} bytes at set {set}, binding {number}"
                    )
                });
            }
            for sampler in &binding.samplers {
                for mut error in self.limits.exceeded_by_sampler(sampler) {
                    error.what = self.blame(error.what, only);
                    self.exceeded.push(error);
                }
            }
        }
        // The samplers of an array are often alike.
        self.exceeded.dedup();

        // Only Vulkan 1.3 has this limit.
        let most = self.limits.properties().vulkan_1_3.max_inline_uniform_total_size;
        let blocks = self.layout.bindings().filter(|(_, binding)| binding.is_inline());
        if most > 0 && blocks.clone().count() > 1 {
            let bytes = blocks.clone().map(|(_, block)| u64::from(block.count.unwrap_or(0))).sum();
            self.check(bytes, ("maxInlineUniformTotalSize", most), blocks, || {
                format!("a total of {bytes} bytes of inline uniform blocks")
            });
        }
    }

    fn check_counts(&mut self, counted: Counted) {
        let mut stages = vk::ShaderStageFlags::empty();
        for (_, binding) in self.bindings(counted) {
            stages |= binding.stages;
        }
        for class in classes(self.limits.properties()) {
            self.check_class(&class, stages, counted);
        }
        for stage in stages_in(stages) {
            self.check_resources(stage, 0, counted);
        }
    }

    fn check_class(&mut self, class: &Class, stages: vk::ShaderStageFlags, counted: Counted) {
        // A mutable descriptor counts in every class that it can be of.
        let members = self
            .bindings(counted)
            .filter(|(_, binding)| binding.types().iter().any(|ty| class.types.contains(ty)));
        let all = total(members.clone());
        let infix = counted.infix();

        // No stage sees more than the whole layout has, so most layouts need no count by stage.
        if let Some(limit) = class.per_stage
            && all > counted.pick(limit).into()
        {
            for stage in stages_in(stages) {
                let seen = members.clone().filter(|(_, binding)| sees(stage, binding));
                let count = total(seen.clone());
                self.check(
                    count,
                    (
                        format_args!("maxPerStageDescriptor{infix}{}", class.name),
                        counted.pick(limit),
                    ),
                    seen,
                    || format!("a total of {count} such descriptors in the {stage} stage"),
                );
            }
        }
        self.check(
            all,
            (format_args!("maxDescriptorSet{infix}{}", class.name), counted.pick(class.per_layout)),
            members,
            || format!("a total of {all} such descriptors in the layout"),
        );
    }

    fn check_resources(&mut self, stage: Stage, targets: u32, counted: Counted) {
        let properties = self.limits.properties();
        let most = counted.pick(Limit {
            plain: properties.core.limits.max_per_stage_resources,
            after_bind: properties.descriptor_indexing.max_per_stage_update_after_bind_resources,
        });
        let resources = self
            .bindings(counted)
            .filter(|(_, binding)| sees(stage, binding) && !NOT_RESOURCES.contains(&binding.ty));
        let count = total(resources.clone()) + u64::from(targets);
        let what = if targets > 0 { "resources and colour targets" } else { "resources" };
        self.check(
            count,
            (format_args!("maxPerStage{}Resources", counted.infix()), most),
            resources,
            || format!("a total of {count} {what} in the {stage} stage"),
        );
    }

    fn bindings(&self, counted: Counted) -> impl Iterator<Item = InSet<'a>> + Clone + use<'a> {
        let sets = (0..).zip(&self.layout.sets);
        let sets = sets
            .filter(move |(_, set)| counted == Counted::AllSets || !set.is_updated_after_bind());
        sets.flat_map(|(index, set)| set.bindings.iter().map(move |binding| (index, binding)))
    }

    /// Notes an error if `value`, which `bindings` are the cause of, is over the named limit.
    fn check(
        &mut self,
        value: u64,
        limit: (impl Display, u32),
        bindings: impl IntoIterator<Item = InSet<'a>>,
        what: impl FnOnce() -> String,
    ) {
        if let Err(error) = self.limits.check(value, limit, |_| self.blame(what(), bindings)) {
            self.exceeded.push(error);
        }
    }

    /// Adds to `what` the variables that shaders use on `bindings`, largest first.
    fn blame(&self, what: String, bindings: impl IntoIterator<Item = InSet<'a>>) -> String {
        let variables = self.variables.get_or_init(|| variables(self.entries));
        let mut bindings: Vec<_> = bindings.into_iter().collect();
        bindings.sort_by_key(|(_, binding)| Reverse(binding.descriptors()));

        let mut names = Vec::new();
        for (set, binding) in bindings {
            if let Some(variable) = variables.get(&(set, binding.binding)) {
                names.push(variable.to_string());
            }
        }
        if names.is_empty() {
            return what;
        }
        if names.len() > MOST_NAMED {
            let more = names.len() - MOST_NAMED;
            names.truncate(MOST_NAMED);
            names.push(format!("and {more} more"));
        }
        format!("{}, from {},", what.trim_end_matches(','), names.join(", "))
    }
}

/// The first variable that `entries` use on each set and binding.
fn variables<'a>(entries: &[EntryPoint<'a>]) -> HashMap<(u32, u32), Resource<'a>> {
    let mut variables = HashMap::default();
    for entry in entries {
        for used in entry.bindings() {
            variables.entry((used.set(), used.binding())).or_insert(used.resource());
        }
    }
    variables
}

/// A binding counts in every stage that may see it, whether or not that stage uses it.
fn sees(stage: Stage, binding: &BindingDescription) -> bool {
    binding.stages.contains(stage_flag(stage))
}

fn total<'a>(bindings: impl Iterator<Item = InSet<'a>>) -> u64 {
    bindings.map(|(_, binding)| u64::from(binding.descriptors())).sum()
}

//! The shader groups of a ray-tracing pipeline.

use ashpipe_reflect::Stage;

use super::Stages;
use crate::profile::Audit;
use crate::request::Options;

/// The kind of a ray-tracing shader group, which is also its region of the shader binding table.
///
/// Groups of one kind are numbered from 0, in the order in which their shaders were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum GroupKind {
    /// A ray generation shader.
    RayGen,
    /// A miss shader.
    Miss,
    /// Up to one each of closest-hit, any-hit and intersection shaders.
    Hit,
    /// A callable shader.
    Callable,
}

impl GroupKind {
    pub(crate) fn of(stage: Stage) -> Option<Self> {
        match stage {
            Stage::RayGen => Some(Self::RayGen),
            Stage::Miss => Some(Self::Miss),
            Stage::ClosestHit | Stage::AnyHit | Stage::Intersection => Some(Self::Hit),
            Stage::Callable => Some(Self::Callable),
            _ => None,
        }
    }
}

/// Each shader is an index into the pipeline's stages.
#[derive(Hash)]
pub(crate) struct Group {
    pub(crate) kind: GroupKind,
    /// The one shader of a group that is no hit group.
    pub(crate) general: Option<u32>,
    pub(crate) closest_hit: Option<u32>,
    pub(crate) any_hit: Option<u32>,
    pub(crate) intersection: Option<u32>,
}

impl Group {
    fn empty(kind: GroupKind) -> Self {
        Self { kind, general: None, closest_hit: None, any_hit: None, intersection: None }
    }

    fn place_of(&mut self, stage: Stage) -> &mut Option<u32> {
        match stage {
            Stage::ClosestHit => &mut self.closest_hit,
            Stage::AnyHit => &mut self.any_hit,
            Stage::Intersection => &mut self.intersection,
            _ => &mut self.general,
        }
    }

    pub(crate) fn stages(&self) -> impl Iterator<Item = usize> {
        let places = [self.general, self.closest_hit, self.any_hit, self.intersection];
        places.into_iter().flatten().map(|index| index as usize)
    }
}

#[derive(Default, Hash)]
pub(crate) struct Groups {
    /// Sorted by kind.
    pub(crate) all: Vec<Group>,
    pub(crate) recursion_depth: u32,
}

impl Groups {
    pub(super) fn new(stages: &Stages, options: &Options) -> Self {
        let mut all = Vec::new();
        let mut hits = Vec::new();
        // How many calls of `hit_group` have been given their group. One may stay empty.
        let mut started = 0;
        for (index, shader) in (0..).zip(stages.iter()) {
            let stage = shader.entry().stage();
            let Some(kind) = GroupKind::of(stage) else { continue };
            if kind != GroupKind::Hit {
                all.push(Group { general: Some(index), ..Group::empty(kind) });
                continue;
            }
            for _ in started..shader.hit_group {
                hits.push(Group::empty(kind));
            }
            started = shader.hit_group;
            // A group ends when one of its stages comes again.
            if let Some(last) = hits.last_mut()
                && last.place_of(stage).is_none()
            {
                *last.place_of(stage) = Some(index);
            } else {
                let mut group = Group::empty(kind);
                *group.place_of(stage) = Some(index);
                hits.push(group);
            }
        }
        for _ in started..options.hit_groups {
            hits.push(Group::empty(GroupKind::Hit));
        }
        all.append(&mut hits);
        // The sort is stable, which keeps each kind in the order of its shaders.
        all.sort_by_key(|group| group.kind);
        Self { all, recursion_depth: options.recursion_depth.unwrap_or(1) }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        let most = audit.properties().ray_tracing_pipeline.max_ray_recursion_depth;
        let depth = self.recursion_depth;
        audit.limit(depth, ("maxRayRecursionDepth", most), || {
            format!("a recursion depth of {depth}")
        });
    }

    /// Where group number `group` of a kind is among all.
    pub(crate) fn position(&self, kind: GroupKind, group: usize) -> Option<usize> {
        let first = self.all.partition_point(|group| group.kind < kind);
        let position = first.checked_add(group)?;
        if self.all.get(position)?.kind == kind { Some(position) } else { None }
    }
}

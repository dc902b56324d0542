//! Ray-tracing pipelines as one library for each group, so that a new group compiles only itself.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, PipelineCreateFlags2KHR as Flags};

use super::compile::{Info, compile};
use super::rays::raw_group;
use super::{Driver, GroupHandles, Program, RawPipeline, stages};
use crate::error::Result;
use crate::key::Key;
use crate::plan::{Group, Plan};
use crate::state::Chains;

/// A plan whose form is that of libraries.
#[derive(Clone, Copy)]
pub(crate) struct RayLinker<'a> {
    pub(crate) driver: &'a Driver,
    pub(crate) program: &'a Program,
    pub(crate) plan: &'a Plan,
    pub(crate) payload: u32,
}

impl RayLinker<'_> {
    fn groups(&self) -> &[Group] {
        &self.plan.shape.linkage.groups.all
    }

    /// The groups that get a library. Vulkan allows none without stages (07999).
    pub(crate) fn libraries(&self) -> impl Iterator<Item = &Group> {
        self.groups().iter().filter(|group| group.stages().next().is_some())
    }

    /// All that the driver would see of a group's library. Its stages tell its kind.
    pub(crate) fn key(&self, group: &Group) -> Key {
        let depth = self.plan.shape.linkage.groups.recursion_depth;
        // The first item keeps it apart from a graphics library, which starts with its part.
        let mut key = Key::of((0u32, self.plan.ending, depth, &self.program.layout));
        self.plan.write_stages(stages_of(group), &mut key);
        key
    }

    pub(crate) fn compile(&self, group: &Group) -> Result<RawPipeline> {
        let range = stages_of(group);
        let groups = [raw_group(group, range.start as u32)];
        let interface = self.interface();
        stages::with_infos(self.program, self.plan, range, |stages| {
            let info = self.info(&interface).stages(stages).groups(&groups);
            let ending = self.plan.ending.with_flags(Flags::LIBRARY);
            // SAFETY: the plan was checked against the device, which has libraries.
            unsafe { compile(self.driver, Info::RayTracing(info), ending, &Chains::NONE) }
        })
    }

    /// `libraries` are those of [`libraries`](Self::libraries), in order.
    pub(crate) fn link(
        &self,
        libraries: &[Arc<RawPipeline>],
    ) -> Result<(RawPipeline, GroupHandles)> {
        // Vulkan numbers the pipeline's own groups first, and then those of its libraries.
        let empty_count = self.groups().len() - libraries.len();
        let mut empty = Vec::new();
        let mut numbers = Vec::new();
        for group in self.groups() {
            if group.stages().next().is_none() {
                numbers.push(empty.len());
                empty.push(raw_group(group, 0));
            } else {
                numbers.push(empty_count + numbers.len() - empty.len());
            }
        }

        let handles: Vec<_> = libraries.iter().map(|library| library.handle()).collect();
        let linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
        let interface = self.interface();
        let info = self.info(&interface).groups(&empty).library_info(&linked);
        // SAFETY: the libraries are of this plan, with its layout, flags, depth and interface.
        let raw = unsafe {
            compile(self.driver, Info::RayTracing(info), self.plan.ending, &Chains::NONE)
        }?;
        let handles = GroupHandles::query(self.driver, &raw, &self.plan.shape.linkage.groups)?;
        Ok((raw, handles.reordered(&numbers)))
    }

    /// The largest attributes are stated, so that a new intersection shader changes no other key.
    fn interface(&self) -> vk::RayTracingPipelineInterfaceCreateInfoKHR<'static> {
        let properties = self.driver.profile.abilities().ray_tracing_pipeline();
        vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
            .max_pipeline_ray_payload_size(self.payload)
            .max_pipeline_ray_hit_attribute_size(properties.max_ray_hit_attribute_size)
    }

    /// What the libraries and the pipeline must agree on.
    fn info<'i>(
        &self,
        interface: &'i vk::RayTracingPipelineInterfaceCreateInfoKHR<'i>,
    ) -> vk::RayTracingPipelineCreateInfoKHR<'i> {
        vk::RayTracingPipelineCreateInfoKHR::default()
            .layout(self.program.layout.raw())
            .max_pipeline_ray_recursion_depth(self.plan.shape.linkage.groups.recursion_depth)
            .library_interface(interface)
    }
}

/// The stages of a group follow each other.
fn stages_of(group: &Group) -> Range<usize> {
    let first = group.stages().min().unwrap_or(0);
    first..first + group.stages().count()
}

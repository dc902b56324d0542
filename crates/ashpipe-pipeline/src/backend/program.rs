//! The Vulkan objects that all the variants of a pipeline share.

use std::sync::Arc;

use ashpipe_layout::PipelineLayout;
use ashpipe_reflect::EntryPoint;

use super::{Driver, Functions, ShaderModule};
use crate::error::Result;
use crate::key::Key;
use crate::plan::{Plan, Shape, Words};
use crate::request::{GivenLayout, Request};

/// A [`Shape`] on a device.
pub(crate) struct Program {
    pub(crate) shape: Arc<Shape>,
    pub(crate) layout: PipelineLayout,
    /// One for each stage, or none for shader objects.
    pub(super) modules: Vec<Arc<ShaderModule>>,
    pub(crate) functions: Arc<Functions>,
    /// All that the driver would see of it.
    pub(crate) key: Box<[u8]>,
}

impl Program {
    /// `plan` is that of `request`, for the driver's profile, and the driver
    /// [owns](Driver::check_owns) any whole layout that was given. `module` finds or makes a module.
    pub(crate) fn new(
        driver: &Driver,
        request: &Request,
        plan: &Plan,
        module: impl Fn(&Words) -> Result<Arc<ShaderModule>>,
    ) -> Result<Self> {
        let shape = plan.shape.clone();
        let layout = layout(driver, request, &shape, &plan.stages.entries())?;
        let mut modules = Vec::with_capacity(shape.stages.len());
        if !request.is_for_objects() {
            for stage in &shape.stages {
                modules.push(module(&stage.words)?);
            }
        }

        let mut key = Key::new();
        key.add(&shape.stages);
        key.add(&layout);
        key.add(&shape.linkage.groups);
        key.add(shape.linkage.depth_bounds);
        key.add(request.foreign().identity());
        Ok(Self {
            shape,
            layout,
            modules,
            functions: driver.functions.clone(),
            key: key.bytes().into(),
        })
    }
}

fn layout(
    driver: &Driver,
    request: &Request,
    shape: &Shape,
    entries: &[EntryPoint],
) -> Result<PipelineLayout> {
    if let Some(GivenLayout::Made(given)) = request.whole_layout() {
        return Ok(given.for_shaders(entries)?);
    }
    let description = shape.linkage.layout.clone();
    // SAFETY: the plan found that the device has what the layout needs.
    Ok(unsafe { driver.layouts.pipeline_layout(description, &request.made_sets(), entries) }?)
}

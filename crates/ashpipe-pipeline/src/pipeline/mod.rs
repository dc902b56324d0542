//! A built pipeline.

mod bind;
mod binding_table;
mod drawn;
mod subject;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ash::vk;
use ashpipe_layout::{PipelineKind, PipelineLayout, Warning};
use ashpipe_reflect::EntryPoint;

pub use self::binding_table::{BindingTable, Regions};
pub use self::drawn::DrawnState;
use crate::backend::{
    self, Executable, Feedback, GroupHandles, Libraries, Objects, Program, RawPipeline,
};
use crate::error::Result;
use crate::plan::{GroupKind, Groups, Plan, Rewrite, ShaderStage};
use crate::state::GraphicsState;

/// A `VkPipeline`, or [shader objects](crate::PipelineBuilder::shader_objects) in its place, with
/// its layout and the reflection of its shaders.
///
/// [`PipelineBuilder`](crate::PipelineBuilder) creates one. Clones share it, and it keeps alive all
/// that it needs. Two are equal if they are the same Vulkan object.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{BuildError, Context, PipelineBuilder, Shader, ash, vk};
///
/// # fn record(
/// #     context: &Context, device: &ash::Device, commands: vk::CommandBuffer,
/// # ) -> Result<(), BuildError> {
/// let shader = Shader::from_file("clear.comp.spv")?;
/// let pipeline = PipelineBuilder::from_spirv(context, &shader).build()?;
/// let [width, ..] = pipeline.workgroup_size().expect("it is a compute pipeline");
/// // SAFETY: `commands` is recording on the context's device.
/// unsafe { pipeline.bind(commands) };
/// // Bind descriptor sets with `pipeline.layout().raw()`, and then:
/// unsafe { device.cmd_dispatch(commands, 1000u32.div_ceil(width), 1, 1) };
/// # Ok(()) }
/// ```
#[doc(alias = "VkPipeline")]
#[derive(Clone)]
pub struct Pipeline(Arc<Built>);

// In this order, a hit finds what it touches next to the reference count, and the pipeline is
// destroyed before its libraries.
#[repr(C)]
struct Built {
    last_frame: AtomicU64,
    /// What takes the place of a fast-linked pipeline, once it is compiled.
    optimized: OnceLock<Pipeline>,
    raw: RawPipeline,
    libraries: Libraries,
    is_fast_linked: bool,
    objects: Option<Box<Objects>>,
    workgroup_size: Option<[u32; 3]>,
    group_handles: GroupHandles,
    program: Arc<Program>,
    plan: Plan,
}

/// What the driver made of a plan.
pub(crate) enum Compiled {
    Whole(RawPipeline, GroupHandles),
    FastLinked(RawPipeline, Libraries),
    /// Linked again from the same libraries, which must outlive it too.
    Optimized(RawPipeline, Libraries),
    /// A ray-tracing pipeline, with the library of each group.
    FromGroups(RawPipeline, Libraries, GroupHandles),
    Objects(Box<Objects>),
}

impl Pipeline {
    /// Returns the `VkPipeline` handle. It never changes, and is null for shader objects.
    ///
    /// It stays valid while a clone of this pipeline exists, and after that until the context is
    /// dropped or [trims](crate::Context::trim) it.
    #[inline]
    pub fn raw(&self) -> vk::Pipeline {
        self.0.raw.handle()
    }

    /// Returns whether the pipeline is made of [shader objects](Self::shader_objects), and has no
    /// `VkPipeline`.
    #[inline]
    pub fn has_shader_objects(&self) -> bool {
        self.0.objects.is_some()
    }

    /// Returns the shader object of each stage, in the order of
    /// [`entry_points`](Self::entry_points).
    ///
    /// There are none for a `VkPipeline`. They stay valid for as long as [`raw`](Self::raw) would.
    #[doc(alias = "VkShaderEXT")]
    pub fn shader_objects(&self) -> impl Iterator<Item = (vk::ShaderStageFlags, vk::ShaderEXT)> {
        let stages = self.0.plan.shape.stages.iter().map(|planned| planned.stage);
        stages.zip(self.0.objects.iter().flat_map(|objects| objects.handles()))
    }

    /// Returns whether this is a compute, graphics or ray-tracing pipeline.
    #[inline]
    pub fn kind(&self) -> PipelineKind {
        self.0.plan.shape.linkage.kind
    }

    /// Returns the bind point to pass to `vkCmdBindPipeline`.
    #[doc(alias = "pipelineBindPoint")]
    #[inline]
    pub fn bind_point(&self) -> vk::PipelineBindPoint {
        self.kind().bind_point()
    }

    /// Returns the pipeline layout, which knows the shaders' resources by name.
    #[inline]
    pub fn layout(&self) -> &PipelineLayout {
        &self.0.program.layout
    }

    /// Returns the specialized entry points, as they were before any rewrite.
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        self.0.plan.stages.iter().map(ShaderStage::entry)
    }

    /// Returns the specialized workgroup size of the compute or task stage, or else of the mesh
    /// stage. It is `None` if no stage has one.
    #[inline]
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.0.workgroup_size
    }

    /// Returns the state of a graphics pipeline, or `None` for any other kind.
    #[inline]
    pub fn graphics(&self) -> Option<&GraphicsState> {
        self.0.plan.graphics.as_ref()
    }

    /// Returns whether the pipeline was built for a subpass, instead of for dynamic rendering.
    pub fn has_render_pass(&self) -> bool {
        self.0.plan.shape.has_render_pass
    }

    /// Returns the changes that were made to the shaders to make them valid in this pipeline.
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.0.plan.shape.rewrites
    }

    /// Returns what Vulkan allows in this pipeline, but is almost surely a mistake. Each warning
    /// has also gone to the `log` crate, once for the context. Without a logger, nothing is printed.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.plan.warnings
    }

    /// Returns the offset in the push constants where the fragment stage reads its lower and then
    /// its upper depth bound, as two `f32` values. There is none without
    /// [`clamp_frag_depth`](crate::PipelineBuilder::clamp_frag_depth).
    #[inline]
    pub fn depth_bounds_offset(&self) -> Option<u32> {
        self.0.plan.shape.linkage.depth_bounds
    }

    /// Returns the [`Feedback`] on the pipeline's creation, such as how long it took.
    #[doc(alias = "VkPipelineCreationFeedback")]
    pub fn feedback(&self) -> Feedback {
        self.0.raw.feedback
    }

    /// Returns the executables that the driver compiled, with statistics such as registers and
    /// spills.
    ///
    /// The list is empty unless the builder asked for
    /// [statistics](crate::PipelineBuilder::statistics) and the device has them.
    ///
    /// # Errors
    ///
    /// Returns [`Vulkan`](crate::BuildErrorKind::Vulkan) if the driver fails to list the
    /// executables or their statistics.
    #[doc(alias = "vkGetPipelineExecutablePropertiesKHR")]
    #[doc(alias = "vkGetPipelineExecutableStatisticsKHR")]
    pub fn executables(&self) -> Result<Vec<Executable>> {
        if !self.0.plan.ending.flags.contains(vk::PipelineCreateFlags2KHR::CAPTURE_STATISTICS) {
            return Ok(Vec::new());
        }
        // SAFETY: it was created with that flag, which shader objects never have.
        unsafe { backend::executables(&self.0.program.functions, self.raw()) }
    }

    /// Returns whether the pipeline was [fast-linked](crate::PipelineBuilder::fast_link), and so is
    /// not optimized.
    pub fn is_fast_linked(&self) -> bool {
        self.0.is_fast_linked
    }

    /// Returns the number of ray-tracing shader groups of this kind.
    pub fn group_count(&self, kind: GroupKind) -> usize {
        self.groups().all.iter().filter(|group| group.kind == kind).count()
    }

    /// Returns the handle of the ray-tracing shader group with this number among its kind, or
    /// `None` if there is no such group. [`BindingTable`] lays these out.
    #[doc(alias = "vkGetRayTracingShaderGroupHandlesKHR")]
    pub fn group_handle(&self, kind: GroupKind, group: usize) -> Option<&[u8]> {
        self.0.group_handles.get(self.groups().position(kind, group)?)
    }

    fn groups(&self) -> &Groups {
        &self.0.plan.shape.linkage.groups
    }

    /// The shaders of a ray-tracing group, or none if there is no such group.
    fn group_entries(&self, kind: GroupKind, group: usize) -> Vec<EntryPoint<'_>> {
        let Some(position) = self.groups().position(kind, group) else { return Vec::new() };
        let stages = self.groups().all[position].stages();
        stages.map(|index| self.0.plan.stages[index].entry()).collect()
    }
}

/// What the cache needs.
impl Pipeline {
    pub(crate) fn new(compiled: Compiled, program: Arc<Program>, plan: Plan, frame: u64) -> Self {
        let is_fast_linked = matches!(compiled, Compiled::FastLinked(..));
        let mut objects = None;
        let (raw, libraries, group_handles) = match compiled {
            Compiled::Whole(raw, handles) => (raw, Libraries::new(), handles),
            Compiled::FastLinked(raw, libraries) | Compiled::Optimized(raw, libraries) => {
                (raw, libraries, GroupHandles::default())
            }
            Compiled::FromGroups(raw, libraries, handles) => (raw, libraries, handles),
            Compiled::Objects(created) => {
                let raw = RawPipeline::null(program.layout.device(), created.time());
                objects = Some(created);
                (raw, Libraries::new(), GroupHandles::default())
            }
        };
        Self(Arc::new(Built {
            last_frame: AtomicU64::new(frame),
            optimized: OnceLock::new(),
            raw,
            libraries,
            is_fast_linked,
            objects,
            // A task stage comes before its mesh stage, and is the one that is dispatched.
            workgroup_size: plan.stages.iter().find_map(|stage| stage.workgroup_size),
            group_handles,
            program,
            plan,
        }))
    }

    /// Has `raw` take the place of this fast-linked pipeline in later requests.
    pub(crate) fn set_optimized(&self, raw: RawPipeline) {
        let quick = &*self.0;
        let compiled = Compiled::Optimized(raw, quick.libraries.clone());
        // Requests are noted in the fast-linked one, so this one's frame is never read.
        quick
            .optimized
            .get_or_init(|| Self::new(compiled, quick.program.clone(), quick.plan.clone(), 0));
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.program
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.0.plan
    }

    pub(crate) fn libraries(&self) -> &[Arc<RawPipeline>] {
        &self.0.libraries
    }

    /// Notes a request in `frame`, and returns the best pipeline that there is for it.
    #[inline]
    pub(crate) fn asked_for(&self, frame: u64) -> Self {
        self.0.last_frame.store(frame, Relaxed);
        self.0.optimized.get().unwrap_or(self).clone()
    }

    pub(crate) fn last_frame(&self) -> u64 {
        self.0.last_frame.load(Relaxed)
    }

    /// Whether there are more than `known` handles to it, or any to its optimized form.
    pub(crate) fn has_more_handles_than(&self, known: usize) -> bool {
        Arc::strong_count(&self.0) > known
            || self.0.optimized.get().is_some_and(|better| better.has_more_handles_than(1))
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl PartialEq for Pipeline {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Pipeline {}

impl std::hash::Hash for Pipeline {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry_points: Vec<_> = self.entry_points().collect();
        f.debug_struct("Pipeline")
            .field("raw", &self.raw())
            .field("entry_points", &entry_points)
            .finish_non_exhaustive()
    }
}

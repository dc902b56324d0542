//! The device that everything else is made with.

mod adopt;
mod builder;
mod gpu;
mod instance;
mod layer;
mod loader;
mod messages;

use std::fmt;
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use ashpipe_pipeline::{Context, Enable, Enabled, Feature, Requirement, Requirements};

pub use self::adopt::AdoptBuilder;
pub use self::builder::DeviceBuilder;
use self::builder::QueueSlot;
pub(crate) use self::gpu::{Gpu, RawDevice};
pub use self::messages::{Message, Messages};
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::unsupported;
use crate::queue::Queue;
use crate::resource::{Object, Structure};
use crate::{Commands, Result, Submission};

/// A Vulkan 1.3 device, with a queue, an allocator and a [`Context`] to build pipelines on.
///
/// Clones share it. Everything made with it keeps alive what it needs, so any order of dropping is
/// valid.
///
/// # Errors
///
/// Beside the errors that it lists, any call that creates, records, submits or waits can fail with
/// [`ErrorCode::OutOfMemory`], [`ErrorCode::DeviceLost`] or [`ErrorCode::Vulkan`].
///
/// # Examples
///
/// ```no_run
/// use ashpipe::Device;
///
/// let device = Device::new()?;
/// let buffer = device.buffer(16)?;
/// device.run(|cmd| cmd.fill(&buffer, 7))?;
/// assert_eq!(buffer.read::<u32>()?, [7; 4]);
/// # Ok::<(), ashpipe::Error>(())
/// ```
#[doc(alias = "VkDevice")]
#[derive(Clone)]
pub struct Device(Arc<Parts>);

/// A queue for your own use with ash; see [`DeviceBuilder::extra_queue`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExtraQueue {
    /// The index of its family.
    pub family: u32,
    /// The Vulkan handle.
    pub raw: vk::Queue,
}

struct Parts {
    queue: Queue,
    extra_queues: Vec<ExtraQueue>,
    context: Context,
    /// See [`Structure::family`].
    structures: Arc<Object>,
    gpu: Arc<Gpu>,
}

impl Device {
    /// Creates a device on the best GPU, and turns on all that it supports for shaders and
    /// pipelines.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::NoLoader`], [`ErrorCode::NoDriver`] or [`ErrorCode::NoDevice`] if there is no
    /// usable device. It fails as [`DeviceBuilder::build`] does.
    #[doc(alias = "vkCreateDevice")]
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Returns a builder that chooses a GPU, and what its device is created with.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::new()
    }

    /// The first of `queues` becomes the device's own.
    ///
    /// # Safety
    ///
    /// `raw` was created with `enabled` and these queues.
    unsafe fn assemble(
        raw: RawDevice,
        enabled: Enabled,
        queues: &[QueueSlot],
        threads: Option<NonZero<usize>>,
    ) -> Result<Self> {
        let owner = Arc::new(raw);
        // SAFETY: the caller's promise, and `owner` keeps the device until the context and all that
        // is made with it are gone.
        let mut context = unsafe {
            Context::builder(&owner.instance.raw, owner.physical_device, &owner.raw, enabled)
        };
        // SAFETY: the instance keeps the entry that it was created from.
        context = unsafe { context.entry(&owner.instance.entry) };
        if owner.instance.has(ash::ext::debug_utils::NAME) {
            // SAFETY: just checked.
            context = unsafe { context.debug_names() };
        }
        if let Some(threads) = threads {
            context = context.threads(threads);
        }
        let context = context.owner(owner.clone()).build()?;
        context.check(&own_requirements())?;

        let mut extra_queues = Vec::new();
        for &QueueSlot { family, index } in queues {
            // SAFETY: the caller's promise.
            let raw = unsafe { owner.raw.get_device_queue(family, index) };
            extra_queues.push(ExtraQueue { family, raw });
        }
        let gpu = Arc::new(Gpu::new(owner, &context)?);
        let ExtraQueue { family, raw } = extra_queues.remove(0);
        let queue = Queue::new(gpu.clone(), raw, family);
        let structures = Structure::new_family(&gpu);
        Ok(Self(Arc::new(Parts { queue, extra_queues, context, structures, gpu })))
    }

    /// Records commands, submits them and waits until they are done. If `record` fails, none runs.
    ///
    /// # Errors
    ///
    /// It fails as [`submit`](Self::submit) does.
    pub fn run<T>(&self, record: impl FnOnce(&mut Commands<'_>) -> Result<T>) -> Result<T> {
        let (value, serial) = self.record_and_submit(record)?;
        self.queue().wait(serial)?;
        Ok(value)
    }

    /// Records commands and submits them without waiting, unless 16 submissions are running
    /// already. What the commands use stays alive until they are done.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails, and:
    ///
    /// - [`ErrorCode::Mapped`] if the commands conflict with bytes that are
    ///   [mapped](crate::BufferRange::map).
    /// - [`ErrorCode::WrongOwner`] if they use a resource that is
    ///   [released](Commands::release_image), or a swapchain's image outside its frame.
    ///
    /// No command runs then. It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "vkQueueSubmit2")]
    pub fn submit(&self, record: impl FnOnce(&mut Commands<'_>) -> Result) -> Result<Submission> {
        let ((), serial) = self.record_and_submit(record)?;
        Ok(Submission::new(self, serial))
    }

    /// Returns what `record` returned, and the number of the submission.
    fn record_and_submit<T>(
        &self,
        record: impl FnOnce(&mut Commands<'_>) -> Result<T>,
    ) -> Result<(T, u64)> {
        let mut commands = Commands::new(self, false)?;
        match record(&mut commands) {
            Ok(value) => Ok((value, commands.submit(None)?)),
            Err(error) => {
                commands.discard();
                Err(error)
            }
        }
    }

    /// Waits until everything that has been submitted through this device is done.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors).
    #[doc(alias("vkQueueWaitIdle", "vkDeviceWaitIdle"))]
    pub fn wait_idle(&self) -> Result {
        self.wait_idle_timeout(Duration::MAX).map(drop)
    }

    /// Waits as [`wait_idle`](Self::wait_idle) does, for no longer than `limit`. Returns whether
    /// everything is done.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors). Running out of time is no error.
    pub fn wait_idle_timeout(&self, limit: Duration) -> Result<bool> {
        let start = Instant::now();
        if !self.queue().flush(limit)? {
            return Ok(false);
        }
        self.queue().wait_at_most(u64::MAX, limit.saturating_sub(start.elapsed()))
    }

    /// Frees the staging memory, command buffers and descriptor pools that are kept for reuse.
    ///
    /// They are freed anyway after 64 recordings without them, so this is for a program that falls
    /// idle.
    ///
    /// # Errors
    ///
    /// It fails only [as the device can](crate::Device#errors).
    pub fn release_idle_memory(&self) -> Result {
        self.queue().poll()?;
        self.queue().release_idle();
        Ok(())
    }

    /// Returns the [`Context`], which has the device's abilities and the caches of its pipelines.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// Returns the name of the physical device.
    #[doc(alias = "deviceName")]
    pub fn name(&self) -> &str {
        self.context().abilities().name()
    }

    /// Returns the messages of the validation layer. There are none unless it is
    /// [on](DeviceBuilder::validation).
    pub fn messages(&self) -> Messages {
        self.gpu().owner.instance.messages.clone()
    }

    /// Returns how many bytes of memory the device's buffers and images take.
    pub fn allocated_bytes(&self) -> u64 {
        self.gpu().heap.lock().allocated_bytes()
    }

    /// Returns the `ash::Device`.
    #[inline]
    pub fn raw(&self) -> &ash::Device {
        self.gpu().raw()
    }

    /// Returns the `ash::Instance`.
    #[doc(alias = "VkInstance")]
    pub fn instance(&self) -> &ash::Instance {
        &self.gpu().owner.instance.raw
    }

    /// Returns the `ash::Entry` that the instance was created from.
    pub fn entry(&self) -> &ash::Entry {
        &self.gpu().owner.instance.entry
    }

    /// Returns the `VkPhysicalDevice`.
    #[doc(alias = "VkPhysicalDevice")]
    pub fn physical_device(&self) -> vk::PhysicalDevice {
        self.gpu().owner.physical_device
    }

    /// Returns the family index of the queue that commands are submitted to.
    #[doc(alias = "queueFamilyIndex")]
    pub fn queue_family(&self) -> u32 {
        self.queue().family
    }

    /// Locks the device's `VkQueue`, and passes it to `then`, which must not submit through this
    /// device.
    ///
    /// Writes that were waiting for the next submission are submitted first.
    #[doc(alias = "VkQueue")]
    pub fn with_queue<T>(&self, then: impl FnOnce(vk::Queue) -> T) -> T {
        if let Err(error) = self.queue().flush(Duration::MAX) {
            log::error!("earlier writes could not be submitted: {error}");
        }
        self.queue().with_raw(then)
    }

    /// Returns the [extra queues](DeviceBuilder::extra_queue), in the order in which they were
    /// asked for.
    pub fn extra_queues(&self) -> &[ExtraQueue] {
        &self.0.extra_queues
    }

    #[inline]
    pub(crate) fn gpu(&self) -> &Arc<Gpu> {
        &self.0.gpu
    }

    #[inline]
    pub(crate) fn queue(&self) -> &Queue {
        &self.0.queue
    }

    pub(crate) fn structure_family(&self) -> &Arc<Object> {
        &self.0.structures
    }

    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.context().abilities().has(feature)
    }

    /// Whether the property of this name is true. That takes a search, which suits only rare ones.
    pub(crate) fn has_property(&self, name: &str) -> bool {
        self.context().abilities().property(name).is_some_and(|value| value.to_bits() != 0)
    }

    pub(crate) fn require_graphics(&self) -> Result {
        if !self.queue().properties().queue_flags.contains(vk::QueueFlags::GRAPHICS) {
            return Err(unsupported!(UnsupportedQueue, "{} has no graphics queue", self.name()));
        }
        Ok(())
    }

    pub(crate) fn require(&self, feature: Feature, reason: &'static str) -> Result {
        if self.has(feature) {
            return Ok(());
        }
        // The context words the error, so that it reads like a pipeline's.
        let mut requirements = Requirements::default();
        requirements.need(feature, format!("{reason}; `DeviceBuilder::feature` asks for it"));
        Ok(self.context().check(&requirements)?)
    }
}

/// What any device must have, to be a [`Device`].
fn own_requirements() -> Requirements {
    let mut requirements = Requirements::default();
    let version = Enable::Version(vk::API_VERSION_1_3);
    requirements.push(Requirement::new("ashpipe's own devices", [version]));
    requirements.need(Feature::SYNCHRONIZATION2, "barriers");
    requirements
}

impl AsRef<Context> for Device {
    #[inline]
    fn as_ref(&self) -> &Context {
        self.context()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

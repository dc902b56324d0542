//! What the suites share.

use ashpipe::vk::{self, Format};
use ashpipe::{
    Bind, Buffer, BufferDescription, Call, Commands, Device, Dispatch, Feature, Image,
    ImageDescription, Memory, Overrides, Pass, Pipeline, PipelineBuilder, PipelineLayout, Sampler,
    SamplerDescription, Shader,
};
use devicekit::{Result, Test, driver};

/// A multiple of every device's alignment for buffer offsets.
pub(crate) const ALIGNED: u64 = 256;

pub(crate) fn shader(name: &str) -> Shader {
    devicekit::shader(&format!("tests/commands/{name}"))
}

pub(crate) fn compute(device: &Device, name: &str) -> Result<Pipeline> {
    compute_with(device, name, Overrides::new())
}

pub(crate) fn compute_with(device: &Device, name: &str, overrides: Overrides) -> Result<Pipeline> {
    Ok(PipelineBuilder::from_spirv(device, &shader(name)).overrides(overrides).build()?)
}

/// Starts a pipeline that covers its targets at a depth of 0.5, with this fragment shader.
pub(crate) fn screen<'a>(device: &'a Device, fragment: &str) -> PipelineBuilder<'a> {
    // They are leaked, so that the builder can outlive this function.
    let [vertex, fragment] = Box::leak(Box::new(["screen.vert", fragment].map(shader)));
    PipelineBuilder::from_spirv(device, &*vertex).stage(&*fragment)
}

/// Starts a pipeline that writes 1 to every pixel of a target of [`floats`].
pub(crate) fn ones(device: &Device) -> PipelineBuilder<'_> {
    screen(device, "one.frag").color_target(Format::R32_SFLOAT)
}

pub(crate) fn floats<const N: usize>(size: [u32; N]) -> ImageDescription {
    ImageDescription::new(Format::R32_SFLOAT, size)
}

/// Runs one workgroup with what `bind` gives it, and returns what it wrote to `result`.
pub(crate) fn evaluate<const N: usize>(
    device: &Device,
    pipeline: &Pipeline,
    bind: impl for<'c, 'd> FnOnce(Call<'c, Dispatch<'c, 'd>>) -> Call<'c, Dispatch<'c, 'd>>,
) -> Result<[[f32; 4]; N]> {
    let result = device.buffer_from(&[[0.0f32; 4]; N])?;
    device.run(|cmd| bind(cmd.compute(pipeline).bind("result", &result)).dispatch([1; 3]))?;
    Ok(result.read()?[0])
}

/// An image of `R32_SFLOAT` that is one texel high.
pub(crate) fn row(device: &Device, texels: &[f32]) -> Result<Image> {
    Ok(device.image_from(floats([texels.len() as u32, 1]), texels)?)
}

pub(crate) fn nearest(device: &Device) -> Result<Sampler> {
    Ok(device.sampler(SamplerDescription::nearest())?)
}

pub(crate) fn buffer_in(device: &Device, memory: Memory, size: u64) -> Result<Buffer> {
    Ok(device.buffer(BufferDescription::new(size).memory(memory))?)
}

/// How often an intercepted device has called `function`.
pub(crate) fn calls(function: &str) -> usize {
    driver::with(|driver| driver.count(function))
}

/// The contents of a buffer or an image that a [`Kit`] works on.
pub(crate) type Words = [u32; 16];

/// Small commands that can be chained, over buffers of [`Words`] and images of 4 x 4 words.
pub(crate) struct Kit {
    pub(crate) add: Pipeline,
    pub(crate) blend: Pipeline,
    pub(crate) mix: Pipeline,
    pub(crate) store: Pipeline,
    pub(crate) sampler: Sampler,
    device: Device,
}

impl Kit {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let drawer = |fragment| screen(device, fragment).color_target(Format::R32_UINT).build();
        Ok(Self {
            add: compute(device, "add.comp")?,
            blend: compute(device, "blend.comp")?,
            mix: drawer("mix.frag")?,
            store: drawer("store.frag")?,
            sampler: nearest(device)?,
            device: device.clone(),
        })
    }

    pub(crate) fn buffer(&self, word: u32) -> Result<Buffer> {
        Ok(self.device.buffer_from(&[word; 16])?)
    }

    pub(crate) fn image(&self, word: u32) -> Result<Image> {
        let description = ImageDescription::new(Format::R32_UINT, [4, 4]);
        Ok(self.device.image_from(description, &[word; 16])?)
    }

    /// `sum = source + amount`
    pub(crate) fn add(
        &self,
        cmd: &mut Commands,
        sum: impl Bind,
        source: impl Bind,
        amount: u32,
    ) -> ashpipe::Result {
        let call = cmd.compute(&self.add).bind("sum", sum).bind("source", source);
        call.push("amount", amount).dispatch_threads([16, 1, 1])
    }

    /// `target = picture ^ source`
    pub(crate) fn mix(
        &self,
        pass: &mut Pass,
        picture: &Image,
        source: impl Bind,
    ) -> ashpipe::Result {
        let call = pass.graphics(&self.mix).bind("picture", (picture, &self.sampler));
        call.bind("source", source).draw(0..3, 0..1)
    }

    /// `target = source` and `sum = source + 1`
    pub(crate) fn store(
        &self,
        pass: &mut Pass,
        sum: impl Bind,
        source: impl Bind,
    ) -> ashpipe::Result {
        pass.graphics(&self.store).bind("sum", sum).bind("source", source).draw(0..3, 0..1)
    }
}

/// Commands that compute `pictures[picture] ^ sources[source]`, with both arrays in set 0.
pub(crate) struct Streamed {
    pub(crate) layout: PipelineLayout,
    pub(crate) compute: Pipeline,
    pub(crate) draw: Pipeline,
}

impl Streamed {
    /// Skips a test on a device that cannot have these arrays as tables.
    pub(crate) fn allow(test: Test) -> Test {
        let needs = Feature::DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING;
        Gate::allow(test.needs(needs).needs(Feature::RUNTIME_DESCRIPTOR_ARRAY))
    }

    pub(crate) fn new(device: &Device, overrides: &Overrides) -> Result<Self> {
        let shaders = ["streamed.comp", "screen.vert", "streamed.frag"].map(shader);
        let compute = PipelineBuilder::from_spirv(device, &shaders[0]);
        let draw = PipelineBuilder::from_spirv(device, &shaders[1]).stage(&shaders[2]);
        let members = [compute, draw.color_target(Format::R32_UINT)];
        let layout = device.context().family_layout(&members, overrides)?;
        let [compute, draw] = members.map(|member| member.layout(&layout).build());
        Ok(Self { layout, compute: compute?, draw: draw? })
    }
}

/// Holds back all that is submitted until it is dropped, so that work is in flight for certain.
pub(crate) struct Gate<'d>(&'d Device, vk::Semaphore);

impl<'d> Gate<'d> {
    /// Gives a test's device what a gate needs.
    pub(crate) fn allow(test: Test) -> Test {
        test.device(|device| device.feature(Feature::TIMELINE_SEMAPHORE))
    }

    pub(crate) fn close(device: &'d Device) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device has timeline semaphores.
        let gate = Self(device, unsafe { device.raw().create_semaphore(&info, None) }?);
        let waits = [vk::SemaphoreSubmitInfo::default()
            .semaphore(gate.1)
            .value(1)
            .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let batch = [vk::SubmitInfo2::default().wait_semaphore_infos(&waits)];
        // SAFETY: the queue is lent to us, and `drop` signals the semaphore.
        device.with_queue(|queue| unsafe {
            device.raw().queue_submit2(queue, &batch, vk::Fence::null())
        })?;
        Ok(gate)
    }
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        let raw = self.0.raw();
        let signal = vk::SemaphoreSignalInfo::default().semaphore(self.1).value(1);
        // SAFETY: the queue is lent to us, and is idle before the semaphore goes.
        self.0.with_queue(|queue| unsafe {
            raw.signal_semaphore(&signal)
                .and_then(|()| raw.queue_wait_idle(queue))
                .expect("opening the gate");
            raw.destroy_semaphore(self.1, None);
        });
    }
}

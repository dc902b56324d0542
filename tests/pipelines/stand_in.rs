//! What the driver is handed, where lavapipe lacks the extension. Functions here stand in for it.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};

use ash::{ext, khr, nv};
use ashpipe::vk::{
    ConservativeRasterizationModeEXT as Conservative, FragmentShadingRateCombinerOpKHR as Combiner,
    PipelineCreateFlags2KHR as Flags,
};
use ashpipe::{
    Context, Device, Feature, Pipeline, PipelineBuilder, Robustness, ShaderObjects, StateBlock,
    StatisticValue, vk,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{self, Used};
use crate::support::{RGBA, painter, shader, stages, white};

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(conservative_rasterization_is_handed_over),
        test!(a_shading_rate_is_handed_over),
        test!(wide_flags_and_robustness_are_handed_over).needs(Feature::PIPELINE_ROBUSTNESS),
        test!(each_chain_ends_its_own_struct),
        test!(shader_objects_set_what_other_extensions_demand).needs(Feature::SHADER_OBJECT),
        test!(executables_are_read),
    ];
    // The layer would know that the device has none of this.
    tests.map(Test::unvalidated).into()
}

struct Real {
    properties: vk::PFN_vkGetPhysicalDeviceProperties2,
    device_function: vk::PFN_vkGetDeviceProcAddr,
}

thread_local! {
    static REAL: RefCell<Option<Real>> = const { RefCell::new(None) };
    static SEEN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn see(text: String) {
    SEEN.with_borrow_mut(|seen| seen.push(text));
}

/// A context on the host's device, which is taken to have more than it has.
fn context(host: &Device) -> Result<Context> {
    let mut enabled = host.context().abilities().enabled().clone();
    for extension in [
        ext::conservative_rasterization::NAME,
        ext::discard_rectangles::NAME,
        khr::fragment_shading_rate::NAME,
        khr::maintenance5::NAME,
        khr::pipeline_executable_properties::NAME,
        nv::clip_space_w_scaling::NAME,
    ] {
        enabled = enabled.extension(extension);
    }
    for feature in [
        Feature::PIPELINE_FRAGMENT_SHADING_RATE,
        Feature::ATTACHMENT_FRAGMENT_SHADING_RATE,
        Feature::PIPELINE_EXECUTABLE_INFO,
        Feature::SHADER64_BIT_INDEXING,
        Feature::REPRESENTATIVE_FRAGMENT_TEST,
    ] {
        enabled = enabled.feature(feature);
    }
    let real = host.instance();
    REAL.set(Some(Real {
        properties: real.fp_v1_1().get_physical_device_properties2,
        device_function: real.fp_v1_0().get_device_proc_addr,
    }));
    let pointer = |function: vk::PFN_vkVoidFunction| {
        function.map_or(std::ptr::null(), |function| function as *const c_void)
    };
    // SAFETY: each function has the signature of its name. What the device lacks never reaches it,
    // and the context keeps the host alive.
    unsafe {
        let load = |name: &CStr| {
            stand_in(name).unwrap_or_else(|| {
                pointer(host.entry().get_instance_proc_addr(real.handle(), name.as_ptr()))
            })
        };
        let instance = ash::Instance::load_with(load, real.handle());
        let handle = host.raw().handle();
        let device =
            ash::Device::load_with(|name| pointer(device_function(handle, name.as_ptr())), handle);
        Ok(Context::builder(&instance, host.physical_device(), &device, enabled)
            .owner(host.clone())
            .build()?)
    }
}

/// Makes a function that only notes its call, with the arguments after the command buffer.
macro_rules! noting {
    ($name:literal $(, $argument:ident: $ty:ty)*) => {{
        extern "system" fn note(_: vk::CommandBuffer $(, $argument: $ty)*) {
            see(format!("{} {:?}", $name, ($($argument),*)));
        }
        note as *const c_void
    }};
}

fn stand_in(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_str().ok()? {
        "vkGetPhysicalDeviceProperties2" => properties as _,
        "vkGetDeviceProcAddr" => device_function as _,
        "vkCreateGraphicsPipelines" => create_graphics as _,
        "vkGetPipelineExecutablePropertiesKHR" => executables as _,
        "vkGetPipelineExecutableStatisticsKHR" => statistics as _,
        "vkCmdSetConservativeRasterizationModeEXT" => noting!("conservative", mode: Conservative),
        "vkCmdSetExtraPrimitiveOverestimationSizeEXT" => noting!("extra size", size: f32),
        "vkCmdSetFragmentShadingRateKHR" => {
            noting!("rate", size: &vk::Extent2D, combiners: &[Combiner; 2])
        }
        "vkCmdSetRasterizationStreamEXT" => noting!("stream", stream: u32),
        "vkCmdSetDiscardRectangleEnableEXT" => noting!("discard rectangles", on: u32),
        "vkCmdSetViewportWScalingEnableNV" => noting!("scaling", on: u32),
        "vkCmdSetRepresentativeFragmentTestEnableNV" => noting!("representative test", on: u32),
        _ => return None,
    })
}

unsafe extern "system" fn device_function(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, and a stand-in has the signature of its name.
    unsafe {
        match stand_in(CStr::from_ptr(name)) {
            Some(function) => {
                std::mem::transmute::<*const c_void, vk::PFN_vkVoidFunction>(function)
            }
            None => REAL.with_borrow(|real| real.as_ref().unwrap().device_function)(device, name),
        }
    }
}

/// # Safety
///
/// `next` is null or starts a valid chain.
unsafe fn find<T: vk::TaggedStructure>(mut next: *const c_void) -> Option<*mut T> {
    // SAFETY: the caller's promise.
    while let Some(header) = unsafe { next.cast::<vk::BaseInStructure>().as_ref() } {
        if header.s_type == T::STRUCTURE_TYPE {
            return Some(next.cast_mut().cast());
        }
        next = header.p_next.cast();
    }
    None
}

unsafe extern "system" fn properties(
    device: vk::PhysicalDevice,
    head: *mut vk::PhysicalDeviceProperties2,
) {
    // SAFETY: the caller's arguments are valid.
    unsafe {
        REAL.with_borrow(|real| real.as_ref().unwrap().properties)(device, head);
        if let Some(found) =
            find::<vk::PhysicalDeviceConservativeRasterizationPropertiesEXT>((*head).p_next)
        {
            (*found).max_extra_primitive_overestimation_size = 0.75;
            (*found).primitive_underestimation = vk::FALSE;
            (*found).conservative_point_and_line_rasterization = vk::FALSE;
        }
        if let Some(found) =
            find::<vk::PhysicalDeviceFragmentShadingRatePropertiesKHR>((*head).p_next)
        {
            (*found).fragment_shading_rate_non_trivial_combiner_ops = vk::FALSE;
        }
    }
}

/// Notes what it is handed, and creates nothing.
unsafe extern "system" fn create_graphics(
    _: vk::Device,
    _: vk::PipelineCache,
    _: u32,
    info: &vk::GraphicsPipelineCreateInfo,
    _: *const c_void,
    pipeline: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the caller's arguments are valid, and it gives every block of state.
    unsafe {
        see(format!("flags {:#x}", info.flags.as_raw()));
        let raster = (*info.p_rasterization_state).p_next;
        if let Some(found) = find::<vk::PipelineRasterizationConservativeStateCreateInfoEXT>(raster)
        {
            see(format!(
                "conservative {:?} {}",
                (*found).conservative_rasterization_mode,
                (*found).extra_primitive_overestimation_size
            ));
        }
        if let Some(found) = find::<vk::PipelineFragmentShadingRateStateCreateInfoKHR>(info.p_next)
        {
            see(format!("rate {:?}", ((*found).fragment_size, (*found).combiner_ops)));
        }
        if let Some(found) = find::<vk::PipelineCreateFlags2CreateInfoKHR>(info.p_next) {
            see(format!("wide flags {:#x}", (*found).flags.as_raw()));
        }
        if let Some(found) = find::<vk::PipelineRobustnessCreateInfoEXT>(info.p_next) {
            let own = *found;
            see(format!(
                "robustness {:?}",
                (own.storage_buffers, own.uniform_buffers, own.vertex_inputs, own.images)
            ));
        }

        let mut chains = vec![
            ("VertexInput", (*info.p_vertex_input_state).p_next),
            ("InputAssembly", (*info.p_input_assembly_state).p_next),
            ("Viewport", (*info.p_viewport_state).p_next),
            ("Rasterization", raster),
            ("Multisample", (*info.p_multisample_state).p_next),
            ("DepthStencil", (*info.p_depth_stencil_state).p_next),
            ("ColorBlend", (*info.p_color_blend_state).p_next),
        ];
        if let Some(tessellation) = info.p_tessellation_state.as_ref() {
            chains.push(("Tessellation", tessellation.p_next));
        }
        for stage in std::slice::from_raw_parts(info.p_stages, info.stage_count as usize) {
            let is_fragment = stage.stage == vk::ShaderStageFlags::FRAGMENT;
            chains.push((
                if is_fragment { "the fragment stage" } else { "another stage" },
                stage.p_next,
            ));
        }
        for (place, next) in chains {
            if find::<Marker>(next).is_some() {
                see(format!("marked {place}"));
            }
        }
        *pipeline = vk::Pipeline::null();
    }
    vk::Result::SUCCESS
}

/// Any struct that no setter makes would do.
type Marker = vk::DebugUtilsObjectNameInfoEXT<'static>;

unsafe extern "system" fn executables(
    _: vk::Device,
    _: *const c_void,
    count: &mut u32,
    first: Option<&mut vk::PipelineExecutablePropertiesKHR>,
) -> vk::Result {
    *count = 1;
    if let Some(first) = first {
        *first = first
            .stages(vk::ShaderStageFlags::FRAGMENT)
            .subgroup_size(32)
            .name(c"Pixel Shader")
            .unwrap();
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn statistics(
    _: vk::Device,
    _: *const c_void,
    count: &mut u32,
    all: Option<&mut [vk::PipelineExecutableStatisticKHR; 2]>,
) -> vk::Result {
    use vk::{
        PipelineExecutableStatisticFormatKHR as Format,
        PipelineExecutableStatisticValueKHR as Value,
    };
    *count = 2;
    if let Some([registers, spills]) = all {
        *registers =
            registers.format(Format::UINT64).value(Value { u64: 24 }).name(c"Registers").unwrap();
        *spills =
            spills.format(Format::BOOL32).value(Value { b32: vk::TRUE }).name(c"Spills").unwrap();
    }
    vk::Result::SUCCESS
}

/// What the stand-ins are handed as `builder` is built.
fn handed(context: &Context, builder: PipelineBuilder) -> Result<Vec<String>> {
    SEEN.take();
    builder.with_context(context).build()?;
    Ok(SEEN.take())
}

fn conservative_rasterization_is_handed_over(device: &Device) -> Result {
    let context = &context(device)?;
    let over = |size| white(device).conservative_rasterization(Conservative::OVERESTIMATE, size);
    assert_eq!(handed(context, over(0.5))?, ["flags 0x0", "conservative OVERESTIMATE 0.5"]);
    assert_eq!(handed(context, white(device))?, ["flags 0x0"]);

    assert_error(handed(context, over(1.0)), &["maxExtraPrimitiveOverestimationSize 0.75"]);
    assert_error(
        handed(context, over(0.0).polygon_mode(vk::PolygonMode::LINE)),
        &["conservativePointAndLineRasterization"],
    );
    let under = white(device).conservative_rasterization(Conservative::UNDERESTIMATE, 0.0);
    assert_error(handed(context, under), &["primitiveUnderestimation"]);
    Ok(())
}

const RATE: &str = "rate (Extent2D { width: 2, height: 4 }, [KEEP, REPLACE])";

fn a_shading_rate_is_handed_over(device: &Device) -> Result {
    let context = &context(device)?;
    let rate = |combiners| white(device).shading_rate([2, 4], combiners);
    // Reading an attachment takes a flag too.
    assert_eq!(
        handed(context, rate([Combiner::KEEP, Combiner::REPLACE]))?,
        ["flags 0x200000", RATE]
    );
    assert_error(
        handed(context, rate([Combiner::KEEP, Combiner::MAX])),
        &["fragmentShadingRateNonTrivialCombinerOps"],
    );
    let by_primitive = rate([Combiner::REPLACE, Combiner::KEEP]).requirements()?;
    testkit::assert_contains(
        &by_primitive.to_string(),
        &["pipelineFragmentShadingRate", "primitiveFragmentShadingRate"],
    );
    Ok(())
}

fn wide_flags_and_robustness_are_handed_over(device: &Device) -> Result {
    let context = &context(device)?;
    let narrow = white(device).create_flags(Flags::DISABLE_OPTIMIZATION);
    assert_eq!(handed(context, narrow.clone())?, ["flags 0x1"]);
    assert_eq!(
        handed(context, narrow.create_flags(Flags::from_raw(1 << 43)))?,
        ["flags 0x0", "wide flags 0x80000000001"]
    );

    let robustness = Robustness::DISABLED
        .vertex_inputs(vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS)
        .uniform_buffers(Default::default());
    let expected = "robustness (DISABLED, DEVICE_DEFAULT, ROBUST_BUFFER_ACCESS, DISABLED)";
    assert_eq!(handed(context, white(device).robustness(robustness))?, ["flags 0x0", expected]);
    Ok(())
}

fn each_chain_ends_its_own_struct(device: &Device) -> Result {
    use StateBlock::*;
    let context = &context(device)?;
    let marker = Marker::default();
    let builder = painter(device, &["cover.vert", "pass.tesc", "pass.tese", "white.frag"]);
    for block in [
        VertexInput,
        InputAssembly,
        Tessellation,
        Viewport,
        Rasterization,
        Multisample,
        DepthStencil,
        ColorBlend,
    ] {
        // SAFETY: no driver sees it.
        let chained = unsafe { builder.clone().state_next(block, &marker, Some(1)) };
        assert_eq!(handed(context, chained)?, ["flags 0x0".into(), format!("marked {block:?}")]);
    }
    // SAFETY: as above.
    let chained = unsafe { stages(device, &["white.frag"]).stage_next(&marker, None) };
    let chained = chained.stage(shader("cover.vert")).color_target(RGBA);
    assert_eq!(handed(context, chained)?, ["flags 0x0", "marked the fragment stage"]);
    Ok(())
}

/// What the stand-ins are handed as `pipeline` is bound.
fn recorded(device: &Device, pipeline: &Pipeline) -> Result<Vec<String>> {
    SEEN.take();
    engine::run(device, Used::default(), |commands| {
        // SAFETY: it is recording, and the driver sees only what it has.
        unsafe { pipeline.bind(commands) };
        Ok(())
    })?;
    Ok(SEEN.take())
}

fn shader_objects_set_what_other_extensions_demand(device: &Device) -> Result {
    let context = context(device)?;
    let pipeline = white(device)
        .conservative_rasterization(Conservative::OVERESTIMATE, 0.25)
        .shading_rate([2, 4], [Combiner::KEEP, Combiner::REPLACE])
        .shader_objects(ShaderObjects::Linked)
        .with_context(&context)
        .build()?;
    let expected = [
        "scaling 0",
        "conservative OVERESTIMATE",
        "extra size 0.25",
        RATE,
        "discard rectangles 0",
        "representative test 0",
    ];
    assert_eq!(recorded(device, &pipeline)?, expected);

    let streams =
        painter(device, &["cover.vert", "stream.geom", "white.frag"]).rasterization_stream(1);
    let pipeline = streams.shader_objects(ShaderObjects::Linked).with_context(&context).build()?;
    assert_eq!(recorded(device, &pipeline)?[0], "stream 1");
    Ok(())
}

fn executables_are_read(device: &Device) -> Result {
    let context = &context(device)?;
    let builder = white(device).statistics(true);
    assert_eq!(handed(context, builder.clone())?, ["flags 0x40"]);
    let executables = builder.clone().with_context(context).build()?.executables()?;
    let [only] = &executables[..] else { panic!("{executables:?}") };
    assert_eq!(
        (&*only.name, only.stages, only.subgroup_size),
        ("Pixel Shader", vk::ShaderStageFlags::FRAGMENT, 32)
    );
    let figures: Vec<_> =
        only.statistics.iter().map(|statistic| (&*statistic.name, statistic.value)).collect();
    assert_eq!(
        figures,
        [("Registers", StatisticValue::Unsigned(24)), ("Spills", StatisticValue::Bool(true))]
    );
    assert_eq!(white(device).with_context(context).build()?.executables()?, []);

    // On the device itself, asking is never an error.
    let has_any = !builder.build()?.executables()?.is_empty();
    assert_eq!(has_any, device.context().abilities().has(Feature::PIPELINE_EXECUTABLE_INFO));
    Ok(())
}

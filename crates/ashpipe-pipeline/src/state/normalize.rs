//! From the state that was asked for to the state that the driver sees.

use std::sync::{Arc, OnceLock};

use ash::vk::{
    self, DynamicState as Dynamic, ImageAspectFlags as Aspect, PrimitiveTopology as Topology,
};
use ashpipe_layout::VertexLayout;
use ashpipe_reflect::{EntryPoint, Primitive, Stage};

use super::{
    Assembly, Blend, GraphicsState, Multisample, Output, Raster, State, Tests, dynamic, outputs,
};
use crate::BuildErrorKind;
use crate::error::Result;

const NOT_WITH_MESH: [Dynamic; 5] = [
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::VERTEX_INPUT_BINDING_STRIDE,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::PATCH_CONTROL_POINTS_EXT,
    Dynamic::VERTEX_INPUT_EXT,
];

impl GraphicsState {
    /// Checks `state` against the linked `entries`, fills in what it leaves to them, and resets
    /// whatever the driver would ignore, so that equal pipelines have equal states. `packed`
    /// remembers the default vertex input of these entries.
    pub(crate) fn new(
        mut state: State,
        entries: &[EntryPoint],
        packed: &OnceLock<Arc<VertexLayout>>,
        has_next: bool,
    ) -> Result<Self> {
        let stage = |wanted| entries.iter().copied().find(|entry| entry.stage() == wanted);
        let mut problems = Vec::new();

        let buffers = std::mem::take(&mut state.assembly.buffers);
        let mut vertex = match (stage(Stage::Vertex), packed.get()) {
            (None, _) => Arc::default(),
            _ if state.is_dynamic(Dynamic::VERTEX_INPUT_EXT) => Arc::default(),
            (Some(entry), _) if !buffers.is_empty() => VertexLayout::new(entry, &buffers)?.into(),
            (_, Some(known)) => known.clone(),
            (Some(entry), None) => {
                let new = VertexLayout::new(entry, &[])?;
                packed.get_or_init(|| new.into()).clone()
            }
        };
        if state.is_dynamic(Dynamic::VERTEX_INPUT_BINDING_STRIDE) {
            vertex = Arc::unwrap_or_clone(vertex).without_strides().into();
        }
        if stage(Stage::Mesh).is_some() {
            (state.assembly, state.raster.patch_points) = (Assembly::default(), 0);
            state.dynamic.retain(|own| !NOT_WITH_MESH.contains(own));
        } else {
            problems.extend(state.choose_topology(stage));
        }

        state.settle_dynamic(has_next, &mut problems);
        if !state.raster.discards {
            outputs::match_targets(&mut state, stage(Stage::Fragment), &mut problems);
        }
        state.reset_ignored();
        state.check_values(has_next, &mut problems);
        match problems.is_empty() {
            true => Ok(Self { state, vertex }),
            false => Err(BuildErrorKind::State(problems).into()),
        }
    }
}

impl State {
    /// Returns why the chosen topology does not suit the stages, if it does not.
    fn choose_topology<'m>(
        &mut self,
        stage: impl Fn(Stage) -> Option<EntryPoint<'m>>,
    ) -> Option<String> {
        if let Some(control) = stage(Stage::TessControl) {
            if self.raster.patch_points == 0 {
                let declared = [Some(control), stage(Stage::TessEval)].into_iter().flatten();
                let size = declared.filter_map(|entry| entry.modes().output_vertices).next();
                self.raster.patch_points = size.unwrap_or(0).max(1);
            }
            let topology = *self.assembly.topology.get_or_insert(Topology::PATCH_LIST);
            return (topology != Topology::PATCH_LIST).then(|| {
                format!("tessellation takes PATCH_LIST, but the topology is {topology:?}")
            });
        }
        self.raster.patch_points = 0;
        let taken = stage(Stage::Geometry).and_then(|geometry| geometry.modes().input);
        let suitable: &[_] = match taken {
            Some(Primitive::Points) => &[Topology::POINT_LIST],
            Some(Primitive::Lines) => &[Topology::LINE_LIST, Topology::LINE_STRIP],
            Some(Primitive::LinesAdjacency) => {
                &[Topology::LINE_LIST_WITH_ADJACENCY, Topology::LINE_STRIP_WITH_ADJACENCY]
            }
            Some(Primitive::TrianglesAdjacency) => {
                &[Topology::TRIANGLE_LIST_WITH_ADJACENCY, Topology::TRIANGLE_STRIP_WITH_ADJACENCY]
            }
            _ => &[Topology::TRIANGLE_LIST, Topology::TRIANGLE_STRIP, Topology::TRIANGLE_FAN],
        };
        match (*self.assembly.topology.get_or_insert(suitable[0]), taken) {
            (Topology::PATCH_LIST, _) => {
                Some("the topology is PATCH_LIST, but there is no tessellation".into())
            }
            (topology, Some(taken)) if !suitable.contains(&topology) => Some(format!(
                "the geometry stage takes {taken:?}, but the topology is {topology:?}"
            )),
            _ => None,
        }
    }

    fn settle_dynamic(&mut self, has_next: bool, problems: &mut Vec<String>) {
        for (plain, counted) in [
            (Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT),
            (Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT),
        ] {
            self.dynamic.retain(|&own| own != plain);
            if !self.is_dynamic(counted) {
                self.dynamic.push(plain);
            }
        }
        if self.is_dynamic(Dynamic::VIEWPORT_WITH_COUNT)
            && self.is_dynamic(Dynamic::SCISSOR_WITH_COUNT)
        {
            self.raster.viewports = 1;
        }
        // Descending, so that a restart is known to be dynamic before a topology is chosen for it.
        self.dynamic.sort_unstable_by(|a, b| b.cmp(a));
        self.dynamic.dedup();
        for index in 0..self.dynamic.len() {
            let own = self.dynamic[index];
            match dynamic::rule(own) {
                Some(rule) => (rule.reset)(self),
                None if has_next => {}
                None => problems.push(format!(
                    "dynamic state {own:?} belongs to an extension that ashpipe cannot check; give \
                     its create info to `next`"
                )),
            }
        }
    }

    fn reset_ignored(&mut self) {
        let is_off = |is_on: bool, switch| !is_on && !self.dynamic.contains(&switch);
        let has =
            |aspect| self.format_with(aspect) != vk::Format::UNDEFINED && !self.raster.discards;
        let (has_depth, has_stencil) = (has(Aspect::DEPTH), has(Aspect::STENCIL));

        if self.raster.discards {
            self.raster = Raster {
                patch_points: self.raster.patch_points,
                discards: true,
                ..Raster::default()
            };
            self.multisample =
                Multisample { samples: self.multisample.samples, ..Multisample::default() };
            self.output.colors.iter_mut().for_each(|target| *target = target.format.into());
            self.output.has_logic_op = false;
        }
        if is_off(self.raster.has_bias, Dynamic::DEPTH_BIAS_ENABLE) {
            self.raster.bias = Raster::default().bias;
        }
        if !self.dynamic.contains(&Dynamic::RASTERIZATION_SAMPLES_EXT) {
            self.multisample.mask |= u64::MAX.unbounded_shl(self.multisample.samples.as_raw());
        }

        let (tests, plain) = (&mut self.tests, Tests::default());
        if !has_depth || !tests.tests_depth {
            (tests.tests_depth, tests.writes_depth, tests.compare) = (false, false, plain.compare);
        }
        if !has_depth || is_off(tests.tests_bounds, Dynamic::DEPTH_BOUNDS_TEST_ENABLE) {
            (tests.tests_bounds, tests.bounds) = (false, plain.bounds);
        }
        if !has_stencil || is_off(tests.tests_stencil, Dynamic::STENCIL_TEST_ENABLE) {
            (tests.tests_stencil, tests.stencil) = (false, None);
        }
        tests.stencil.take_if(|faces| **faces == <[_; 2]>::default());

        let (output, plain) = (&mut self.output, Output::default());
        if is_off(output.has_logic_op, Dynamic::LOGIC_OP_ENABLE_EXT) {
            output.logic_op = plain.logic_op;
        }
        let has_fixed_equations = !self.dynamic.contains(&Dynamic::COLOR_BLEND_EQUATION_EXT);
        for target in &mut output.colors {
            let is_idle = |blend: &mut Blend| has_fixed_equations && *blend == Blend::REPLACE;
            if output.has_logic_op || target.mask.is_empty() {
                target.blend = None;
            }
            target.blend.take_if(is_idle);
        }
        // A gap takes the state of a real target, so that it never calls for independent blending.
        let real =
            output.colors.iter().find(|target| target.format != vk::Format::UNDEFINED).copied();
        for gap in output.colors.iter_mut().filter(|target| target.format == vk::Format::UNDEFINED)
        {
            *gap = super::ColorTarget { format: gap.format, ..real.unwrap_or(gap.format.into()) };
        }
        let mut blends = output.colors.iter().filter_map(|target| target.blend);
        if has_fixed_equations && !blends.any(|blend| blend.uses_constants()) {
            output.blend_constants = plain.blend_constants;
        }
    }

    fn check_values(&self, has_next: bool, problems: &mut Vec<String>) {
        let is_fraction = |value: f32| (0.0..=1.0).contains(&value);
        let Self { raster, multisample, tests, output, .. } = self;
        let is_depth = |aspect| self.format_with(aspect) != vk::Format::UNDEFINED;
        let has_depth_format = output.depth_format == vk::Format::UNDEFINED
            || is_depth(Aspect::DEPTH)
            || is_depth(Aspect::STENCIL);
        let is_advanced = output
            .colors
            .iter()
            .any(|target| target.blend.is_some_and(|blend| blend.is_advanced()))
            || raster.polygon_mode > vk::PolygonMode::POINT;
        let mut require = |holds: bool, problem: std::fmt::Arguments| {
            problems.extend((!holds).then(|| problem.to_string()));
        };
        require(raster.viewports > 0, format_args!("there must be at least one viewport"));
        require(
            multisample.samples.as_raw().is_power_of_two(),
            format_args!("{:?} is not one sample count", multisample.samples),
        );
        require(
            multisample.shading.is_none_or(|share| is_fraction(share.0)),
            format_args!("sample shading must be from 0 to 1"),
        );
        require(
            tests.bounds.iter().all(|bound| is_fraction(bound.0)),
            format_args!("depth bounds must be from 0 to 1"),
        );
        let [low, high] = tests.bounds.map(|bound| bound.0);
        let is_reversed = low > high;
        require(!is_reversed, format_args!("the depth bounds {low}..={high} are reversed"));
        require(
            has_depth_format,
            format_args!(
                "the depth target is {:?}, which has no depth or stencil",
                output.depth_format
            ),
        );
        require(
            has_next || !is_advanced,
            format_args!(
                "a blend operation or polygon mode belongs to an extension that ashpipe cannot check; give its create info to `next`"
            ),
        );
    }
}

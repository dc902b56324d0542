//! Where the samples of a pixel are.

use ash::ext::sample_locations::NAME;
use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_layout::plain::Float;
use ashpipe_reflect::{Operation, Stage};

use super::dynamic::Needs::{self, AnyOf, Both};
use super::{Problems, State, Surroundings};
use crate::profile::{Audit, Enable, Feature, Lack, Requirement, Requirements};

const EXTENSION: &[Enable] = &[Enable::Extension(NAME)];

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (Dynamic::SAMPLE_LOCATIONS_EXT, AnyOf(EXTENSION)),
    (
        Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT,
        Both(Feature::EXTENDED_DYNAMIC_STATE3_SAMPLE_LOCATIONS_ENABLE, EXTENSION),
    ),
];

const CENTRE: [Float; 2] = [Float(0.5); 2];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SampleLocations {
    pub(crate) is_on: bool,
    /// The pixels across and down after which the pattern repeats.
    pub(crate) grid: [u32; 2],
    /// Those of each pixel of the grid in turn, row by row.
    pub(crate) points: Vec<[Float; 2]>,
}

impl SampleLocations {
    pub(crate) const PLAIN: Self = Self { is_on: false, grid: [1, 1], points: Vec::new() };

    /// `None` unless each pixel has a count that Vulkan defines.
    fn samples(&self) -> Option<vk::SampleCountFlags> {
        let pixels = u64::from(self.grid[0]) * u64::from(self.grid[1]);
        let points = self.points.len() as u64;
        let samples = points.checked_div(pixels)?;
        if samples * pixels != points || !samples.is_power_of_two() || samples > 64 {
            return None;
        }
        Some(vk::SampleCountFlags::from_raw(samples as u32))
    }

    pub(super) fn normalize(
        &mut self,
        state: &State,
        around: &Surroundings,
        problems: &mut Problems,
    ) {
        let dynamic = &state.dynamic;
        let is_switched = dynamic.has(Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT);
        let are_points_dynamic = dynamic.has(Dynamic::SAMPLE_LOCATIONS_EXT);
        if is_switched && are_points_dynamic {
            *self = Self::PLAIN;
        }
        if !self.is_on {
            return;
        }
        let samples = state.multisample.samples;
        if are_points_dynamic {
            // Vulkan still takes a well-formed pattern.
            self.grid = Self::PLAIN.grid;
            self.points = vec![CENTRE; samples.as_raw().min(64) as usize];
        }

        let [width, height] = self.grid;
        let count = self.points.len();
        let has_fixed_count = !dynamic.has(Dynamic::RASTERIZATION_SAMPLES_EXT);
        if self.samples().is_none_or(|own| has_fixed_count && own != samples) {
            problems.push(format!(
                "{count} sample locations are not one for each of {} samples in {width} x {height} pixels",
                samples.as_raw()
            ));
        }
        if !self.points.iter().flatten().all(|Float(along)| (0.0..=1.0).contains(along)) {
            problems.push("sample locations must be from 0 to 1".into());
        }
        if is_switched {
            self.is_on = false;
        } else if let Some(fragment) = around.stage(Stage::Fragment)
            && fragment.module().operations().contains(&Operation::InterpolateAtSample)
        {
            // 01524.
            problems.push(format!(
                "the {fragment} interpolates at a sample, which sample locations rule out"
            ));
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.is_on {
            needs.push(Requirement::new("sample locations", [Enable::Extension(NAME)]));
        }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        const NEEDED_BY: &str = "sample locations";
        let Some(samples) = self.samples() else { return };
        if audit.has_unmet_requirement() {
            return;
        }
        let offered = audit.property("sampleLocationSampleCounts").unwrap_or(4);
        let offered = vk::SampleCountFlags::from_raw(offered as u32);
        if !offered.contains(samples) {
            let name = format!("sampleLocationSampleCounts with {}", samples.as_raw());
            audit.lack(Lack::property(name, NEEDED_BY, format!("{offered:?}")));
        }
        // This is the grid that the device has for every count of samples.
        let width = audit.property("maxSampleLocationGridSize.width").unwrap_or(1) as u32;
        let height = audit.property("maxSampleLocationGridSize.height").unwrap_or(1) as u32;
        let [across, down] = self.grid;
        if !width.is_multiple_of(across) || !height.is_multiple_of(down) {
            let name = format!("a maxSampleLocationGridSize that {across} x {down} divides");
            audit.lack(Lack::property(name, NEEDED_BY, format!("{width} x {height}")));
        }
    }

    pub(crate) fn raw_points(&self) -> Vec<vk::SampleLocationEXT> {
        self.points.iter().map(|&[Float(x), Float(y)]| vk::SampleLocationEXT { x, y }).collect()
    }

    /// `None` if it has no pattern.
    pub(crate) fn raw_pattern<'a>(
        &self,
        points: &'a [vk::SampleLocationEXT],
    ) -> Option<vk::SampleLocationsInfoEXT<'a>> {
        let [width, height] = self.grid;
        let pattern = vk::SampleLocationsInfoEXT::default()
            .sample_locations_per_pixel(self.samples()?)
            .sample_location_grid_size(vk::Extent2D { width, height })
            .sample_locations(points);
        Some(pattern)
    }

    pub(crate) fn raw<'a>(
        &self,
        points: &'a [vk::SampleLocationEXT],
    ) -> Option<vk::PipelineSampleLocationsStateCreateInfoEXT<'a>> {
        let info = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
            .sample_locations_enable(self.is_on)
            .sample_locations_info(self.raw_pattern(points)?);
        Some(info)
    }
}

//! What the driver made of a pipeline.

use std::ffi::{CStr, FromBytesUntilNulError};
use std::fmt;

use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};
use ashpipe_layout::VulkanError;

use super::Functions;
use crate::error::Result;

/// One program that the driver compiled for a pipeline, from one stage or several.
/// [`Pipeline::executables`](crate::Pipeline::executables) lists them.
#[doc(alias = "VkPipelineExecutablePropertiesKHR")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Executable {
    /// The driver's name for the executable.
    pub name: String,
    /// The driver's description of the executable.
    pub description: String,
    /// The shader stages that the executable was compiled from.
    pub stages: vk::ShaderStageFlags,
    /// The size of the executable's subgroups, or 0 if it has none.
    #[doc(alias = "subgroupSize")]
    pub subgroup_size: u32,
    /// Statistics such as the numbers of registers and spills. Each driver has its own.
    pub statistics: Vec<ExecutableStatistic>,
}

/// One statistic that the driver reports about an [`Executable`].
#[doc(alias = "VkPipelineExecutableStatisticKHR")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExecutableStatistic {
    /// The driver's name for the statistic.
    pub name: String,
    /// The driver's description of the statistic.
    pub description: String,
    /// The value of the statistic.
    pub value: StatisticValue,
}

/// The value of an [`ExecutableStatistic`]. It displays as the bare value.
#[doc(alias = "VkPipelineExecutableStatisticValueKHR")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StatisticValue {
    /// A value of the format `BOOL32`.
    Bool(bool),
    /// A value of the format `INT64`.
    Signed(i64),
    /// A value of the format `UINT64`.
    Unsigned(u64),
    /// A value of the format `FLOAT64`.
    Float(f64),
}

impl fmt::Display for StatisticValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

/// # Safety
///
/// `pipeline` is alive on the device of `functions`, and was created to capture statistics.
pub(crate) unsafe fn executables(
    functions: &Functions,
    pipeline: vk::Pipeline,
) -> Result<Vec<Executable>> {
    let asked = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the caller's promise, and that flag needs the feature.
    let listed = unsafe { functions.executables.get_pipeline_executable_properties(&asked) }
        .map_err(VulkanError::of("vkGetPipelineExecutablePropertiesKHR"))?;
    let mut executables = Vec::new();
    for (index, executable) in (0..).zip(&listed) {
        let asked =
            vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        // SAFETY: as above, and the driver has just listed this index.
        let statistics =
            unsafe { functions.executables.get_pipeline_executable_statistics(&asked) }
                .map_err(VulkanError::of("vkGetPipelineExecutableStatisticsKHR"))?;
        executables.push(Executable {
            name: text(executable.name_as_c_str()),
            description: text(executable.description_as_c_str()),
            stages: executable.stages,
            subgroup_size: executable.subgroup_size,
            statistics: statistics.iter().filter_map(statistic).collect(),
        });
    }
    Ok(executables)
}

/// `None` for a format that is newer than ashpipe.
fn statistic(raw: &vk::PipelineExecutableStatisticKHR) -> Option<ExecutableStatistic> {
    // SAFETY: the format says which member the driver wrote.
    let value = unsafe {
        match raw.format {
            Format::BOOL32 => StatisticValue::Bool(raw.value.b32 != vk::FALSE),
            Format::INT64 => StatisticValue::Signed(raw.value.i64),
            Format::UINT64 => StatisticValue::Unsigned(raw.value.u64),
            Format::FLOAT64 => StatisticValue::Float(raw.value.f64),
            _ => return None,
        }
    };
    Some(ExecutableStatistic {
        name: text(raw.name_as_c_str()),
        description: text(raw.description_as_c_str()),
        value,
    })
}

fn text(raw: Result<&CStr, FromBytesUntilNulError>) -> String {
    raw.unwrap_or_default().to_string_lossy().into_owned()
}

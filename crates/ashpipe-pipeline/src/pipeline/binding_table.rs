//! Laying out a shader binding table.

use ash::vk;
use ashpipe_layout::{Limits, PipelineKind};

use super::Pipeline;
use crate::error::{BuildErrorKind, Result};
use crate::plan::GroupKind;

const KINDS: [GroupKind; 4] =
    [GroupKind::RayGen, GroupKind::Miss, GroupKind::Hit, GroupKind::Callable];

#[derive(Clone, Debug)]
struct Record {
    group: usize,
    data: Vec<u8>,
}

/// The four regions of a [`BindingTable`], as `vkCmdTraceRaysKHR` takes them. A region with no
/// records is all zeros.
#[doc(alias = "VkStridedDeviceAddressRegionKHR")]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Regions {
    /// The `pRaygenShaderBindingTable`, which is exactly one record.
    #[doc(alias = "pRaygenShaderBindingTable")]
    pub raygen: vk::StridedDeviceAddressRegionKHR,
    /// The `pMissShaderBindingTable`.
    #[doc(alias = "pMissShaderBindingTable")]
    pub miss: vk::StridedDeviceAddressRegionKHR,
    /// The `pHitShaderBindingTable`.
    #[doc(alias = "pHitShaderBindingTable")]
    pub hit: vk::StridedDeviceAddressRegionKHR,
    /// The `pCallableShaderBindingTable`.
    #[doc(alias = "pCallableShaderBindingTable")]
    pub callable: vk::StridedDeviceAddressRegionKHR,
}

/// The contents of a shader binding table, laid out as its device requires.
///
/// A region starts with one record for each group of its kind, with no data. Copy
/// [`to_bytes`](Self::to_bytes) to an address that is a multiple of [`alignment`](Self::alignment),
/// in a buffer with `SHADER_BINDING_TABLE_KHR` usage, and trace with [`regions`](Self::regions).
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{BindingTable, GroupKind};
///
/// # fn upload(bytes: &[u8], alignment: u64) -> u64 { 0 }
/// # fn f(pipeline: &ashpipe_pipeline::Pipeline) -> Result<(), ashpipe_pipeline::BuildError> {
/// // Two materials share hit group 0, each with its own number as its shader record.
/// let materials = [(0, 7u32.to_ne_bytes()), (0, 8u32.to_ne_bytes())];
/// let table = BindingTable::new(pipeline)?.records(GroupKind::Hit, materials);
///
/// let address = upload(&table.to_bytes()?, table.alignment()); // This function is yours.
/// let regions = table.regions(address, 0).expect("there is a ray generation shader");
/// assert_eq!(regions.hit.size, 2 * regions.hit.stride);
/// # Ok(()) }
/// ```
#[doc(alias = "SBT", alias = "ShaderBindingTable")]
#[derive(Clone, Debug)]
#[must_use]
pub struct BindingTable {
    pipeline: Pipeline,
    /// By [`GroupKind`].
    regions: [Vec<Record>; 4],
}

impl BindingTable {
    /// Creates the table of a ray-tracing pipeline, with one record for each group and no data.
    ///
    /// # Errors
    ///
    /// Returns [`State`](BuildErrorKind::State) if `pipeline` is not a ray-tracing pipeline.
    pub fn new(pipeline: &Pipeline) -> Result<Self> {
        if pipeline.kind() != PipelineKind::RayTracing {
            let problem = format!("a {} pipeline has no binding table", pipeline.kind());
            return Err(BuildErrorKind::state(problem).into());
        }
        let mut table = Self { pipeline: pipeline.clone(), regions: Default::default() };
        for kind in KINDS {
            for group in 0..pipeline.group_count(kind) {
                table.regions[kind as usize].push(Record { group, data: Vec::new() });
            }
        }
        Ok(table)
    }

    fn limits(&self) -> &Limits {
        self.pipeline.layout().device().limits()
    }

    fn properties(&self) -> &vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static> {
        &self.limits().properties().ray_tracing_pipeline
    }

    /// Replaces the records of one region. By default it has one for each group, with no data.
    ///
    /// Each record is the number of a group of that `kind`, and the data that the group's shaders
    /// see as their shader record. A group may have several records.
    pub fn records<D: AsRef<[u8]>>(
        mut self,
        kind: GroupKind,
        records: impl IntoIterator<Item = (usize, D)>,
    ) -> Self {
        let records =
            records.into_iter().map(|(group, data)| Record { group, data: data.as_ref().to_vec() });
        self.regions[kind as usize] = records.collect();
        self
    }

    /// Returns the pipeline that the table is for.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Returns `shaderGroupBaseAlignment`, which the table's device address must be a multiple of.
    #[doc(alias = "shaderGroupBaseAlignment")]
    pub fn alignment(&self) -> u64 {
        self.properties().shader_group_base_alignment.into()
    }

    /// Each region, with its offset in place of an address.
    fn layout(&self) -> [vk::StridedDeviceAddressRegionKHR; 4] {
        let mut regions = [vk::StridedDeviceAddressRegionKHR::default(); 4];
        let mut end = 0u64;
        for kind in KINDS {
            let region = &mut regions[kind as usize];
            region.device_address = end.next_multiple_of(self.alignment());
            region.stride = self.stride(kind);
            region.size = region.stride * self.regions[kind as usize].len() as u64;
            end = region.device_address + region.size;
        }
        regions
    }

    /// All the records of a region are as long as its longest.
    fn stride(&self, kind: GroupKind) -> u64 {
        let records = &self.regions[kind as usize];
        let data = records.iter().map(|record| record.data.len() as u64).max().unwrap_or(0);
        // Any raygen record can be where a region starts.
        let alignment = match kind {
            GroupKind::RayGen => self.alignment(),
            _ => self.properties().shader_group_handle_alignment.into(),
        };
        (u64::from(self.properties().shader_group_handle_size) + data).next_multiple_of(alignment)
    }

    /// Returns the bytes of the table: each record's group handle and data, with their padding.
    ///
    /// # Errors
    ///
    /// - [`State`](BuildErrorKind::State) if a record names a group that the pipeline does not
    ///   have, or has less data than the group's shaders declare.
    /// - [`Limit`](BuildErrorKind::Limit) if a region's stride exceeds `maxShaderGroupStride`.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for (kind, region) in KINDS.into_iter().zip(self.layout()) {
            let limit = ("maxShaderGroupStride", self.properties().max_shader_group_stride);
            self.limits().check(region.stride, limit, |stride| {
                format!("a {kind:?} record of {stride} bytes")
            })?;
            for (record, index) in self.regions[kind as usize].iter().zip(0..) {
                bytes.resize((region.device_address + index * region.stride) as usize, 0);
                bytes.extend(self.checked_handle(kind, record)?);
                bytes.extend(&record.data);
            }
            bytes.resize((region.device_address + region.size) as usize, 0);
        }
        Ok(bytes)
    }

    fn checked_handle(&self, kind: GroupKind, Record { group, data }: &Record) -> Result<&[u8]> {
        let Some(handle) = self.pipeline.group_handle(kind, *group) else {
            let count = self.pipeline.group_count(kind);
            return Err(BuildErrorKind::state(format!(
                "there is no {kind:?} group {group}; the pipeline has {count}"
            ))
            .into());
        };
        for entry in self.pipeline.group_entries(kind, *group) {
            if let Some(block) = entry.shader_record()
                && block.size() > data.len() as u64
            {
                let needed = block.size();
                let given = data.len();
                let problem = format!(
                    "shader record {block} of the {entry} takes {needed} bytes, but a record of {kind:?} group {group} has {given}"
                );
                return Err(BuildErrorKind::state(problem).into());
            }
        }
        Ok(handle)
    }

    /// Returns the regions of the table at `address`, for tracing with ray generation record number
    /// `raygen`, or `None` if there is no such record.
    pub fn regions(&self, address: vk::DeviceAddress, raygen: usize) -> Option<Regions> {
        self.regions[GroupKind::RayGen as usize].get(raygen)?;
        let mut regions = self.layout();
        for region in &mut regions {
            if region.size == 0 {
                *region = vk::StridedDeviceAddressRegionKHR::default();
            } else {
                region.device_address += address;
            }
        }
        // The raygen region is exactly one record (04023).
        let first = &mut regions[GroupKind::RayGen as usize];
        first.device_address += raygen as u64 * first.stride;
        first.size = first.stride;
        let [raygen, miss, hit, callable] = regions;
        Some(Regions { raygen, miss, hit, callable })
    }
}

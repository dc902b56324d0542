//! Shader binding tables on the device.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use ashpipe_pipeline::{BindingTable, GroupKind};
use foldhash::HashSet;

#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::{Buffer, BufferDescription, Device, Result};

impl Device {
    /// Uploads a shader binding table to a buffer, to [trace rays](crate::Commands::rays) with.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::BuildFailed`] if a record has less data than its shaders declare.
    /// - [`ErrorCode::WrongDevice`] if its pipeline is another device's.
    /// - [`ErrorCode::MissingFeature`] without `bufferDeviceAddress`.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    pub fn shader_table(&self, table: BindingTable) -> Result<ShaderTable> {
        ensure!(
            *table.pipeline().layout().device() == self.gpu().shared,
            WrongDevice,
            "the binding table's pipeline belongs to another device"
        );
        let bytes = table.to_bytes()?;
        let description = BufferDescription::default()
            .usage(Usage::SHADER_BINDING_TABLE_KHR | Usage::SHADER_DEVICE_ADDRESS);
        let mut buffer = self.buffer_with(description.aligned(table.alignment()), &bytes)?;
        let size = self.context().abilities().ray_tracing_pipeline().shader_group_handle_size;
        buffer.handles = Some(Arc::new(Handles::new(&table, &bytes, size.into())));
        Ok(ShaderTable { address: buffer.address()?, buffer, table })
    }
}

/// A ray-tracing pipeline's [`BindingTable`], in a buffer on the device.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{AccelerationStructure, BindingTable, Device, Pipeline};
/// # fn f(device: &Device, pipeline: &Pipeline, scene: &AccelerationStructure) -> ashpipe::Result {
/// let table = device.shader_table(BindingTable::new(pipeline)?)?;
/// device.run(|cmd| cmd.rays(&table).bind("scene", scene).trace([640, 480, 1]))
/// # }
/// ```
#[doc(alias = "SBT")]
#[derive(Clone, Debug)]
pub struct ShaderTable {
    pub(crate) table: BindingTable,
    pub(crate) buffer: Buffer,
    pub(crate) address: vk::DeviceAddress,
}

impl ShaderTable {
    /// Returns the table as it was given, which knows its pipeline and its regions.
    pub fn table(&self) -> &BindingTable {
        &self.table
    }

    /// Returns the buffer that holds the table.
    ///
    /// The records' data may be overwritten. The handle that starts each record may only be
    /// replaced, by `write`, with a handle that its region had when the table was made.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}

/// Where a table's group handles lie. The GPU jumps to them, so they must stay valid.
pub(crate) struct Handles {
    /// The bytes of one handle.
    size: u64,
    regions: Vec<Region>,
}

/// The records of one kind of group. Each starts with a handle.
struct Region {
    kind: GroupKind,
    bytes: Range<u64>,
    stride: u64,
    /// The handles that it was made with. Only these are known to be of its kind, and to have room
    /// for their data in its records.
    valid: HashSet<Box<[u8]>>,
}

impl Handles {
    fn new(table: &BindingTable, bytes: &[u8], size: u64) -> Self {
        let mut handles = Self { size, regions: Vec::new() };
        // With no raygen record, the table can never be traced with.
        let Some(first) = table.regions(0, 0) else { return handles };
        // Vulkan's raygen region is one record, so it is widened here to cover them all.
        let raygens = (0..).take_while(|&record| table.regions(0, record).is_some()).count();
        for (kind, region) in [
            (GroupKind::RayGen, first.raygen.size(raygens as u64 * first.raygen.stride)),
            (GroupKind::Miss, first.miss),
            (GroupKind::Hit, first.hit),
            (GroupKind::Callable, first.callable),
        ] {
            if region.size == 0 {
                continue;
            }
            // The regions are those of a table at address 0, so their addresses are offsets.
            let start = region.device_address;
            let records =
                bytes[start as usize..][..region.size as usize].chunks(region.stride as usize);
            let valid = records.map(|record| record[..size as usize].into()).collect();
            let bytes = start..start + region.size;
            handles.regions.push(Region { kind, bytes, stride: region.stride, valid });
        }
        handles
    }

    /// Checks that the table stays valid if `bytes` are replaced by `data`, or by anything.
    pub(super) fn check_write(&self, bytes: Range<u64>, data: Option<&[u8]>) -> Result {
        for region in &self.regions {
            // Only the records that the write touches are visited.
            let first = bytes.start.saturating_sub(region.bytes.start) / region.stride;
            for record in first.. {
                let start = region.bytes.start + record * region.stride;
                if bytes.is_empty() || start >= bytes.end.min(region.bytes.end) {
                    break;
                }
                // The write starts in this record's data, past its handle.
                if start + self.size <= bytes.start {
                    continue;
                }
                let handle = self.written_handle(start, bytes.start, data);
                ensure!(
                    handle.is_some_and(|handle| region.valid.contains(handle)),
                    InvalidArgument,
                    "bytes {bytes:?} of a shader table cannot be overwritten: they would spoil \
                     the group handle of {:?} record {record}; write only the data after it, or \
                     make another table",
                    region.kind
                );
            }
        }
        Ok(())
    }

    /// What the handle at byte `start` becomes when `data` is written at byte `offset`. `None` if
    /// the data is unknown, or covers only part of the handle.
    fn written_handle<'a>(
        &self,
        start: u64,
        offset: u64,
        data: Option<&'a [u8]>,
    ) -> Option<&'a [u8]> {
        let within_data = start.checked_sub(offset)?;
        let rest = data?.get(within_data as usize..)?;
        rest.get(..self.size as usize)
    }
}

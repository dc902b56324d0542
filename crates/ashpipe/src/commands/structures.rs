//! Building acceleration structures.

use std::sync::Arc;

use ash::vk::{
    self, AccelerationStructureTypeKHR as Level, BuildAccelerationStructureFlagsKHR as Flags,
    BuildAccelerationStructureModeKHR as Mode, PipelineStageFlags2 as Stages,
};

#[cfg(doc)]
use crate::ErrorCode;
use crate::error::ensure;
use crate::queue::Build;
use crate::resource::{Inputs, Structure};
use crate::track::Need;
use crate::{AccelerationStructure, Commands, Result, StructureInput};

const READ: Need = Need::read(Stages::ACCELERATION_STRUCTURE_BUILD_KHR);
const WRITE: Need = Need::write(Stages::ACCELERATION_STRUCTURE_BUILD_KHR);

impl Commands<'_> {
    /// Creates an acceleration structure, and records its build. Later commands of this recording
    /// can use it at once, and anything else can once the recording has been submitted.
    ///
    /// `flags` may prefer a fast trace or a fast build, ask for `LOW_MEMORY`, and `ALLOW_UPDATE`,
    /// which a [refit](Self::refit_structure) needs. Bottom levels that are built in a row get no
    /// barriers between them.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::MissingFeature`] without `accelerationStructure`, or for `ALLOW_DATA_ACCESS`
    ///   without `rayTracingPositionFetch`.
    /// - [`ErrorCode::InvalidArgument`] if flags are unknown or contradict each other, triangles
    ///   and boxes are mixed, a box is inverted, or an instance is of a top level or has no inverse
    ///   transform.
    /// - [`ErrorCode::OutOfRange`] if an index is past the positions, a range is not within its
    ///   buffer, or an instance's index needs over 24 bits.
    /// - [`ErrorCode::MissingUsage`], [`ErrorCode::Misaligned`] or [`ErrorCode::WrongSize`] if the
    ///   input is not whole, aligned primitives in a buffer for builds.
    /// - [`ErrorCode::UnsupportedFormat`] if the device takes no positions of that format.
    /// - [`ErrorCode::LimitExceeded`] if there are too many geometries, primitives or instances.
    /// - [`ErrorCode::StructureNotBuilt`] if another recording builds a bottom level, and has not
    ///   been submitted.
    ///
    /// It can also fail [as any command can](crate::Commands#errors).
    #[doc(alias = "vkCmdBuildAccelerationStructuresKHR")]
    pub fn build_structure(
        &mut self,
        input: StructureInput<'_>,
        flags: vk::BuildAccelerationStructureFlagsKHR,
    ) -> Result<AccelerationStructure> {
        let inputs = Inputs::new(self.device, input)?;
        let structure = Structure::new(self.device, &inputs, flags)?;
        self.record_build(&structure, inputs, Mode::BUILD)?;
        Ok(AccelerationStructure(structure))
    }

    /// Updates a structure in place, with the mode `UPDATE`, after its positions, boxes or
    /// instances have moved. That is much quicker than a build, but rays get slower as things move
    /// further from where they were built.
    ///
    /// All else of `input` must be as it was: the counts, formats, flags and indices, and which
    /// primitives are inactive. That is checked, except for what a buffer holds. Instances may be
    /// of other bottom levels.
    ///
    /// After a bottom level has changed, refit or rebuild its top levels before tracing them.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::MissingUsage`] if it was built without `ALLOW_UPDATE`. It also fails as
    /// [`rebuild_structure`](Self::rebuild_structure) does.
    pub fn refit_structure(
        &mut self,
        structure: &AccelerationStructure,
        input: StructureInput<'_>,
    ) -> Result {
        ensure!(
            structure.0.flags.contains(Flags::ALLOW_UPDATE),
            MissingUsage,
            "only a structure that was built with the flag ALLOW_UPDATE can be refitted; give \
             `build_structure` that flag, or use `rebuild_structure`"
        );
        self.change_structure(&structure.0, input, Mode::UPDATE)
    }

    /// Builds a structure anew in place, from an `input` such as
    /// [`refit_structure`](Self::refit_structure) takes, so that rays are as quick as at first.
    ///
    /// That needs no flag. The structure keeps its address, and sets that hold it stay valid.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::StructureMismatch`] if `input` has other counts, formats, flags or indices
    ///   than before.
    /// - [`ErrorCode::StructureNotBuilt`] if another recording first builds it, and has not been
    ///   submitted.
    ///
    /// `input` is checked as in [`build_structure`](Self::build_structure).
    pub fn rebuild_structure(
        &mut self,
        structure: &AccelerationStructure,
        input: StructureInput<'_>,
    ) -> Result {
        self.change_structure(&structure.0, input, Mode::BUILD)
    }

    fn change_structure(
        &mut self,
        structure: &Arc<Structure>,
        input: StructureInput,
        mode: Mode,
    ) -> Result {
        structure.check_usable(self.device, Some(&self.record))?;
        let inputs = Inputs::new(self.device, input)?;
        structure.check_same_shape(&inputs)?;
        self.record_build(structure, inputs, mode)
    }

    /// `structure` was made for inputs of this shape.
    fn record_build(&mut self, structure: &Arc<Structure>, inputs: Inputs, mode: Mode) -> Result {
        let device = self.device;
        for AccelerationStructure(bottom) in inputs.instanced.iter() {
            ensure!(
                bottom.level == Level::BOTTOM_LEVEL,
                InvalidArgument,
                "an instance must be of a bottom-level structure, such as `Device::bottom_level` \
                 makes"
            );
            bottom.check_usable(device, Some(&self.record))?;
        }
        let sizes = structure.sizes;
        let size =
            if mode == Mode::UPDATE { sizes.update_scratch_size } else { sizes.build_scratch_size };
        let properties = device.context().abilities().acceleration_structure();
        let alignment = properties.min_acceleration_structure_scratch_offset_alignment.into();
        let scratch =
            device.addressed_buffer(size, vk::BufferUsageFlags::STORAGE_BUFFER, alignment)?;

        let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(structure.level)
            .flags(structure.flags)
            .mode(mode)
            .dst_acceleration_structure(structure.raw)
            .geometries(&inputs.geometries)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch.address()? });
        if mode == Mode::UPDATE {
            info.src_acceleration_structure = structure.raw;
        }
        let whole = vk::AccelerationStructureBuildRangeInfoKHR::default();
        let ranges: Vec<_> =
            inputs.shapes.iter().map(|shape| whole.primitive_count(shape.primitives)).collect();

        self.ordered(|cmd| {
            for (buffer, bytes) in &inputs.reads {
                cmd.need_buffer(buffer.range(bytes.clone()), READ)?;
            }
            cmd.need_buffer(scratch.range(..), WRITE)?;
            let resources = &mut cmd.record.resources;
            resources.need_buffer(&structure.storage, 0..1, WRITE)?;
            let family = resources.index(&structure.family)?;
            resources.tracker.need(family, 0..1, WRITE);
            // One bottom level has nothing to do with another.
            if structure.level == Level::BOTTOM_LEVEL {
                resources.tracker.allow_any_order(family, 0..1);
            }
            Ok(())
        })?;
        // SAFETY: the inputs were checked against the structure, and the recording holds and has
        // ordered all that the build touches.
        unsafe {
            device.gpu().structures.cmd_build_acceleration_structures(
                self.buffer,
                &[info],
                &[&ranges],
            )
        };
        self.record.add_build(Build { structure: structure.clone(), instanced: inputs.instanced });
        Ok(())
    }
}

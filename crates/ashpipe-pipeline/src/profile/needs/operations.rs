//! What a module's operations need of a device, where no capability tells. Five-digit numbers are
//! the ends of valid usage ids.

use ashpipe_reflect::{AtomicKind, FloatMode, Operation, ScalarType, StorageClass};

use crate::profile::{Feature as F, Property, Requirements};

impl Requirements {
    pub(super) fn add_operation(&mut self, operation: Operation) {
        match operation {
            Operation::LocalSizeId => self.need(F::MAINTENANCE4, "execution mode LocalSizeId"),
            Operation::WorkgroupInitializer => {
                self.need(F::SHADER_ZERO_INITIALIZE_WORKGROUP_MEMORY, "initialized shared memory");
            }
            Operation::SubgroupExtendedTypes => self.need(
                F::SHADER_SUBGROUP_EXTENDED_TYPES,
                "subgroup operations on 8-, 16- or 64-bit integers or f16",
            ),
            Operation::SubgroupClock => self.need(F::SHADER_SUBGROUP_CLOCK, "the subgroup's clock"),
            Operation::DeviceClock => self.need(F::SHADER_DEVICE_CLOCK, "the device's clock"),
            Operation::WideAtomic(kind, ty, class) => {
                if let Some(feature) = atomic_feature(kind, ty, class) {
                    self.need(feature, format!("atomics on {ty} in storage class {class}"));
                }
            }
            Operation::OtherWidthBits => {
                self.need(F::MAINTENANCE9, "bit operations on integers of other than 32 bits");
            }
            Operation::VaryingTexelOffset => {
                self.need(F::MAINTENANCE8, "a texel offset that is not constant");
            }
            Operation::DynamicBroadcast => {
                let reason = "a subgroup broadcast whose source is not constant";
                self.need(F::SUBGROUP_BROADCAST_DYNAMIC_ID, reason);
            }
            Operation::ClusteredRotate => {
                self.need(F::SHADER_SUBGROUP_ROTATE_CLUSTERED, "rotating within clusters");
            }
            Operation::FusedMultiplyAdd(ty) => {
                let feature = match ty.bits() {
                    16 => F::SHADER_FMA_FLOAT16,
                    32 => F::SHADER_FMA_FLOAT32,
                    _ => F::SHADER_FMA_FLOAT64,
                };
                self.need(feature, format!("a fused multiply-add of {ty}"));
            }
            // 09559 to 09564.
            Operation::SpecialFloatsKept(bits @ (16 | 32 | 64)) => {
                let mode = FloatMode::SignedZeroInfNanPreserve;
                let reason = "fast math that keeps signed zeros, infinities or NaNs";
                self.need_property(Property::FloatControl { mode, bits }, reason);
            }
            Operation::VectorAccumulation(ty) => {
                let name = match ty {
                    ScalarType::F16 => "cooperativeVectorTrainingFloat16Accumulation",
                    _ => "cooperativeVectorTrainingFloat32Accumulation",
                };
                self.need_property(Property::Named(name), "accumulating a cooperative vector");
            }
            // The rest depend on the pipeline or on what is enabled, and planning sees to them.
            _ => {}
        }
    }
}

/// The capabilities for atomics accept the feature of any storage class, but the operation does
/// not (06278, 06279, 06284-06288).
fn atomic_feature(kind: AtomicKind, ty: ScalarType, class: StorageClass) -> Option<F> {
    use AtomicKind::{Basic, FloatAdd, FloatMinMax};
    use ScalarType::{F16, F32, F64, I64, U64};
    #[rustfmt::skip]
    let (buffer, shared, image) = match (ty, kind) {
        (I64 | U64, Basic) => (F::SHADER_BUFFER_INT64_ATOMICS, F::SHADER_SHARED_INT64_ATOMICS, Some(F::SHADER_IMAGE_INT64_ATOMICS)),
        (F16, Basic) => (F::SHADER_BUFFER_FLOAT16_ATOMICS, F::SHADER_SHARED_FLOAT16_ATOMICS, None),
        (F16, FloatAdd) => (F::SHADER_BUFFER_FLOAT16_ATOMIC_ADD, F::SHADER_SHARED_FLOAT16_ATOMIC_ADD, None),
        (F16, FloatMinMax) => (F::SHADER_BUFFER_FLOAT16_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT16_ATOMIC_MIN_MAX, None),
        (F32, Basic) => (F::SHADER_BUFFER_FLOAT32_ATOMICS, F::SHADER_SHARED_FLOAT32_ATOMICS, Some(F::SHADER_IMAGE_FLOAT32_ATOMICS)),
        (F32, FloatAdd) => (F::SHADER_BUFFER_FLOAT32_ATOMIC_ADD, F::SHADER_SHARED_FLOAT32_ATOMIC_ADD, Some(F::SHADER_IMAGE_FLOAT32_ATOMIC_ADD)),
        (F32, FloatMinMax) => (F::SHADER_BUFFER_FLOAT32_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT32_ATOMIC_MIN_MAX, Some(F::SHADER_IMAGE_FLOAT32_ATOMIC_MIN_MAX)),
        (F64, Basic) => (F::SHADER_BUFFER_FLOAT64_ATOMICS, F::SHADER_SHARED_FLOAT64_ATOMICS, None),
        (F64, FloatAdd) => (F::SHADER_BUFFER_FLOAT64_ATOMIC_ADD, F::SHADER_SHARED_FLOAT64_ATOMIC_ADD, None),
        (F64, FloatMinMax) => (F::SHADER_BUFFER_FLOAT64_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT64_ATOMIC_MIN_MAX, None),
        _ => return None,
    };
    match class {
        StorageClass::UNIFORM
        | StorageClass::STORAGE_BUFFER
        | StorageClass::PHYSICAL_STORAGE_BUFFER => Some(buffer),
        StorageClass::WORKGROUP => Some(shared),
        StorageClass::IMAGE => image,
        _ => None,
    }
}

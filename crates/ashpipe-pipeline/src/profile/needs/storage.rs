//! What the types of a module's variables need of a device. Five-digit numbers are the ends of valid
//! usage ids.

use ashpipe_reflect::{
    Capability, DescriptorKind, Module, ScalarType, StorageClass, Type, TypeKind,
};
use foldhash::HashMap;

use crate::profile::{Feature as F, Requirements};

/// With one of these, a narrow type can be stored without any capability that says so: `Float16`,
/// `Int16`, `Int8`, `Float8EXT` and `BFloat16TypeKHR`.
const NARROW_ARITHMETIC: [u32; 5] = [9, 22, 39, 4212, 5116];

/// Such memory may be reached in wider units, which needs nothing.
const UNTYPED_POINTERS: Capability = Capability::from_raw(4473);

impl Requirements {
    /// 06328 to 06333, 10756, 10757, 11161 and 11162.
    pub(super) fn add_narrow_storage(&mut self, module: &Module) {
        let capabilities = module.capabilities();
        if !capabilities.iter().any(|capability| NARROW_ARITHMETIC.contains(&capability.as_raw()))
            || capabilities.contains(&UNTYPED_POINTERS)
        {
            return;
        }
        let mut scalars = Scalars::default();
        for block in module.blocks() {
            // An old storage buffer is in the class of uniform buffers.
            let mut class = block.storage_class();
            if block.resource().is_some_and(|buffer| buffer.kind() == DescriptorKind::StorageBuffer)
            {
                class = StorageClass::STORAGE_BUFFER;
            }
            self.add_stored(scalars.unusual_in(block.ty()), class);
        }
        for (class, ty) in module.variable_types() {
            let is_shared_block = class == StorageClass::WORKGROUP && ty.is_block();
            if is_shared_block || matches!(class, StorageClass::INPUT | StorageClass::OUTPUT) {
                self.add_stored(scalars.unusual_in(ty), class);
            }
        }
        for ty in module.types() {
            if let TypeKind::Pointer { class, pointee: Some(pointee), .. } = ty.kind()
                && class == StorageClass::PHYSICAL_STORAGE_BUFFER
            {
                self.add_stored(scalars.unusual_in(pointee), class);
            }
        }
    }

    fn add_stored(&mut self, scalars: Vec<ScalarType>, class: StorageClass) {
        for scalar in scalars {
            if let Some(feature) = storage_feature(scalar, class) {
                self.need(feature, format!("{scalar} in storage class {class}"));
            }
        }
    }

    /// 11806.
    pub(super) fn add_unsized_uniforms(&mut self, module: &Module) {
        for buffer in module.uniform_blocks() {
            if let Some(block) = buffer.block()
                && let Some(last) = block.members().last()
                && matches!(last.ty().kind(), TypeKind::Array { length: None, .. })
            {
                let reason = format!("the runtime array that ends {buffer}");
                self.need(F::SHADER_UNIFORM_BUFFER_UNSIZED_ARRAY, reason);
            }
        }
    }
}

pub(super) fn storage_feature(scalar: ScalarType, class: StorageClass) -> Option<F> {
    use StorageClass as Class;
    Some(match (class, scalar.bits()) {
        (Class::INPUT | Class::OUTPUT, 16) => F::STORAGE_INPUT_OUTPUT16,
        (Class::PUSH_CONSTANT, 8) => F::STORAGE_PUSH_CONSTANT8,
        (Class::PUSH_CONSTANT, 16) => F::STORAGE_PUSH_CONSTANT16,
        (Class::UNIFORM, 8) => F::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS,
        (Class::UNIFORM, 16) => F::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS,
        (Class::WORKGROUP, 8) => F::WORKGROUP_MEMORY_EXPLICIT_LAYOUT8_BIT_ACCESS,
        (Class::WORKGROUP, 16) => F::WORKGROUP_MEMORY_EXPLICIT_LAYOUT16_BIT_ACCESS,
        (Class::INPUT | Class::OUTPUT, _) => return None,
        (_, 8) => F::STORAGE_BUFFER8_BIT_ACCESS,
        (_, 16) => F::STORAGE_BUFFER16_BIT_ACCESS,
        _ => return None,
    })
}

/// Finds the scalars of other than 32 bits in the types of one module.
#[derive(Default)]
pub(super) struct Scalars {
    /// By id. Structs that share members would otherwise take exponential time.
    structs: HashMap<u32, Vec<ScalarType>>,
}

impl Scalars {
    /// Each is given once.
    pub(super) fn unusual_in(&mut self, ty: Type) -> Vec<ScalarType> {
        let ty = ty.innermost();
        let mut scalars = Vec::new();
        if !matches!(ty.kind(), TypeKind::Struct) {
            if let Some(scalar) = ty.scalar()
                && scalar != ScalarType::Bool
                && scalar.bits() != 32
            {
                scalars.push(scalar);
            }
            return scalars;
        }
        if let Some(known) = self.structs.get(&ty.id()) {
            return known.clone();
        }
        for member in ty.members() {
            for scalar in self.unusual_in(member.ty()) {
                if !scalars.contains(&scalar) {
                    scalars.push(scalar);
                }
            }
        }
        self.structs.insert(ty.id(), scalars.clone());
        scalars
    }
}

//! What lets descriptions be compared, hashed and stored although they hold floats and ash's
//! enumerations. It is shared with `ashpipe-pipeline`, and is not public API.

use std::hash::{Hash, Hasher};

/// A float that compares by its bits.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Float(pub f32);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// For `#[serde(with)]`: stores ash's enumerations and flags as their numbers.
#[cfg(feature = "__serde")]
pub mod raw {
    use ash::vk;
    use serde::de::DeserializeOwned;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub trait Raw {
        type Number: Serialize + DeserializeOwned;
        fn to_number(&self) -> Self::Number;
        fn from_number(number: Self::Number) -> Self;
    }

    pub fn serialize<T: Raw, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        value.to_number().serialize(serializer)
    }

    pub fn deserialize<'de, T: Raw, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        T::Number::deserialize(deserializer).map(T::from_number)
    }

    macro_rules! raw {
        ($number:ty: $($name:ident)*) => {$(
            impl Raw for vk::$name {
                type Number = $number;
                fn to_number(&self) -> $number {
                    self.as_raw()
                }
                fn from_number(number: $number) -> Self {
                    Self::from_raw(number)
                }
            }
        )*};
    }
    raw!(i32: BlendFactor BlendOp BorderColor CompareOp DescriptorType DynamicState Filter Format
        FrontFace LogicOp PolygonMode PrimitiveTopology SamplerAddressMode SamplerMipmapMode
        StencilOp);
    raw!(u32: ColorComponentFlags CullModeFlags DescriptorBindingFlags
        DescriptorSetLayoutCreateFlags PipelineCreateFlags
        SampleCountFlags ShaderStageFlags);

    impl<T: Raw> Raw for Option<T> {
        type Number = Option<T::Number>;
        fn to_number(&self) -> Self::Number {
            self.as_ref().map(T::to_number)
        }
        fn from_number(number: Self::Number) -> Self {
            number.map(T::from_number)
        }
    }

    impl<T: Raw> Raw for Vec<T> {
        type Number = Vec<T::Number>;
        fn to_number(&self) -> Self::Number {
            self.iter().map(T::to_number).collect()
        }
        fn from_number(numbers: Self::Number) -> Self {
            numbers.into_iter().map(T::from_number).collect()
        }
    }
}

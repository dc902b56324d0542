//! The same jobs, done with raw ash and with other libraries. They expect nothing to fail.

pub(crate) mod graph;
pub(crate) mod raw;
pub(crate) mod vulkano;
pub(crate) mod wgpu;

use std::sync::LazyLock;

use ashpipe::Shader;

macro_rules! words {
    ($($name:ident = $file:literal;)*) => {$(
        pub(crate) static $name: LazyLock<Vec<u32>> = LazyLock::new(|| {
            let bytes = include_bytes!(concat!("../../../../shaders/", $file));
            Shader::from_spirv(bytes).expect("the project's own shader").words().to_vec()
        });
    )*};
}
words! {
    SAXPY = "saxpy.comp.spv";
    VERTEX = "triangle.vert.spv";
    FRAGMENT = "triangle.frag.spv";
    OBJECT_VERTEX = "bench/object.vert.spv";
    OBJECT_FRAGMENT = "bench/object.frag.spv";
    TABLE = "bench/table.comp.spv";
}

/// The value of saxpy's constant 0 in every variant. Constant 1, the bias, tells them apart.
pub(crate) const GROUP_SIZE: u32 = 64;

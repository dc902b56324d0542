//! Shader modules, rewritten as a pipeline needs them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{SharedDevice, VulkanError};
use ashpipe_rewrite::{Change, Pass, rewrite};

use crate::Shader;
use crate::cache::Core;
use crate::error::Result;
use crate::key::Key;

pub(crate) struct ShaderModule {
    device: SharedDevice,
    pub(crate) raw: vk::ShaderModule,
    pub(crate) changes: Vec<Change>,
    /// The original's hash, and the passes with the entry point that they were for.
    key: Box<[u8]>,
}

impl ShaderModule {
    pub(crate) fn get(
        core: &Core,
        shader: &Shader,
        entry_point: usize,
        passes: &[Pass],
    ) -> Result<Arc<Self>> {
        let key = Key::of((shader.hash(), (!passes.is_empty()).then_some((entry_point, passes))));
        core.modules.get_or_make(&key, || {
            let rewritten = (!passes.is_empty())
                .then(|| rewrite(shader.words(), entry_point, passes))
                .transpose()?;
            let words = rewritten.as_ref().map_or(shader.words(), |rewritten| rewritten.words());
            let (info, device) =
                (vk::ShaderModuleCreateInfo::default().code(words), core.driver.device.clone());
            // SAFETY: shaders are trusted to be valid, and the device has what this one declares.
            let raw = unsafe { device.raw().create_shader_module(&info, None) }
                .map_err(VulkanError::of("vkCreateShaderModule"))?;
            core.driver.name(raw, shader.name().as_deref());
            let changes = rewritten.map_or(Vec::new(), |rewritten| rewritten.changes().to_vec());
            Ok(Arc::new(Self { device, raw, changes, key: key.bytes().into() }))
        })
    }
}

impl Hash for ShaderModule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl Drop for ShaderModule {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and any creation that uses it holds this object.
        unsafe { self.device.raw().destroy_shader_module(self.raw, None) };
    }
}

//! What errors call a pipeline once it is built.

use super::Pipeline;
use crate::error::BuildError;

/// These are shared with `ashpipe` alone.
impl Pipeline {
    /// The name that it was first built with, or else its shaders' file names.
    #[doc(hidden)]
    pub fn subject(&self) -> Option<String> {
        if let Some(name) = &self.plan().name {
            return Some(name.clone());
        }
        let mut files = Vec::new();
        for stage in self.plan().stages.iter() {
            if let Some(path) = stage.shader.path()
                && let Some(file) = path.file_name()
            {
                files.push(file.to_string_lossy());
            }
        }
        // One file may be given for several stages.
        files.dedup();
        if files.is_empty() { None } else { Some(files.join(", ")) }
    }

    /// Has an error say that it is about this pipeline.
    #[doc(hidden)]
    pub fn blame(&self, error: BuildError) -> BuildError {
        error.about(self.subject().as_deref())
    }
}

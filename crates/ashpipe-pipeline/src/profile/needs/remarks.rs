//! The extensions that only inform tools. A device needs them for a module as it is, but a pipeline
//! can do without.

use ashpipe_reflect::{Module, Operation};
use ashpipe_rewrite::Pass;

use crate::profile::{Feature, Requirements};

/// Each drops one kind.
pub(crate) const REMARK_PASSES: [Pass; 3] =
    [Pass::DropNonSemantic, Pass::DropForwardReferences, Pass::DropReflection];

pub(super) fn is_remark(extension: &str) -> bool {
    REMARK_PASSES.iter().any(|pass| pass.dropped_extensions().contains(&extension))
}

impl Requirements {
    /// Adds what `module` needs unless it goes through `pass`.
    pub(crate) fn add_remarks(&mut self, module: &Module, pass: Pass) {
        for name in module.extensions() {
            if pass.dropped_extensions().contains(&name) {
                self.add_extension(name);
            }
        }
        if pass == Pass::DropForwardReferences
            && module.operations().contains(&Operation::ForwardReference)
        {
            let reason = "debug information that refers ahead";
            self.need(Feature::SHADER_RELAXED_EXTENDED_INSTRUCTION, reason);
        }
    }
}

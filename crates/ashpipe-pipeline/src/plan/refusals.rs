//! Valid shaders that no pipeline of ashpipe's can hold, whatever the device.

use ashpipe_reflect::{Capability, EntryPoint, Operation};

use crate::error::{BuildErrorKind, Result};

const GRAPH_ARM: Capability = Capability::from_raw(4191);
const SHADER_ENQUEUE_AMDX: Capability = Capability::from_raw(5067);

/// `has_next` tells whether the caller gave a chain, which can hold 64-bit create flags.
pub(super) fn check(entry: EntryPoint, has_next: bool) -> Result<()> {
    let module = entry.module();
    let declares = |capability| module.capabilities().contains(&capability);
    let problem = if declares(Capability::DESCRIPTOR_HEAP) {
        "takes its descriptors from a heap, which a pipeline with a layout cannot"
    } else if declares(GRAPH_ARM) {
        "shares its module with a data graph, which a shader module cannot hold"
    } else if declares(SHADER_ENQUEUE_AMDX) {
        "is a node of an execution graph, which is another kind of pipeline"
    } else if module.operations().contains(&Operation::WideIndex)
        && !entry.modes().wide_indexing
        && !has_next
    {
        "indexes with 64 bits, but lacks the execution mode Shader64BitIndexingEXT"
    } else {
        return Ok(());
    };
    Err(BuildErrorKind::state(format!("the {entry} {problem}")).into())
}

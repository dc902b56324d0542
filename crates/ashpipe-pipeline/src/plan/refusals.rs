//! Valid shaders that no pipeline of ashpipe's can hold, whatever the device.

use ash::vk;
use ashpipe_reflect::{Capability, EntryPoint, Operation};

use super::ShaderStage;
use super::flags::WIDE_INDEXING;
use crate::error::{BuildError, BuildErrorKind, Result};
use crate::request::Request;

const GRAPH_ARM: Capability = Capability::from_raw(4191);
const SHADER_ENQUEUE_AMDX: Capability = Capability::from_raw(5067);

pub(super) fn check(entry: EntryPoint, request: &Request) -> Result<()> {
    let module = entry.module();
    let declares = |capability| module.capabilities().contains(&capability);
    let problem = if declares(GRAPH_ARM) {
        "shares its module with a data graph, which a shader module cannot hold"
    } else if declares(SHADER_ENQUEUE_AMDX) {
        "is a node of an execution graph, which is another kind of pipeline"
    } else if module.operations().contains(&Operation::WideIndex)
        && !entry.modes().wide_indexing
        && !has_wide_flag(request)
    {
        "indexes with 64 bits, but lacks the execution mode Shader64BitIndexingEXT, and the \
         pipeline the flag 64_BIT_INDEXING"
    } else {
        return Ok(());
    };
    let error = BuildError::from(BuildErrorKind::state(format!("the {entry} {problem}")));
    Err(error.at(entry.position().as_slice()))
}

fn has_wide_flag(request: &Request) -> bool {
    let chained = request.foreign().chains.flags().unwrap_or_default();
    (chained | request.options().checked_flags).contains(WIDE_INDEXING)
}

/// Vulkan allows only one of each struct in a chain.
pub(super) fn check_chain(stage: &ShaderStage) -> Result<()> {
    let size = vk::StructureType::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
    if stage.subgroups.size.is_some() && stage.next.is_some_and(|next| next.holds(size)) {
        let problem = format!(
            "the {} has a subgroup size in its chain, but the builder sets one too",
            stage.entry()
        );
        return Err(BuildErrorKind::state(problem).into());
    }
    Ok(())
}

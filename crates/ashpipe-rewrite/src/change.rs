//! What a rewrite did.

use std::fmt;

use ashpipe_reflect::{Capability, Scalar};
use rspirv::spirv::SourceLanguage;

/// One change that a rewrite made to a module. It displays as a phrase, such as
/// `folded 2 constant expressions`.
///
/// Items are named ready for display: `` `name` `` with control characters escaped, or `%id`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// A specialization constant became a plain constant.
    #[non_exhaustive]
    ConstantFrozen {
        /// The constant's name and `SpecId`, for display.
        constant: String,
        /// The `SpecId` that it had.
        id: u32,
        /// The value that it was frozen at.
        value: Scalar,
    },
    /// Specialized composites, operations and constants without a `SpecId` became plain constants.
    #[non_exhaustive]
    ExpressionsFolded {
        /// The number of them.
        count: usize,
    },
    /// A write to the `PointSize` built-in was added.
    #[non_exhaustive]
    PointSizeWritten {
        /// Whether the output variable had to be added too.
        declared: bool,
    },
    /// This capability was added to the module.
    CapabilityAdded(Capability),
    /// `FragDepth` is clamped between two `f32` push constants.
    #[non_exhaustive]
    FragDepthClamped {
        /// The byte offset of the first bound. The second is at `offset + 4`.
        offset: u32,
    },
    /// A fragment input, or a member of one, was decorated `Flat`.
    #[non_exhaustive]
    FlatAdded {
        /// The name of the input or member.
        input: String,
    },
    /// A scalar `SampleMask` became an array of one element.
    #[non_exhaustive]
    SampleMaskArrayed {
        /// The name of the variable.
        variable: String,
    },
    /// A variable that the entry point never uses was removed from its `OpEntryPoint`.
    #[non_exhaustive]
    Unlisted {
        /// The name of the variable.
        variable: String,
    },
    /// The language in an `OpSource` was replaced by `Unknown`.
    #[non_exhaustive]
    SourceLanguageHidden {
        /// The SPIR-V number of the language that it stated.
        language: u32,
    },
    /// The names of structs that an `OpCopyLogical` copies, and of their members, were removed.
    #[non_exhaustive]
    CopiedNamesDropped {
        /// The number of names.
        count: usize,
    },
    /// A geometry shader was given the execution mode `Invocations 1`.
    InvocationsStated,
    /// A tessellation shader was given execution modes that it lacked.
    #[non_exhaustive]
    TessellationModesStated {
        /// The number of modes.
        count: usize,
    },
    /// The texels of image writes were padded with more components.
    #[non_exhaustive]
    TexelsPadded {
        /// The number of writes.
        count: usize,
    },
    /// Extensions that only inform tools were removed, with their instructions.
    #[non_exhaustive]
    RemarksDropped {
        /// The names of the extensions.
        extensions: Vec<String>,
        /// The number of instructions that were removed.
        instructions: usize,
    },
    /// The workgroup size was fixed, whatever specialization constants are set.
    #[non_exhaustive]
    WorkgroupSizeSet {
        /// The size in X, Y and Z.
        size: [u32; 3],
    },
    /// Entry points were removed, with everything that only they needed.
    #[non_exhaustive]
    EntryPointsDropped {
        /// The number of entry points.
        count: usize,
    },
    /// Instructions that no entry point needs were removed.
    #[non_exhaustive]
    UnusedDropped {
        /// The number of instructions.
        instructions: usize,
    },
    /// This capability was removed from the module.
    CapabilityDropped(Capability),
    /// The entry point was given its own copies of what it shared with other entry points, so that
    /// those stay as they were.
    #[non_exhaustive]
    Unshared {
        /// The number of functions that were copied.
        functions: usize,
        /// The number of variables that were copied.
        variables: usize,
    },
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConstantFrozen { constant, value, .. } => {
                write!(f, "froze specialization constant {constant} at {value}")
            }
            Self::ExpressionsFolded { count } => {
                write!(f, "folded {}", counted(*count, "constant expression"))
            }
            Self::PointSizeWritten { declared: true } => {
                f.write_str("added a PointSize output and a write to it")
            }
            Self::PointSizeWritten { declared: false } => {
                f.write_str("added a write to the PointSize output")
            }
            Self::CapabilityAdded(capability) => write!(f, "added the {capability} capability"),
            Self::FragDepthClamped { offset } => write!(
                f,
                "clamped FragDepth between the push constants at offsets {offset} and {}",
                offset + 4
            ),
            Self::FlatAdded { input } => write!(f, "made fragment input {input} Flat"),
            Self::SampleMaskArrayed { variable } => {
                write!(f, "made the scalar SampleMask {variable} an array of one element")
            }
            Self::Unlisted { variable } => {
                write!(f, "dropped {variable}, which is never used, from the entry point's list")
            }
            Self::SourceLanguageHidden { language } => {
                let name = match SourceLanguage::from_u32(*language) {
                    Some(known) => format!("{known:?}"),
                    None => language.to_string(),
                };
                write!(f, "hid the source language {name}, which older tools refuse")
            }
            Self::CopiedNamesDropped { count } => write!(
                f,
                "dropped {} from structs that OpCopyLogical copies",
                counted(*count, "name")
            ),
            Self::InvocationsStated => f.write_str("stated that it runs once for each primitive"),
            Self::TessellationModesStated { count } => {
                write!(f, "stated {}", counted(*count, "tessellation mode"))
            }
            Self::TexelsPadded { count } => {
                write!(f, "padded the texels of {}", counted(*count, "image write"))
            }
            Self::RemarksDropped { extensions, instructions } => write!(
                f,
                "dropped {} and {} for tools",
                extensions.join(", "),
                counted(*instructions, "instruction")
            ),
            Self::WorkgroupSizeSet { size: [x, y, z] } => {
                write!(f, "set the workgroup size to {x} x {y} x {z}")
            }
            Self::EntryPointsDropped { count } => {
                write!(f, "dropped {}", counted(*count, "other entry point"))
            }
            Self::UnusedDropped { instructions } => {
                write!(f, "dropped {}", counted(*instructions, "unused instruction"))
            }
            Self::CapabilityDropped(capability) => write!(f, "dropped the {capability} capability"),
            Self::Unshared { functions, variables } => write!(
                f,
                "copied {} and {} shared with other entry points",
                counted(*functions, "function"),
                counted(*variables, "variable")
            ),
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

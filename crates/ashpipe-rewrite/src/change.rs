//! What a rewrite did.

use std::fmt;

use ashpipe_reflect::{Capability, Scalar};
use rspirv::spirv::SourceLanguage;

/// One thing that a rewrite did. Displays as a sentence.
///
/// Items are named ready for display: `` `name` `` with control characters escaped, or `%id`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Change {
    /// The specialization constant with this `SpecId` became a plain one.
    #[non_exhaustive]
    ConstantFrozen { constant: String, id: u32, value: Scalar },
    /// This many composites, operations and constants without a `SpecId` became plain constants.
    #[non_exhaustive]
    ExpressionsFolded { count: usize },
    /// `PointSize` is written. `declared` says that the output had to be added.
    #[non_exhaustive]
    PointSizeWritten { declared: bool },
    /// The module declares a capability that it did not before.
    CapabilityAdded(Capability),
    /// `FragDepth` is clamped between the push constants at `offset` and `offset + 4`.
    #[non_exhaustive]
    FragDepthClamped { offset: u32 },
    /// A fragment input, or a member of one, is decorated `Flat`.
    #[non_exhaustive]
    FlatAdded { input: String },
    /// A scalar `SampleMask` became an array of one element.
    #[non_exhaustive]
    SampleMaskArrayed { variable: String },
    /// The entry point no longer lists a variable that it never uses.
    #[non_exhaustive]
    Unlisted { variable: String },
    /// An `OpSource` no longer states the language with this number.
    #[non_exhaustive]
    SourceLanguageHidden { language: u32 },
    /// This many names of structs and their members are gone.
    #[non_exhaustive]
    CopiedNamesDropped { count: usize },
    /// A geometry shader says that it runs once for each primitive.
    InvocationsStated,
    /// A tessellation shader states this many more execution modes.
    #[non_exhaustive]
    TessellationModesStated { count: usize },
    /// This many writes to images have more components than before.
    #[non_exhaustive]
    TexelsPadded { count: usize },
    /// These extensions are no longer declared, and their instructions, which only inform tools,
    /// are gone.
    #[non_exhaustive]
    RemarksDropped { extensions: Vec<String>, instructions: usize },
    /// The workgroup has this size, whatever constants are set.
    #[non_exhaustive]
    WorkgroupSizeSet { size: [u32; 3] },
    /// This many entry points are gone, with all that only they needed.
    #[non_exhaustive]
    EntryPointsDropped { count: usize },
    /// This many instructions that no entry point needs are gone.
    #[non_exhaustive]
    UnusedDropped { instructions: usize },
    /// The module no longer declares a capability.
    CapabilityDropped(Capability),
    /// The entry point has its own copies of what it shared, so that the others stay as they were.
    #[non_exhaustive]
    Unshared { functions: usize, variables: usize },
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

//! Declarations of the structs that ashpipe passes to Vulkan and ash lacks.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::{Index, child_text, screaming};

const STRUCTS: [&str; 2] =
    ["VkCooperativeMatrixFlexibleDimensionsPropertiesNV", "VkCooperativeVectorPropertiesNV"];

const HEAD: &str = "\
//! Structs that are newer than ash. None may appear in a public signature.

use std::ffi::c_void;

use ash::vk;
";

pub(super) fn declarations(index: &Index) -> Result<String> {
    let mut out = String::from(HEAD);
    for name in STRUCTS {
        let declared = index.structure(name)?;
        let name = name.trim_start_matches("Vk");
        let mut fields = String::new();
        let mut defaults = String::new();
        for &member in &declared.members {
            let field = screaming(child_text(member, "name").context("no name")?).to_lowercase();
            // One member starts with a capital.
            let field = field.trim_start_matches('_');
            let ty = match child_text(member, "type").context("no type")? {
                "uint32_t" => "u32".to_owned(),
                other => other.replacen("Vk", "vk::", 1),
            };
            writeln!(fields, "    pub(super) {field}: {ty},")?;
            writeln!(defaults, "            {field}: Default::default(),")?;
        }
        let s_type = declared.s_type.context("no sType")?;
        write!(
            out,
            "
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct {name} {{
    s_type: vk::StructureType,
    p_next: *mut c_void,
{fields}}}

impl Default for {name} {{
    fn default() -> Self {{
        Self {{
            s_type: vk::StructureType::from_raw({s_type}),
            p_next: std::ptr::null_mut(),
{defaults}        }}
    }}
}}
"
        )?;
    }
    Ok(out)
}

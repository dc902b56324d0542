//! Declarations of the structs, unions and commands that ashpipe uses and ash lacks.

use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::Node;

use super::{Index, child_text, children, rows, screaming};

/// What `ashpipe-layout` needs. Names that start with `vk` are commands.
pub(super) const FOR_LAYOUT: &[&str] = &[
    "VkBindHeapInfoEXT",
    "VkDeviceAddressRangeKHR",
    "VkHostAddressRangeConstEXT",
    "VkHostAddressRangeEXT",
    "VkImageDescriptorInfoEXT",
    "VkPushDataInfoEXT",
    "VkResourceDescriptorDataEXT",
    "VkResourceDescriptorInfoEXT",
    "VkTexelBufferDescriptorInfoEXT",
    "vkCmdBindResourceHeapEXT",
    "vkCmdBindSamplerHeapEXT",
    "vkCmdPushDataEXT",
    "vkWriteResourceDescriptorsEXT",
    "vkWriteSamplerDescriptorsEXT",
];

/// What `ashpipe-pipeline` needs.
pub(super) const FOR_PIPELINE: &[&str] = &[
    "VkCooperativeMatrixFlexibleDimensionsPropertiesNV",
    "VkCooperativeVectorPropertiesNV",
    "VkDescriptorMappingSourceConstantOffsetEXT",
    "VkDescriptorMappingSourceDataEXT",
    "VkDescriptorMappingSourceEXT",
    "VkDescriptorMappingSourceHeapDataEXT",
    "VkDescriptorMappingSourceIndirectAddressEXT",
    "VkDescriptorMappingSourceIndirectIndexArrayEXT",
    "VkDescriptorMappingSourceIndirectIndexEXT",
    "VkDescriptorMappingSourcePushIndexEXT",
    "VkDescriptorMappingSourceShaderRecordIndexEXT",
    "VkDescriptorSetAndBindingMappingEXT",
    "VkShaderDescriptorSetAndBindingMappingInfoEXT",
    "vkCmdSetDepthClampRangeEXT",
];

const HEAD: &str = "\
//! What is newer than ash. None of it may appear in a public signature.

#![allow(dead_code, reason = \"a type is declared whole\")]

use std::ffi::c_void;

use ash::vk;
";

pub(super) fn declarations(index: &Index, names: &[&str]) -> Result<String> {
    let writer = Writer { index, names };
    let mut out = String::from(HEAD);
    for &name in names {
        if name.starts_with("vk") {
            out += &writer.command(name)?;
        } else if index.ty(name)?.attribute("category") == Some("enum") {
            out += &writer.enumeration(name)?;
        } else {
            out += &writer.structure(name)?;
        }
    }
    Ok(out)
}

struct Writer<'a, 'x, 'i> {
    index: &'a Index<'x, 'i>,
    names: &'a [&'a str],
}

impl Writer<'_, '_, '_> {
    fn structure(&self, name: &str) -> Result<String> {
        let keyword = self.index.ty(name)?.attribute("category").context("no category")?;
        let declared = self.index.structure(name)?;
        let name = name.trim_start_matches("Vk");
        let mut fields = String::new();
        let mut default = String::from("unsafe { std::mem::zeroed() }");
        if let Some(s_type) = declared.s_type {
            fields += "    pub(crate) s_type: vk::StructureType,\n    pub(crate) p_next: *const c_void,\n";
            default =
                format!("Self {{ s_type: vk::StructureType::from_raw({s_type}), ..{default} }}");
        }
        for &member in &declared.members {
            let field = screaming(child_text(member, "name").context("no name")?).to_lowercase();
            // One member starts with a capital.
            let field = field.trim_start_matches('_');
            let field = if field == "type" { "ty" } else { field };
            writeln!(fields, "    pub(crate) {field}: {},", self.type_of(member)?)?;
        }
        Ok(format!(
            "
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) {keyword} {name} {{
{fields}}}

impl Default for {name} {{
    fn default() -> Self {{
        // SAFETY: it holds only numbers and raw pointers.
        {default}
    }}
}}
"
        ))
    }

    fn enumeration(&self, name: &str) -> Result<String> {
        let mut out = format!("\npub(crate) type {} = i32;\n", name.trim_start_matches("Vk"));
        let mut lists = children(self.index.registry, "enums");
        let list = lists.find(|list| list.attribute("name") == Some(name)).context("no values")?;
        for enumerant in children(list, "enum") {
            let constant = enumerant.attribute("name").context("no name")?;
            let value = self.index.value(constant)?;
            writeln!(
                out,
                "pub(crate) const {}: i32 = {value};",
                constant.trim_start_matches("VK_")
            )?;
        }
        Ok(out)
    }

    fn command(&self, name: &str) -> Result<String> {
        for command in rows(self.index.registry, "commands", "command") {
            let Some(proto) = children(command, "proto").next() else { continue };
            if child_text(proto, "name") != Some(name) {
                continue;
            }
            let mut parameters = Vec::new();
            for parameter in children(command, "param") {
                parameters.push(self.type_of(parameter)?);
            }
            let parameters = parameters.join(", ");
            let result =
                if child_text(proto, "type") == Some("void") { "" } else { " -> vk::Result" };
            let name = name.trim_start_matches("vk");
            return Ok(format!(
                "\npub(crate) type {name} = unsafe extern \"system\" fn({parameters}){result};\n"
            ));
        }
        anyhow::bail!("no command {name}")
    }

    /// The Rust type of a member or a parameter.
    fn type_of(&self, node: Node) -> Result<String> {
        let name = child_text(node, "type").context("no type")?;
        let target = self.index.resolve(name);
        let ty = match name {
            "uint32_t" | "VkSpirvResourceTypeFlagsEXT" => "u32".to_owned(),
            "VkDepthClampModeEXT" => "i32".to_owned(),
            "size_t" => "usize".to_owned(),
            // ashpipe only ever passes null for the last two.
            "void" | "VkTensorViewCreateInfoARM" | "VkDepthClampRangeEXT" => "c_void".to_owned(),
            _ if self.names.contains(&target) => target.replacen("Vk", "", 1),
            _ if name.ends_with("CreateInfo") => name.replacen("Vk", "vk::", 1) + "<'static>",
            _ => name.replacen("Vk", "vk::", 1),
        };
        let around: String =
            node.children().filter(Node::is_text).filter_map(|text| text.text()).collect();
        if !around.contains('*') {
            return Ok(ty);
        }
        let mutability = if around.contains("const") { "const" } else { "mut" };
        Ok(format!("*{mutability} {ty}"))
    }
}

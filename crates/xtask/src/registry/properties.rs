//! The table of property structs, member by member.

use std::fmt::Write;

use anyhow::{Context, Result, bail};
use roxmltree::Node;

use super::index::{Index, Struct, rank};
use super::{child_text, children};

const HEAD: &str = "\
use super::{NEVER, V1_0, V1_1, V1_2, V1_3, V1_4};
use crate::profile::property_struct::Better::{Higher, Lower, Neither, Wider};
use crate::profile::property_struct::Kind::{
    Bool, Bytes, F32, I32, I64, Independence, Pointer, Samples, Size, Stages, U32, U64,
};
use crate::profile::property_struct::{PropertyStruct, member as m, row};

/// The limits of Vulkan 1.0, which have no header and so no `sType`.
#[rustfmt::skip]
pub(crate) static CORE_LIMITS: PropertyStruct =
";

const OTHERS: &str = ";

/// The structs that can be chained to `VkPhysicalDeviceProperties2`, the most standard first.
#[rustfmt::skip]
pub(crate) static PROPERTY_STRUCTS: &[PropertyStruct] = &[
";

pub(super) fn table(index: &Index) -> Result<String> {
    let mut out = String::from(HEAD);
    out += &row(index, &index.structure("VkPhysicalDeviceLimits")?)?;
    out += OTHERS;
    let mut structs = index.extending("VkPhysicalDeviceProperties2")?;
    // Age comes first, so that a newer registry never changes what a name stands for.
    structs.sort_by_key(|declared| (declared.patch, rank(declared.vendor())));
    for declared in &structs {
        writeln!(out, "{},", row(index, declared)?)?;
    }
    Ok(out + "];\n")
}

fn row(index: &Index, declared: &Struct) -> Result<String> {
    let mut members = Vec::new();
    for &member in &declared.members {
        let better = match member.attribute("limittype").unwrap_or("").split(',').next() {
            Some("max" | "bits") => "Higher",
            Some("min") => "Lower",
            Some("bitmask") => "Wider",
            _ => "Neither",
        };
        let mut leaves = Vec::new();
        flatten(index, member, "", &mut leaves).context(declared.name.to_owned())?;
        for Leaf { name, kind } in leaves {
            members.push(format!("m({name:?}, {kind}, {better})"));
        }
    }
    Ok(format!(
        "    row({:?}, {}, {}, &[{}])",
        declared.name,
        declared.s_type.unwrap_or(0),
        declared.availability(),
        members.join(", ")
    ))
}

/// One number of a struct, or some bytes that are not read.
struct Leaf {
    name: String,
    kind: String,
}

/// Adds the numbers that `member` consists of. No struct inside a property struct has padding at
/// either end, so they lie as they would if they were members themselves.
fn flatten(index: &Index, member: Node, prefix: &str, leaves: &mut Vec<Leaf>) -> Result<()> {
    let name = format!("{prefix}{}", child_text(member, "name").context("no name")?);
    let ty = child_text(member, "type").context("no type")?;
    let mut declarator = String::new();
    for text in member.children().filter(Node::is_text) {
        declarator += text.text().unwrap_or("").trim();
    }
    if declarator.contains('*') {
        leaves.push(Leaf { name, kind: "Pointer".into() });
        return Ok(());
    }
    let length = match child_text(member, "enum") {
        Some(constant) => Some(index.value(constant)?),
        None if declarator.is_empty() => None,
        None => Some(declarator.trim_matches(['[', ']']).parse()?),
    };
    if matches!(ty, "char" | "uint8_t") {
        leaves.push(Leaf { name, kind: format!("Bytes({})", length.unwrap_or(1)) });
    } else if index.ty(ty)?.attribute("category") == Some("struct") {
        for inner in children(index.ty(ty)?, "member") {
            flatten(index, inner, &format!("{name}."), leaves)?;
        }
    } else if let Some(length) = length {
        for element in 0..length {
            leaves.push(Leaf { name: format!("{name}[{element}]"), kind: kind(index, ty)?.into() });
        }
    } else {
        leaves.push(Leaf { name, kind: kind(index, ty)?.into() });
    }
    Ok(())
}

fn kind(index: &Index, ty: &str) -> Result<&'static str> {
    let declared = index.ty(ty)?;
    Ok(match ty {
        "VkBool32" => "Bool",
        "VkShaderStageFlags" => "Stages",
        "VkSampleCountFlags" => "Samples",
        "VkShaderFloatControlsIndependence" => "Independence",
        "uint32_t" | "VkFlags" => "U32",
        "int32_t" => "I32",
        "uint64_t" | "VkFlags64" => "U64",
        "int64_t" => "I64",
        "size_t" => "Size",
        "float" => "F32",
        _ if declared.attribute("category") == Some("enum") => "U32",
        // Flags and sizes are other names for integers.
        _ => match child_text(declared, "type") {
            Some(integer) => kind(index, integer)?,
            None => bail!("a member of type {ty}"),
        },
    })
}

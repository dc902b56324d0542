//! The table of formats.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result, anyhow};
use ash::vk::Format;
use roxmltree::Node;
use rspirv::spirv::ImageFormat;

use super::{Index, attribute, children, rows};

const FACTS: &str = "\
use ash::vk::Format as F;

use super::NumericType::{Float, Signed, Unsigned};
use super::{COLOR, DEPTH, DEPTH_STENCIL, FormatInfo, STENCIL, row};

#[rustfmt::skip]
pub(super) fn info(format: F) -> Option<FormatInfo> {
    Some(match format {
";

const DECLARED: &str = "        _ => return None,
    })
}

/// Maps the number of a SPIR-V image format.
#[rustfmt::skip]
pub(super) fn declared(image_format: u32) -> Option<F> {
    Some(match image_format {
";

pub(super) fn table(index: &Index) -> Result<String> {
    let mut out = String::from(FACTS);
    let mut declared = BTreeMap::new();
    for format in rows(index.registry, "formats", "format") {
        // Formats are ash's in our API. It shows one that it has by name, and any other by number.
        let Ok(number) = index.value(attribute(format, "name")?) else { continue };
        let name = format!("{:?}", Format::from_raw(number));
        if name == number.to_string() {
            continue;
        }
        writeln!(out, "        F::{name} => row({}),", facts(format)?)?;
        for spirv in children(format, "spirvimageformat") {
            let spirv = attribute(spirv, "name")?;
            let number: ImageFormat = spirv.parse().map_err(|()| anyhow!("no format {spirv}"))?;
            declared.insert(number as u32, format!("F::{name}, // {spirv}"));
        }
    }
    out += DECLARED;
    for (number, format) in declared {
        writeln!(out, "        {number} => {format}")?;
    }
    Ok(out + "        _ => return None,\n    })\n}\n")
}

fn facts(format: Node) -> Result<String> {
    let components: Vec<_> = children(format, "component").collect();
    let has = |name| components.iter().any(|part| part.attribute("name") == Some(name));
    let aspects = match (has("D"), has("S")) {
        (true, true) => "DEPTH_STENCIL",
        (true, false) => "DEPTH",
        (false, true) => "STENCIL",
        (false, false) => "COLOR",
    };
    // Depth is listed before stencil.
    let first = *components.first().context("a format without components")?;
    let numeric = match attribute(first, "numericFormat")? {
        "SINT" => "Signed",
        "UINT" => "Unsigned",
        _ => "Float",
    };
    // Subsampled formats list green twice.
    let count = ["R", "G", "B", "A", "D", "S"].into_iter().filter(|name| has(name)).count();
    let widths = components.iter().filter_map(|part| part.attribute("bits")?.parse::<u8>().ok());
    let bits = if format.has_attribute("compressed") { 0 } else { widths.max().unwrap_or(0) };
    let size = attribute(format, "blockSize")?;
    let extent = format.attribute("blockExtent").unwrap_or("1,1,1").replace(',', ", ");
    let packed = format.has_attribute("packed");
    Ok(format!("{numeric}, {count}, {bits}, {size}, [{extent}], {packed}, {aspects}"))
}

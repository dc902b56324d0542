//! Compiles the sources under `shaders/`, and notices stale SPIR-V without any compiler.
//!
//! `NAME.EXT` compiles to `NAME.EXT.spv`. A source may hold `target-env: vulkan1.N` (the default is
//! `vulkan1.0`) and `glslang-flags: ...` in comments. Each folder's `.checksums` ties sources to
//! their SPIR-V.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rspirv::spirv::Op;
use xshell::{Shell, cmd};
use xxhash_rust::xxh3::xxh3_64;

const CHECKSUMS: &str = ".checksums";

/// A header is compiled only where it is included. After changing one, pass `--all`.
const NOT_SOURCES: [&str; 3] = ["spv", "md", "h"];

/// The sources, by folder.
fn sources() -> Result<BTreeMap<PathBuf, Vec<PathBuf>>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for entry in walkdir::WalkDir::new(crate::root().join("shaders")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file()
            && path.extension().is_some_and(|own| !NOT_SOURCES.iter().any(|other| own == *other))
        {
            folders.entry(path.with_file_name("")).or_default().push(path);
        }
    }
    Ok(folders)
}

fn output(source: &Path) -> PathBuf {
    let mut name = source.as_os_str().to_owned();
    name.push(".spv");
    name.into()
}

fn checksum_line(source: &Path) -> Result<String> {
    let text = std::fs::read_to_string(source)?.replace('\r', "");
    let binary = std::fs::read(output(source)).unwrap_or_default();
    let name = source.file_name().unwrap_or_default().display();
    Ok(format!("{:016x} {:016x} {name}", xxh3_64(text.as_bytes()), xxh3_64(&binary)))
}

fn is_stale(source: &Path) -> Result<bool> {
    let recorded = std::fs::read_to_string(source.with_file_name(CHECKSUMS)).unwrap_or_default();
    let actual = checksum_line(source)?;
    Ok(!recorded.lines().any(|line| line == actual))
}

pub(crate) fn compile(sh: &Shell, all: bool) -> Result<()> {
    let tools =
        crate::install::conda_prefix(sh)?.map(|prefix| prefix.join("bin")).unwrap_or_default();
    for (folder, sources) in sources()? {
        let mut checksums = String::new();
        for source in sources {
            if all || is_stale(&source)? {
                compile_one(sh, &tools, &source).with_context(|| source.display().to_string())?;
            }
            writeln!(checksums, "{}", checksum_line(&source)?)?;
        }
        sh.write_file(folder.join(CHECKSUMS), checksums)?;
    }
    Ok(())
}

fn compile_one(sh: &Shell, tools: &Path, source: &Path) -> Result<()> {
    let text = sh.read_file(source)?;
    let directive = |key| text.lines().find_map(|line| Some(line.split_once(key)?.1.trim()));
    let target = directive("target-env:").unwrap_or("vulkan1.0");
    let flags = directive("glslang-flags:").unwrap_or("").split_whitespace();
    let assembler = tools.join("spirv-as");
    let glslang = tools.join("glslang");
    // Debug information would otherwise record this checkout's path.
    let _folder = sh.push_dir(source.with_file_name(""));
    let name = source.file_name().unwrap_or_default();
    let output = output(Path::new(name));
    match source.extension().and_then(|extension| extension.to_str()) {
        Some("spvasm") => cmd!(sh, "{assembler} --target-env {target} {name} -o {output}").run()?,
        Some("wgsl") => {
            // Clip space stays Vulkan's, as in GLSL.
            let naga = naga(sh)?;
            cmd!(sh, "{naga} --keep-coordinate-space {name} {output}").run()?;
        }
        _ => cmd!(sh, "{glslang} -V --quiet --target-env {target} {flags...} {name} -o {output}")
            .run()?,
    }

    // glslang's debug information has the working directory all the same.
    let binary = sh.read_binary_file(&output)?;
    sh.write_file(&output, without_absolute_paths(&binary))?;
    Ok(())
}

/// The module, with `.` in place of each `OpString` that is an absolute path.
fn without_absolute_paths(binary: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: usize = 20;
    let (header, mut rest) = binary.split_at(HEADER_BYTES);
    let mut kept = header.to_vec();
    while !rest.is_empty() {
        let opcode = u16::from_le_bytes([rest[0], rest[1]]);
        let words = u16::from_le_bytes([rest[2], rest[3]]);
        let (instruction, after) = rest.split_at(4 * usize::from(words));
        rest = after;

        // The text follows the id. Embedded source has line breaks, and may start with a comment.
        let text = String::from_utf8_lossy(instruction.get(8..).unwrap_or_default());
        if opcode == Op::String as u16 && Path::new(&*text).is_absolute() && !text.contains('\n') {
            kept.extend(opcode.to_le_bytes());
            kept.extend(3u16.to_le_bytes());
            kept.extend(&instruction[4..8]);
            kept.extend(b".\0\0\0");
        } else {
            kept.extend(instruction);
        }
    }
    kept
}

/// Only a debug build of naga keeps the names to bind by. A release build needs `-g` for them,
/// which also declares a source language that older validation layers refuse.
fn naga(sh: &Shell) -> Result<PathBuf> {
    crate::install::cargo_tool(sh, "naga-cli", "^30", "naga")
}

#[test]
fn spirv_matches_its_source() -> Result<()> {
    let sources: Vec<_> = sources()?.into_values().flatten().collect();
    assert!(!sources.is_empty());
    for source in sources {
        assert!(
            !is_stale(&source)?,
            "{} is stale: run `cargo xtask shaders`",
            output(&source).display()
        );
    }
    Ok(())
}

#[test]
fn no_spirv_holds_an_absolute_path() -> Result<()> {
    for source in sources()?.into_values().flatten() {
        let binary = std::fs::read(output(&source))?;
        assert!(without_absolute_paths(&binary) == binary, "{} has one", source.display());
    }
    Ok(())
}

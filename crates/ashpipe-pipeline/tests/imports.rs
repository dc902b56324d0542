//! Imports between the crate's folders point one way.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may import only from those before it.
const ORDER: [&str; 15] = [
    "key", "profile", "error", "shader", "state", "request", "plan", "backend", "pipeline",
    "cache", "watch", "context", "builder", "persist", "reload",
];

/// What would let a folder call Vulkan.
const HANDLES: [&str; 4] = ["ash::Device", "ash::Instance", "SharedDevice", "LayoutCache"];

fn source() -> PathBuf {
    testkit::root().join("crates/ashpipe-pipeline/src")
}

/// The code under a file or folder of `src`, without its comments.
fn code_of(module: &str) -> String {
    let mut code = String::new();
    for path in [source().join(module), source().join(module).with_extension("rs")] {
        if path.exists() {
            append_code(&path, &mut code);
        }
    }
    assert!(!code.is_empty(), "there is no module {module}");
    code
}

fn append_code(path: &Path, code: &mut String) {
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            append_code(&entry.unwrap().path(), code);
        }
        return;
    }
    for line in fs::read_to_string(path).unwrap().lines() {
        if !line.trim_start().starts_with("//") {
            *code += line;
            *code += "\n";
        }
    }
}

#[test]
fn every_module_has_its_place() {
    for entry in source().read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        assert!(module == "lib" || ORDER.contains(&module), "{module} is not in the order");
    }
}

/// A path through the crate's root, such as `crate::Context`, would hide its direction, and fails.
#[test]
fn imports_point_one_way() {
    for (position, module) in ORDER.iter().enumerate() {
        let code = code_of(module);
        assert!(!code.contains("super::super::"), "{module} reaches up through `super`");
        for path in code.split("crate::").skip(1) {
            let imported = path.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
            assert!(ORDER[..=position].contains(&imported), "{module} imports crate::{imported}");
        }
    }
}

#[test]
fn nothing_before_the_backend_has_a_device() {
    for module in ORDER.iter().take_while(|&&module| module != "backend") {
        let code = code_of(module);
        for handle in HANDLES {
            assert!(!code.contains(handle), "{module} uses {handle}");
        }
    }
}

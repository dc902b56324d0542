//! `ashpipe devices`, choosing one, and machines that lack a part of Vulkan.

use std::process::Command;

use crate::{ashpipe, exits};

fn without_a_driver(line: &str) -> Command {
    let mut command = ashpipe(line);
    command.envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "no-such-driver.json")));
    command
}

#[test]
fn a_listed_device_can_be_chosen() {
    let devices = ashpipe::Device::builder().list().unwrap();
    let name = devices[0].name();
    exits(0, &mut ashpipe("devices")).prints(&["NUMBER", "DRIVER", name]);
    for choice in ["0", &name.to_uppercase()] {
        exits(0, ashpipe("build saxpy.comp.spv --device").arg(choice)).prints(&[name]);
    }
    exits(3, &mut ashpipe("build saxpy.comp.spv --device abacus")).complains(&["`abacus`", name]);
}

#[test]
fn no_driver_says_what_to_install() {
    for line in ["devices", "build saxpy.comp.spv"] {
        exits(3, &mut without_a_driver(line)).complains(&["no driver", "mesa-vulkan-drivers"]);
    }
}

#[test]
fn no_driver_is_needed_to_link_or_to_find_wrong_input() {
    exits(0, &mut without_a_driver("layout saxpy.comp.spv")).prints(&["compute pipeline"]);
    exits(1, &mut without_a_driver("build saxpy.comp.spv --spec BAIS=1")).complains(&["BAIS"]);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn no_loader_says_what_to_install() {
    // The search for a library ends at the first file of its name, even an empty one.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libvulkan.so.1"), []).unwrap();
    exits(3, ashpipe("build saxpy.comp.spv").env("LD_LIBRARY_PATH", folder.path()))
        .complains(&["loader", "libvulkan1"]);
}

#[test]
fn no_layer_builds_unchecked_and_says_so() {
    let folder = tempfile::tempdir().unwrap();
    exits(0, ashpipe("build saxpy.comp.spv").env("VK_LAYER_PATH", folder.path()))
        .prints(&["built a compute pipeline"])
        .complains(&["unchecked", "vulkan-validationlayers"]);
}

#[test]
fn devices_tell_their_limits_and_features() {
    let devices = ashpipe::Device::builder().list().unwrap();
    let push = devices[0].limits().max_push_constants_size;
    let brief =
        exits(0, &mut ashpipe("devices")).prints(&["maxPushConstantsSize", &push.to_string()]);
    assert!(!brief.stdout.contains("robustBufferAccess"));
    exits(0, &mut ashpipe("devices --limits --features")).prints(&[
        "maxTexelOffset",
        "\n  robustBufferAccess\n",
        "\n  VK_KHR_maintenance1\n",
    ]);

    let run = exits(0, &mut ashpipe("devices --json"));
    let first: serde_json::Value = run.stdout.lines().next().unwrap().parse().unwrap();
    assert_eq!(first["limits"]["maxPushConstantsSize"], push);
    assert!(first["features"].as_array().unwrap().contains(&"robustBufferAccess".into()));
}

#[test]
fn a_subgroup_size_can_be_required() {
    let devices = ashpipe::Device::builder().list().unwrap();
    let most = devices[0].subgroup_size_control().max_subgroup_size;
    let build = |size: u32| ashpipe(&format!("build saxpy.comp.spv --subgroup-size {size}"));
    exits(0, &mut build(most)).prints(&["built a compute pipeline"]);
    exits(3, &mut build(2 * most)).complains(&[&format!("subgroups of size {}", 2 * most)]);
    exits(1, &mut build(3)).complains(&["subgroup size 3 is not a power of two"]);
}

#[test]
fn shells_get_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        exits(0, &mut without_a_driver(&format!("completions {shell}")))
            .prints(&["reflect", "subgroup-size"]);
    }
}

//! Files that are not profiles.

use testkit::assert_error;

use crate::*;

#[track_caller]
fn refuses(text: impl ToString, parts: &[&str]) {
    assert_error(
        ProfileFile::from_json("gpu.json", text.to_string()),
        &[&["gpu.json: "], parts].concat(),
    );
}

#[test]
fn text_that_is_not_json() {
    refuses("", &["not JSON", "line 1 column 0"]);
    refuses("{\n  \"capabilities\": {},\n}", &["not JSON", "trailing comma", "line 3 column 1"]);
    refuses("{ \"capabilities\": { \"a\": {", &["not JSON", "EOF"]);
    refuses("==========\nVULKANINFO\n", &["not JSON", "line 1 column 1"]);
    refuses(format!("{{ \"x\": {}", "[".repeat(1_000_000)), &["not JSON"]);
}

#[test]
fn json_of_another_kind() {
    refuses("3", &["not a Vulkan profile", "`capabilities` and `profiles`"]);
    refuses(json!({ "name": "ashpipe" }), &["not a Vulkan profile", "missing field", "line 1"]);
    refuses(json!({ "capabilities": {}, "profiles": {} }), &["there is no profile"]);
}

#[test]
fn a_wrong_profile() {
    let entry = |entry: Value| json!({ "capabilities": { "a": {} }, "profiles": { "p": entry } });
    refuses(entry(json!({ "capabilities": [] })), &["missing field `api-version`", "line 1"]);
    for version in ["one", "1", "1.3.0.0", "0.9", "1.1024.0", "1.3.4096", "-1.3"] {
        refuses(entry(json!({ "api-version": version, "capabilities": [] })), &["\"1.3.204\""]);
    }
    let naming = |blocks: Value| entry(json!({ "api-version": "1.3.0", "capabilities": blocks }));
    refuses(naming(json!(["a", ["a", "b"]])), &["no block `b`", "at profiles.p.capabilities"]);
    refuses(naming(json!([[]])), &["alternatives is empty"]);
    refuses(naming(json!([1])), &["the name of a block", "line 1"]);
}

#[test]
fn a_wrong_value_is_named_by_its_keys() {
    let wrong = |block| document("1.3.0", block);
    refuses(
        wrong(core_features(json!({ "shaderFloat64": "yes" }))),
        &["true or false at capabilities.all.features.VkPhysicalDeviceFeatures.shaderFloat64"],
    );
    for value in [json!(-1), json!(1.5), json!("many"), json!([1])] {
        refuses(
            wrong(core_limits(json!({ "maxViewports": value }))),
            &["whole number", "all.properties.VkPhysicalDeviceProperties.limits.maxViewports"],
        );
    }
    refuses(wrong(core_limits(json!({ "maxComputeWorkGroupSize": [1, 1] }))), &["three numbers"]);
    refuses(wrong(core_limits(json!({ "framebufferColorSampleCounts": 5 }))), &["names of flags"]);
    refuses(wrong(core_limits(json!(7))), &["an object at", "limits"]);
    refuses(wrong(json!({ "features": [] })), &["not a Vulkan profile", "line 1"]);
}

#[test]
fn a_name_that_is_not_there() {
    let file = file(document("1.3.0", json!({})));
    assert_error(file.profile("huge", &[]), &["no profile named `huge`; the file has tiny"]);
}

#[test]
fn open_takes_a_file_of_one_profile() {
    let mut two = document("1.3.0", json!({}));
    two["profiles"]["other"] = two["profiles"]["tiny"].clone();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two.json");
    assert_error(Profile::open(&path), &["two.json: "]);
    std::fs::write(&path, two.to_string()).unwrap();
    assert_error(Profile::open(&path), &["several profiles", "other, tiny"]);
}

#[test]
fn past_a_limit_a_file_is_refused() {
    assert_error(
        ProfileFile::from_json("gpu.json", vec![b' '; (64 << 20) + 1]),
        &["over the limit"],
    );
    let mut many = document("1.3.0", json!({}));
    many["profiles"]["tiny"]["capabilities"] = json!(vec!["all"; 256]);
    assert_error(file(many).profile("tiny", &[]), &["more than 256 blocks"]);

    let mut wide = document("1.3.0", json!({}));
    for number in 0..=4096 {
        wide["capabilities"]["all"]["extensions"][format!("VK_EXT_{number}")] = json!(1);
    }
    assert_error(file(wide).profile("tiny", &[]), &["more than 4096 extensions"]);

    let mut long = document("1.3.0", json!({}));
    for number in 0..1024 {
        long["profiles"][number.to_string()] = long["profiles"]["tiny"].clone();
    }
    refuses(long, &["more than 1024 profiles"]);
}

#[test]
fn names_stay_text() {
    let name = "evil\u{1b}[2J";
    let entry = json!({ "api-version": "1.3.0", "capabilities": [] });
    let file = file(json!({ "capabilities": {}, "profiles": { name: entry } }));
    let profile = file.profile(name, &[]).unwrap();
    let wrong =
        json!({ "capabilities": { name: core_limits(json!(7)) }, "profiles": { "p": entry } });
    for message in [
        doubles().check(&profile).unwrap_err().to_string(),
        saxpy(512).check(&profile).unwrap_err().to_string(),
        file.profile("other", &[]).unwrap_err().to_string(),
        ProfileFile::from_json(name, wrong.to_string()).unwrap_err().to_string(),
    ] {
        assert!(message.contains("evil\\u{1b}") && !message.contains('\u{1b}'), "{message:?}");
    }
}

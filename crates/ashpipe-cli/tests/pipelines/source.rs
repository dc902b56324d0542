//! Lines of source in errors, and warnings.

use serde_json::{Value, json};

use crate::{ashpipe, exits};

fn among_sources(line: &str) -> std::process::Command {
    let mut command = ashpipe(line);
    command.current_dir(testkit::shader_path("tests/source/any").parent().unwrap());
    command
}

#[test]
fn an_error_shows_the_line_of_each_side() {
    let expected = "\
error: sky.vert.spv, lines.frag.spv: fragment input `world` (location 1) is vec4<f32>, but the vertex stage writes `outWorld` there as vec3<f32>
   --> lines.frag:100:14
    |
100 |     color *= world;
    |              ^^^^^ `world` is first used here
 --> sky.vert:9:31
  |
9 | layout(location = 1) out vec3 outWorld;
  |                               ^^^^^^^^ `outWorld` is declared here
";
    for command in ["layout", "build"] {
        let run = exits(1, &mut among_sources(&format!("{command} sky.vert.spv lines.frag.spv")));
        assert_eq!(run.stderr, expected);
    }
}

/// `textless.frag` lies beside its module, and must not be read.
#[test]
fn without_embedded_text_there_is_only_the_position() {
    let run = exits(1, &mut among_sources("layout sky.vert.spv textless.frag.spv"))
        .complains(&["\n  textless.frag:5: `world` is declared here\n"]);
    assert!(!run.stderr.contains("in vec4 world"), "{}", run.stderr);
}

#[test]
fn a_wrong_constant_shows_its_declaration() {
    for command in ["reflect", "layout", "build"] {
        exits(1, &mut among_sources(&format!("{command} sized.comp.spv --spec WORDS=0")))
            .complains(&["sized.comp:4", "const uint WORDS = 4;"]);
    }
}

#[test]
fn source_text_cannot_steer_a_terminal() {
    let mut words = testkit::shader("tests/source/mismatch.frag");
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for (old, new) in [("MARKER", "\x1b[2J\r\x07"), ("mismatch", "\u{202e}\x1b]0;x")] {
        let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    let file = testkit::module_file(&words);
    let run = exits(1, among_sources("layout sky.vert.spv").arg(file.path()))
        .complains(&[r"// \u{1b}[2J\r\u{7}", r"\u{202e}\u{1b}]0;x.frag:6"]);
    assert!(!run.stderr.contains(['\x1b', '\r', '\x07', '\u{202e}']));
}

#[test]
fn warnings_go_to_standard_error_and_leave_the_exit_code() {
    for command in ["layout", "build"] {
        let run =
            exits(0, &mut among_sources(&format!("{command} sky.vert.spv doubtful.frag.spv")))
                .complains(&["camera.h:4", "vec4 tint;"]);
        let start = "warning: sky.vert.spv, doubtful.frag.spv: ";
        assert_eq!(run.stderr.lines().filter(|line| line.starts_with(start)).count(), 5);
        let quiet =
            exits(0, &mut among_sources(&format!("{command} sky.vert.spv tolerated.frag.spv")));
        assert_eq!(quiet.stderr, "");
    }
}

#[test]
fn json_holds_the_warnings() {
    let run = exits(0, &mut among_sources("layout sky.vert.spv doubtful.frag.spv --json"));
    assert_eq!(run.stderr, "");
    let layout: Value = run.stdout.parse().unwrap();
    let warnings = layout["warnings"].as_array().unwrap();
    let kinds: Vec<_> = warnings.iter().map(|warning| &warning["kind"]).collect();
    let swapped = "swapped-varyings";
    assert_eq!(kinds, [swapped, swapped, "varying-shape", "push-constants", "block-members"]);
    let first =
        json!({ "file": "doubtful.frag", "line": 10, "label": "`inWorld` is declared here" });
    assert_eq!(warnings[0]["positions"][0], first);
}

//! Pipelines that follow their shaders' sources.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};

use ashpipe::{
    BuildError, BuildErrorKind, CompileJob, Compiler, Device, LivePipeline, PipelineBuilder,
    Reload, Shader, spec,
};
use devicekit::{Result, Test, assert_error, test};
use tempfile::TempDir;

use crate::common::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_function_follows_its_source_and_includes),
        test!(a_function_recovers_from_failures_and_panics),
        test!(an_include_that_is_dropped_is_not_followed),
        test!(an_edit_to_a_new_include_during_the_compile_is_not_lost),
        test!(an_edit_to_the_source_during_the_compile_is_not_lost),
        test!(an_edit_before_watching_is_not_lost),
        test!(a_hung_function_blocks_neither_an_edit_nor_a_drop),
        test!(a_lasting_failure_is_reported_once_for_each_edit),
        test!(only_the_edited_stage_is_compiled),
        test!(pipelines_share_the_compiles_of_a_shader),
        test!(errors_name_the_source_and_the_cause),
        test!(the_words_of_a_compiler_cannot_steer_a_terminal),
        test!(glslang_follows_includes).needs_program("glslang"),
        test!(glslang_recovers_from_includes_that_it_never_listed).needs_program("glslang"),
        #[cfg(unix)]
        test!(arguments_meet_no_shell),
        #[cfg(unix)]
        test!(errors_of_a_command_name_the_cause),
        #[cfg(unix)]
        test!(steps_run_in_turn_and_all_report_includes),
        #[cfg(unix)]
        test!(a_hung_command_is_killed),
    ]
}

type Compiled = std::result::Result<Vec<u8>, Box<dyn std::error::Error>>;

/// Compiles a language whose file is the name of a compiled shader, or `include FILE`.
fn toy(job: &CompileJob) -> Compiled {
    let mut text = fs::read_to_string(job.source())?;
    while let Some(name) = text.strip_prefix("include ") {
        let include = job.source().with_file_name(name);
        job.include(&include);
        text = fs::read_to_string(include)?;
    }
    assert_ne!(text, "panic", "the toy broke");
    Ok(fs::read(testkit::shader_path(&text)).map_err(|_| format!("no shader is called {text}"))?)
}

/// The toy, which counts the compiles that it has begun.
fn counted_toy() -> (Compiler, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counter = count.clone();
    let compiler = Compiler::from_fn(move |job| {
        counter.fetch_add(1, SeqCst);
        toy(job)
    });
    (compiler, count)
}

const ONE: &str = "tests/cache/store.comp";
const TWO: &str = "tests/cache/double.comp";

/// A folder of sources, whose path has a space.
struct Folder(TempDir);

impl Folder {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::Builder::new().prefix("my shaders").tempdir()?))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Saves by rename, so that no compile sees half a file.
    fn save(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(self.path("draft"), text)?;
        fs::rename(self.path("draft"), &path)?;
        Ok(path)
    }
}

fn watch(device: &Device, compiler: &Compiler, source: &Path) -> Result<LivePipeline> {
    Ok(PipelineBuilder::from_spirv(device, &compiler.compile(source)?).watch()?)
}

#[track_caller]
fn await_rebuild(live: &mut LivePipeline) {
    eventually(|| live.update().filter(|reload| matches!(reload, Reload::Rebuilt { .. })));
}

#[track_caller]
fn await_value(device: &Device, live: &mut LivePipeline, value: u32) -> Result {
    await_rebuild(live);
    assert_eq!(stored_by(device, live.pipeline())?, value);
    Ok(())
}

/// Waits for an error that says `cause`, and checks that the pipeline stays.
#[track_caller]
fn await_failure(live: &mut LivePipeline, cause: &str) -> BuildError {
    let old = live.pipeline().clone();
    let error = eventually(|| match live.update()? {
        Reload::Failed(error) => Some(error).filter(|error| error.to_string().contains(cause)),
        other => panic!("{other:?}"),
    });
    assert_eq!(*live.pipeline(), old);
    error
}

fn a_function_follows_its_source_and_includes(device: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("src/main.toy", ONE)?;
    let mut live = watch(device, &Compiler::from_fn(toy), &source)?;
    assert_eq!(stored_by(device, live.pipeline())?, 1);

    folder.save("lib/value.toy", TWO)?;
    folder.save("src/main.toy", "include ../lib/value.toy")?;
    await_value(device, &mut live, 2)?;
    folder.save("lib/value.toy", ONE)?;
    await_value(device, &mut live, 1)?;
    fs::write(folder.path("lib/value.toy"), TWO)?;
    await_value(device, &mut live, 2)
}

fn a_function_recovers_from_failures_and_panics(device: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("main.toy", ONE)?;
    let mut live = watch(device, &Compiler::from_fn(toy), &source)?;

    folder.save("main.toy", "include missing.toy")?;
    await_failure(&mut live, "main.toy: the compile function failed");
    folder.save("missing.toy", "panic")?;
    let error = await_failure(&mut live, "main.toy: the compile function panicked");
    assert!(error.to_string().contains("the toy broke"), "{error}");
    folder.save("missing.toy", TWO)?;
    await_value(device, &mut live, 2)?;

    fs::remove_file(&source)?;
    assert!(matches!(await_failure(&mut live, "main.toy").kind(), BuildErrorKind::Io(_)));
    folder.save("main.toy", ONE)?;
    await_value(device, &mut live, 1)
}

fn an_include_that_is_dropped_is_not_followed(device: &Device) -> Result {
    let folder = Folder::new()?;
    folder.save("value.toy", ONE)?;
    let source = folder.save("main.toy", "include value.toy")?;
    let (compiler, count) = counted_toy();
    let mut live = watch(device, &compiler, &source)?;
    folder.save("main.toy", TWO)?;
    await_value(device, &mut live, 2)?;

    // This one still follows the include, and so shows that each edit has been seen.
    let mut witness = watch(device, &Compiler::from_fn(toy), &folder.path("value.toy"))?;
    let before = count.load(SeqCst);
    for shader in [TWO, ONE].repeat(6) {
        folder.save("value.toy", shader)?;
        await_rebuild(&mut witness);
    }
    assert!(count.load(SeqCst) < before + 6);
    Ok(())
}

/// The toy, which changes `file` to [`TWO`] right after it has read `text` there.
fn meddling_toy(file: PathBuf, text: &'static str) -> Compiler {
    Compiler::from_fn(move |job| {
        let has_text = fs::read_to_string(&file)? == text;
        let spirv = toy(job)?;
        if has_text {
            fs::write(&file, TWO)?;
        }
        Ok(spirv)
    })
}

fn an_edit_to_a_new_include_during_the_compile_is_not_lost(device: &Device) -> Result {
    let folder = Folder::new()?;
    let include = folder.save("lib/value.toy", ONE)?;
    let source = folder.save("main.toy", "include lib/value.toy")?;
    // A source that has only just been written is compiled twice anyway.
    std::thread::sleep(std::time::Duration::from_millis(50));
    let mut live = watch(device, &meddling_toy(include, ONE), &source)?;
    assert_eq!(stored_by(device, live.pipeline())?, 1);
    await_value(device, &mut live, 2)
}

fn an_edit_to_the_source_during_the_compile_is_not_lost(device: &Device) -> Result {
    let folder = Folder::new()?;
    folder.save("value.toy", ONE)?;
    let source = folder.save("main.toy", ONE)?;
    let mut live = watch(device, &meddling_toy(source.clone(), "include value.toy"), &source)?;
    folder.save("main.toy", "include value.toy")?;
    await_value(device, &mut live, 2)
}

fn an_edit_before_watching_is_not_lost(device: &Device) -> Result {
    let folder = Folder::new()?;
    let shader = Compiler::from_fn(toy).compile(folder.save("main.toy", ONE)?)?;
    folder.save("main.toy", TWO)?;
    // The second finds that the first has compiled the edit already.
    for _ in 0..2 {
        let mut live = PipelineBuilder::from_spirv(device, &shader).watch()?;
        assert_eq!(stored_by(device, live.pipeline())?, 1);
        await_value(device, &mut live, 2)?;
    }
    Ok(())
}

fn a_hung_function_blocks_neither_an_edit_nor_a_drop(device: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("main.toy", ONE)?;
    let gate = Arc::new(Mutex::new(()));
    let _closed = gate.lock();
    let (tell, hangs) = mpsc::channel();
    let own_gate = gate.clone();
    let compiler = Compiler::from_fn(move |job| {
        if fs::read_to_string(job.source())? == "hang" {
            tell.send(())?;
            drop(own_gate.lock());
        }
        toy(job)
    });
    let mut live = watch(device, &compiler, &source)?;

    folder.save("main.toy", "hang")?;
    eventually(|| hangs.try_recv().ok());
    assert!(live.update().is_none());
    folder.save("main.toy", TWO)?;
    await_value(device, &mut live, 2)?;

    while hangs.try_recv().is_ok() {}
    folder.save("main.toy", "hang")?;
    eventually(|| hangs.try_recv().ok());
    let dropping = std::thread::spawn(move || drop(live));
    eventually(|| dropping.is_finished().then_some(()));
    Ok(())
}

fn a_lasting_failure_is_reported_once_for_each_edit(device: &Device) -> Result {
    let folder = Folder::new()?;
    let (compiler, count) = counted_toy();
    let mut live = watch(device, &compiler, &folder.save("main.toy", ONE)?)?;
    for _ in 0..2 {
        folder.save("main.toy", "nonsense")?;
        await_failure(&mut live, "no shader is called nonsense");
        let before = count.load(SeqCst);
        eventually(|| (count.load(SeqCst) >= before + 2).then_some(()));
        assert!(live.update().is_none());
    }
    Ok(())
}

fn only_the_edited_stage_is_compiled(device: &Device) -> Result {
    let folder = Folder::new()?;
    let (counted, count) = counted_toy();
    let vertex = counted.compile(folder.save("vertex.toy", "triangle.vert")?)?;
    let compiled = Compiler::from_fn(toy).compile(folder.save("fragment.toy", "triangle.frag")?)?;
    let plain = Shader::from_file(folder.save("f.spv", bytemuck::cast_slice(FRAGMENT.words()))?)?;
    let builder = PipelineBuilder::from_spirv(device, &vertex).color_target(COLOR);
    let mut of_sources = builder.clone().stage(&compiled).watch()?;
    let mut mixed = builder.stage(&plain).watch()?;

    let edits =
        [("tests/cache/material.frag", material(device)), ("triangle.frag", triangle(device))];
    for (name, expected) in edits.iter().cycle().take(8) {
        folder.save("fragment.toy", name)?;
        folder.save("f.spv", fs::read(testkit::shader_path(name))?)?;
        for live in [&mut of_sources, &mut mixed] {
            await_rebuild(live);
            assert_eq!(*live.pipeline(), expected.build()?);
        }
    }
    // A file that has only just been written is compiled again, to be sure.
    assert!(count.load(SeqCst) < 8);
    Ok(())
}

fn pipelines_share_the_compiles_of_a_shader(device: &Device) -> Result {
    let folder = Folder::new()?;
    let (compiler, count) = counted_toy();
    let shader = compiler.compile(folder.save("main.toy", ONE)?)?;
    let mut all = Vec::new();
    for value in 0..20u32 {
        let builder = PipelineBuilder::from_spirv(device, &shader);
        all.push((value, builder.specialize(spec! { "VALUE" => value }).watch()?));
    }
    folder.save("main.toy", TWO)?;
    for (value, live) in &mut all {
        await_value(device, live, *value * 2)?;
    }
    assert!(count.load(SeqCst) < 20);
    Ok(())
}

fn errors_name_the_source_and_the_cause(device: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("main.toy", ONE)?;
    let compiler = Compiler::from_fn(toy);
    assert_error(compiler.compile(folder.path("none.toy")), &["none.toy", "os error"]);
    let empty = Compiler::from_fn(|_| Ok(Vec::<u32>::new()));
    assert_error(empty.compile(&source), &["main.toy", "returned no SPIR-V"]);
    let text = Compiler::from_fn(|_| Ok(*b"void main() {}\n\n"));
    assert_error(text.compile(&source), &["main.toy", "the compiler's output", "not SPIR-V"]);
    let panicking = Compiler::from_fn(|_| -> Compiled { panic!("out of {}", "luck") });
    assert_error(panicking.compile(&source), &["main.toy", "panicked", "out of luck"]);
    let nested = Compiler::from_fn(|_| -> Compiled {
        Err(anyhow::anyhow!("the cause").context("the effect").into())
    });
    assert_error(nested.compile(&source), &["the effect\ncaused by: the cause"]);
    let missing = Compiler::command("ashpipe-no-such-compiler", ["{input}"]);
    assert_error(missing.compile(&source), &["main.toy", "`ashpipe-no-such-compiler`", "PATH"]);

    let shader = compiler.compile(&source)?;
    assert_eq!(shader.path(), Some(&*source));
    let builder = PipelineBuilder::from_spirv(device, &shader);
    let mut live = builder.specialize(spec! { "VALUE" => 21 }).watch()?;
    folder.save("main.toy", "tests/cache/plain.vert")?;
    let error = await_failure(&mut live, "`VALUE`");
    assert!(error.to_string().contains("main.toy"), "{error}");
    Ok(())
}

fn the_words_of_a_compiler_cannot_steer_a_terminal(_: &Device) -> Result {
    let folder = Folder::new()?;
    let compiler = Compiler::from_fn(|_| -> Compiled {
        Err("\x1b[2Jfirst\r\n\t\"sec\rond\"\u{202e}\x07\n".into())
    });
    let error = compiler.compile(folder.save("main.toy", "")?).unwrap_err();
    let BuildErrorKind::Compile { output, .. } = error.kind() else { panic!("{error}") };
    assert_eq!(output, "\\u{1b}[2Jfirst\n\t\"sec\\rond\"\\u{202e}\\u{7}");
    assert!(error.to_string().ends_with(&format!("failed:\n{output}")));
    Ok(())
}

/// Stores the `VALUE` of an included file.
fn glsl_including(file: &str) -> String {
    format!(
        "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"{file}\"\n\
         layout(binding = 0) buffer Result {{ uint value; }} result;\n\
         void main() {{ result.value = VALUE; }}\n"
    )
}

fn glsl_value(value: &str) -> String {
    format!("const uint VALUE = {value};\n")
}

fn glslang(folder: &Folder) -> Compiler {
    let search = format!("-I{}", folder.path("lib").display());
    let arguments = ["-V", &search, "{input}", "-o", "{output}", "--depfile", "{depfile}"];
    Compiler::command("glslang", arguments)
}

fn glslang_follows_includes(device: &Device) -> Result {
    let folder = Folder::new()?;
    let include = "lib/a #$[1].glsl";
    folder.save(include, glsl_value("1"))?;
    let source = folder.save("src/main.comp", glsl_including("a #$[1].glsl"))?;
    let mut live = watch(device, &glslang(&folder), &source)?;
    assert_eq!(stored_by(device, live.pipeline())?, 1);

    for value in [2, 3] {
        folder.save(include, glsl_value(&value.to_string()))?;
        await_value(device, &mut live, value)?;
    }
    folder.save(include, glsl_value("nonsense"))?;
    let error = await_failure(&mut live, "'nonsense' : undeclared identifier");
    assert!(error.to_string().contains("main.comp: `glslang` failed"), "{error}");
    folder.save(include, glsl_value("4"))?;
    await_value(device, &mut live, 4)
}

fn glslang_recovers_from_includes_that_it_never_listed(device: &Device) -> Result {
    let folder = Folder::new()?;
    folder.save("src/first.glsl", glsl_value("1"))?;
    let source = folder.save("src/main.comp", glsl_including("first.glsl"))?;
    let mut live = watch(device, &glslang(&folder), &source)?;

    folder.save("src/main.comp", glsl_including("beside.glsl"))?;
    await_failure(&mut live, "beside.glsl");
    folder.save("src/beside.glsl", glsl_value("2"))?;
    await_value(device, &mut live, 2)?;

    folder.save("lib/far.glsl", glsl_value("nonsense"))?;
    folder.save("src/main.comp", glsl_including("far.glsl"))?;
    await_failure(&mut live, "nonsense");
    folder.save("lib/far.glsl", glsl_value("3"))?;
    await_value(device, &mut live, 3)
}

/// A compiler whose script has the source as `$1`, the output as `$2` and the depfile as `$3`.
#[cfg(unix)]
fn script(text: &str) -> Compiler {
    Compiler::command("sh", ["-c", text, "sh", "{input}", "{output}", "{depfile}"])
}

#[cfg(unix)]
fn arguments_meet_no_shell(_: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("$HOME; '{output}' *", "")?;
    let echo = Compiler::command("echo", ["$HOME > {other}", "--in={input}{"]);
    let expected = format!("$HOME > {{other}} --in={}{{", source.display());
    assert_error(echo.compile(&source), &[&expected]);
    Ok(())
}

#[cfg(unix)]
fn errors_of_a_command_name_the_cause(_: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("main.src", bytemuck::cast_slice(STORE.words()))?;
    for (text, cause) in [
        ("echo one; echo two >&2; echo three; exit 3", "status: 3):\none\ntwo\nthree"),
        (r"printf '\033[0m\377'; false", "\\u{1b}[0m\u{fffd}"),
        ("echo fine", "`sh` succeeded, but wrote nothing to {output}:\nfine"),
        (r#"cp "$1" "$2"; echo words > "$3""#, "the depfile of `sh`: line 1"),
        ("yes | head -c 2000000; false", "(the rest is left out)"),
    ] {
        assert_error(script(text).compile(&source), &["main.src", cause]);
    }
    let forgetful = |program| Compiler::command(program, ["-V"]).compile(&source);
    assert_error(forgetful("false"), &["no argument holds {input}"]);
    assert_error(forgetful("true"), &["no argument holds {output}"]);
    Ok(())
}

#[cfg(unix)]
fn steps_run_in_turn_and_all_report_includes(device: &Device) -> Result {
    let folder = Folder::new()?;
    let verdict = folder.save("a verdict", "true")?;
    folder.save("value.toy", ONE)?;
    let source = folder.save("main.toy", "include value.toy")?;
    // It escapes nothing, like glslc.
    let check = r#"echo "$1: $3" > "$2"; test -s "$1" && sh "$3""#;
    let arguments = ["-c", check, "sh", "{output}", "{depfile}", &verdict.to_string_lossy()];
    let compiler = Compiler::from_fn(toy).then_run("sh", arguments).then_run("true", ["{output}"]);
    let mut live = watch(device, &compiler, &source)?;

    for (shader, value) in [(TWO, 2), (ONE, 1)] {
        folder.save("value.toy", shader)?;
        await_value(device, &mut live, value)?;
    }
    folder.save("a verdict", "echo guilty; false")?;
    await_failure(&mut live, "guilty");
    Ok(())
}

#[cfg(unix)]
fn a_hung_command_is_killed(device: &Device) -> Result {
    let folder = Folder::new()?;
    let source = folder.save("main.src", bytemuck::cast_slice(STORE.words()))?;
    let hang = r#"printf '%s\n%s\n' $$ "$2" > "$1.new"; mv "$1.new" "$1.hung"; exec sleep 600"#;
    let compiler = script(&format!(r#"test -s "$1" || {{ {hang}; }}; cp "$1" "$2""#));
    let live = watch(device, &compiler, &source)?;
    folder.save("main.src", "")?;
    let note = eventually(|| fs::read_to_string(folder.path("main.src.hung")).ok());
    let (process, output) = note.trim().split_once('\n').unwrap();

    let dropping = std::thread::spawn(move || drop(live));
    eventually(|| dropping.is_finished().then_some(()));
    let probe = std::process::Command::new("sh").args(["-c", "kill -0 $0", process]).output()?;
    assert!(!probe.status.success());
    assert!(!Path::new(output).with_file_name("").exists());
    Ok(())
}

//! The caller's way from source to SPIR-V.

use std::error::Error;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::command::{self, Command};
use super::failure::Failure;
use super::function::{self, CompileJob, Function};
use super::source::SourceFile;
use crate::error::Result;
use crate::shader::{AsSpirv, Shader, Source};

/// How often a wait for a compile looks whether it should stop.
pub(super) const TICK: Duration = Duration::from_millis(10);

/// A command or function of yours that compiles a shader's source file to SPIR-V.
///
/// ashpipe has no compiler of its own. A shader from [`compile`](Self::compile) remembers this one,
/// and a pipeline from [`watch`](crate::PipelineBuilder::watch) runs it again, in the background,
/// when the source or a file that it included changes:
///
/// - Only the shaders whose files changed are compiled, each once for all the pipelines that have
///   that [`Shader`] or a clone of it. Different shaders may be compiled at the same time.
/// - Each compile renews the list of includes. One that fails only adds to the list.
/// - A compile that failed is repeated until it succeeds, as the fault may be in a file that it
///   did not report. The pause is a second, or four times as long as the compile if that is more.
/// - An edit during a compile, or just before it, causes another. It also stops a compile that has
///   run for two seconds. So the compiler must not itself write the files that it reports.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe_pipeline::{BuildError, Compiler, Context, PipelineBuilder, vk};
/// # fn run(context: &Context) -> Result<(), BuildError> {
/// let arguments = ["{input}", "-o", "{output}", "-MD", "-MF", "{depfile}"];
/// let glslc = Compiler::command("glslc", arguments);
/// let live = PipelineBuilder::from_spirv(context, &glslc.compile("mesh.vert")?)
///     .stage(&glslc.compile("mesh.frag")?)
///     .color_target(vk::Format::R8G8B8A8_UNORM)
///     .watch()?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a compiler does nothing until `compile` is called"]
pub struct Compiler {
    /// It runs before the commands.
    function: Option<Function>,
    commands: Vec<Command>,
}

/// One compile.
pub(super) struct Run<'a> {
    pub(super) source: &'a Path,
    /// The working directory.
    pub(super) folder: &'a Path,
    /// `None` on the caller's thread, where a compile runs to its end.
    pub(super) should_stop: Option<&'a dyn Fn() -> bool>,
    /// As they were reported, and so perhaps relative to `folder`.
    pub(super) includes: Vec<PathBuf>,
}

impl Compiler {
    /// Creates a compiler that runs a program, such as `glslc` or `slangc`.
    ///
    /// No shell is involved: each argument reaches the program as it is, but for these
    /// placeholders, which may be part of a longer argument.
    ///
    /// | placeholder | is replaced by |
    /// | --- | --- |
    /// | `{input}` | the absolute path of the source |
    /// | `{output}` | a temporary file, to which the program must write the SPIR-V |
    /// | `{depfile}` | a temporary file, where the program may list includes as a Make rule |
    ///
    /// Without a depfile, only the source is followed. The program always runs in the working
    /// directory that [`compile`](Self::compile) was called in. The first MiB of what it writes to
    /// stdout and stderr is part of the error if it fails, and is discarded if it succeeds.
    pub fn command(
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        Self { function: None, commands: vec![Command::new(program, arguments)] }
    }

    /// Creates a compiler that calls a function, such as one that uses naga or shaderc.
    ///
    /// The function reads [`CompileJob::source`], reports each include to [`CompileJob::include`],
    /// and returns SPIR-V as bytes or words. Its error, which can be made from a `String`, holds
    /// the compiler's messages. A panic is caught and becomes an error.
    ///
    /// A context's cache keeps shaders, and they keep the function. So it must not own a clone of
    /// the context, or neither is ever dropped.
    ///
    /// # Examples
    ///
    /// ```no_run
    /// # use ashpipe_pipeline::Compiler;
    /// # fn wgsl_to_spirv(text: &str) -> Result<Vec<u32>, String> { Ok(Vec::new()) }
    /// let wgsl = Compiler::from_fn(|job| {
    ///     let prelude = job.source().with_file_name("prelude.wgsl");
    ///     job.include(&prelude);
    ///     let text = std::fs::read_to_string(prelude)? + &std::fs::read_to_string(job.source())?;
    ///     Ok(wgsl_to_spirv(&text)?)
    /// });
    /// let shader = wgsl.compile("sky.wgsl")?;
    /// # Ok::<(), ashpipe_pipeline::BuildError>(())
    /// ```
    pub fn from_fn<S: AsSpirv>(
        function: impl Fn(&CompileJob) -> Result<S, Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        let to_bytes = move |job: &CompileJob| match function(job)?.as_spirv().0 {
            Source::Bytes(bytes) => Ok(bytes.to_vec()),
            Source::Loaded(shader) => Ok(bytemuck::cast_slice(shader.words()).to_vec()),
        };
        Self { function: Some(Arc::new(to_bytes)), commands: Vec::new() }
    }

    /// Adds a program that runs after the steps so far have succeeded.
    ///
    /// It has the placeholders of [`command`](Self::command), and finds the SPIR-V so far in
    /// `{output}`. The includes of all the steps are followed. This suits an optimizer, a
    /// validator, or `dxc`, which writes a depfile or SPIR-V but never both in one run.
    ///
    /// # Examples
    ///
    /// ```
    /// # use ashpipe_pipeline::Compiler;
    /// let checked = Compiler::command("glslang", ["-V", "{input}", "-o", "{output}"])
    ///     .then_run("spirv-val", ["{output}"]);
    /// assert!(checked.compile("no such file.frag").is_err());
    /// ```
    pub fn then_run(
        mut self,
        program: impl AsRef<OsStr>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        self.commands.push(Command::new(program, arguments));
        self
    }

    /// Compiles a source file on this thread, and returns a shader that can be
    /// [watched](crate::PipelineBuilder::watch).
    ///
    /// The shader's [`path`](Shader::path) is `source`, so errors about it name that file. The
    /// shader itself never changes: only live pipelines take up later compiles.
    ///
    /// # Errors
    ///
    /// Fails with [`Io`](crate::BuildErrorKind::Io) if the source or the working directory cannot
    /// be found. Fails with [`Compile`](crate::BuildErrorKind::Compile) if a program cannot be
    /// run, exits with a failure or writes a depfile that cannot be read, if the function fails or
    /// panics, or if the result is missing or is not SPIR-V.
    pub fn compile(&self, source: impl AsRef<Path>) -> Result<Shader> {
        SourceFile::compile_first(self, source.as_ref())
    }

    pub(super) fn run(&self, run: &mut Run) -> Result<Vec<u8>, Failure> {
        run.source.metadata().map_err(Failure::Io)?;
        let mut spirv = Vec::new();
        if let Some(function) = &self.function {
            spirv = function::run(function, run)?;
        }
        if !self.commands.is_empty() {
            spirv = command::run(&self.commands, &spirv, run)?;
        }
        Ok(spirv)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("has_function", &self.function.is_some())
            .field("commands", &self.commands)
            .finish()
    }
}

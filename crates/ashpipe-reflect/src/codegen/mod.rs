//! Rust structs with the layouts of a shader's blocks and vertex inputs.
//!
//! In a `build.rs`:
//!
//! ```no_run
//! use ashpipe_reflect::codegen::Structs;
//!
//! let mut structs = Structs::new();
//! structs.add_file("shaders/particles.comp.spv")?;
//! std::fs::write(format!("{}/shaders.rs", std::env::var("OUT_DIR")?), structs.to_string())?;
//! println!("cargo::rerun-if-changed=shaders");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `include!(concat!(env!("OUT_DIR"), "/shaders.rs"))` then declares `mod particles_comp`. Its
//! structs are `#[repr(C)]` and `bytemuck::Pod`, for which the crate needs bytemuck with no
//! features. Each has public padding fields that `..Default::default()` fills in, and its offsets
//! and size are asserted at compile time. A block's struct is exactly as long as the block.
//!
//! | in the shader | in Rust |
//! | --- | --- |
//! | vector | `[T; N]` |
//! | matrix | an array of columns (rows if row-major), each as long as the stride |
//! | array | `[T; N]`, of `Padded...` structs (made with `From`) if the stride exceeds `T` |
//! | runtime array | no field, but an alias for its element; elements start at the struct's size |
//! | buffer reference | `u64`; what it points at is generated too |
//! | a struct behind an untyped pointer or a descriptor heap | generated as a block's is |
//! | `f16`, bfloat16 and 8-bit floats | their bits, as `u16` or `u8` |
//! | vertex inputs | one struct, in the order of locations, as a pipeline assumes by default |
//!
//! A `mat3` is thus `[[f32; 4]; 3]`. Where the last padding of an array or matrix holds the next
//! member, as in HLSL, its last element is a field apart, `NAME_last`.
//!
//! Names become ASCII identifiers in Rust's case, numbered where they would clash. A struct that
//! Rust would pad further than the shader does is `packed`.

mod blocks;
mod names;
mod plan;
mod record;
mod vertex;

use std::fmt;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;

use self::names::Scope;
use crate::text::Printable;
use crate::{Module, ParseError, SpecError, Specialization};

/// A generator of Rust structs for shaders, with one Rust module for each shader. It displays as
/// the formatted source code.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::codegen::Structs;
/// # fn f(module: &ashpipe_reflect::Module) -> Result<(), ashpipe_reflect::codegen::CodegenError> {
///
/// let mut structs = Structs::new();
/// structs.add("particles", module)?;
/// assert!(structs.to_string().contains("pub mod particles"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Structs {
    modules: Scope,
    source: String,
}

impl Structs {
    /// Creates a generator with no shaders.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the structs of a `.spv` file, with its specialization constants at their defaults. The
    /// Rust module is named after the file, without its extension.
    ///
    /// # Errors
    ///
    /// Returns [`CodegenError::InFile`] if the file cannot be read or reflected, or if
    /// [`add`](Self::add) fails.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), CodegenError> {
        let path = path.as_ref();
        self.read_and_add(path)
            .map_err(|cause| CodegenError::InFile { path: path.into(), cause: cause.into() })
    }

    fn read_and_add(&mut self, path: &Path) -> Result<(), CodegenError> {
        let bytes = std::fs::read(path).map_err(CodegenError::Io)?;
        let module = Module::from_bytes(&bytes)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        self.add(&name, &module)
    }

    /// Adds the structs of `module` as [`add`](Self::add) does, with the specialization `values`
    /// set first. Keys that the module does not declare are ignored, and only what is generated
    /// must be valid with the values.
    ///
    /// # Errors
    ///
    /// Fails as [`add`](Self::add) does, and with [`CodegenError::Constants`] if the values cannot
    /// be set, as when one does not fit its constant.
    pub fn add_specialized(
        &mut self,
        name: &str,
        module: &Module,
        values: &Specialization,
    ) -> Result<(), CodegenError> {
        self.add(name, &module.with_values(values)?)
    }

    /// Adds the structs of `module` in a Rust module called `name`, or as near to that as Rust
    /// allows. Arrays have the lengths that the module's specialization gives them.
    ///
    /// # Errors
    ///
    /// - [`CodegenError::Constants`] if specialization makes a layout invalid, as when an array
    ///   grows over the member after it.
    /// - [`CodegenError::Layout`] if no Rust struct can have the layout of a block or of the vertex
    ///   inputs.
    pub fn add(&mut self, name: &str, module: &Module) -> Result<(), CodegenError> {
        module.check_overlaps()?;
        let mut types = Scope::default();
        let mut items = blocks::generate(module, &mut types)?;
        items.extend(vertex::generate(module, &mut types)?);

        let doc = format!(" Generated by ashpipe from {}.", names::quoted(name));
        let name = self.modules.value(Some(name), "shader");
        let code = quote! {
            #[doc = #doc]
            #[allow(dead_code, missing_docs, unreachable_pub, unsafe_code)]
            #[allow(clippy::all, clippy::pedantic, clippy::restriction)]
            pub mod #name { #items }
        };
        self.source.push_str(&pretty(code));
        Ok(())
    }
}

fn pretty(code: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(code).expect("only identifiers and literals vary"))
}

impl fmt::Display for Structs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

/// The error of [`Structs`]: why no structs could be generated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CodegenError {
    /// An error occurred with a file that was given to [`Structs::add_file`].
    #[error("{}: {cause}", Printable(&path.to_string_lossy()))]
    #[non_exhaustive]
    InFile {
        /// The path of the file.
        path: PathBuf,
        /// The error that occurred.
        cause: Box<CodegenError>,
    },
    /// The file could not be read.
    #[error(transparent)]
    Io(std::io::Error),
    /// The file is not a SPIR-V module that can be reflected.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The specialization values were refused, or make a layout invalid.
    #[error(transparent)]
    Constants(#[from] SpecError),
    /// No Rust struct can have a layout, such as one whose members overlap or that takes 2 GiB.
    #[error("no Rust struct can hold {item}: {problem}")]
    #[non_exhaustive]
    Layout {
        /// The struct, member or inputs concerned, named for display.
        item: String,
        /// The reason why Rust cannot hold it.
        problem: &'static str,
    },
}

//! SPIR-V as callers give it, and loaded once.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use ashpipe_reflect::limits::MAX_MODULE_BYTES;
use ashpipe_reflect::{EntryPoint, Module, SpecError, Type, TypeKind, binary};
use ashpipe_rewrite::{Change, Pass, RewriteError, rewrite};
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{BuildError, Result};
use crate::profile::Requirements;

/// A SPIR-V module that has been loaded, hashed and reflected.
///
/// It belongs to no device, and clones share it. A builder that is given a `Shader` instead of
/// bytes does not have to hash them again.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_pipeline::{Context, PipelineBuilder, Shader, spec};
///
/// # fn build(context: &Context) -> Result<(), ashpipe_pipeline::BuildError> {
/// let blur = Shader::from_file("blur.comp.spv")?;
/// for resource in blur.module().resources() {
///     println!("{resource}");
/// }
/// let pipeline =
///     PipelineBuilder::from_spirv(context, &blur).specialize(spec! { "RADIUS" => 8 }).build()?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkShaderModule")]
#[derive(Clone)]
pub struct Shader(Arc<Loaded>);

struct Loaded {
    hash: u128,
    words: Vec<u32>,
    module: Arc<Module>,
    path: Option<PathBuf>,
    /// How it was made from the shader that the caller gave, unless it is that one.
    changes: Vec<Change>,
    can_change_shape: bool,
    defaults: OnceLock<std::result::Result<(), SpecError>>,
    /// One for each entry point. They are kept only if no constant can change them.
    requirements: Box<[OnceLock<Requirements>]>,
    /// A form lasts as long as some plan holds it.
    rewritten: Mutex<HashMap<Rewriting, Weak<Rewritten>>>,
    #[cfg(feature = "reload")]
    origin: OnceLock<Origin>,
}

/// The source that a shader was compiled from, as a type that only `reload` knows.
#[cfg(feature = "reload")]
pub(crate) type Origin = std::panic::AssertUnwindSafe<Arc<dyn std::any::Any + Send + Sync>>;

#[derive(PartialEq, Eq, Hash)]
struct Rewriting {
    entry_point: usize,
    passes: Vec<Pass>,
}

/// A module after some passes, with what they changed.
pub(crate) struct Rewritten {
    pub(crate) words: Vec<u32>,
    pub(crate) changes: Vec<Change>,
}

impl Shader {
    /// Loads a module from words, or from bytes of any alignment and either byte order.
    ///
    /// # Errors
    ///
    /// Returns [`Parse`](crate::BuildErrorKind::Parse) if the input is not a SPIR-V module that can
    /// be reflected.
    pub fn from_spirv(spirv: &(impl AsSpirv + ?Sized)) -> Result<Self> {
        spirv.as_spirv().0.load()
    }

    /// Loads a module from a `.spv` file. Errors about the shader then name the file.
    ///
    /// # Errors
    ///
    /// - [`Io`](crate::BuildErrorKind::Io) if the file cannot be read.
    /// - [`Parse`](crate::BuildErrorKind::Parse) if it is not a SPIR-V module that can be
    ///   reflected, or is longer than [`MAX_MODULE_BYTES`].
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path).map_err(|error| error.about(Some(&path.to_string_lossy())))
    }

    fn read(path: &Path) -> Result<Self> {
        // One byte past the limit is enough to refuse a file, or a pipe that never ends.
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_MODULE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Self::load(&bytes, xxh3_128(&bytes), Some(path.to_owned()))
    }

    /// `hash` is that of `bytes`.
    pub(crate) fn load(bytes: &[u8], hash: u128, path: Option<PathBuf>) -> Result<Self> {
        let words = binary::words(bytes)?.into_owned();
        // A module has one hash, in whichever byte order it came.
        let native: &[u8] = bytemuck::cast_slice(&words);
        let hash = if bytes.starts_with(&native[..4]) { hash } else { xxh3_128(native) };
        Self::new(words, hash, path, Vec::new())
    }

    /// The shader that a rewrite makes of this one.
    pub(crate) fn derive(
        &self,
        rewrite: impl FnOnce(&[u32]) -> Result<ashpipe_rewrite::Rewritten, RewriteError>,
    ) -> Result<Self> {
        let outcome = rewrite(self.words())
            .map_err(|error| BuildError::from(error).about(self.name().as_deref()))?;
        let changes = [self.changes(), outcome.changes()].concat();
        let words = outcome.into_words().into_owned();
        let hash = xxh3_128(bytemuck::cast_slice(&words));
        Self::new(words, hash, self.0.path.clone(), changes)
    }

    fn new(
        words: Vec<u32>,
        hash: u128,
        path: Option<PathBuf>,
        changes: Vec<Change>,
    ) -> Result<Self> {
        let module = Arc::new(Module::from_words(&words)?);
        let requirements = module.entry_points().map(|_| OnceLock::new()).collect();
        Ok(Self(Arc::new(Loaded {
            hash,
            words,
            can_change_shape: can_change_shape(&module),
            module,
            path,
            changes,
            defaults: OnceLock::new(),
            requirements,
            rewritten: Mutex::default(),
            #[cfg(feature = "reload")]
            origin: OnceLock::new(),
        })))
    }

    /// Returns the module's reflection, with every specialization constant at its default.
    pub fn module(&self) -> &Module {
        &self.0.module
    }

    /// Returns the SPIR-V words, in the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.0.words
    }

    /// Returns the XXH3-128 hash of the words, which identifies the module in caches.
    #[inline]
    pub fn hash(&self) -> u128 {
        self.0.hash
    }

    /// Returns the file that the shader was loaded from, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    pub(crate) fn name(&self) -> Option<Cow<'_, str>> {
        self.path().map(Path::to_string_lossy)
    }

    #[cfg(feature = "reload")]
    pub(crate) fn origin(&self) -> &OnceLock<Origin> {
        &self.0.origin
    }

    pub(crate) fn shared_module(&self) -> Arc<Module> {
        self.0.module.clone()
    }

    pub(crate) fn changes(&self) -> &[Change] {
        &self.0.changes
    }

    /// What no pass can do away with. `entry` is one of this shader's, under any specialization.
    pub(crate) fn requirements(&self, entry: EntryPoint) -> Cow<'_, Requirements> {
        let find = || {
            let mut needs = Requirements::of_module(entry.module());
            needs.add_entry_point(entry);
            needs
        };
        // An array's length decides where its elements lie, and so which block layout it needs.
        if self.can_change_shape() {
            return Cow::Owned(find());
        }
        Cow::Borrowed(self.0.requirements[entry.index()].get_or_init(find))
    }

    /// The module after `passes`. One shader is often in many pipelines, which share the result.
    pub(crate) fn rewritten(&self, entry_point: usize, passes: &[Pass]) -> Result<Arc<Rewritten>> {
        // Nothing can panic while this is held, and a panic would leave the map whole.
        let lock = || self.0.rewritten.lock().unwrap_or_else(PoisonError::into_inner);
        let key = Rewriting { entry_point, passes: passes.to_vec() };
        if let Some(known) = lock().get(&key).and_then(Weak::upgrade) {
            return Ok(known);
        }
        let outcome = rewrite(self.words(), entry_point, passes)
            .map_err(|error| BuildError::from(error).about(self.name().as_deref()))?;
        let changes = outcome.changes().to_vec();
        let new = Arc::new(Rewritten { words: outcome.into_words().into_owned(), changes });
        lock().insert(key, Arc::downgrade(&new));
        Ok(new)
    }

    /// Whether constants may change its layout or its interface.
    pub(crate) fn can_change_shape(&self) -> bool {
        self.0.can_change_shape
    }

    /// Checks that it is valid with no constant set.
    pub(crate) fn check_defaults(&self) -> Result<()> {
        Ok(self.0.defaults.get_or_init(|| self.module().check_constants()).clone()?)
    }

    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

/// A constant can size an array or a vector, pick from an array of descriptors, or set the scope of
/// a cooperative matrix.
fn can_change_shape(module: &Module) -> bool {
    if module.spec_constants().len() == 0 {
        return false;
    }
    module.types().any(|ty| settable_length(ty).is_some())
        || module.resources().any(|resource| resource.dimensions().next().is_some())
        || module.cooperative_matrices().len() > 0
}

/// The length of a type that a constant may have sized.
pub(crate) fn settable_length(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::Array { length, .. } => length,
        TypeKind::Vector { components, .. } if ty.is_specialized() => Some(components),
        _ => None,
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader").field("path", &self.path()).field("module", self.module()).finish()
    }
}

/// Borrowed SPIR-V in any of its forms, as [`AsSpirv::as_spirv`] returns it.
#[derive(Clone, Copy, Debug)]
pub struct Spirv<'a>(pub(crate) Source<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    Bytes(&'a [u8]),
    Loaded(&'a Shader),
}

impl Source<'_> {
    pub(crate) fn load(self) -> Result<Shader> {
        match self {
            Self::Bytes(bytes) => Shader::load(bytes, xxh3_128(bytes), None),
            Self::Loaded(shader) => Ok(shader.clone()),
        }
    }
}

/// A type that holds SPIR-V: bytes of any alignment, words, or a loaded [`Shader`].
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{AsSpirv, Spirv};
///
/// struct Asset {
///     code: Vec<u8>,
/// }
///
/// impl AsSpirv for Asset {
///     fn as_spirv(&self) -> Spirv<'_> {
///         self.code.as_spirv()
///     }
/// }
/// ```
pub trait AsSpirv {
    /// Borrows the SPIR-V.
    fn as_spirv(&self) -> Spirv<'_>;
}

impl AsSpirv for Shader {
    #[inline]
    fn as_spirv(&self) -> Spirv<'_> {
        Spirv(Source::Loaded(self))
    }
}

macro_rules! spirv_from_slices {
    ($($unit:ty),*) => {$(
        impl AsSpirv for [$unit] {
            #[inline]
            fn as_spirv(&self) -> Spirv<'_> {
                Spirv(Source::Bytes(bytemuck::cast_slice(self)))
            }
        }
    )*};
}
spirv_from_slices!(u8, u32);

macro_rules! spirv_from_holders {
    ($(<$($generic:tt),*> $holder:ty where $inner:ty: ($($bounds:tt)*);)*) => {$(
        impl<$($generic),*> AsSpirv for $holder where $inner: AsSpirv + $($bounds)* {
            #[inline]
            fn as_spirv(&self) -> Spirv<'_> {
                <$inner>::as_spirv(self)
            }
        }
    )*};
}
spirv_from_holders! {
    <T> Vec<T> where [T]: ();
    <T> &T where T: (?Sized);
    <T> Box<T> where T: (?Sized);
    <T> Arc<T> where T: (?Sized);
    <T> Cow<'_, T> where T: (?Sized + ToOwned);
}

impl<T, const N: usize> AsSpirv for [T; N]
where
    [T]: AsSpirv,
{
    #[inline]
    fn as_spirv(&self) -> Spirv<'_> {
        self.as_slice().as_spirv()
    }
}

impl AsSpirv for Spirv<'_> {
    #[inline]
    fn as_spirv(&self) -> Spirv<'_> {
        *self
    }
}

//! Keeping the driver's `VkPipelineCache` between runs.
//!
//! The payload is the device's identity (vendor, device and driver version as 4 bytes each, then the
//! 16 of `pipelineCacheUUID`), followed by the driver's data.

use std::path::{Path, PathBuf};

use ash::vk;
use ashpipe_layout::VulkanError;

use super::envelope::Format;
use super::replace::plain_file;
use super::{FileError, FileErrorKind};
use crate::backend::DriverCache;
use crate::context::Context;

const FORMAT: Format = Format { magic: b"ashpipeC", version: 1, name: "an ashpipe pipeline cache" };

/// A file that keeps a context's `VkPipelineCache` between runs, from [`Context::open_cache_file`].
///
/// It suits one device and driver. Nothing is written until you call [`save`](Self::save).
///
/// # Examples
///
/// ```no_run
/// # fn f(context: &ashpipe_pipeline::Context) -> Result<(), ashpipe_pipeline::FileError> {
/// let cache = context.open_cache_file("pipelines.cache")?;
/// if let Some(why) = cache.refusal() {
///     println!("starting with an empty cache: {why}");
/// }
/// // Build pipelines here.
/// cache.save()?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkPipelineCache")]
#[derive(Debug)]
pub struct CacheFile {
    context: Context,
    path: PathBuf,
    refusal: Option<FileError>,
}

impl Context {
    /// Creates a `VkPipelineCache` from the file at `path`, and uses it for later builds in place
    /// of any other.
    ///
    /// If the file is missing, damaged, or from another device or driver, none of it reaches the
    /// driver: the cache starts empty, and [`CacheFile::refusal`] says why.
    ///
    /// # Errors
    ///
    /// Returns [`Vulkan`](FileErrorKind::Vulkan) if `vkCreatePipelineCache` fails. A file that
    /// cannot be used is not an error.
    #[doc(alias = "vkCreatePipelineCache")]
    pub fn open_cache_file(&self, path: impl AsRef<Path>) -> Result<CacheFile, FileError> {
        let path = path.as_ref();
        let driver = &self.cache().driver;
        let loaded = self.load_driver_data(path);
        let info = vk::PipelineCacheCreateInfo::default()
            .initial_data(loaded.as_deref().unwrap_or_default());
        // SAFETY: the data is empty, or is byte for byte what this driver returned for this device.
        let raw = unsafe { driver.device.raw().create_pipeline_cache(&info, None) }
            .map_err(VulkanError::of("vkCreatePipelineCache"))
            .map_err(|error| FileError::at(path)(error.into()))?;
        *driver.cache.write() = DriverCache { raw, owner: Some(driver.device.clone()) };
        Ok(CacheFile {
            context: self.clone(),
            path: path.to_owned(),
            refusal: loaded.err().map(FileError::at(path)),
        })
    }

    /// Each part of the identity, with what a difference in it means.
    fn identity(&self) -> [(Vec<u8>, &'static str); 4] {
        let properties = self.abilities().properties();
        [
            (properties.vendor_id.to_le_bytes().into(), "device"),
            (properties.device_id.to_le_bytes().into(), "device"),
            (properties.driver_version.to_le_bytes().into(), "driver version"),
            (properties.pipeline_cache_uuid.into(), "build of the driver"),
        ]
    }

    fn load_driver_data(&self, path: &Path) -> Result<Vec<u8>, FileErrorKind> {
        // Opening a pipe would wait for a writer.
        plain_file(path)?;
        let payload = FORMAT.read(path)?;
        let mut rest = &payload[..];
        for (part, meaning) in self.identity() {
            rest = rest.strip_prefix(&part[..]).ok_or(FileErrorKind::Stale(meaning))?;
        }
        Ok(rest.to_vec())
    }
}

impl CacheFile {
    /// Returns the reason why the cache started empty, or `None` if it was filled from the file.
    pub fn refusal(&self) -> Option<&FileError> {
        self.refusal.as_ref()
    }

    /// Replaces the file, atomically, with what the context's `VkPipelineCache` holds.
    ///
    /// Missing folders are created. A cache file that is empty, truncated, damaged or stale is
    /// replaced too. Processes may share a path: each save leaves one whole file, and the last one
    /// stays.
    ///
    /// # Errors
    ///
    /// Whatever is at the path then stays as it is.
    ///
    /// - [`NotReplaced`](FileErrorKind::NotReplaced) if the path holds any other kind of file.
    /// - [`Io`](FileErrorKind::Io) if it is not a plain file, or reading or writing fails.
    /// - [`TooLarge`](FileErrorKind::TooLarge) if the contents exceed 4 GiB.
    /// - [`Vulkan`](FileErrorKind::Vulkan) if `vkGetPipelineCacheData` fails.
    #[doc(alias = "vkGetPipelineCacheData")]
    pub fn save(&self) -> Result<(), FileError> {
        self.write().map_err(FileError::at(&self.path))
    }

    fn write(&self) -> Result<(), FileErrorKind> {
        let payload = self.payload()?;
        FORMAT.check_replaceable(&self.path)?;
        FORMAT.write(&self.path, &payload)
    }

    fn payload(&self) -> Result<Vec<u8>, FileErrorKind> {
        let mut payload = Vec::new();
        for (part, _) in self.context.identity() {
            payload.extend(part);
        }
        let driver = &self.context.cache().driver;
        let cache = driver.cache.read();
        if cache.raw != vk::PipelineCache::null() {
            // SAFETY: the lock keeps the cache alive, and the driver synchronizes it.
            let data = unsafe { driver.device.raw().get_pipeline_cache_data(cache.raw) };
            payload.extend(data.map_err(VulkanError::of("vkGetPipelineCacheData"))?);
        }
        Ok(payload)
    }
}

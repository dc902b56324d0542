//! lavapipe maps memory for each descriptor set, and crashes when Linux grants the process no more
//! mappings. So its sets are counted, across all devices.

use std::sync::atomic::{AtomicUsize, Ordering};

use ash::vk;
use ashpipe_pipeline::Abilities;

use crate::{Error, Result};

/// The mappings that are left for the program's libraries, stacks and heaps.
const SPARE: usize = 5_000;

/// The first major version of Mesa that is taken to map memory for its sets.
const FIRST_MAPPING_MESA: u32 = 23;

static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// How many sets the driver survives.
#[derive(Clone, Copy)]
pub(crate) struct MappingLimit {
    most: usize,
}

impl MappingLimit {
    /// `None` for other drivers, and for the lavapipe of Mesa 22, which maps nothing.
    pub(crate) fn of(abilities: &Abilities) -> Option<Self> {
        if abilities.driver().driver_id != vk::DriverId::MESA_LLVMPIPE
            || vk::api_version_major(abilities.properties().driver_version) < FIRST_MAPPING_MESA
        {
            return None;
        }
        let setting = std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?;
        let granted: usize = setting.trim().parse().ok()?;
        Some(Self { most: granted.checked_sub(SPARE)? })
    }

    /// Whether three quarters are taken. The rest is left to recordings that cannot do without.
    pub(super) fn is_near(self) -> bool {
        TAKEN.load(Ordering::Relaxed) > self.most / 4 * 3
    }

    pub(super) fn take(self, count: usize) -> Result<Mappings> {
        let earlier = TAKEN.fetch_add(count, Ordering::Relaxed);
        // Made before the check, so that a refusal gives them back.
        let mappings = Mappings { count };
        if earlier + count > self.most {
            return Err(Error::OutOfMemory(format!(
                "under this system's vm.max_map_count, lavapipe can have only {} descriptor sets \
                 in a process, and it makes one for each use of dynamic offsets or push \
                 descriptors too; submit in smaller parts, or keep fewer sets",
                self.most
            )));
        }
        Ok(mappings)
    }
}

/// A share of the limit, until it is dropped.
pub(crate) struct Mappings {
    count: usize,
}

impl Drop for Mappings {
    fn drop(&mut self) {
        TAKEN.fetch_sub(self.count, Ordering::Relaxed);
    }
}

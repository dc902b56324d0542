//! A device over one that other code has created.

use std::sync::Arc;

use ashpipe::{Device, Enabled, Feature, ash, vk};
use devicekit::{Result, Test, assert_error, driver, test};

use crate::support::Kit;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(an_adopted_device_runs_commands_and_is_left_alive),
        test!(its_owner_is_dropped_last).intercepted(),
        test!(it_uses_only_what_was_enabled),
    ]
}

/// A second device, on the validated instance of a test's own.
struct Engine {
    raw: ash::Device,
    enabled: Enabled,
    host: Device,
}

impl Engine {
    fn new(host: &Device, features: &[Feature]) -> Result<Self> {
        let mut enabled = Enabled::new(vk::API_VERSION_1_3);
        for &feature in features {
            enabled = enabled.feature(feature);
        }
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(host.queue_family())
            .queue_priorities(&[1.0])];
        let raw = enabled.with_create_info(|info| {
            // SAFETY: every device of Vulkan 1.3 has these features.
            unsafe {
                host.instance().create_device(
                    host.physical_device(),
                    &info.queue_create_infos(&queues),
                    None,
                )
            }
        })?;
        Ok(Self { raw, enabled, host: host.clone() })
    }

    /// The engine must outlive what comes of it.
    fn adopt(&self) -> ashpipe::AdoptBuilder<'_> {
        let Self { raw, enabled, host } = self;
        // SAFETY: the device was made with `enabled`, and each test keeps it for long enough.
        unsafe {
            Device::adopt(
                host.entry(),
                host.instance(),
                host.physical_device(),
                raw,
                enabled.clone(),
            )
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // SAFETY: all that was made on it is gone, or else the layer will say so.
        unsafe { self.raw.destroy_device(None) };
    }
}

const NEEDED: &[Feature] =
    &[Feature::SYNCHRONIZATION2, Feature::DYNAMIC_RENDERING, Feature::FRAGMENT_STORES_AND_ATOMICS];

fn an_adopted_device_runs_commands_and_is_left_alive(host: &Device) -> Result {
    let engine = Engine::new(host, NEEDED)?;
    // The second round would fail if the first had destroyed anything.
    for round in 0..2 {
        // SAFETY: the device has this queue, and nothing else uses it.
        let device = unsafe { engine.adopt().build(host.queue_family(), 0) }?;
        assert_eq!(device.raw().handle(), engine.raw.handle());
        let kit = Kit::new(&device)?;
        let sum = kit.buffer(0)?;
        device.run(|cmd| {
            cmd.label("unseen", |cmd| kit.add(cmd, &sum, device.buffer_from(&[4u32; 16])?, round))
        })?;
        assert_eq!(sum.read::<u32>()?, [4 + round; 16]);
    }
    Ok(())
}

fn its_owner_is_dropped_last(host: &Device) -> Result {
    let engine = Arc::new(Engine::new(host, NEEDED)?);
    // SAFETY: the instance has the extension, and the device has this queue.
    let device = unsafe {
        engine
            .adopt()
            .instance_extension(ash::ext::debug_utils::NAME)
            .owner(engine.clone())
            .build(host.queue_family(), 0)
    }?;
    let buffer = device.buffer(4)?;
    device.submit(|cmd| cmd.label("fill", |cmd| cmd.fill(&buffer, 3)))?;
    assert_eq!(driver::with(|driver| driver.labels.len()), 2);

    let watched = Arc::downgrade(&engine);
    drop((engine, device));
    assert_eq!(buffer.read::<u32>()?, [3]);
    drop(buffer);
    assert_eq!(watched.strong_count(), 0);
    Ok(())
}

fn it_uses_only_what_was_enabled(host: &Device) -> Result {
    let family = host.queue_family();
    let bare = Engine::new(host, &[])?;
    let engine = Engine::new(host, &[Feature::SYNCHRONIZATION2])?;
    // SAFETY: the devices have the first queue of this family. The others are refused.
    unsafe {
        assert_error(bare.adopt().build(family, 0), &["synchronization2"]);
        assert_error(engine.adopt().build(99, 0), &["no queue 0 in family 99"]);
        assert_error(engine.adopt().build(family, 99), &["no queue 99"]);
        let device = engine.adopt().build(family, 0)?;
        assert_error(
            device.run(|cmd| cmd.render_without_targets([1, 1], |_| Ok(()))),
            &["dynamicRendering"],
        );
    }
    Ok(())
}

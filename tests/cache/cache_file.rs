//! The driver's cache on disk: what reaches the driver, and why a file is refused.

use std::fs::{self, File};
use std::time::SystemTime;

use ashpipe::{Context, Device, FileErrorKind, Recording, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::common::*;
use crate::envelope::Envelope;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(the_real_driver_takes_its_data_back),
        test!(the_driver_gets_what_it_gave_and_compiles_with_it),
        test!(a_missing_file_starts_empty),
        test!(a_stale_file_says_what_differs),
        test!(a_foreign_or_newer_file_says_so),
        test!(a_foreign_file_is_never_replaced),
        test!(what_a_crash_leaves_is_replaced),
        #[cfg(unix)]
        test!(only_a_plain_file_is_replaced),
        #[cfg(unix)]
        test!(links_and_modes_are_kept),
        test!(a_failed_save_names_the_file_and_leaves_nothing),
        test!(a_saved_file_has_the_usual_permissions),
        test!(saving_clears_what_dead_processes_left),
        test!(an_engine_brings_its_own_cache),
    ]
}

pub(crate) const DATA: &[u8] = b"what the driver keeps, which only it can read";

/// A file that holds `data` as the driver's.
pub(crate) fn saved(spy: &Spy, context: &Context, data: &[u8]) -> Result<Scratch> {
    let file = Scratch::new()?;
    spy.driver().cache_data = data.into();
    context.open_cache_file(&file)?.save()?;
    Ok(file)
}

/// Checks that none of the file reaches the driver, and that the refusal holds `reason`.
#[track_caller]
pub(crate) fn assert_refused(spy: &Spy, context: &Context, file: &Scratch, reason: &str) -> Result {
    let cache = context.open_cache_file(file)?;
    assert_error(cache.refusal().map_or(Ok(()), Err), &[&file.path.to_string_lossy(), reason]);
    assert!(spy.driver().initial_data.is_empty());
    Ok(())
}

fn the_real_driver_takes_its_data_back(device: &Device) -> Result {
    let scratch = Scratch::new()?;
    let path = scratch.path.join("folders/are/made");
    let cache = device.context().open_cache_file(&path)?;
    store(device, 1).build()?;
    cache.save()?;

    assert!(device.context().open_cache_file(&path)?.refusal().is_none());
    assert_eq!(stored_by(device, &store(device, 2).build()?)?, 2);
    Ok(())
}

fn the_driver_gets_what_it_gave_and_compiles_with_it(device: &Device) -> Result {
    let spy = Spy::on(device);
    let file = saved(&spy, &spy.context()?, DATA)?;
    let context = spy.context()?;
    store(&context, 1).build()?;
    assert_eq!(spy.driver().last_compile.0, vk::PipelineCache::null());

    assert!(context.open_cache_file(&file)?.refusal().is_none());
    assert_eq!(spy.driver().initial_data, DATA);
    store(&context, 2).build()?;
    assert_ne!(spy.driver().last_compile.0, vk::PipelineCache::null());

    context.open_cache_file(&file)?;
    drop(context);
    assert_eq!(spy.objects(), 0);
    Ok(())
}

fn a_missing_file_starts_empty(device: &Device) -> Result {
    let file = Scratch::new()?;
    let cache = device.context().open_cache_file(&file)?;
    let Some(FileErrorKind::Io(cause)) = cache.refusal().map(|refusal| refusal.kind()) else {
        panic!("{cache:?}")
    };
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
    assert!(!file.path.exists());
    Ok(())
}

fn a_stale_file_says_what_differs(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let file = saved(&spy, &context, DATA)?;
    let whole = Envelope::read(&file)?;
    for (bytes, part) in [(0..8, "device"), (8..12, "driver version"), (12..28, "build")] {
        for byte in bytes {
            let mut stale = whole.clone();
            stale.payload[byte] ^= 1;
            stale.write(&file)?;
            assert_refused(&spy, &context, &file, &format!("saved with another {part}"))?;
        }
    }
    context.open_cache_file(&file)?.save()?;
    assert!(context.open_cache_file(&file)?.refusal().is_none());
    Ok(())
}

fn a_foreign_or_newer_file_says_so(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let file = saved(&spy, &context, DATA)?;
    assert_error(Recording::open(&file), &["not an ashpipe recording"]);
    Envelope { version: 2, ..Envelope::read(&file)? }.write(&file)?;
    assert_refused(&spy, &context, &file, "version 2, which is newer")?;

    Recording::default().save(&file)?;
    assert_refused(&spy, &context, &file, "not an ashpipe pipeline cache")?;
    Envelope { version: 3, ..Envelope::read(&file)? }.write(&file)?;
    assert_error(Recording::open(&file), &["version 3, which is newer"]);

    fs::write(&file, DATA)?;
    assert_refused(&spy, &context, &file, "not an ashpipe pipeline cache")
}

fn a_foreign_file_is_never_replaced(device: &Device) -> Result {
    let file = Scratch::new()?;
    // It is opened first, as what counts is what is there when it is saved.
    let cache = device.context().open_cache_file(&file)?;
    Recording::default().save(&file)?;
    let recording = fs::read(&file)?;
    let padded = [&[0; 40_000][..], DATA].concat();
    for contents in [&recording[..], &recording[..30], b"ashpipe notes", b"x", DATA, &padded] {
        fs::write(&file, contents)?;
        assert_error(cache.save(), &["not an ashpipe pipeline cache", "left as it is"]);
        assert_eq!(fs::read(&file)?, contents);
    }
    Ok(())
}

fn what_a_crash_leaves_is_replaced(device: &Device) -> Result {
    let file = Scratch::new()?;
    let cache = device.context().open_cache_file(&file)?;
    cache.save()?;
    let whole = fs::read(&file)?;
    let mut remains = vec![vec![0; whole.len()], [&whole[..], DATA].concat()];
    for at in 0..whole.len() {
        remains.push(whole[..at].to_vec());
        // This one turns the letter for a cache into that for a recording.
        let mut changed = whole.clone();
        changed[at] ^= b'C' ^ b'R';
        remains.push(changed);
    }
    for contents in remains {
        fs::write(&file, contents)?;
        cache.save()?;
        assert_eq!(fs::read(&file)?, whole);
    }
    Ok(())
}

#[cfg(unix)]
fn only_a_plain_file_is_replaced(device: &Device) -> Result {
    use std::os::unix::fs::FileTypeExt;
    let pipe = Scratch::new()?;
    assert!(std::process::Command::new("mkfifo").arg(&pipe.path).status()?.success());
    assert_error(device.context().open_cache_file(&pipe)?.save(), &["not a plain file"]);
    assert_error(Recording::default().save(&pipe), &["not a plain file"]);
    assert!(fs::metadata(&pipe)?.file_type().is_fifo());
    Ok(())
}

#[cfg(unix)]
fn links_and_modes_are_kept(device: &Device) -> Result {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let outer = Scratch::new()?;
    let inner = outer.path.with_file_name("inner");
    let real = outer.path.with_file_name("not/yet");
    symlink("inner", &outer)?;
    symlink(&real, &inner)?;
    let cache = device.context().open_cache_file(&outer)?;
    cache.save()?;
    fs::set_permissions(&real, PermissionsExt::from_mode(0o600))?;
    cache.save()?;
    Recording::default().save(&outer)?;

    assert!(outer.path.is_symlink() && inner.is_symlink());
    assert!(Recording::open(&real)?.is_empty());
    assert_eq!(real.metadata()?.permissions().mode() & 0o777, 0o600);

    fs::remove_file(&real)?;
    symlink(&outer, &real)?;
    assert_error(Recording::default().save(&outer), &["links"]);
    Ok(())
}

fn a_failed_save_names_the_file_and_leaves_nothing(device: &Device) -> Result {
    let file = Scratch::new()?;
    fs::create_dir(&file)?;
    assert_error(device.context().open_cache_file(&file)?.save(), &[&file.path.to_string_lossy()]);
    assert_eq!(file.folder.path().read_dir()?.count(), 1);
    Ok(())
}

fn a_saved_file_has_the_usual_permissions(device: &Device) -> Result {
    let file = Scratch::new()?;
    let usual = Scratch::new()?;
    device.context().open_cache_file(&file)?.save()?;
    fs::write(&usual, [])?;
    assert_eq!(fs::metadata(&file)?.permissions(), fs::metadata(&usual)?.permissions());
    Ok(())
}

fn saving_clears_what_dead_processes_left(device: &Device) -> Result {
    let file = Scratch::new()?;
    let paths = [".ashpipe-saving-old", ".ashpipe-saving-new", "old"];
    let paths = paths.map(|name| file.path.with_file_name(name));
    let times = [SystemTime::UNIX_EPOCH, SystemTime::now(), SystemTime::UNIX_EPOCH];
    for (path, time) in paths.iter().zip(times) {
        File::create(path)?.set_modified(time)?;
    }
    device.context().open_cache_file(&file)?.save()?;
    assert_eq!(paths.map(|path| path.exists()), [false, true, true]);
    Ok(())
}

fn an_engine_brings_its_own_cache(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    context.open_cache_file(Scratch::new()?)?;
    // SAFETY: the cache is this device's, and outlives the context.
    unsafe {
        let own = device.raw().create_pipeline_cache(&Default::default(), None)?;
        for (value, cache) in (0..).zip([own, vk::PipelineCache::null(), own]) {
            context.use_pipeline_cache(cache);
            store(&context, value).build()?;
            assert_eq!(spy.driver().last_compile.0, cache);
        }
        drop(context);
        assert_eq!(spy.objects(), 0);
        // The layer would object if the context had destroyed it.
        device.raw().destroy_pipeline_cache(own, None);
    }
    Ok(())
}

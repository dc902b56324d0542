//! Pipelines that follow their files.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use ashpipe::{Device, LivePipeline, PipelineBuilder, Reload, Shader, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(follows_an_overwritten_file),
        test!(follows_saves_by_rename),
        test!(follows_a_file_that_is_deleted_first),
        test!(follows_a_folder_that_is_made_anew),
        #[cfg(unix)]
        test!(follows_a_link_and_where_it_leads),
        #[cfg(unix)]
        test!(follows_a_link_whose_target_is_made_anew),
        #[cfg(unix)]
        test!(follows_a_folder_link_that_is_retargeted),
        test!(follows_a_swap_further_up_the_path),
        test!(follows_one_stage_among_others),
        test!(hundreds_follow_at_once),
        test!(waits_out_a_half_written_file),
        test!(no_unfinished_file_passes_for_a_shader),
        test!(keeps_the_old_pipeline_until_a_bad_one_is_mended),
        test!(says_when_the_layout_changed),
        test!(notices_a_change_made_before_watching),
        test!(needs_a_file_and_a_first_pipeline),
        test!(leaves_nothing_behind),
    ]
}

fn bytes(name: &str) -> Vec<u8> {
    fs::read(testkit::shader_path(&format!("tests/cache/{name}"))).unwrap()
}

/// A pipeline that stores 21 until its file changes.
struct Watched<'d> {
    device: &'d Device,
    live: LivePipeline,
    path: PathBuf,
    _scratch: Scratch,
}

impl<'d> Watched<'d> {
    fn new(device: &'d Device) -> Result<Self> {
        Self::placed_by(device, |path| fs::write(path, bytes("store.comp")))
    }

    fn placed_by(device: &'d Device, place: fn(&Path) -> std::io::Result<()>) -> Result<Self> {
        let scratch = Scratch::new()?;
        fs::create_dir(&scratch)?;
        place(&scratch.path.join("shader.spv"))?;
        Self::within(device, scratch, "shader.spv")
    }

    fn within(device: &'d Device, scratch: Scratch, file: &str) -> Result<Self> {
        let path = scratch.path.join(file);
        let shader = Shader::from_file(&path)?;
        let builder = PipelineBuilder::from_spirv(device, &shader);
        let live = builder.specialize(spec! { "VALUE" => 21 }).watch()?;
        Ok(Self { device, live, path, _scratch: scratch })
    }

    fn write(&self, name: &str) -> Result {
        Ok(fs::write(&self.path, bytes(name))?)
    }

    fn stored(&self) -> Result<u32> {
        stored_by(self.device, self.live.pipeline())
    }

    /// Waits for a rebuild, and says whether the layout changed. On a busy machine any save may be
    /// slow enough to be reported as a failure first.
    fn rebuilt(&mut self) -> bool {
        eventually(|| match self.live.update()? {
            Reload::Rebuilt { layout_changed, .. } => Some(layout_changed),
            _ => None,
        })
    }

    #[track_caller]
    fn assert_comes_to_store(&mut self, value: u32) -> Result {
        assert!(!self.rebuilt());
        assert_eq!(self.stored()?, value);
        Ok(())
    }

    /// A new pipeline reads its files once unasked, which would find any change by luck.
    fn outlast_the_first_look(&mut self) -> Result {
        self.write("double.comp")?;
        self.assert_comes_to_store(42)?;
        self.write("store.comp")?;
        self.assert_comes_to_store(21)
    }

    #[track_caller]
    fn assert_fails_with(&mut self, cause: &str) {
        let old = self.live.pipeline().clone();
        let message = eventually(|| match self.live.update()? {
            Reload::Failed(error) => Some(error.to_string()).filter(|text| text.contains(cause)),
            other => panic!("{other:?}"),
        });
        assert!(message.contains("shader.spv"), "{message}");
        assert_eq!(*self.live.pipeline(), old);
    }
}

fn follows_an_overwritten_file(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    let first = watched.live.pipeline().clone();
    assert_eq!(watched.stored()?, 21);
    watched.write("double.comp")?;
    watched.assert_comes_to_store(42)?;
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)?;
    assert_eq!(*watched.live.pipeline(), first);
    Ok(())
}

fn follows_saves_by_rename(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    for (name, value) in [("double.comp", 42), ("store.comp", 21), ("double.comp", 42)] {
        let draft = watched.path.with_extension("tmp");
        fs::write(&draft, bytes(name))?;
        fs::rename(&draft, &watched.path)?;
        watched.assert_comes_to_store(value)?;
    }
    Ok(())
}

fn follows_a_file_that_is_deleted_first(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    fs::remove_file(&watched.path)?;
    watched.assert_fails_with("os error");
    watched.write("double.comp")?;
    watched.assert_comes_to_store(42)
}

fn follows_a_folder_that_is_made_anew(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    let folder = watched.path.parent().unwrap().to_owned();
    fs::remove_dir_all(&folder)?;
    watched.assert_fails_with("os error");
    fs::create_dir(&folder)?;
    watched.write("double.comp")?;
    watched.assert_comes_to_store(42)?;

    fs::rename(&folder, folder.with_extension("old"))?;
    fs::create_dir(&folder)?;
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)?;
    watched.write("double.comp")?;
    watched.assert_comes_to_store(42)
}

#[cfg(unix)]
fn follows_a_link_and_where_it_leads(device: &Device) -> Result {
    fn link(path: &Path, folder: &str, name: &str) -> std::io::Result<()> {
        let target = path.with_file_name(folder).join(name);
        let draft = path.with_extension("tmp");
        fs::create_dir(path.with_file_name(folder))?;
        fs::write(&target, bytes(name))?;
        std::os::unix::fs::symlink(target, &draft)?;
        fs::rename(draft, path)
    }
    let mut watched = Watched::placed_by(device, |path| link(path, "first", "store.comp"))?;
    link(&watched.path, "second", "double.comp")?;
    watched.assert_comes_to_store(42)?;
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)
}

/// Puts a shader at `out/spv/shader.spv` in `top`.
fn fill_tree(top: &Path, name: &str) -> Result {
    fs::create_dir_all(top.join("out/spv"))?;
    Ok(fs::write(top.join("out/spv/shader.spv"), bytes(name))?)
}

#[cfg(unix)]
fn follows_a_link_whose_target_is_made_anew(device: &Device) -> Result {
    let scratch = Scratch::new()?;
    let top = scratch.path.clone();
    fill_tree(&top, "store.comp")?;
    std::os::unix::fs::symlink("out/spv/shader.spv", top.join("shader.spv"))?;
    let mut watched = Watched::within(device, scratch, "shader.spv")?;

    fs::remove_file(top.join("out/spv/shader.spv"))?;
    watched.assert_fails_with("os error");
    fill_tree(&top, "double.comp")?;
    watched.assert_comes_to_store(42)?;

    fs::remove_dir_all(top.join("out"))?;
    watched.assert_fails_with("os error");
    fill_tree(&top, "store.comp")?;
    watched.assert_comes_to_store(21)
}

#[cfg(unix)]
fn follows_a_folder_link_that_is_retargeted(device: &Device) -> Result {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new()?;
    let top = scratch.path.clone();
    fill_tree(&top.join("debug"), "store.comp")?;
    fill_tree(&top.join("release"), "double.comp")?;
    symlink("debug", top.join("current"))?;
    let mut watched = Watched::within(device, scratch, "current/out/spv/shader.spv")?;
    watched.outlast_the_first_look()?;

    symlink("release", top.join("next"))?;
    fs::rename(top.join("next"), top.join("current"))?;
    watched.assert_comes_to_store(42)?;
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)
}

fn follows_a_swap_further_up_the_path(device: &Device) -> Result {
    let scratch = Scratch::new()?;
    let top = scratch.path.clone();
    fill_tree(&top.join("build"), "store.comp")?;
    fill_tree(&top.join("next"), "double.comp")?;
    let mut watched = Watched::within(device, scratch, "build/out/spv/shader.spv")?;
    watched.outlast_the_first_look()?;

    fs::rename(top.join("build"), top.join("old"))?;
    fs::rename(top.join("next"), top.join("build"))?;
    watched.assert_comes_to_store(42)?;
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)
}

fn follows_one_stage_among_others(device: &Device) -> Result {
    let file = Scratch::new()?;
    fs::write(&file, bytemuck::cast_slice(FRAGMENT.words()))?;
    let fragment = Shader::from_file(&file)?;
    let builder = PipelineBuilder::from_spirv(device, VERTEX.words()).stage(&fragment);
    let mut live = builder.color_target(COLOR).watch()?;
    assert_eq!(*live.pipeline(), triangle(device).build()?);

    fs::write(&file, bytes("material.frag"))?;
    eventually(|| live.update().filter(|reload| matches!(reload, Reload::Rebuilt { .. })));
    assert_eq!(*live.pipeline(), material(device).build()?);
    Ok(())
}

/// More than Linux allows watchers for, by default.
fn hundreds_follow_at_once(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    let shader = Shader::from_file(&watched.path)?;
    let builder = PipelineBuilder::from_spirv(device, &shader).specialize(spec! { "VALUE" => 21 });
    let mut others = (0..300).map(|_| Ok(builder.watch()?)).collect::<Result<Vec<_>>>()?;
    others.truncate(200);

    watched.write("double.comp")?;
    watched.assert_comes_to_store(42)?;
    for live in &mut others {
        eventually(|| live.update().filter(|reload| matches!(reload, Reload::Rebuilt { .. })));
        assert_eq!(live.pipeline(), watched.live.pipeline());
    }
    assert_eq!(device.context().statistics().compiles, 2);
    Ok(())
}

fn waits_out_a_half_written_file(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    let new = bytes("double.comp");
    let (head, tail) = new.split_at(new.len() / 2);
    let mut file = fs::File::create(&watched.path)?;
    file.write_all(head)?;
    watched.assert_fails_with("");
    assert_eq!(watched.stored()?, 21);
    file.write_all(tail)?;
    watched.assert_comes_to_store(42)
}

/// SPIR-V does not state its length, and this module can be cut between its two functions.
fn no_unfinished_file_passes_for_a_shader(device: &Device) -> Result {
    let whole = bytes("store.comp");
    for length in 0..whole.len() {
        let built = PipelineBuilder::from_spirv(device, &whole[..length]).build();
        assert!(built.is_err(), "the first {length} bytes made a pipeline");
    }
    Ok(())
}

fn keeps_the_old_pipeline_until_a_bad_one_is_mended(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    watched.write("plain.vert")?;
    watched.assert_fails_with("`VALUE`");
    assert_eq!(watched.stored()?, 21);
    // Even going back to the same shader is news, as the error is over.
    watched.write("store.comp")?;
    watched.assert_comes_to_store(21)
}

fn says_when_the_layout_changed(device: &Device) -> Result {
    let mut watched = Watched::new(device)?;
    watched.write("pushed.comp")?;
    assert!(watched.rebuilt());
    assert_eq!(watched.live.pipeline().layout().description().push_constant_size(), 4);
    Ok(())
}

fn notices_a_change_made_before_watching(device: &Device) -> Result {
    let file = Scratch::new()?;
    fs::write(&file, bytes("store.comp"))?;
    let shader = Shader::from_file(&file)?;
    fs::write(&file, bytes("double.comp"))?;
    let mut live = PipelineBuilder::from_spirv(device, &shader).watch()?;
    assert_eq!(stored_by(device, live.pipeline())?, 1);
    eventually(|| live.update());
    assert_eq!(stored_by(device, live.pipeline())?, 2);
    Ok(())
}

fn needs_a_file_and_a_first_pipeline(device: &Device) -> Result {
    assert_error(PipelineBuilder::from_spirv(device, STORE.words()).watch(), &["from_file"]);
    assert_error(store(device, 1).specialize(spec! { "UNKNOWN" => 1 }).watch(), &["UNKNOWN"]);
    Ok(())
}

fn leaves_nothing_behind(device: &Device) -> Result {
    let spy = Spy::on(device);
    let live = store(&spy.context()?, 1).watch()?;
    assert!(spy.objects() > 0);
    drop(live);
    assert_eq!(spy.objects(), 0);
    Ok(())
}

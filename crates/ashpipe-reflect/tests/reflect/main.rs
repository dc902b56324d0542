//! Reflection, on the shaders in `shaders/tests/reflect` and on modules written word by word.

mod blocks;
mod entry_points;
mod evaluation;
mod exercise;
mod extensions;
mod interface;
mod limits;
mod malformed;
mod mutation;
mod resources;
mod source;
mod specialization;
mod tolerance;
mod usage;
mod writer;

use ashpipe_reflect::{Access, Binding, EntryPoint, Module};

fn words(name: &str) -> Vec<u32> {
    testkit::shader(&format!("tests/reflect/{name}"))
}

fn reflect(name: &str) -> Module {
    Module::from_words(&words(name)).unwrap()
}

fn first_entry(module: &Module) -> EntryPoint<'_> {
    module.entry_point(0).unwrap()
}

#[track_caller]
fn binding<'m>(module: &'m Module, name: &str) -> Binding<'m> {
    first_entry(module).bindings().find(|binding| binding.name() == Some(name)).expect(name)
}

/// `r`, `w` and `a` for what is done to memory.
fn memory_access(access: Access) -> String {
    let letters = [(Access::READ, 'r'), (Access::WRITE, 'w'), (Access::ATOMIC, 'a')];
    letters.iter().filter(|(flag, _)| access.contains(*flag)).map(|(_, letter)| letter).collect()
}

/// The first entry point's bindings, each as `name:rw`.
fn accesses(module: &Module) -> Vec<String> {
    let describe =
        |it: Binding| format!("{}:{}", it.name().unwrap_or(""), memory_access(it.access()));
    first_entry(module).bindings().map(describe).collect()
}

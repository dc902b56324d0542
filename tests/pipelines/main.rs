//! Every kind of pipeline, layout and rewrite.

mod chains;
mod compute;
mod constants;
mod dropping;
mod dynamic;
mod engine;
mod expressions;
mod extended;
mod families;
mod flags;
mod forms;
mod heaps;
mod layouts;
mod matrices;
mod messages;
mod mistakes;
mod mutable;
mod objects;
mod overrides;
mod random;
mod rays;
mod render_pass;
mod requirements;
mod rewrites;
mod stages;
mod stand_in;
mod state;
mod support;
mod targets;
mod vertex;
mod warnings;

fn main() -> std::process::ExitCode {
    let suites = [
        chains::tests(),
        compute::tests(),
        constants::tests(),
        dropping::tests(),
        dynamic::tests(),
        extended::tests(),
        families::tests(),
        flags::tests(),
        forms::tests(),
        heaps::tests(),
        layouts::tests(),
        matrices::tests(),
        messages::tests(),
        mistakes::tests(),
        mutable::tests(),
        objects::tests(),
        overrides::tests(),
        random::tests(),
        rays::tests(),
        render_pass::tests(),
        requirements::tests(),
        rewrites::tests(),
        stages::tests(),
        stand_in::tests(),
        state::tests(),
        targets::tests(),
        vertex::tests(),
        warnings::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

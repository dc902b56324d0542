//! Every kind of pipeline, layout and rewrite.

mod compute;
mod constants;
mod dropping;
mod expressions;
mod layouts;
mod matrices;
mod mistakes;
mod mutable;
mod overrides;
mod random;
mod rays;
mod render_pass;
mod requirements;
mod rewrites;
mod stages;
mod state;
mod support;
mod targets;
mod vertex;

fn main() -> std::process::ExitCode {
    let suites = [
        compute::tests(),
        constants::tests(),
        dropping::tests(),
        layouts::tests(),
        matrices::tests(),
        mistakes::tests(),
        mutable::tests(),
        overrides::tests(),
        random::tests(),
        rays::tests(),
        render_pass::tests(),
        requirements::tests(),
        rewrites::tests(),
        stages::tests(),
        state::tests(),
        targets::tests(),
        vertex::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

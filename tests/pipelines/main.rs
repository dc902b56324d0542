//! Every kind of pipeline, layout and rewrite.

mod compute;
mod constants;
mod expressions;
mod layouts;
mod mistakes;
mod overrides;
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
        layouts::tests(),
        mistakes::tests(),
        overrides::tests(),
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

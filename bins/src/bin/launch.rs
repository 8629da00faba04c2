//! The `claude` and `claude-NAME` commands.

use std::io::{Write, stderr};

use switch_supervisor::{Launch, own_env, serve_as_first_process};

fn say(text: &str) {
    // The terminal may be gone.
    let _ = writeln!(stderr(), "switchctl: {text}");
}

fn main() {
    if let Some(code) = serve_as_first_process() {
        std::process::exit(code);
    }
    let outcome = Launch::from_command_line(std::env::args_os())
        .inspect(Launch::take_claudes_name)
        .and_then(|launch| launch.run(&own_env(), say));
    // `ExitCode` has eight bits, and Claude's code on Windows has more.
    std::process::exit(outcome.unwrap_or_else(|error| {
        say(&switch_types::describe(&error));
        error.exit_code()
    }));
}

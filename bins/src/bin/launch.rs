//! The `claude` and `claude-NAME` commands.

use std::io::{Write, stderr};

use switch_supervisor::Launch;

fn say(text: &str) {
    // The terminal may be gone.
    let _ = writeln!(stderr(), "switchctl: {text}");
}

fn main() {
    let outcome = Launch::from_command_line(std::env::args_os())
        .and_then(|launch| launch.run(&std::env::vars_os().collect(), say));
    // `ExitCode` has eight bits, and Claude's code on Windows has more.
    std::process::exit(outcome.unwrap_or_else(|error| {
        say(&switch_types::describe(&error));
        error.exit_code()
    }));
}

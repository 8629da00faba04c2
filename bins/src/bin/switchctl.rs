//! The command for people and scripts.

use std::process::ExitCode;

fn main() -> ExitCode {
    switch_commands::run(std::env::args_os(), std::env::vars_os().collect()).into()
}

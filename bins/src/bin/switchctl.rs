//! The command for people and scripts.

use std::io::{stderr, stdin, stdout};
use std::process::ExitCode;

use switch_commands::Streams;

fn main() -> ExitCode {
    let streams = Streams { input: stdin(), output: stdout().into(), messages: stderr() };
    switch_commands::run(std::env::args_os(), std::env::vars_os().collect(), streams).into()
}

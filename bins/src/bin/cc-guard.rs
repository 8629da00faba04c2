//! Claude's hook, and under the name `cc-keeper` the keeper of its background commands.
//!
//! As a hook it exits 0 whatever happens, because exit code 2 would block the user's prompt.

use std::io::{Write, stderr, stdin, stdout};
use std::process::ExitCode;

/// How a shell reports a program that could not be run.
const CANNOT_RUN: u8 = 126;

fn main() -> ExitCode {
    let (env, args) = (std::env::vars_os().collect(), Vec::from_iter(std::env::args_os()));
    if let Some(outcome) = switch_keeper::run(&env, &args) {
        let outcome = outcome.inspect_err(|cause| drop(writeln!(stderr(), "switchctl: {cause}")));
        return outcome.unwrap_or(CANNOT_RUN).into();
    }
    let _ = std::panic::catch_unwind(|| {
        let args = args.iter().skip(1).map(|arg| arg.to_string_lossy().into_owned());
        switch_hooks::guard::run(&env, &args.collect::<Vec<_>>(), stdin(), stdout());
    });
    ExitCode::SUCCESS
}

//! Asking mise what PATH its tasks get. It puts its own tools ahead of what a shell has set.

use std::process::Command;

use camino::Utf8Path;
use switch_types::Env;

use crate::{ask, process};

/// The PATH of `mise run` in `cwd`, if mise is installed and answers.
pub fn mise_path(env: &Env, cwd: &Utf8Path) -> Option<String> {
    let mut command = Command::new("mise");
    command.args(["env", "--json"]).current_dir(cwd);
    command.env_clear().envs(env.iter()).env("MISE_OFFLINE", "1");
    let output = process::output_until(command, b"\0", ask::DEADLINE).ok()?;
    let variables: serde_json::Value = serde_json::from_slice(&output).ok()?;
    Some(variables["PATH"].as_str()?.to_owned())
}

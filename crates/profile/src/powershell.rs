//! What only PowerShell knows about a Windows machine.

use std::ffi::OsString;
use std::process::Command;

use switch_types::{Env, vars};

use crate::{ask, process};

/// The PowerShells that are asked. Elsewhere `pwsh` has no policy, and its profile has a fixed place.
pub(crate) const PROGRAMS: &[&str] =
    if cfg!(windows) { &["powershell", "pwsh"] } else { &["powershell"] };

/// The value of `expression` in a fresh `program`, if that is on PATH and answers.
pub(crate) fn evaluate(program: &str, expression: &str, env: &Env) -> Option<String> {
    // Escaped, so that no console code page can garble it.
    let question = format!("[uri]::EscapeDataString({expression})");
    let mut command =
        Command::new(which::which_in(program, env.get(vars::PATH), env.home()?).ok()?);
    command
        .args(["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &question])
        .env_clear()
        .envs(env.iter())
        // A PowerShell above us passes on its own policy and modules, which a fresh one lacks.
        .env_remove("PSExecutionPolicyPreference")
        .env_remove("PSModulePath");
    let answer = process::output_until(command, b"\n", ask::DEADLINE).ok()?;
    let text = percent_encoding::percent_decode(answer.trim_ascii()).decode_utf8().ok()?;
    Some(text.into_owned()).filter(|text| !text.is_empty())
}

/// Each PowerShell whose execution policy keeps it from loading our file, with that policy.
pub fn blocking_policies(env: &Env) -> Vec<(&'static str, String)> {
    PROGRAMS.iter().filter_map(|&it| Some((it, blocking_policy(it, env)?))).collect()
}

pub(crate) fn blocking_policy(program: &str, env: &Env) -> Option<String> {
    let policy = evaluate(program, "[string](Get-ExecutionPolicy)", env);
    policy.filter(|policy| matches!(policy.as_str(), "Restricted" | "AllSigned"))
}

/// The command that lets a PowerShell load its profile.
pub const ALLOW_PROFILES: &str = "Set-ExecutionPolicy -Scope CurrentUser RemoteSigned";

/// The PATH that a new cmd gets: the machine's, then the user's. Without PowerShell, that of `env`.
pub fn cmd_path(env: &Env) -> OsString {
    let stored =
        "('Machine', 'User' | % { [Environment]::GetEnvironmentVariable('Path', $_) }) -join ';'";
    let answer =
        cfg!(windows).then(|| evaluate("powershell", &format!("({stored})"), env)).flatten();
    answer.map_or_else(|| env.get(vars::PATH).unwrap_or_default().to_owned(), Into::into)
}

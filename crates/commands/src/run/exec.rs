//! `exec` and `env`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use camino::Utf8Path;
use serde_json::json;
use switch_accounts::environment::Environment;
use switch_accounts::identity;
use switch_claude::args::Args;
use switch_claude::overrides;
use switch_claude::settings::{self, Settings};
use switch_claude::sources::Sources;
use switch_profile::Shell;
use switch_registry::Account;
use switch_types::{Env, vars};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar;

/// The account `name` and its environment, unless a Claude that is started in `cwd` with `args`
/// would run on another login.
fn environment(
    context: &Context<'_>,
    name: &str,
    cwd: Option<&Utf8Path>,
    args: &Args,
) -> Result<(Account, Environment)> {
    let Context { state, env, console, .. } = context;
    let registry = state.registry()?;
    let account = registry.named(name)?;
    let mut environment = Environment::of(state, env, &registry, account);
    if overrides::matter_to(args) {
        // A pipe can be read only once, and that is for Claude to do.
        let is_pipe = |it: &Path| it.metadata().is_ok_and(|it| !it.is_file());
        let passed = args.value(settings::OPTION).filter(|it| !is_pipe(it.as_ref()));
        let passed = passed.map(|it| Settings::from_argument(it, env)).transpose()?;
        let sources = Sources::read(&account.config_dir.path(state.home()), cwd, args);
        let sources = identity::with_overrides(state, env, account, sources);
        environment = environment.checked(&sources.passing(passed.unwrap_or_default()))?;
        if let Some(warning) = identity::stray_subscription(state, env, account) {
            console.warn(warning);
        }
    }
    environment.notice().into_iter().for_each(|notice| console.say(notice));
    Ok((account.clone(), environment))
}

pub(super) fn exec(context: &Context<'_>, name: &str, options: &grammar::Exec) -> Result {
    let [program, args @ ..] = &options.command[..] else { return Ok(()) };
    let is_claude = Path::new(program).file_stem().is_some_and(|name| name == "claude");
    let claudes_args = Args::parse(args.iter().filter(|_| is_claude).cloned());
    let cwd = context.cwd().unwrap_or_else(|_| ".".into());
    let (_, Environment { env, .. }) = environment(context, name, Some(&cwd), &claudes_args)?;
    // Windows finds a `.cmd` only by its full name.
    #[cfg(windows)]
    let program = &which::which(program).map_or_else(|_| program.clone(), Into::into);
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(env.iter());
    let hint = "name a program on PATH, or give its path; for a shell's own commands use `sh -c`";
    end_as(command, hint)
}

/// Hands this process over to `command`. `hint` is for when that cannot be run.
pub(super) fn end_as(command: Command, hint: &str) -> Result {
    match switch_terminal::hand_over(command) {
        Ok(0) => Ok(()),
        Ok(code) => Err(Error::silent(code.try_into().unwrap_or(1))),
        Err(switch_terminal::Error::Spawn { program, source, .. }) => Err(Error {
            // The exit codes that a shell uses.
            code: if source.kind() == io::ErrorKind::NotFound { 127 } else { 126 },
            ..Error::new(format_args!("cannot run `{}`: {source}", program.display()), hint)
        }),
        Err(other) => Err(Error::new(other, hint)),
    }
}

pub(super) fn env(context: &Context<'_>, name: &str, options: &grammar::Env) -> Result {
    let (account, environment) = environment(context, name, None, &Args::default())?;
    let changes = environment.changes_from(&context.env);
    if options.json {
        let set = changes.iter().filter_map(|(name, value)| Some((name, (*value)?)));
        let unset = changes.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| name);
        context.console.json(&json!({
            "version": 1,
            "id": account.id,
            "name": account.name,
            "set": set.collect::<BTreeMap<_, _>>(),
            "unset": unset.collect::<Vec<_>>(),
        }));
        return Ok(());
    }
    let shell = options.shell.unwrap_or_else(|| callers_shell(&context.env));
    let statement = |&(name, value): &(&str, Option<&str>)| match value {
        Some(value) => shell.export(name, value),
        None => shell.unset(name),
    };
    let statements = changes.iter().map(statement).collect::<std::result::Result<Vec<_>, _>>()?;
    // `eval $(...)` without quotes joins the lines.
    let end = if shell == Shell::Cmd { "" } else { ";" };
    context.console.print_raw(statements.join(&format!("{end}\n")) + end);
    Ok(())
}

/// The shell that will read our output. `SHELL` names only the one that the user logs in with.
fn callers_shell(env: &Env) -> Shell {
    let parent = || match switch_process::name(switch_process::parent()?)?.to_str()? {
        "dash" | "ksh" | "ash" => Some(Shell::Bash),
        name => name.parse().ok(),
    };
    let usual = if cfg!(windows) { Shell::PowerShell } else { Shell::Bash };
    parent().or_else(|| env.text(vars::SHELL)?.parse().ok()).unwrap_or(usual)
}

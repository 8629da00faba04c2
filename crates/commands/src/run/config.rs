//! `config`: showing and changing the settings.

use std::process::Command;

use camino::Utf8PathBuf;
use serde_json::Value;
use switch_registry::Config;
use switch_registry::config::{KEYS, Key};
use switch_types::text::{printable, printable_lines};
use switch_types::vars;

use super::status::warn_of_misspellings;
use crate::console::{BOLD, DIM, styled};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::ConfigAction;

/// What `config edit` starts from.
const EMPTY: &str = "// `switchctl config` lists the settings. One that is left out has its default.\n\
    {\n  \"version\": 1\n}\n";

/// The settings that are listed first.
const EVERYDAY: [&str; 11] = [
    "launcher.picker_key",
    "statusline.format",
    "auto.enabled",
    "auto.five_hour_threshold",
    "auto.weekly_threshold",
    "auto.allow_extra_usage",
    "auto.fallback_model",
    "budget.default",
    "context.enabled",
    "context.mark",
    "notify.command",
];

pub(super) fn run(context: &Context<'_>, action: Option<ConfigAction>) -> Result {
    let Context { state, console, .. } = context;
    match &action {
        Some(ConfigAction::Set { key, value }) => {
            state.set_config(key, value)?;
            switch_protocol::refresh_all(state);
        }
        Some(ConfigAction::Edit) => edit(context)?,
        Some(ConfigAction::Path) => console.print_raw(created(context)?),
        _ => {}
    }
    let config = state.remember_config().config;
    let value_of = |key| Ok::<_, switch_registry::Error>(Key::named(key)?.value(&config));
    match &action {
        None => console.print(table(&config)),
        Some(ConfigAction::Get { key }) => match value_of(key)? {
            Value::String(text) => console.print(printable_lines(&text)),
            value => console.print(shown(&value)),
        },
        Some(ConfigAction::Set { key, .. }) => {
            let path = context.short_path(&state.config_path());
            console.print(format_args!("set {key} to {} in {path}", shown(&value_of(key)?)));
        }
        Some(ConfigAction::Edit | ConfigAction::Path) => {}
    }
    config.problems.iter().for_each(|problem| console.warn(problem));
    warn_of_misspellings(context, config.statusline.format.as_deref().unwrap_or_default());
    Ok(())
}

fn shown(value: &Value) -> String {
    printable(&value.to_string()).into_owned()
}

fn table(config: &Config) -> String {
    let defaults = Config::default();
    let widest = KEYS.iter().map(|key| key.name().len()).max().unwrap_or_default();
    let row = |key: &Key| {
        let (value, default) = (shown(&key.value(config)), shown(&key.value(&defaults)));
        let (value, note) = match value == default {
            true => (value, "(default)".to_owned()),
            false => (styled(BOLD, value), format!("(default: {default})")),
        };
        format!("{:widest$}  {value}  {}", key.name(), styled(DIM, note))
    };
    let (everyday, rare): (Vec<_>, Vec<_>) =
        KEYS.iter().partition(|it| EVERYDAY.contains(&it.name()));
    let heading = ["".to_owned(), styled(BOLD, "Rarely needed:")];
    let lines = everyday.into_iter().map(row).chain(heading).chain(rare.into_iter().map(row));
    Vec::from_iter(lines).join("\n")
}

/// The path of the file, once it exists.
fn created(context: &Context<'_>) -> Result<Utf8PathBuf> {
    let path = context.state.config_path();
    // An edit may break it, and then the last good settings are used.
    context.state.remember_config();
    if !path.exists() {
        switch_files::write(&path, EMPTY.as_bytes())?;
        context.console.say(format_args!("created {}", context.short_path(&path)));
    }
    Ok(path)
}

fn edit(context: &Context<'_>) -> Result {
    let Context { state, env, .. } = context;
    let path = created(context)?;
    let fallback = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = env.text(vars::VISUAL).or(env.text(vars::EDITOR)).unwrap_or(fallback);
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(
            format_args!("the editor `{editor}` failed: {why}"),
            format_args!("set {} to your editor, or open {path} yourself", vars::EDITOR),
        )
    };
    // As for git, the variable is a command line, such as `code --wait`.
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(
        &mut command,
        format!(r#"/d /s /c "{editor} "{path}"""#),
    );
    #[cfg(unix)]
    command.args(["-c", &format!(r#"{editor} "$1""#), "sh", path.as_str()]);
    let status = command.env_clear().envs(env.iter()).status().map_err(|why| failed(&why))?;
    switch_protocol::refresh_all(state);
    if status.success() { Ok(()) } else { Err(failed(&status)) }
}

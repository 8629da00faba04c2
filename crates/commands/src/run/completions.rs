//! `completions`: a script for each shell, and the answers to its questions.
//!
//! The scripts know no command or account. At each Tab they ask us, and get one line per candidate:
//! the word, a tab, and what it means.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};

use clap::{Arg, Command, CommandFactory};
use clap_complete::engine::{self, ArgValueCandidates, ArgValueCompleter, CompletionCandidate};
use switch_profile::Shell;
use switch_protocol::LauncherRecord;
use switch_registry::StateDir;
use switch_registry::config::{KEYS, Key};
use switch_types::Colour;
use switch_types::text::{printable, short_path};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::{Cli, Completions};

/// The whole answer where a path belongs. Each shell knows best how to find and quote one.
const PATH: &str = ":path";

const THEMES: [&str; 6] =
    ["dark", "light", "dark-daltonized", "light-daltonized", "dark-ansi", "light-ansi"];
const SHELLS: [&str; 4] = ["bash", "zsh", "fish", "powershell"];

pub(super) fn run(context: &Context<'_>, options: Completions) -> Result {
    let script = match options.shell {
        Shell::Bash => include_str!("completions/switchctl.bash"),
        Shell::Zsh => include_str!("completions/switchctl.zsh"),
        Shell::Fish => include_str!("completions/switchctl.fish"),
        Shell::PowerShell => include_str!("completions/switchctl.ps1"),
        other => {
            let hint = format_args!("choose from {}", SHELLS.join(", "));
            return Err(Error::usage(format_args!("{other} has no completions"), hint));
        }
    };
    match options.word {
        Some(word) => answer(&context.state, options.before, word)
            .iter()
            .for_each(|line| context.console.print_raw(line)),
        None => context.console.print_raw(script.trim_end()),
    }
    Ok(())
}

fn answer(state: &StateDir, before: Vec<OsString>, word: OsString) -> Vec<String> {
    let known = Known::read(state, before.last().map(OsString::as_os_str));
    let wants_options = word.as_encoded_bytes().starts_with(b"-");
    let position = before.len() + 1;
    let words = ["switchctl".into()].into_iter().chain(before).chain([word]).collect();
    let mut found = engine::complete(&mut known.teach(Cli::command()), words, position, None)
        .unwrap_or_default();
    found.retain(|it| !it.is_hide_set());
    if found.iter().any(|it| it.get_id().is_some_and(|id| id == PATH)) {
        return vec![PATH.to_owned()];
    }
    // Options would bury the names, and keep a lone name from being filled in.
    let is_option = |it: &CompletionCandidate| it.get_value().as_encoded_bytes().starts_with(b"-");
    if !wants_options {
        let has_words = !found.iter().all(is_option);
        found.retain(|it| !(is_option(it) && has_words) && it.get_value() != "--help");
    }
    let line = |it: &CompletionCandidate| {
        let word = it.get_value().to_string_lossy();
        let about = it.get_help().map(ToString::to_string).unwrap_or_default();
        format!("{}\t{}", printable(&word), printable(&about))
    };
    found.iter().map(line).collect()
}

/// Words, each with what it means.
type Words = Vec<(String, String)>;

/// What the grammar cannot know by itself.
struct Known {
    accounts: Words,
    pools: Words,
    launchers: Words,
    /// The values of the setting that was named last.
    values: Words,
}

fn plain<T: ToString>(words: impl IntoIterator<Item = T>) -> Words {
    words.into_iter().map(|word| (word.to_string(), String::new())).collect()
}

impl Known {
    fn read(state: &StateDir, last_word: Option<&OsStr>) -> Self {
        let registry = state.readable_registry();
        let accounts = registry.accounts().iter().map(|account| {
            let email = state.identity(&account.id).and_then(|identity| identity.login?.email);
            (account.name.to_string(), email.unwrap_or_default())
        });
        let chosen = registry.accounts().iter().filter_map(|it| it.chosen_pool.as_deref());
        let pools: BTreeSet<_> = chosen.chain(["individual"]).collect();
        let launchers = LauncherRecord::all(state).into_iter().map(|record| {
            let account = registry.get(&record.account).map_or("?", |it| it.name.as_str());
            let folder = record.cwd.map(|cwd| format!(" in {}", short_path(&cwd, state.home())));
            (record.pid.to_string(), format!("{account}{}", folder.unwrap_or_default()))
        });
        let key = last_word.and_then(|word| Key::named(word.to_str()?).ok());
        let is_switch = key.is_some_and(|key| key.value(&Default::default()).is_boolean());
        Self {
            accounts: accounts.collect(),
            pools: plain(pools),
            launchers: launchers.collect(),
            values: if is_switch { plain([true, false]) } else { Words::new() },
        }
    }

    /// Gives each argument of `command` and of its subcommands its candidates.
    fn teach(&self, command: Command) -> Command {
        let name = command.get_name().to_owned();
        command.mut_args(|arg| self.teach_arg(&name, arg)).mut_subcommands(|it| self.teach(it))
    }

    fn teach_arg(&self, command: &str, arg: Arg) -> Arg {
        let words = match arg.get_id().as_str() {
            "name" | "from" => self.accounts.clone(),
            "pool" => self.pools.clone(),
            "launcher" => self.launchers.clone(),
            "colour" => plain(Colour::ALL),
            "theme" => plain(THEMES),
            "shell" => plain(SHELLS.into_iter().chain((command == "env").then_some("cmd"))),
            "key" => KEYS.iter().map(|key| (key.name().into(), gist(key.about()).into())).collect(),
            "value" => self.values.clone(),
            "dir" | "accounts" | "profiles" | "command" => {
                let path = || CompletionCandidate::new("").id(Some(PATH.to_owned()));
                return arg.add(ArgValueCompleter::new(move |word: &OsStr| {
                    let is_option = word.as_encoded_bytes().starts_with(b"-");
                    (!is_option).then(path).into_iter().collect::<Vec<_>>()
                }));
            }
            _ => return arg,
        };
        arg.add(ArgValueCandidates::new(move || {
            let candidate = |(word, about): &(String, String)| {
                CompletionCandidate::new(word).help(Some(printable(about).into_owned().into()))
            };
            words.iter().map(candidate).collect::<Vec<_>>()
        }))
    }
}

/// The first sentence.
fn gist(about: &str) -> &str {
    about.split(". ").next().unwrap_or(about).trim_end_matches('.')
}

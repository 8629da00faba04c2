//! The options of the commands that have many.

use std::ffi::OsString;

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use switch_profile::{Hint, Shell};
use switch_protocol::BudgetOrder;
use switch_registry::{Percent, Role, ShareLevel};
use switch_types::{Amount, InvalidAmount};

use crate::period::Moment;

#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct Consent {
    /// Show what would change, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Go ahead without asking
    #[arg(long, short)]
    pub(crate) yes: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Setup {
    /// A name for the config dir in use [default on a first run: main]
    #[arg(value_name = "NAME")]
    pub(crate) new: Option<String>,
    /// Register this dir too
    #[arg(long = "account", value_name = "NAME=DIR", value_parser = key_and_path)]
    pub(crate) accounts: Vec<(String, Utf8PathBuf)>,
    /// Edit this profile, and none that is not named
    #[arg(long = "profile", value_name = "SHELL=PATH", value_parser = shell_and_path)]
    pub(crate) profiles: Vec<(Shell, Utf8PathBuf)>,
    /// Leave Claude's settings alone; the launcher supplies our entries at each start
    #[arg(long)]
    pub(crate) no_settings: bool,
    /// Install the VS Code extension, with this editor command or else the first that is found
    #[arg(long, value_name = "COMMAND", require_equals = true)]
    pub(crate) vscode: Option<Option<String>>,
    /// Forget the `--profile` and `--no-settings` of earlier runs, which are otherwise kept
    #[arg(long)]
    pub(crate) defaults: bool,
    /// Name every path that changes
    #[arg(long, short)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) consent: Consent,
    /// Take out what setup put in; accounts and logins stay
    #[arg(long, conflicts_with_all = ["new", "accounts", "no_settings", "vscode", "defaults"])]
    pub(crate) uninstall: bool,
}

#[derive(Debug, Default, Args)]
pub(crate) struct Report {
    /// The start: 12h, 7d, today, yesterday, all, or a local date with or without a time [default: 7d]
    #[arg(long, value_name = "WHEN")]
    pub(crate) since: Option<Moment>,
    /// The end, likewise; a day that is named counts whole [default: now]
    #[arg(long, value_name = "WHEN")]
    pub(crate) until: Option<Moment>,
    /// Print a table, with a row for each value of these keys
    #[arg(long, value_name = "KEY[,KEY]", value_delimiter = ',', ignore_case = true)]
    pub(crate) by: Vec<ReportKey>,
    /// Count only what this account sent
    #[arg(long = "account", value_name = "NAME")]
    pub(crate) name: Option<String>,
    /// Print JSON, by account unless `--by` says otherwise
    #[arg(long)]
    pub(crate) json: bool,
    /// Print CSV, likewise
    #[arg(long, conflicts_with = "json")]
    pub(crate) csv: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReportKey {
    Account,
    Pool,
    Project,
    Conversation,
    Model,
    Day,
}

#[derive(Debug, Args)]
pub(crate) struct Log {
    /// Keep printing new lines
    #[arg(long)]
    pub(crate) follow: bool,
    /// Begin at this time: 12h, 7d, today, yesterday, or a local date with or without a time
    #[arg(long, value_name = "WHEN")]
    pub(crate) since: Option<Moment>,
    /// Print JSON; with `--follow`, a line for each event
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Add {
    /// The new account's name
    #[arg(value_name = "NAME")]
    pub(crate) new: String,
    /// Its config dir [default: ~/.claude-NAME]
    #[arg(long)]
    pub(crate) dir: Option<Utf8PathBuf>,
    /// The account to share with [default: the first of its own pool]
    #[arg(long, value_name = "ACCOUNT")]
    pub(crate) from: Option<String>,
    /// What to share: everything, all but the history, or nothing [default: all, inside its pool]
    #[arg(long, value_name = "LEVEL", value_parser = share_level(), ignore_case = true)]
    pub(crate) share: Option<ShareLevel>,
    /// Share nothing, and be in a pool of its own
    #[arg(long, conflicts_with = "share")]
    pub(crate) isolated: bool,
    /// Pay for each request: by a Console login, or by the key or cloud provider in its settings
    #[arg(long)]
    pub(crate) billed: bool,
    /// The pool to put it in
    #[arg(long)]
    pub(crate) pool: Option<String>,
    /// Do not sign in now
    #[arg(long)]
    pub(crate) no_login: bool,
    /// The address to fill in on the sign-in page
    #[arg(long)]
    pub(crate) email: Option<String>,
    /// Do not sign the browser out first
    #[arg(long)]
    pub(crate) keep_browser: bool,
    /// Name every path that changes
    #[arg(long, short)]
    pub(crate) verbose: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Share {
    /// The account
    pub(crate) name: String,
    /// Everything, all but the history, or nothing
    #[arg(value_parser = share_level(), ignore_case = true)]
    pub(crate) level: ShareLevel,
    /// The account to share with [default: as before, else the first]
    #[arg(long, value_name = "ACCOUNT")]
    pub(crate) from: Option<String>,
    /// With `all`: move its own history into the shared one, after showing the plan
    #[arg(long)]
    pub(crate) merge: bool,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Debug, Args)]
pub(crate) struct Remove {
    /// The account
    pub(crate) name: String,
    /// Sign it out and delete its dir, briefs and drafts too; what it shares stays
    #[arg(long)]
    pub(crate) delete_dir: bool,
    #[command(flatten)]
    pub(crate) consent: Consent,
}

#[derive(Debug, Args)]
pub(crate) struct Login {
    /// The account
    pub(crate) name: String,
    /// The address to fill in on the sign-in page
    #[arg(long)]
    pub(crate) email: Option<String>,
    /// Sign in through your organisation's single sign-on
    #[arg(long)]
    pub(crate) sso: bool,
    /// Do not sign the browser out first
    #[arg(long)]
    pub(crate) keep_browser: bool,
    /// Do not sign in, but accept whoever is signed in now as the account's owner
    #[arg(long, conflicts_with_all = ["email", "sso", "keep_browser"])]
    pub(crate) accept: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Exec {
    /// The account
    #[arg(required_unless_present = "best")]
    pub(crate) name: Option<String>,
    /// The best account of the pool that `claude` would start in here
    #[arg(long, conflicts_with = "name")]
    pub(crate) best: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    pub(crate) command: Vec<OsString>,
}

#[derive(Debug, Args)]
pub(crate) struct Env {
    /// The account
    #[arg(required_unless_present = "best")]
    pub(crate) name: Option<String>,
    /// The best account of the pool that `claude` would start in here
    #[arg(long, conflicts_with = "name")]
    pub(crate) best: bool,
    /// bash, zsh, fish, powershell or cmd [default: your own]
    #[arg(long, value_parser = shell)]
    pub(crate) shell: Option<Shell>,
    /// Print JSON
    #[arg(long, conflicts_with = "shell")]
    pub(crate) json: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Switch {
    /// The account [default: the one that the terminal came from]
    pub(crate) name: Option<String>,
    /// The best account of the terminal's pool
    #[arg(long, conflicts_with_all = ["name", "all"])]
    pub(crate) best: bool,
    /// The terminal, by the pid or tmux pane that `sessions` shows [default: the only one]
    #[arg(long, value_name = "PID|PANE")]
    pub(crate) launcher: Option<Launcher>,
    /// The background session, by the id that Claude and `sessions` show
    #[arg(long, value_name = "ID", conflicts_with = "launcher")]
    pub(crate) job: Option<String>,
    /// Every terminal and background session in the account's pool, each at its next safe moment
    #[arg(long, conflicts_with_all = ["launcher", "job"], requires = "name")]
    pub(crate) all: bool,
    /// Move even to a spent account, or out of the pool where that would be asked about
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Do not wait for the tools that are running
    #[arg(long)]
    pub(crate) now: bool,
    /// Call off the move that you asked for, if it is still waiting
    #[arg(long, conflicts_with_all = ["name", "best", "all", "now", "yes", "picked"])]
    pub(crate) cancel: bool,
    /// For menus: the name was picked, not typed, so leaving the pool needs a yes. Without one,
    /// print the question and exit with 3
    #[arg(long, requires = "name")]
    pub(crate) picked: bool,
}

/// How `--launcher` names a terminal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Launcher {
    Pid(u32),
    /// The number of a tmux pane, which is written with `%` in front.
    Pane(u32),
}

impl std::str::FromStr for Launcher {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let parsed = match typed.strip_prefix('%') {
            Some(number) => number.parse().map(Self::Pane),
            None => typed.parse().map(Self::Pid),
        };
        parsed.map_err(|_| "it must be a pid such as 4242, or a tmux pane such as %3")
    }
}

#[derive(Debug, Args)]
pub(crate) struct AutoAccount {
    /// With `account`: the account
    pub(crate) name: Option<String>,
    /// Whether it is chosen like any other, only when all others are spent, or never
    #[arg(value_parser = role(), ignore_case = true)]
    pub(crate) role: Option<Role>,
    /// Leave it at this share of its session limit [default: auto.five_hour_threshold]
    #[arg(long, value_name = "N", value_parser = percent, requires = "role")]
    pub(crate) five_hour: Option<Percent>,
    /// Leave it at this share of a weekly limit [default: auto.weekly_threshold]
    #[arg(long, value_name = "N", value_parser = percent, requires = "role")]
    pub(crate) weekly: Option<Percent>,
    /// Let nothing unattended take it past this share of its week, or if it is billed, past '$N' a day
    #[arg(long, value_name = "N|$N", value_parser = cap, requires = "role")]
    pub(crate) cap: Option<Amount>,
}

#[derive(Debug, Args)]
pub(crate) struct Completions {
    /// bash, zsh, fish or powershell
    #[arg(value_parser = shell)]
    pub(crate) shell: Shell,
    /// What the scripts ask with: the word under the cursor.
    #[arg(long, hide = true, require_equals = true)]
    pub(crate) word: Option<OsString>,
    /// The words before it, less the program's name.
    #[arg(last = true, hide = true, requires = "word")]
    pub(crate) before: Vec<OsString>,
}

/// clap would show the error without its hint.
fn shell(typed: &str) -> Result<Shell, String> {
    typed.parse().map_err(|error: switch_profile::Error| switch_types::describe(&error))
}

fn share_level() -> impl TypedValueParser<Value = ShareLevel> {
    PossibleValuesParser::new(["all", "config", "none"]).map(|level| {
        match level.to_ascii_lowercase().as_str() {
            "all" => ShareLevel::All,
            "config" => ShareLevel::Config,
            _ => ShareLevel::None,
        }
    })
}

fn role() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(["normal", "reserve", "never"]).map(|role| {
        match role.to_ascii_lowercase().as_str() {
            "reserve" => Role::Reserve,
            "never" => Role::Never,
            _ => Role::Normal,
        }
    })
}

fn percent(typed: &str) -> Result<Percent, &'static str> {
    let number = typed.strip_suffix('%').unwrap_or(typed).parse().ok();
    number.and_then(Percent::new).ok_or("it must be a number from 0 to 100")
}

fn cap(typed: &str) -> Result<Amount, InvalidAmount> {
    typed.parse().or_else(|_| format!("{typed}%").parse())
}

pub(super) fn budget(typed: &str) -> Result<BudgetOrder, InvalidAmount> {
    if typed.eq_ignore_ascii_case("off") {
        Ok(BudgetOrder::Off)
    } else {
        typed.parse().map(BudgetOrder::Set)
    }
}

fn key_and_path(typed: &str) -> Result<(String, Utf8PathBuf), String> {
    let pair = typed.split_once('=').filter(|(_, path)| !path.is_empty());
    let (key, path) = pair.ok_or("it needs an `=` with a path after it")?;
    Ok((key.to_owned(), path.into()))
}

fn shell_and_path(typed: &str) -> Result<(Shell, Utf8PathBuf), String> {
    let (shell, path) = key_and_path(typed)?;
    let with_hint =
        |error: switch_profile::Error| format!("{error}; {}", error.hint().unwrap_or_default());
    Ok((shell.parse().map_err(with_hint)?, path))
}

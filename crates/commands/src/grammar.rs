//! The commands and their options. The doc comments here are the help.

mod groups;
mod options;
mod parse;
#[cfg(test)]
mod reference;

use clap::{Parser, Subcommand, ValueEnum};
pub(crate) use groups::groups;
pub(crate) use options::*;
pub(crate) use parse::parse;
use switch_protocol::BudgetOrder;
use switch_types::Colour;

/// The examples at the foot of a command's help.
macro_rules! examples {
    ($($line:literal),+ $(,)?) => { concat!("Examples:" $(, "\n  switchctl ", $line)+) };
}

/// Run several Claude Code accounts, and move a live conversation between them
///
/// With no command it opens the panel, or runs `list` when it is not on a terminal.
///
/// Inside Claude the same words work after `/switch`.
#[derive(Debug, Parser)]
#[command(name = "switchctl", version, max_term_width = 100)]
#[command(after_help = examples!("setup", "add personal", "list"))]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Connect switchctl to your shells and to Claude Code
    #[command(after_help = examples!(
        "setup work",
        "setup --account work=~/.claude --account home=~/.claude-home",
        "setup --profile zsh=~/.zshrc.local --dry-run",
        "setup --vscode",
        "setup --uninstall",
    ))]
    Setup(Setup),
    /// Import accounts from other tools and from hand-made dirs
    #[command(after_help = examples!("migrate --dry-run"))]
    Migrate(Consent),
    /// Add an account and sign it in
    #[command(after_help = examples!("add personal", "add client --isolated --email sam@example.com"))]
    Add(Add),
    /// Change what an account shares with another
    #[command(after_help = examples!("share client config", "share personal all --from work", "share personal all --merge"))]
    Share(Share),
    /// Unregister an account, and delete its dir if asked to
    #[command(after_help = examples!("remove client", "remove client --delete-dir --dry-run"))]
    Remove(Remove),
    /// Give an account another name
    #[command(after_help = examples!("rename main work"))]
    Rename {
        /// The account
        #[arg(value_name = "OLD")]
        name: String,
        /// Its new name
        new: String,
    },
    /// Show every account with its login and usage
    #[command(after_help = examples!("list --refresh", "list --json"))]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Ask Claude for fresh usage figures first
        #[arg(long)]
        refresh: bool,
    },
    /// Say when each account and pool runs out at this pace
    #[command(after_help = examples!("forecast", "forecast --json"))]
    Forecast {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show where the tokens went, by day, account and project
    #[command(after_help = examples!(
        "report",
        "report --since 12h",
        "report --by project,account --since 2026-11-01 --until 2026-11-30 --csv",
    ))]
    Report(Report),
    /// Search the titles and prompts of all conversations
    #[command(after_help = examples!("find walrus parser", "find 'rate limiter' --json"))]
    Find {
        /// What a title or one prompt must have all of, in any letter case
        #[arg(required = true)]
        words: Vec<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Sign an account in
    #[command(after_help = examples!("login work --sso", "login work --accept"))]
    Login(Login),
    /// Sign an account out
    #[command(after_help = examples!("logout client"))]
    Logout {
        /// The account
        name: String,
    },
    /// Set the Claude theme that an account starts with
    #[command(after_help = examples!("theme work light", "theme work -"))]
    Theme {
        /// The account
        name: String,
        /// dark, light, dark-daltonized, light-daltonized, dark-ansi, light-ansi or a custom name; `-` clears it
        theme: String,
    },
    /// Set the colour of an account's name
    #[command(alias = "color", after_help = examples!("colour work blue"))]
    Colour {
        /// The account
        name: String,
        /// cyan, magenta, yellow, green, blue or red
        colour: Colour,
    },
    /// Set the pool within which conversations move by themselves
    #[command(after_help = examples!("pool client acme", "pool client -"))]
    Pool {
        /// The account
        name: String,
        /// The pool's name; `-` leaves it to the login again
        pool: String,
    },
    /// Show or set the account that a plain `claude` starts on
    #[command(after_help = examples!("default", "default work", "default -"))]
    Default {
        /// The account; `-` goes back to the one used last [default: show it]
        name: Option<String>,
    },
    /// Bind a folder to an account, or show the bindings
    #[command(after_help = examples!("bind", "bind work ~/src/acme"))]
    Bind {
        /// The account that `claude` starts on there and below [default: show the bindings]
        name: Option<String>,
        /// The folder [default: the current one]
        dir: Option<camino::Utf8PathBuf>,
    },
    /// Remove a folder's binding
    #[command(after_help = examples!("unbind ~/src/acme"))]
    Unbind {
        /// The folder [default: the current one]
        dir: Option<camino::Utf8PathBuf>,
    },
    /// Say which account `claude` would start on here, and why
    #[command(after_help = examples!("which --json", "which --best"))]
    Which {
        /// Name the best account of its pool instead
        #[arg(long)]
        best: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run any program with an account's environment
    #[command(after_help = examples!("exec work -- python agent.py", "exec --best -- claude -p hello"))]
    Exec(Exec),
    /// Print an account's environment, for a shell to evaluate
    #[command(after_help = examples!("env work --shell fish | source", "env work --json"))]
    Env(Env),
    /// Move a running conversation to another account
    #[command(after_help = examples!("switch personal --launcher 4242", "switch personal --launcher %3", "switch personal --all", "switch --best"))]
    Switch(Switch),
    /// Show the running terminals
    #[command(after_help = examples!("sessions --json"))]
    Sessions {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the accounts and terminals, and then each change
    #[command(after_help = examples!("watch --json"))]
    Watch {
        /// Print JSON, which is the only format
        #[arg(long, required = true)]
        json: bool,
        /// Also print what an editor's status bar shows
        #[arg(long)]
        status_bar: bool,
        /// Keep the usage figures fresh, as a running terminal does
        #[arg(long)]
        poll: bool,
    },
    /// Print the statusline, for tmux, a prompt or a desktop bar
    #[command(after_help = examples!("status --format '{account} {fiveHour}'"))]
    Status {
        /// In place of the setting `statusline.format`
        #[arg(long, allow_hyphen_values = true)]
        format: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Switch automatically when an account runs out
    #[command(after_help = examples!("auto", "auto on", "auto explain", "auto account client reserve", "auto account work normal --five-hour 75 --cap 60"))]
    Auto {
        /// What to do [default: show how it is set]
        #[arg(ignore_case = true, value_name = "on|off|explain|account")]
        action: Option<AutoAction>,
        #[command(flatten)]
        account: AutoAccount,
    },
    /// Show or limit what a conversation may use
    #[command(after_help = examples!("budget '$20'", "budget 15%", "budget off"))]
    Budget {
        /// Dollars at API prices, a share of this account's week, or off
        #[arg(value_name = "$N|N%|off", value_parser = budget)]
        order: Option<BudgetOrder>,
        /// Only this terminal, by the pid or tmux pane that `sessions` shows
        #[arg(long, value_name = "PID|PANE")]
        launcher: Option<Launcher>,
    },
    /// Hand a long conversation off to a fresh one
    #[command(after_help = examples!("context", "context on", "context now"))]
    Context {
        /// What to do [default: show how it is set]
        #[arg(ignore_case = true, value_name = "on|off|now|reset")]
        action: Option<ContextAction>,
        /// Only this terminal, by the pid or tmux pane that `sessions` shows
        #[arg(long, value_name = "PID|PANE")]
        launcher: Option<Launcher>,
    },
    /// Show or change the settings
    #[command(after_help = examples!("config", "config set auto.five_hour_threshold 85"))]
    Config {
        #[command(subcommand)]
        action: Option<ConfigAction>,
    },
    /// Show each move, pause and handoff, and why
    #[command(after_help = examples!("log --follow", "log --since 12h --json"))]
    Log(Log),
    /// Find problems and say how to fix them
    #[command(after_help = examples!("doctor --fix"))]
    Doctor {
        /// Apply the fixes that are safe
        #[arg(long)]
        fix: bool,
    },
    /// Print the completion script for a shell
    #[command(after_help = examples!("completions zsh > ~/.zfunc/_switchctl"))]
    Completions(Completions),
    /// What the launcher and `cc-guard` run when an account's sharing is due for a review.
    #[command(hide = true)]
    Review {
        name: String,
        /// The user is at the terminal, and may be asked.
        #[arg(long)]
        attended: bool,
    },
    /// What a launcher runs to bring the counts of `report` up to date.
    #[command(hide = true)]
    Tally,
    /// What `cc-guard` runs for a `/switch` line.
    #[command(hide = true)]
    Slash { line: String },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum AutoAction {
    /// Turn it on: from a shell everywhere, after `/switch` in that terminal
    On,
    /// Turn it off, likewise
    Off,
    /// Say what it would do now, and what would stop an unattended run here
    Explain,
    /// Set when it chooses one account, and that account's own thresholds
    Account,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum ContextAction {
    /// Turn it on: from a shell everywhere, after `/switch` in that terminal
    On,
    /// Turn it off, likewise
    Off,
    /// Hand off as soon as it is safe, whether it is on or off
    Now,
    /// Try again in a conversation where handoffs have failed
    Reset,
}

#[derive(Debug, Subcommand)]
pub(crate) enum ConfigAction {
    /// Print one setting
    #[command(after_help = examples!("config get context.mark"))]
    Get {
        /// The setting
        key: String,
    },
    /// Change one setting
    #[command(after_help = examples!("config set usage.poll false"))]
    Set {
        /// The setting
        key: String,
        /// Its new value; `null` brings the default back
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Open config.json in your editor
    #[command(after_help = examples!("config edit"))]
    Edit,
    /// Print the path of config.json, and create it if need be
    #[command(after_help = examples!("config path"))]
    Path,
}

#[test]
fn every_command_has_examples_that_parse() {
    use clap::CommandFactory;
    let grammar = Cli::command();
    grammar.clone().debug_assert();
    for command in grammar.get_subcommands().filter(|command| !command.is_hide_set()) {
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(examples.lines().count() > 1, "`{}` has no example", command.get_name());
        for example in examples.lines().skip(1) {
            let words = shlex::split(example.split(['|', '>']).next().unwrap()).unwrap();
            assert_eq!(words[1], command.get_name());
            Cli::try_parse_from(words).unwrap();
        }
    }
}

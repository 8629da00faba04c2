//! `/switch WORDS`, for the words that `cc-guard` does not answer itself.

use clap::CommandFactory;
use switch_protocol::{SlashLine, SlashOutcome};
use switch_registry::StateDir;
use switch_types::text::nearest;
use switch_types::{Env, RESERVED_NAMES, vars};

use crate::console::{BOLD, Console, styled};
use crate::context::{Context, Place};
use crate::error::{Error, Result};
use crate::grammar::{self, Cli, Command, ConfigAction};
use crate::run;

/// Runs the line, whatever is wrong with it, for a text to show.
pub(crate) fn answer(env: Env, line: &str) -> SlashOutcome {
    let console = Console::capturing(&env);
    let plain = env.get(vars::NO_COLOR).is_some();
    let mut switch = None;
    let registry = StateDir::locate(&env).map(|state| state.readable_registry());
    let line = SlashLine::read(line, &registry.unwrap_or_default());
    let outcome = line.map_err(Error::from).and_then(|line| {
        let Some(command) = parse(&env, &console, &line)? else { return Ok(()) };
        let place = Place::Claude { line: line.text, yes: line.yes };
        let context = Context::new(env, &console, place)?;
        run::dispatch(&context, Some(command))?;
        switch = context.switch.into_inner();
        Ok(())
    });
    console.finish(outcome);
    let text = console.captured();
    let text = if plain { anstream::adapter::strip_str(&text).to_string() } else { text };
    SlashOutcome { text, switch }
}

/// The command in `line`, unless it only asks for help.
fn parse(env: &Env, console: &Console, line: &SlashLine) -> Result<Option<Command>> {
    match line.words.as_slice() {
        [only] if only == "help" => {
            console.print(help());
            return Ok(None);
        }
        [command, ..] if command == "watch" => return Err(needs_shell("watch --json")),
        [_, name, ..] if line.is_short => check_name(env, &name.to_ascii_lowercase())?,
        _ => {}
    }
    let words: Vec<_> = line.words.iter().map(Into::into).collect();
    let command = grammar::parse(env, console, "/switch", &words)?.and_then(|cli| cli.command);
    match command.as_ref().and_then(shell_only) {
        Some(words) => Err(needs_shell(words)),
        None => Ok(command),
    }
}

fn needs_shell(words: &str) -> Error {
    Error::usage(
        format_args!("`{words}` needs a shell"),
        format_args!("run `switchctl {words}` in one"),
    )
}

/// A first word that is no command is an account, or a typo for either.
fn check_name(env: &Env, word: &str) -> Result {
    if word.is_empty() || word.starts_with('-') {
        return Ok(());
    }
    let registry = StateDir::locate(env)?.registry()?;
    let Err(unknown) = registry.named(word) else { return Ok(()) };
    let names = registry.accounts().iter().map(|account| account.name.as_str());
    let commands = RESERVED_NAMES.iter().copied().filter(|word| !matches!(*word, "to" | "yes"));
    match nearest(word, names.chain(commands)).filter(|it| RESERVED_NAMES.contains(it)) {
        Some(command) => Err(Error::usage(
            format_args!("`{word}` is neither an account nor a command"),
            format_args!("did you mean `/switch {command}`? `/switch help` lists the commands"),
        )),
        None => Err(unknown.into()),
    }
}

fn shell_only(command: &Command) -> Option<&'static str> {
    match command {
        Command::Exec(_) => Some("exec"),
        Command::Env(_) => Some("env"),
        Command::Completions(_) => Some("completions"),
        Command::Config { action: Some(ConfigAction::Edit) } => Some("config edit"),
        Command::Log(options) if options.follow => Some("log --follow"),
        _ => None,
    }
}

fn help() -> String {
    const NOT_LISTED: [&str; 5] = ["switch", "exec", "env", "watch", "completions"];
    let moves = [
        ("", "Move this conversation back, or to the other account"),
        ("NAME", "Move this conversation to that account"),
        ("NAME now", "Move it without waiting for the tools that are running"),
        ("--best", "Move it to the best account of its pool"),
        ("NAME --all", "Move every terminal in its pool there"),
    ];
    let moves = ("Moving", moves.map(|(words, about)| (words, about.to_owned())).into());
    let mut text = String::new();
    // Claude shows the end of a long message, so the everyday commands come last.
    for (heading, commands) in grammar::groups(&Cli::command()).into_iter().rev().chain([moves]) {
        text += &format!("{}\n", styled(BOLD, format_args!("{heading}:")));
        for (words, about) in commands.iter().filter(|(name, _)| !NOT_LISTED.contains(name)) {
            text += &format!("{} {about}\n", styled(BOLD, format_args!("/switch {words:<11}")));
        }
        text.push('\n');
    }
    text + "`/switch help COMMAND` has each one's options. None of them calls the model."
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_line_gets_an_answer_that_a_terminal_only_shows(
            line in "((add|to|config|help|--all|yes|['\"\\\\]|\\PC{0,4}|\u{1b}\\]0;x\u{7}) ?){0,5}"
        ) {
            let text = answer(Env::default().with(vars::NO_COLOR, "1"), &line).text;
            assert!(!text.is_empty() && !text.contains(['\x1b', '\x07']), "{text:?}");
        }
    }
}

//! `/switch WORDS`, for the words that `cc-guard` does not answer itself.

use clap::CommandFactory;
use switch_protocol::SlashOutcome;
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
    let outcome = split(line).and_then(|(words, place)| {
        let Some(command) = parse(&env, &console, words)? else { return Ok(()) };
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

fn split(line: &str) -> Result<(Vec<String>, Place)> {
    let line = line.trim();
    let (line, yes) = match line.rsplit_once(char::is_whitespace) {
        Some((rest, last)) if last.eq_ignore_ascii_case("yes") => (rest.trim_end(), true),
        _ => (line, false),
    };
    // A list for a setting needs its own quotes, and nobody expects a shell here.
    let list_at = line.find(" [").filter(|_| line.to_ascii_lowercase().starts_with("config set "));
    let list_at = list_at.filter(|&at| line[..at].split_whitespace().count() == 3);
    let (head, list) = line.split_at(list_at.unwrap_or(line.len()));
    let escaped = if cfg!(windows) { head.replace('\\', r"\\") } else { head.to_owned() };
    let mut words = shlex::split(&escaped).ok_or_else(|| {
        Error::usage(
            "a quote in that line is not closed",
            "put the whole word in \"double quotes\"",
        )
    })?;
    words.extend(list_at.map(|_| list.trim_start().to_owned()));
    Ok((words, Place::Claude { line: line.to_owned(), yes }))
}

/// The command in `words`, unless they only ask for help.
fn parse(env: &Env, console: &Console, mut words: Vec<String>) -> Result<Option<Command>> {
    let first = words.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
    match first.as_str() {
        "help" | "--help" | "-h" if words.len() == 1 => {
            console.print(help());
            return Ok(None);
        }
        "to" => words[0] = "switch".to_owned(),
        word if RESERVED_NAMES.contains(&word) => words[0] = first,
        // These are not reserved names, so an account that has one comes first.
        "forecast" if !is_account(env, "forecast") => words[0] = first,
        "watch" if !is_account(env, "watch") => return Err(needs_shell("watch --json")),
        word => {
            check_name(env, word)?;
            words.insert(0, "switch".to_owned());
        }
    }
    let words: Vec<_> = words.into_iter().map(Into::into).collect();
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

fn is_account(env: &Env, word: &str) -> bool {
    StateDir::locate(env).is_ok_and(|state| state.readable_registry().named(word).is_ok())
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
        Command::Log { follow: true } => Some("log --follow"),
        _ => None,
    }
}

fn help() -> String {
    const NOT_LISTED: [&str; 5] = ["switch", "exec", "env", "watch", "completions"];
    let grammar = Cli::command();
    let commands = grammar.get_subcommands();
    let commands = commands.filter(|it| !it.is_hide_set() && !NOT_LISTED.contains(&it.get_name()));
    let commands = commands
        .map(|it| (it.get_name(), it.get_about().map(ToString::to_string).unwrap_or_default()));
    let moves = [
        ("", "Move this conversation back, or to the other account"),
        ("NAME", "Move this conversation to that account"),
        ("--best", "Move it to the best account of its pool"),
        ("NAME --all", "Move every terminal in its pool there"),
    ];
    let rows = moves.into_iter().map(|(words, about)| (words, about.to_owned())).chain(commands);
    let rows = rows.map(|(words, about)| {
        format!("{} {about}\n", styled(BOLD, format_args!("/switch {words:<11}")))
    });
    rows.collect::<String>()
        + "`/switch help COMMAND` has each one's options. None of them calls the model."
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_for_a_setting_is_one_word_with_or_without_quotes_around_it() {
        for list in [r#"["say", "a b"]"#, r#"'["say", "a b"]'"#] {
            let (words, _) = split(&format!("config set notify.command {list}")).unwrap();
            assert_eq!(words[3..], [r#"["say", "a b"]"#]);
        }
    }

    #[test]
    fn a_last_yes_is_consent_and_a_quoted_one_is_a_word() {
        let place = |line: &str, yes| Place::Claude { line: line.to_owned(), yes };
        let (words, found) = split(" remove 'a b'\tYES ").unwrap();
        assert_eq!((words.join("|"), found), ("remove|a b".into(), place("remove 'a b'", true)));
        assert_eq!(split("pool a 'yes'").unwrap().1, place("pool a 'yes'", false));
        assert_eq!(split("theme a it's").unwrap_err().code, 2);
    }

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

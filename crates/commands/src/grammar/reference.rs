//! Keeps `docs/commands.md` the same as the help.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

use super::Cli;

const HEAD: &str = "\
# Commands

<!-- Generated from the help. To update it: INSTA_UPDATE=always cargo test -p switch-commands reference -->

`switchctl` alone opens the [panel](panel.md), or runs `list` when it is not on a terminal.
`switchctl help COMMAND` prints what this page says of a command.

Inside Claude the same words work after `/switch`, with no model call, except for `exec`, `env`,
`watch`, `completions`, `config edit` and `log --follow`. `/switch NAME` is short for
`/switch switch NAME`.
Where a shell would ask y/n, `/switch` prints the plan, and the same line with `yes` on its end
applies it.

| Exit code | Means |
|---|---|
| 0 | Done. A closed pipe is not an error. |
| 1 | Failed or refused. A command that would ask y/n refuses without a terminal or `--yes`. |
| 2 | Wrong usage |
| 3 | `switch --picked` needs a yes, and has printed the question |

Results go to stdout and messages to stderr. Each has colour only on a terminal, and none when
`NO_COLOR` is set. Every `--json` has a `version`, gives times in RFC 3339, and has null for unknown.
On a terminal, control characters in an email or a path are spelled out, as in `\\u{1b}`. Through a
pipe, `env` gives them exactly.

`setup` makes new shells load completions at the first Tab, with the accounts and settings of that
moment. In zsh, `compinit` must run before switchctl's block in the profile.
";

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help")
}

fn about(command: &Command) -> String {
    command.get_about().unwrap().to_string()
}

fn row(arg: &Arg) -> String {
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut about = arg.get_help().unwrap().to_string();
    let values = arg.get_possible_values().into_iter().map(|value| match value.get_help() {
        Some(help) => format!("<br>`{}`: {help}", value.get_name()),
        None => format!(" `{}`", value.get_name()),
    });
    let values: Vec<_> = values.filter(|_| arg.get_action().takes_values()).collect();
    if values.iter().any(|value| value.starts_with(' ')) {
        write!(about, ". One of{}.", values.join(",")).unwrap();
    } else {
        about += &values.concat();
    }
    let [arg, about] = [arg.to_string(), about].map(|cell| cell.replace('|', r"\|"));
    format!("| `{short}{arg}` | {} |\n", about.replace('~', r"\~"))
}

fn section(page: &mut String, command: &Command, parents: &[&str]) {
    let path = [parents, &[command.get_name()]].concat();
    let usage = command.clone().render_usage().to_string();
    let (marks, usage) = ("#".repeat(path.len() + 1), usage.trim_start_matches("Usage: "));
    writeln!(page, "\n{marks} {}\n\n{}.\n\n```text\n{usage}\n```", path.join(" "), about(command))
        .unwrap();
    let args = command.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "help");
    let rows: String = args.map(row).collect();
    if !rows.is_empty() {
        write!(page, "\n| Argument | Meaning |\n|---|---|\n{rows}").unwrap();
    }
    let examples = command.get_after_help().unwrap().to_string();
    let examples: Vec<_> = examples.lines().skip(1).map(str::trim).collect();
    writeln!(page, "\n```sh\n{}\n```", examples.join("\n")).unwrap();
    subcommands(command).for_each(|it| section(page, it, &path));
}

#[test]
fn the_command_reference_is_the_help() {
    let mut grammar = Cli::command();
    grammar.build();
    let mut page = format!("{HEAD}\n| Command | Does |\n|---|---|\n");
    for command in subcommands(&grammar) {
        writeln!(page, "| [`{0}`](#{0}) | {1} |", command.get_name(), about(command)).unwrap();
    }
    subcommands(&grammar).for_each(|command| section(&mut page, command, &[]));

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
    if std::env::var_os("INSTA_UPDATE").is_some_and(|it| it == "always") {
        fs_err::write(path, &page).unwrap();
    }
    assert!(
        fs_err::read_to_string(path).unwrap() == page,
        "docs/commands.md is out of date; run this test with INSTA_UPDATE=always"
    );
}

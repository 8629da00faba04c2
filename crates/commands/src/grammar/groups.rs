//! The commands in named groups, the everyday ones first, as every help lists them.

use std::fmt::Write;

use clap::Command;
use clap::builder::styling::Styles;

/// Each heading with its commands.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Everyday", &["list", "switch", "sessions", "auto", "report", "find"]),
    ("Long runs", &["forecast", "budget", "context", "log"]),
    (
        "Accounts",
        &["add", "login", "logout", "rename", "remove", "share", "pool", "colour", "theme"],
    ),
    ("Where `claude` starts", &["which", "default", "bind", "unbind"]),
    ("Scripts and status bars", &["exec", "env", "status", "watch"]),
    ("Installation", &["setup", "config", "doctor", "migrate", "completions"]),
];

/// Each heading, with the name and the summary of each of its commands in `grammar`.
pub(crate) fn groups(grammar: &Command) -> Vec<(&'static str, Vec<(&'static str, String)>)> {
    let about = |name: &&'static str| {
        Some((*name, grammar.find_subcommand(name)?.get_about()?.to_string()))
    };
    GROUPS.map(|(heading, names)| (heading, names.iter().filter_map(about).collect())).into()
}

/// `grammar` with those groups in its help, in place of one long list.
pub(super) fn with_grouped_help(grammar: Command) -> Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, commands) in groups(&grammar) {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for (name, about) in commands {
            let _ = writeln!(template, "  {literal}{name:<11}{literal:#}  {about}");
        }
    }
    let _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    grammar.help_template(template)
}

#[test]
fn every_command_is_in_one_group_and_its_line_fits_inside_claude_at_80_columns() {
    use clap::CommandFactory;
    let grammar = super::Cli::command();
    let listed = Vec::from_iter(groups(&grammar).into_iter().flat_map(|(_, commands)| commands));
    for command in grammar.get_subcommands().filter(|it| !it.is_hide_set()) {
        let name = command.get_name();
        assert_eq!(listed.iter().filter(|(it, _)| *it == name).count(), 1, "{name}");
    }
    for (name, about) in listed {
        assert!(about.len() <= 58, "{name}: {about}");
    }
}

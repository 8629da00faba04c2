//! The words after `/switch`.

use switch_machine::Switch;
use switch_registry::Registry;
use switch_types::{Hint, RESERVED_NAMES};

/// Commands that are not reserved names, so an account that has one of these comes first.
const LATER_COMMANDS: [&str; 5] = ["budget", "find", "forecast", "report", "watch"];

/// A `/switch` line, as the command line of `switchctl` that it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlashLine {
    /// The command and its arguments.
    pub words: Vec<String>,
    /// What was typed, less a `yes` on its end.
    pub text: String,
    /// The user has said `yes`.
    pub yes: bool,
    /// The line is a move only because its first word is no command.
    pub is_short: bool,
}

/// A line that cannot be split into words.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a quote in that line is not closed")]
pub struct UnclosedQuote;

impl Hint for UnclosedQuote {
    fn hint(&self) -> Option<String> {
        Some("put the whole word in \"double quotes\"".to_owned())
    }
}

impl SlashLine {
    /// Reads what follows `/switch`.
    pub fn read(line: &str, registry: &Registry) -> Result<Self, UnclosedQuote> {
        let line = line.trim();
        let (rest, last) = line.rsplit_once(char::is_whitespace).unwrap_or(("", line));
        let mut yes = last.eq_ignore_ascii_case("yes");
        let text = if yes { rest.trim_end() } else { line };
        let mut words = split(text)?;

        let first = words.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
        let mut is_short = false;
        match first.as_str() {
            "--help" | "-h" if words.len() == 1 => words[0] = "help".to_owned(),
            "to" => words[0] = "switch".to_owned(),
            word if word != "yes" && RESERVED_NAMES.contains(&word) => words[0] = first,
            word if LATER_COMMANDS.contains(&word) && registry.named(word).is_err() => {
                words[0] = first;
            }
            _ => {
                is_short = true;
                words.insert(0, "switch".to_owned());
            }
        }
        // The first word after `switch` is a name, even if that name is `now`.
        if words[0] == "switch" && words.len() > 2 {
            for word in words.split_off(2) {
                match word.to_ascii_lowercase().as_str() {
                    "yes" => yes = true,
                    "now" => words.push("--now".to_owned()),
                    _ => words.push(word),
                }
            }
        }
        Ok(Self { words, text: text.to_owned(), yes, is_short })
    }

    /// The move that the line asks for, if that is all it asks. Such a line needs no `switchctl`.
    pub fn plain_switch(&self, registry: &Registry) -> Option<Switch> {
        let mut switch = Switch { confirmed: self.yes, ..Switch::default() };
        let (name, flags) = match self.words.as_slice() {
            [_] if self.is_short => return Some(switch),
            [command, name, flags @ ..] if command == "switch" => (name, flags),
            _ => return None,
        };
        switch.to = Some(registry.named(name).ok()?.id.clone());
        for flag in flags {
            match flag.as_str() {
                "--now" => switch.now = true,
                "--picked" => switch.picked = true,
                _ => return None,
            }
        }
        Some(switch)
    }
}

fn split(text: &str) -> Result<Vec<String>, UnclosedQuote> {
    // A list for a setting needs its own quotes, and nobody expects a shell here.
    let sets_config = text.to_ascii_lowercase().starts_with("config set ");
    let list_at =
        text.find(" [").filter(|&at| sets_config && text[..at].split_whitespace().count() == 3);
    let (head, list) = text.split_at(list_at.unwrap_or(text.len()));
    let escaped = if cfg!(windows) { head.replace('\\', r"\\") } else { head.to_owned() };
    let mut words = shlex::split(&escaped).ok_or(UnclosedQuote)?;
    if !list.is_empty() {
        words.push(list.trim_start().to_owned());
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use switch_types::ConfigDir;

    use super::*;

    fn registry() -> Registry {
        let mut registry = Registry::default();
        for name in ["work", "now", "watch"] {
            let dir = ConfigDir::Explicit(format!("/{name}").into());
            registry.add(name.parse().unwrap(), dir).unwrap();
        }
        registry
    }

    fn read(line: &str) -> SlashLine {
        SlashLine::read(line, &registry()).unwrap()
    }

    #[test]
    fn a_plain_switch_is_a_name_with_yes_and_now_in_any_order() {
        let registry = registry();
        let plain = |line| SlashLine::read(line, &registry).unwrap().plain_switch(&registry);
        let to = |name, confirmed, now| {
            let to = Some(registry.named(name).unwrap().id.clone());
            Some(Switch { to, confirmed, now, ..Switch::default() })
        };
        for line in ["work", "to\twork", "switch WORK"] {
            assert_eq!(plain(line), to("work", false, false), "{line}");
        }
        for line in ["work yes now", "To work NOW Yes", "work --now yes"] {
            assert_eq!(plain(line), to("work", true, true), "{line}");
        }
        assert_eq!(plain("work yes"), to("work", true, false));
        assert_eq!(plain("work now"), to("work", false, true));
        assert_eq!(plain("now"), to("now", false, false));
        assert_eq!(plain("now now"), to("now", false, true));
        assert_eq!(plain("watch"), to("watch", false, false));
        assert!(plain("work --picked").is_some_and(|it| it.picked && !it.confirmed));
        assert_eq!(plain(""), Some(Switch::default()));
        assert_eq!(plain("yes"), Some(Switch { confirmed: true, ..Switch::default() }));
        for line in ["list", "wrok", "to", "work --all", "remove work yes", "forecast"] {
            assert_eq!(plain(line), None, "{line}");
        }
    }

    #[test]
    fn now_is_an_option_only_of_a_move() {
        assert_eq!(read("context now").words, ["context", "now"]);
        assert_eq!(read("rename work now").words, ["rename", "work", "now"]);
        assert_eq!(read("work --all now").words, ["switch", "work", "--all", "--now"]);
    }

    #[test]
    fn a_list_for_a_setting_is_one_word_with_or_without_quotes_around_it() {
        for list in [r#"["say", "a b"]"#, r#"'["say", "a b"]'"#] {
            let line = read(&format!("config set notify.command {list}"));
            assert_eq!(line.words[3..], [r#"["say", "a b"]"#]);
        }
    }

    #[test]
    fn a_last_yes_is_consent_and_a_quoted_one_is_a_word() {
        let line = read(" remove 'a b'\tYES ");
        assert_eq!(line.words, ["remove", "a b"]);
        assert_eq!((line.text.as_str(), line.yes), ("remove 'a b'", true));
        assert!(!read("pool a 'yes'").yes);
        assert_eq!(SlashLine::read("theme a it's", &registry()), Err(UnclosedQuote));
    }
}

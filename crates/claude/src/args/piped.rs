//! The command line of a Claude that a program drives over pipes.

use std::ffi::{OsStr, OsString};

use super::{Args, Item, spelled_out};
use crate::holds::Given;

/// The value of `--input-format` and `--output-format` for frames of JSON.
pub const STREAM: &str = "stream-json";

/// What a run with no terminal is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piped {
    /// One prompt, as an argument or on standard input.
    Prompt,
    /// A client's frames.
    Stream,
}

impl Args {
    /// The value of an option, if it is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.to_str()
    }

    /// The value of `--max-turns`.
    pub fn max_turns(&self) -> Option<u64> {
        self.text("--max-turns")?.parse().ok()
    }

    /// The value of `--max-budget-usd`.
    pub fn max_budget(&self) -> Option<f64> {
        self.text("--max-budget-usd")?.parse().ok()
    }

    /// Whether the client sends its settings in `initialize`. Claude then refuses `--settings`.
    pub fn awaits_settings(&self) -> bool {
        self.text("--initialize-fields")
            .is_some_and(|all| all.split(',').any(|it| it == "settings"))
    }

    /// Whether Claude keeps a transcript, from which another could take the conversation over.
    pub fn is_saved(&self) -> bool {
        !self.has("--no-session-persistence")
    }

    /// What kind of run this is, if it is one over pipes that can be followed.
    /// Formats that Claude refuses are left for it to refuse.
    pub fn piped(&self, prints_to_terminal: bool) -> Option<Piped> {
        let is_other = |name| name != "--print";
        if self.is_subcommand()
            || self
                .known()
                .any(|(spec, _)| spec.given == Given::HandOver && is_other(spec.names[0]))
            || (prints_to_terminal && !self.has("--print"))
        {
            return None;
        }
        let needs_stream = [
            "--forward-subagent-text",
            "--include-hook-events",
            "--include-partial-messages",
            "--prompt-suggestions",
        ];
        match (self.text("--input-format"), self.text("--output-format")) {
            (Some(STREAM), Some(STREAM)) => Some(Piped::Stream),
            _ if self.has("--replay-user-messages") => None,
            (None | Some("text"), Some(STREAM)) => Some(Piped::Prompt),
            _ if needs_stream.iter().any(|name| self.has(name)) => None,
            (None | Some("text"), None | Some("text" | "json")) => Some(Piped::Prompt),
            _ => None,
        }
    }

    /// These arguments for a Claude that is to stop once it has spent `dollars`.
    #[must_use]
    pub fn with_max_budget(self, dollars: f64) -> Self {
        // Claude refuses a budget of nothing.
        self.with("--max-budget-usd", dollars.max(0.000_001).to_string())
    }

    /// These arguments with the option `name` given once, with this value.
    #[must_use]
    pub fn with(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.without(|it, _| it == name).adding(name, value)
    }

    /// These arguments with the option `name` given once more, with this value.
    #[must_use]
    pub fn adding(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        // In front and in one word, it can neither follow `--` nor take another word.
        let option = [name.as_ref(), value.as_ref()].join(OsStr::new("="));
        self.items.splice(..0, Self::parse([option]).items);
        self
    }

    /// These arguments, asking for the stream whatever format they asked for.
    #[must_use]
    pub fn streaming(self) -> Self {
        if self.text("--output-format") == Some(STREAM) {
            return self;
        }
        let mut args = self.with("--output-format", STREAM);
        args.items.splice(..0, Self::parse(["--verbose".into()]).items);
        args
    }

    /// These arguments without those that chose or began the conversation. A prompt may stay, since
    /// a Claude that reads frames ignores it.
    #[must_use]
    pub fn without_beginning(self) -> Self {
        self.without(|_, given| given == Given::Once)
    }

    fn without(self, unwanted: impl Fn(&str, Given) -> bool) -> Self {
        let mut words: Vec<OsString> = Vec::new();
        let mut after_gap = false;
        for (item, source) in self.items {
            match item {
                Item::Known { spec, .. } if unwanted(spec.names[0], spec.given) => {
                    after_gap = true;
                    continue;
                }
                // It may have shared its word with one that goes.
                Item::Known { spec, values } => words.extend(spelled_out(spec, &values)),
                // A list of values before the gap would take this word for one of its own.
                Item::Word(_) if after_gap => {
                    words.extend(["--print".into()].into_iter().chain(source))
                }
                _ => words.extend(source),
            }
            after_gap = false;
        }
        Self::parse(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Args {
        Args::parse(line.split(' ').map(OsString::from))
    }

    #[test]
    fn only_a_run_that_can_be_followed_is_relayed() {
        let stream = "--input-format=stream-json --output-format stream-json";
        assert_eq!(parse(stream).piped(false), Some(Piped::Stream));
        assert_eq!(parse("-cp hi").piped(true), Some(Piped::Prompt));
        assert_eq!(parse("hi").piped(true), None);
        for line in ["-p --bare", "auth status", "--output-format x"] {
            assert_eq!(parse(line).piped(false), None, "{line}");
        }
    }

    #[test]
    fn taking_an_option_out_gives_no_word_to_another() {
        let args = parse("--tools a --output-format json hi").streaming();
        assert_eq!(Vec::from_iter(args.values("--tools")), ["a"]);
        let args =
            parse("-cp --resume-session-at x --json-schema {} --novel 1").without_beginning();
        assert_eq!(args.words(), ["--print", "--json-schema", "{}", "--novel", "1"]);
    }
}

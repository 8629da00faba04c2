//! Claude's command line: what kind of run it asks for, and what carries over to a resume.

mod piped;

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::path::Path;

pub use piped::{Piped, STREAM};

use crate::holds::{Arity, Given, Spec, TAKE_PATHS};

/// The option that opens a conversation by its id or its transcript.
pub const RESUME: &str = "--resume";

/// The option that enters one of Claude's own worktrees, by its name.
pub const WORKTREE: &str = "--worktree";

/// The option that opens the folder's latest conversation.
pub const CONTINUE: &str = "--continue";

/// Every subcommand. The last few are ones that `--help` leaves out.
#[rustfmt::skip]
pub static SUBCOMMANDS: &[&str] = &[
    "accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import",
    "install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token",
    "stop", "ultrareview", "update", "upgrade",
    "daemon", "rc", "remote-control",
];

/// One option with its values, or one other word.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Item {
    Known { spec: &'static Spec, values: Vec<OsString> },
    Unknown,
    Word(OsString),
}

/// The arguments that the user gave to `claude`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Args {
    /// Each item, with the words that it was read from.
    items: Vec<(Item, Vec<OsString>)>,
}

/// What Claude last reported of the things that the user can change in a conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// The model, if it is no longer the one that Claude started with.
    pub model: Option<String>,
    /// The model as the user last named it, which may stand for several, as `opusplan` does.
    pub named_model: Option<String>,
    /// The effort, likewise.
    pub effort: Option<String>,
    /// The permission mode.
    pub mode: Mode,
}

/// What is known of the permission mode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Nothing has been heard, so it is what the options made it.
    #[default]
    AsStarted,
    /// As a hook reported it.
    Reported(String),
    /// The user has changed it since, so only the transcript knows.
    Changed,
}

fn is_option(word: &OsStr) -> bool {
    word.len() > 1 && word.as_encoded_bytes().starts_with(b"-")
}

impl Args {
    /// Reads the arguments as Claude does. This cannot fail: Claude is the judge of them.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Self {
        let mut words = words.into_iter().peekable();
        let mut items = Vec::new();
        while let Some(word) = words.next() {
            if word == "--" {
                items.push((Item::Word(word.clone()), [word].into_iter().chain(words).collect()));
                break;
            }
            let mut read =
                if is_option(&word) { options_in(&word) } else { vec![Item::Word(word.clone())] };
            let mut source = vec![word];
            if let Some(Item::Known { spec, values }) = read.last_mut()
                && values.is_empty()
            {
                match spec.arity {
                    Arity::Flag => {}
                    Arity::Optional => values.extend(words.next_if(|next| !is_option(next))),
                    Arity::One | Arity::Many => values.extend(words.next()),
                }
                while spec.arity == Arity::Many
                    && let Some(more) = words.next_if(|next| !is_option(next))
                {
                    values.push(more);
                }
                source.extend_from_slice(values);
            }
            items.extend(read.into_iter().map(|item| (item, std::mem::take(&mut source))));
        }
        Self { items }
    }

    fn known(&self) -> impl DoubleEndedIterator<Item = (&'static Spec, &[OsString])> {
        self.items.iter().filter_map(|(item, _)| match item {
            Item::Known { spec, values } => Some((*spec, values.as_slice())),
            _ => None,
        })
    }

    /// Whether the option is there, by its main name.
    pub fn has(&self, name: &str) -> bool {
        self.known().any(|(spec, _)| spec.names[0] == name)
    }

    /// Whether it has no option but these, by their main names.
    pub fn has_only(&self, names: &[&str]) -> bool {
        self.unknown_names().next().is_none()
            && self.known().all(|(spec, _)| names.contains(&spec.names[0]))
    }

    /// The value of an option, by its main name. Of repeated ones the last wins.
    pub fn value(&self, name: &str) -> Option<&OsStr> {
        let (_, values) = self.known().rfind(|(spec, _)| spec.names[0] == name)?;
        values.first().map(OsString::as_os_str)
    }

    /// Every value of an option, by its main name.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &OsString> {
        self.known().filter(move |(spec, _)| spec.names[0] == name).flat_map(|(_, values)| values)
    }

    /// Whether this goes on with an earlier conversation.
    pub fn resumes(&self) -> bool {
        self.has(RESUME) || self.has("--continue")
    }

    /// Whether this is a subcommand such as `mcp`, which must never be given options of ours.
    pub fn is_subcommand(&self) -> bool {
        SUBCOMMANDS.iter().any(|name| self.runs(name))
    }

    /// Whether this is the subcommand `name`.
    pub fn runs(&self, name: &str) -> bool {
        self.plain_words().next().is_some_and(|word| word == name)
    }

    /// The words that are neither options nor their values.
    pub(crate) fn plain_words(&self) -> impl Iterator<Item = &OsStr> {
        self.items.iter().filter_map(|(item, _)| match item {
            Item::Word(word) => Some(word.as_os_str()),
            _ => None,
        })
    }

    /// Whether this opens a conversation that a launcher can supervise.
    pub fn is_conversation(&self) -> bool {
        !self.is_subcommand() && self.known().all(|(spec, _)| spec.given != Given::HandOver)
    }

    /// Whether Claude will load the settings of `source`: `user`, `project` or `local`.
    pub fn loads(&self, source: &str) -> bool {
        let sources = self.value("--setting-sources").map(OsStr::to_string_lossy);
        !self.has("--restricted")
            && sources.is_none_or(|list| list.split(',').any(|it| it.trim() == source))
    }

    /// The words as the user gave them.
    pub fn words(&self) -> Vec<OsString> {
        self.items.iter().flat_map(|(_, source)| source).cloned().collect()
    }

    /// These arguments, resuming `conversation` in place of the one that they name.
    #[must_use]
    pub fn resuming(self, conversation: &OsStr) -> Self {
        let words = self.items.into_iter().flat_map(|(item, source)| match item {
            Item::Known { spec, .. } if matches!(spec.names[0], "--continue" | "--resume") => {
                vec!["--resume".into(), conversation.to_owned()]
            }
            // It may have shared its word with `-c`.
            Item::Known { spec, values } => spelled_out(spec, &values),
            _ => source,
        });
        Self::parse(words)
    }

    /// These arguments, with each option's value that `replace` has another for replaced.
    pub fn with_values<E>(
        mut self,
        mut replace: impl FnMut(&OsStr) -> Result<Option<OsString>, E>,
    ) -> Result<Self, E> {
        for (item, source) in &mut self.items {
            let Item::Known { spec, values } = item else { continue };
            for at in 0..values.len() {
                if let Some(new) = replace(&values[at])? {
                    values[at] = new;
                    *source = spelled_out(spec, values);
                }
            }
        }
        Ok(self)
    }

    /// These arguments for use in another folder than `dir`, to which their paths are relative.
    #[must_use]
    pub fn away_from(self, dir: &Path) -> Self {
        let paths: Vec<_> = TAKE_PATHS.iter().flat_map(|name| self.values(name)).cloned().collect();
        let Ok(args) = self.with_values(|value| {
            // `--mcp-config` takes JSON too.
            let path = paths.iter().any(|it| it == value).then(|| dir.join(value));
            Ok::<_, Infallible>(path.filter(|path| path.exists()).map(OsString::from))
        });
        args
    }

    /// The words as the user gave them, with `settings` in the place of their own `--settings`.
    pub fn for_first_start(&self, settings: &OsStr) -> Vec<OsString> {
        let ours = [OsStr::new("--settings"), settings].map(OsStr::to_owned);
        let words = self.items.iter().flat_map(|(item, source)| match item {
            // Taking it out could hand the word after it to a list of values before it.
            Item::Known { spec, .. } if spec.names[0] == "--settings" => ours.as_slice(),
            _ => source,
        });
        let first = if self.has("--settings") { &[][..] } else { &ours };
        first.iter().chain(words).cloned().collect()
    }

    /// The names of the options that are not in our table.
    pub fn unknown_names(&self) -> impl Iterator<Item = String> {
        let words =
            self.items.iter().filter(|(item, _)| *item == Item::Unknown).flat_map(|it| &it.1);
        words.filter_map(|word| Some(word.to_string_lossy().split('=').next()?.to_owned()))
    }

    /// The options that are not in our table, each with the words after it, which are its values
    /// unless one was the conversation's `first_prompt`.
    fn unknown(&self, first_prompt: Option<&str>) -> Vec<OsString> {
        let mut takes_values = false;
        let kept = self.items.iter().filter(|(item, source)| {
            let is_kept = match (item, source.as_slice()) {
                // Letters that share a word with known ones cannot be told from a value.
                (Item::Unknown, source) => !source.is_empty(),
                (Item::Word(word), [_]) => {
                    takes_values && word != "--" && first_prompt.is_none_or(|it| word != it)
                }
                _ => false,
            };
            let has_value = *item == Item::Unknown
                && source.iter().any(|it| it.to_string_lossy().contains('='));
            takes_values = is_kept && !has_value;
            is_kept
        });
        kept.flat_map(|(_, source)| source).cloned().collect()
    }

    /// The options to resume with. They end in `--settings`, so a prompt may follow them.
    pub fn for_resume(
        &self,
        changes: &Changes,
        first_prompt: Option<&str>,
        settings: &OsStr,
    ) -> Vec<OsString> {
        const SKIP: &str = "--dangerously-skip-permissions";
        const ALLOW: &str = "--allow-dangerously-skip-permissions";
        const BYPASS: &str = "bypassPermissions";
        let may_bypass = self.has(SKIP)
            || self.has(ALLOW)
            || self.value("--permission-mode") == Some(BYPASS.as_ref());
        let mode = match &changes.mode {
            // Only the user may ask for that one on the command line.
            Mode::Reported(mode) if mode == BYPASS && !may_bypass => None,
            Mode::Reported(mode) if mode == "default" => Some("manual"),
            Mode::Reported(mode) => Some(mode.as_str()),
            Mode::AsStarted | Mode::Changed => None,
        };
        let mode_as_started = changes.mode == Mode::AsStarted;
        let latest = [
            ("--model", changes.named_model.as_deref().or(changes.model.as_deref())),
            ("--effort", changes.effort.as_deref()),
            ("--permission-mode", mode),
        ];

        let mut words = self.unknown(first_prompt);
        for (spec, values) in self.known().filter(|(spec, _)| spec.given == Given::Again) {
            match spec.names[0] {
                "--settings" => {}
                "--permission-mode" | SKIP | ALLOW if !mode_as_started => {}
                name if latest.iter().any(|&(it, value)| it == name && value.is_some()) => {}
                _ => words.extend(spelled_out(spec, values)),
            }
        }
        if may_bypass && !mode_as_started {
            words.push(ALLOW.into());
        }
        for (name, value) in latest {
            words.extend(value.into_iter().flat_map(|value| [name.into(), value.into()]));
        }
        words.extend(["--settings".into(), settings.to_owned()]);
        words
    }
}

/// An option as words. Joined to its name, a lone value cannot take the word after it for another.
fn spelled_out(spec: &Spec, values: &[OsString]) -> Vec<OsString> {
    let name = OsStr::new(spec.names[0]);
    match values {
        [value] if spec.arity != Arity::One => vec![[name, value].join(OsStr::new("="))],
        _ => [name.to_owned()].into_iter().chain(values.iter().cloned()).collect(),
    }
}

/// The options in one word: `--name`, `--name=value`, or letters such as `-cd` and `-nvalue`.
fn options_in(word: &OsStr) -> Vec<Item> {
    let text = word.to_string_lossy();
    let item = |name: &str, value: Option<&str>| match Spec::named(name) {
        Some(spec) => Item::Known { spec, values: value.map(OsString::from).into_iter().collect() },
        None => Item::Unknown,
    };
    if text.starts_with("--") {
        let (name, value) =
            text.split_once('=').map_or((&*text, None), |(name, value)| (name, Some(value)));
        return vec![item(name, value)];
    }
    let mut items = Vec::new();
    for (at, letter) in text.char_indices().skip(1) {
        let name = format!("-{letter}");
        if Spec::named(&name).is_some_and(|spec| spec.arity == Arity::Flag) {
            items.push(item(&name, None));
        } else {
            let rest = &text[at + letter.len_utf8()..];
            items.push(item(&name, Some(rest).filter(|rest| !rest.is_empty())));
            break;
        }
    }
    items
}

#[cfg(test)]
mod tests;

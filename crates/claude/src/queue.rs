//! What waits behind a turn. No call lists it, but the transcript has a row for each change to it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use camino::Utf8Path;
use memchr::memmem::Finder;
use serde::Deserialize;

use crate::lenient::or_default;
use crate::work;

/// One thing in the queue, with its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// A prompt.
    Prompt(String),
    /// One of Claude's commands. While a mod is loaded the transcript does not say which.
    Command(String),
    /// A line that the user entered with `!`.
    ShellLine(String),
    /// The news of a background task.
    Notice(String),
}

impl Item {
    /// The item that has this `text`. The transcript does not tell a prompt from the `shell_lines`.
    pub fn new(text: String, shell_lines: &[String]) -> Self {
        if work::is_task_notice(&text) {
            Self::Notice(text)
        } else if shell_lines.contains(&text) {
            Self::ShellLine(text)
        } else if text.is_empty() || text.starts_with('/') {
            Self::Command(text)
        } else {
            Self::Prompt(text)
        }
    }

    fn is_prompt(&self) -> bool {
        matches!(self, Self::Prompt(_))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    operation: String,
    #[serde(deserialize_with = "or_default")]
    content: String,
}

/// What Claude has been given, and has not yet made part of the conversation.
#[derive(Debug, Default)]
pub struct Queue {
    waiting: VecDeque<Item>,
    /// Taken from the queue, but not yet written down.
    taken: Vec<Item>,
}

impl Queue {
    /// The queue of the Claude that opened the `transcript` when that was `offset` bytes long, as
    /// it stood at the row `mark`. There is none until that row is on disk.
    pub fn at_mark(
        transcript: &Utf8Path,
        offset: u64,
        shell_lines: &[String],
        mark: &str,
    ) -> io::Result<Option<Self>> {
        let mark = Finder::new(mark);
        let (queue, has_mark) = Self::read(transcript, offset, shell_lines, Some(&mark))?;
        Ok(has_mark.then_some(queue))
    }

    /// As [`Queue::at_mark`], at the end of the transcript.
    pub fn at_end(transcript: &Utf8Path, offset: u64, shell_lines: &[String]) -> io::Result<Self> {
        Ok(Self::read(transcript, offset, shell_lines, None)?.0)
    }

    fn read(
        transcript: &Utf8Path,
        offset: u64,
        shell_lines: &[String],
        mark: Option<&Finder<'_>>,
    ) -> io::Result<(Self, bool)> {
        let mut queue = Self::default();
        let Some(mut file) = switch_files::if_present(fs_err::File::open(transcript))? else {
            return Ok((queue, false));
        };
        file.seek(SeekFrom::Start(offset))?;
        let operation = Finder::new(r#""type":"queue-operation""#);
        for line in BufReader::new(file).split(b'\n') {
            let line = line?;
            if mark.is_some_and(|mark| mark.find(&line).is_some()) {
                return Ok((queue, true));
            }
            if !queue.taken.is_empty() || operation.find(&line).is_some() {
                queue.follow(serde_json::from_slice(&line).unwrap_or_default(), shell_lines);
            }
        }
        Ok((queue, false))
    }

    /// Where in the queue Claude takes the next item. The user's lines go before notices, and once
    /// it has taken a prompt it takes the others with it, from behind any command.
    fn next(&self) -> usize {
        let mut next = None;
        if self.taken.last().is_some_and(Item::is_prompt) {
            next = self.waiting.iter().position(Item::is_prompt);
        }
        let is_users = |item: &Item| !matches!(item, Item::Notice(_));
        next.or_else(|| self.waiting.iter().position(is_users)).unwrap_or_default()
    }

    fn follow(&mut self, Row { kind, operation, content }: Row, shell_lines: &[String]) {
        // An empty row of the system's is a mark of ours.
        if kind == "user" || (kind == "system" && !content.is_empty()) {
            return self.taken.clear();
        }
        if kind != "queue-operation" {
            return;
        }
        let item = Item::new(content, shell_lines);
        match operation.as_str() {
            "enqueue" => self.waiting.push_back(item),
            // A command may leave no row. The mod hears of it as soon as it is taken.
            "dequeue" => {
                let taken = self.waiting.remove(self.next());
                self.taken.extend(taken.filter(|it| *it != Item::Command(String::new())));
            }
            // It has joined the running turn, or gone back to the input box.
            _ => {
                let named = self.waiting.iter().position(|it| *it == item);
                self.waiting.remove(named.unwrap_or(self.next()));
            }
        }
    }

    /// Whether nothing waits.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.taken.is_empty()
    }

    /// Whether Claude would run a shell line before it began another turn.
    pub fn has_shell_line_next(&self) -> bool {
        let next =
            self.waiting.iter().find(|it| matches!(it, Item::Prompt(_) | Item::ShellLine(_)));
        self.taken.is_empty() && matches!(next, Some(Item::ShellLine(_)))
    }

    /// Whether Claude would run a command next, and a prompt waits behind that.
    pub fn has_prompt_behind_command(&self) -> bool {
        matches!(self.waiting.get(self.next()), Some(Item::Command(_)))
            && self.waiting.iter().any(Item::is_prompt)
    }

    /// All that waits, in order.
    pub fn into_items(self) -> Vec<Item> {
        self.taken.into_iter().chain(self.waiting).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a kind of row, or an operation with its content. `ls` is a shell line.
    fn read<T>(steps: &[&str], read: impl Fn(&Utf8Path, &[String]) -> io::Result<T>) -> T {
        let row = |step: &&str| match step.split_once(' ') {
            Some((operation, content)) => format!(
                r#"{{"type":"queue-operation","operation":"{operation}","content":"{content}"}}"#
            ),
            None if *step == "mark" => r#"{"type":"system","content":"","uuid":"m-1"}"#.to_owned(),
            None => format!(r#"{{"type":"{step}"}}"#),
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(file.path(), steps.iter().map(row).collect::<Vec<_>>().join("\n")).unwrap();
        read(Utf8Path::from_path(file.path()).unwrap(), &["ls".to_owned()]).unwrap()
    }

    fn after(steps: &[&str]) -> Queue {
        read(steps, |path, shell_lines| Queue::at_end(path, 0, shell_lines))
    }

    fn items(texts: &[&str]) -> Vec<Item> {
        texts.iter().map(|&text| Item::new(text.to_owned(), &["ls".to_owned()])).collect()
    }

    #[test]
    fn an_item_waits_until_it_is_in_the_conversation_or_taken_back() {
        let left = |steps| after(steps).into_items();
        assert_eq!(left(&["enqueue a", "enqueue b", "dequeue "]), items(&["a", "b"]));
        assert_eq!(left(&["enqueue a", "dequeue ", "mark"]), items(&["a"]));
        assert_eq!(left(&["enqueue a", "enqueue b", "dequeue ", "user"]), items(&["b"]));
        assert_eq!(left(&["enqueue a", "enqueue b", "remove b"]), items(&["a"]));
        assert!(after(&["enqueue a", "popAll a"]).is_empty());
        assert!(after(&["enqueue ", "dequeue "]).is_empty());
        let batch = ["enqueue a", "enqueue ls", "enqueue c", "dequeue ", "dequeue ", "user"];
        assert_eq!(left(&batch), items(&["ls"]));
        let notice = ["enqueue <task-notification>", "enqueue a", "dequeue ", "user"];
        assert_eq!(left(&notice), items(&["<task-notification>"]));
    }

    #[test]
    fn only_a_prompt_before_it_keeps_a_shell_line_from_running_next() {
        assert!(after(&["enqueue ls", "enqueue a"]).has_shell_line_next());
        assert!(
            after(&["enqueue ", "enqueue <task-notification>", "enqueue ls"]).has_shell_line_next()
        );
        assert!(!after(&["enqueue a", "enqueue ls"]).has_shell_line_next());
    }

    #[test]
    fn nothing_is_known_before_the_mark_is_on_disk() {
        let at_mark = |steps| read(steps, |path, lines| Queue::at_mark(path, 0, lines, "m-1"));
        assert!(at_mark(&["enqueue a"]).is_none());
        assert_eq!(
            at_mark(&["enqueue a", "mark", "enqueue b"]).unwrap().into_items(),
            items(&["a"])
        );
    }
}

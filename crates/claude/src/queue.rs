//! The prompts that were queued behind a turn. They die with Claude, but the transcript has a line
//! for each change to the queue.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::time::Duration;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;

use crate::hook::TASK_NOTIFICATION;
use crate::lenient::or_default;

/// How long Claude has to queue a line.
pub const LINE_JOINS: Duration = Duration::from_secs(2);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    operation: String,
    #[serde(deserialize_with = "or_default")]
    content: String,
    #[serde(deserialize_with = "or_default")]
    timestamp: Option<Timestamp>,
}

/// A line that was entered at about this time. While a mod is loaded, the line that
/// queues a command, or anything of the mod's, does not say which.
#[derive(Clone, Debug)]
pub struct Entered {
    /// When.
    pub at: Timestamp,
    /// The whole line.
    pub text: String,
    /// Who entered it.
    pub by: By,
}

/// Who entered a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// The user. Some commands run at once, and never join the queue.
    User,
    /// The mod. Its lines join the queue in order, each after a delay.
    Mod,
}

impl Line {
    fn fill_in(&mut self, entered: &mut Vec<Entered>) {
        let Some(time) =
            self.timestamp.filter(|_| self.operation == "enqueue" && self.content.is_empty())
        else {
            return;
        };
        let distance = |at: usize| entered[at].at.duration_since(time).unsigned_abs();
        let near = (0..entered.len()).filter(|&at| distance(at) < LINE_JOINS);
        let first_of_the_mod = near.clone().find(|&at| entered[at].by == By::Mod);
        if let Some(at) = first_of_the_mod.or_else(|| near.min_by_key(|&at| distance(at))) {
            self.content = entered.remove(at).text;
        }
    }
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<String>,
    /// Taken from the queue, but not yet part of the conversation.
    taken: Vec<String>,
}

impl Queue {
    fn follow(&mut self, Line { kind, operation, content, .. }: Line) {
        let is_users = |text: &String| !text.starts_with(TASK_NOTIFICATION);
        let is_prompt =
            |text: &String| is_users(text) && !text.is_empty() && !text.starts_with('/');
        // The user's lines go before the reports of background tasks. Once Claude has taken a
        // prompt, it takes the others with it, from behind any command.
        let next = match self.taken.last().is_some_and(is_prompt) {
            true => self.waiting.iter().position(is_prompt),
            false => None,
        };
        let next = next.or_else(|| self.waiting.iter().position(is_users)).unwrap_or_default();
        let named = self.waiting.iter().position(|text| *text == content);
        match (kind.as_str(), operation.as_str()) {
            ("queue-operation", "enqueue") => self.waiting.push_back(content),
            ("queue-operation", "dequeue") => self.taken.extend(self.waiting.remove(next)),
            // It has joined the running turn, or gone back to the input box.
            ("queue-operation", _) => drop(self.waiting.remove(named.unwrap_or(next))),
            ("user" | "system", _) => self.taken.clear(),
            _ => {}
        }
    }
}

/// Whether a line has joined the queue after the first `offset` bytes of a transcript. The report of
/// a background task does not count.
pub fn was_joined(transcript: &Utf8Path, offset: u64) -> io::Result<bool> {
    let (mut file, mut rest) = (fs_err::File::open(transcript)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut rest)?;
    let mut lines = rest.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Line>);
    Ok(lines.any(|it| it.operation == "enqueue" && !it.content.starts_with(TASK_NOTIFICATION)))
}

/// What was queued and never sent.
#[derive(Debug, Default)]
pub struct Unsent {
    /// The lines, in order.
    pub lines: Vec<String>,
    /// Some command is not among them, because its text is not known.
    pub has_gap: bool,
}

/// What the user queued after the first `offset` bytes of a transcript and Claude never sent.
pub fn unsent(transcript: &Utf8Path, offset: u64, mut entered: Vec<Entered>) -> io::Result<Unsent> {
    let Some(mut file) = switch_files::if_present(fs_err::File::open(transcript))? else {
        return Ok(Unsent::default());
    };
    file.seek(SeekFrom::Start(offset))?;
    let mut queue = Queue::default();
    let finder = memchr::memmem::Finder::new(r#""type":"queue-operation""#);
    for line in BufReader::new(file).split(b'\n') {
        let line = line?;
        if !queue.taken.is_empty() || finder.find(&line).is_some() {
            let mut line: Line = serde_json::from_slice(&line).unwrap_or_default();
            line.fill_in(&mut entered);
            queue.follow(line);
        }
    }
    let has_gap = queue.waiting.iter().any(String::is_empty);
    let all = queue.taken.into_iter().chain(queue.waiting);
    let lines = all.filter(|text| !text.is_empty() && !text.starts_with(TASK_NOTIFICATION));
    Ok(Unsent { lines: lines.collect(), has_gap })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a kind of line, or an operation with its content.
    fn unsent_after(steps: &[&str]) -> Vec<String> {
        let line = |step: &&str| match step.split_once(' ') {
            Some((operation, content)) => format!(
                r#"{{"type":"queue-operation","operation":"{operation}","content":"{content}"}}"#
            ),
            None => format!(r#"{{"type":"{step}"}}"#),
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(file.path(), steps.iter().map(line).collect::<Vec<_>>().join("\n")).unwrap();
        unsent(Utf8Path::from_path(file.path()).unwrap(), 0, Vec::new()).unwrap().lines
    }

    #[test]
    fn a_prompt_is_unsent_until_it_is_in_the_conversation_or_taken_back() {
        assert_eq!(unsent_after(&["enqueue a", "enqueue b", "dequeue "]), ["a", "b"]);
        assert_eq!(unsent_after(&["enqueue a", "enqueue b", "dequeue ", "user"]), ["b"]);
        assert_eq!(unsent_after(&["enqueue a", "enqueue b", "remove b"]), ["a"]);
        assert_eq!(unsent_after(&["enqueue a", "popAll a"]), [""; 0]);
        let batch = ["enqueue a", "enqueue /b", "enqueue c", "dequeue ", "dequeue ", "user"];
        assert_eq!(unsent_after(&batch), ["/b"]);
        let report = "enqueue <task-notification>";
        assert_eq!(unsent_after(&[report, "enqueue a", "dequeue ", "user"]), [""; 0]);
    }

    /// Lines with no text join at the milliseconds `joined`.
    fn named(entered: &[(i64, &str, By)], joined: &[i64]) -> Vec<String> {
        let time = |ms| Timestamp::from_millisecond(ms).unwrap();
        let mut entered = entered
            .iter()
            .map(|&(ms, text, by)| Entered { at: time(ms), text: text.into(), by })
            .collect();
        let name = |&ms| {
            let mut line =
                Line { operation: "enqueue".into(), timestamp: Some(time(ms)), ..Line::default() };
            line.fill_in(&mut entered);
            line.content
        };
        joined.iter().map(name).collect()
    }

    #[test]
    fn the_lines_of_the_mod_keep_their_order_however_late_they_join() {
        assert_eq!(named(&[(0, "a", By::Mod), (400, "/b", By::Mod)], &[300, 700]), ["a", "/b"]);
        assert_eq!(named(&[(0, "a", By::Mod), (400, "/b", By::User)], &[300, 410]), ["a", "/b"]);
    }

    #[test]
    fn a_command_that_ran_at_once_is_not_taken_for_a_queued_one() {
        assert_eq!(named(&[(0, "/status", By::User), (900, "/b", By::User)], &[890]), ["/b"]);
        assert_eq!(named(&[(0, "/status", By::User)], &[5000]), [""]);
    }
}

//! Reading transcripts. They can be hundreds of megabytes, and we never write them.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use fs_err::File;
use jiff::Timestamp;
use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lenient::or_default;

/// The fields that we read from any kind of line.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    is_sidechain: bool,
    agent_color: Option<String>,
    custom_title: Option<String>,
    slug: Option<String>,
    cwd: Option<Utf8PathBuf>,
    #[serde(rename = "totalCostUSD")]
    cost: Option<f64>,
    api_error: Option<String>,
    #[serde(deserialize_with = "or_default")]
    error: Option<String>,
    is_api_error_message: bool,
    #[serde(deserialize_with = "or_default")]
    timestamp: Option<Timestamp>,
    #[serde(deserialize_with = "or_default")]
    quota_limits: Option<Quota>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Quota {
    rate_limit_type: Option<String>,
    resets_at: Option<f64>,
}

/// Which limit was hit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LimitKind {
    /// The session limit.
    FiveHour,
    /// The weekly limit.
    SevenDay,
    /// One model's weekly limit, by the model's family in lower case.
    Model(String),
    /// Any other limit on all of an account's work, by Claude's key for it, such as `spend_limit`.
    Other(String),
}

impl std::fmt::Display for LimitKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::FiveHour => "five-hour",
            Self::SevenDay => "weekly",
            Self::Model(name) | Self::Other(name) => name,
        })
    }
}

impl LimitKind {
    /// Whether Claude opens a menu at this limit, in which any digit is a choice.
    pub fn opens_a_menu(&self) -> bool {
        *self != Self::FiveHour
    }
}

/// A usage limit that ended a turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    /// Which one.
    pub kind: LimitKind,
    /// When it ends.
    pub resets_at: Option<Timestamp>,
}

/// How the latest turn stands on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its last message is the user's or a tool's.
    Unanswered,
    /// The model replied.
    Reply,
    /// It hit a usage limit.
    Limit(Limit),
    /// It failed in another way.
    Failure,
}

/// The last message of the conversation, and its time. `None` means that there is nothing to
/// resume: Claude refuses a transcript with no messages.
pub fn ending(path: &Utf8Path) -> io::Result<Option<(Ending, Option<Timestamp>)>> {
    last_of(path, &[r#""type":"user""#, r#""type":"assistant""#])
}

/// The model's last word, and its time. What was queued during a turn may stand after it.
pub fn last_answer(path: &Utf8Path) -> io::Result<Option<(Ending, Option<Timestamp>)>> {
    last_of(path, &[r#""type":"assistant""#])
}

/// Whether the model's last word is that the login was refused.
pub fn was_login_refused(path: &Utf8Path) -> bool {
    let refused = last_row(path, &[r#""type":"assistant""#], u64::MAX, |line: Line| {
        let is_refusal = line.error.as_deref() == Some("authentication_failed");
        (line.kind == "assistant" && !line.is_sidechain).then_some(is_refusal)
    });
    matches!(refused, Ok(Some(true)))
}

fn last_of(path: &Utf8Path, kinds: &[&str]) -> io::Result<Option<(Ending, Option<Timestamp>)>> {
    last_row(path, kinds, u64::MAX, |line: Line| {
        let ending = match line.kind.as_str() {
            _ if line.is_sidechain => return None,
            "user" => Ending::Unanswered,
            "assistant" if line.api_error.as_deref() == Some("usage_limit_reached") => {
                Ending::Limit(limit(line.quota_limits))
            }
            "assistant" if line.is_api_error_message => Ending::Failure,
            "assistant" => Ending::Reply,
            _ => return None,
        };
        Some((ending, line.timestamp))
    })
}

pub(crate) fn limit(quota: Option<Quota>) -> Limit {
    let claim = quota.as_ref().and_then(|quota| quota.rate_limit_type.as_deref());
    Limit::new(claim, quota.as_ref().and_then(|quota| quota.resets_at))
}

impl Limit {
    /// The limit that Claude's `message` to the user names, if it names one.
    pub(crate) fn in_words(message: &str) -> Option<Self> {
        let (_, rest) = message.strip_prefix("You've ")?.split_once(" your ")?;
        let name = rest.split_once(" limit")?.0.to_lowercase();
        let kind = match name.split(' ').next()? {
            "weekly" => LimitKind::SevenDay,
            model @ ("fable" | "opus" | "sonnet") => LimitKind::Model(model.to_owned()),
            _ => LimitKind::FiveHour,
        };
        Some(Self { kind, resets_at: None })
    }

    /// The limit that the service calls `claim`, which ends at this second since 1970.
    pub(crate) fn new(claim: Option<&str>, resets_at: Option<f64>) -> Self {
        let kind = match claim.and_then(|claim| claim.strip_prefix("seven_day")) {
            Some("") => LimitKind::SevenDay,
            Some("_overage_included") => LimitKind::Model("fable".to_owned()),
            Some(model) => LimitKind::Model(model.trim_start_matches('_').to_owned()),
            None => LimitKind::FiveHour,
        };
        Self { kind, resets_at: resets_at.and_then(|at| Timestamp::from_second(at as i64).ok()) }
    }
}

/// Where the transcript that was at `path` is now, if it has gone to another project's folder.
pub fn moved(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let (name, history) = (path.file_name().filter(|_| !path.exists())?, path.parent()?.parent()?);
    let projects = history.read_dir_utf8().ok()?.flatten();
    projects.map(|project| project.path().join(name)).find(|path| path.exists())
}

/// The transcript of the conversation `id`, which the Claude on the config dir `dir` has in `cwd`
/// or has taken to another folder.
pub fn find(dir: &Utf8Path, cwd: &Utf8Path, id: &str) -> Option<Utf8PathBuf> {
    let path = history(dir)?.join(crate::project::folder_name(cwd)).join(format!("{id}.jsonl"));
    if path.exists() { Some(path) } else { moved(&path) }
}

/// Whether `text` has the form of a conversation's id.
pub fn is_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit())
}

/// What the conversation had cost, in dollars, when a Claude last left it.
pub fn cost(path: &Utf8Path) -> Option<f64> {
    last_row(path, &[r#""type":"cost-state""#], u64::MAX, |line: Line| line.cost).ok()?
}

/// The colour that `/color` last gave the conversation.
pub fn colour(path: &Utf8Path) -> Option<String> {
    // Claude repeats this line near the end of the file as the conversation grows.
    const REACH: u64 = 16 << 20;
    let found = last_row(path, &[r#""type":"agent-color""#], REACH, |line: Line| line.agent_color);
    let word = |name: &String| name != "default" && name.bytes().all(|b| b.is_ascii_alphabetic());
    found.ok()?.filter(word)
}

/// Where a config dir keeps the conversation's plan, if it has been given a name for one.
pub fn plan_path(path: &Utf8Path) -> Option<Utf8PathBuf> {
    // Once it has a name, every message repeats it.
    const REACH: u64 = 1 << 20;
    let slug = last_row(path, &[r#""slug":"#], REACH, |line: Line| line.slug).ok()??;
    let is_plain = slug.chars().all(|c| c.is_alphanumeric() || c == '-');
    is_plain.then(|| Utf8Path::new("plans").join(format!("{slug}.md")))
}

/// Whether the model has lately been told where to write a plan.
pub fn has_planned(path: &Utf8Path) -> bool {
    const REACH: u64 = 16 << 20;
    matches!(last_row(path, &[r#""type":"plan_mode""#], REACH, |_: Line| Some(())), Ok(Some(())))
}

/// The worktree of Claude's own that the conversation is in.
pub fn worktree(path: &Utf8Path) -> Option<Utf8PathBuf> {
    // Claude repeats this line near the end of the file as the conversation grows.
    const REACH: u64 = 16 << 20;
    let state = last_row(path, &[r#""type":"worktree-state""#], REACH, |row: Value| Some(row));
    Some(state.ok()??["worktreeSession"]["worktreePath"].as_str()?.into())
}

/// Where Claude's shell was at the conversation's last message, and when that was.
pub fn shell_folder(path: &Utf8Path) -> Option<(Utf8PathBuf, Option<Timestamp>)> {
    let kinds = [r#""type":"user""#, r#""type":"assistant""#];
    last_row(path, &kinds, u64::MAX, |line: Line| {
        Some((line.cwd.filter(|_| !line.is_sidechain)?, line.timestamp))
    })
    .ok()?
}

/// How many of the conversation's subagents have met a usage limit from the time `since` on.
pub fn subagents_at_a_limit(path: &Utf8Path, since: Timestamp) -> usize {
    let mut paths = vec![path.with_extension("").join("subagents")];
    let mut number = 0;
    while let Some(path) = paths.pop() {
        // A workflow's agents are in a folder of their own.
        if let Ok(entries) = path.read_dir_utf8() {
            paths.extend(entries.flatten().map(|entry| entry.into_path()));
            continue;
        }
        let last = last_row(&path, &[r#""type":"assistant""#], 64 << 10, |line: Line| Some(line));
        let Ok(Some(last)) = last else { continue };
        if last.api_error.as_deref() == Some("usage_limit_reached") && last.timestamp >= Some(since)
        {
            number += 1;
        }
    }
    number
}

/// The first thing that `pick` finds, going back from the end through the lines that hold one of
/// `needles`, for at most `reach` bytes. A missing file has no lines.
pub(crate) fn last_row<R: DeserializeOwned, T>(
    path: &Utf8Path,
    needles: &[&str],
    reach: u64,
    mut pick: impl FnMut(R) -> Option<T>,
) -> io::Result<Option<T>> {
    let mut file = match File::open(path) {
        Err(why) if why.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let mut end = file.metadata()?.len();
    let floor = end.saturating_sub(reach);
    let needles = Vec::from_iter(needles.iter().map(memmem::Finder::new));
    let mut step: u64 = 64 << 10;
    while end > floor {
        let start = end.saturating_sub(step);
        let mut block = vec![0; (end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        // What stands before the first line break belongs to a line that began earlier.
        let Some(whole) = (if start == 0 { Some(0) } else { memchr::memchr(b'\n', &block) }) else {
            step *= 4;
            continue;
        };
        let found = lines_backwards(&block[whole..])
            .filter(|line| needles.iter().any(|it| it.find(line).is_some()))
            .find_map(|line| pick(serde_json::from_slice(line).ok()?));
        if found.is_some() {
            return Ok(found);
        }
        end = start + whole as u64;
    }
    Ok(None)
}

fn lines_backwards(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts = memchr::memrchr_iter(b'\n', text).map(|at| at + 1).chain([0]);
    starts.scan(text.len(), |end, start| {
        let line = &text[start..*end];
        *end = start.saturating_sub(1);
        Some(line)
    })
}

/// The real `projects/` of the config dir `dir`. Accounts share history when it is the same.
pub fn history(dir: &Utf8Path) -> Option<Utf8PathBuf> {
    switch_files::resolve(&dir.join("projects")).ok()
}

/// Whether a Claude on the config dir `dir` finds the transcript at `path` by its id.
pub fn is_in_history(path: &Utf8Path, dir: &Utf8Path) -> bool {
    let holder = path.ancestors().nth(2).and_then(|projects| switch_files::resolve(projects).ok());
    holder.is_some() && holder == history(dir)
}

/// The conversation that `claude --continue` would open from one project's `folder` under
/// `projects/`, and when it was last written.
pub fn latest(folder: &Utf8Path) -> Option<(SystemTime, Utf8PathBuf)> {
    newest_first(folder).find(|(_, path)| matches!(ending(path), Ok(Some(_))))
}

/// The latest conversation in `folder` that `claude --resume NAME` would take for `name`, and when
/// it was last written.
pub fn named(folder: &Utf8Path, name: &str) -> Option<(SystemTime, Utf8PathBuf)> {
    // Claude repeats this line near the end of the file as the conversation grows.
    const REACH: u64 = 256 << 10;
    let plain = |name: &str| name.trim().to_lowercase();
    newest_first(folder).find(|(_, path)| {
        let title =
            last_row(path, &[r#""type":"custom-title""#], REACH, |line: Line| line.custom_title);
        title.ok().flatten().is_some_and(|title| plain(&title) == plain(name))
    })
}

/// The conversations in `folder` whose last reply came at a time in `range`.
pub fn last_answered_in(folder: &Utf8Path, range: Range<SystemTime>) -> Vec<Utf8PathBuf> {
    let fits = |path: &Utf8PathBuf| {
        let at = last_answer(path).ok().flatten().and_then(|(_, at)| at);
        at.is_some_and(|at| {
            range.contains(&(SystemTime::UNIX_EPOCH + at.as_duration().unsigned_abs()))
        })
    };
    let written_since = newest_first(folder).take_while(|(written, _)| *written >= range.start);
    written_since.map(|(_, path)| path).filter(fits).collect()
}

fn newest_first(folder: &Utf8Path) -> impl Iterator<Item = (SystemTime, Utf8PathBuf)> {
    let files = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut transcripts: Vec<_> = files
        .filter(|file| file.path().extension() == Some("jsonl"))
        .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.into_path())))
        .collect();
    transcripts.sort_unstable();
    transcripts.into_iter().rev()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_lines<T>(lines: &[&str], read: impl Fn(&Utf8Path) -> T) -> T {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(file.path(), lines.join("\n")).unwrap();
        read(Utf8Path::from_path(file.path()).unwrap())
    }

    fn ending_of(lines: &[&str]) -> Option<Ending> {
        with_lines(lines, ending).unwrap().map(|(ending, _)| ending)
    }

    #[test]
    fn a_header_is_not_a_conversation() {
        assert_eq!(ending_of(&[r#"{"type":"mode","of":{"type":"user"}}"#, ""]), None);
    }

    #[test]
    fn the_last_message_is_found_behind_long_and_half_written_lines() {
        let long = |kind| format!(r#"{{"type":"{kind}","text":"{}"}}"#, "x".repeat(300_000));
        let lines =
            [r#"{"type":"user"}"#, &long("assistant"), &long("attachment"), r#"{"type":"user","#];
        assert_eq!(ending_of(&lines), Some(Ending::Reply));
    }

    #[test]
    fn a_limit_is_told_from_another_failure() {
        let limit =
            r#"{"type":"assistant","isApiErrorMessage":true,"apiError":"usage_limit_reached",
            "quotaLimits":{"resetsAt":60,"rateLimitType":"seven_day_opus"}}"#
                .replace('\n', "");
        let expected = Limit {
            kind: LimitKind::Model("opus".into()),
            resets_at: Timestamp::from_second(60).ok(),
        };
        assert_eq!(ending_of(&[&limit]), Some(Ending::Limit(expected)));
        let passing = r#"{"type":"assistant","isApiErrorMessage":true,"error":"rate_limit"}"#;
        assert_eq!(ending_of(&[&limit, passing]), Some(Ending::Failure));
    }

    #[test]
    fn the_last_colour_counts_and_must_be_safe_to_type() {
        let set = |name: &str| format!(r#"{{"type":"agent-color","agentColor":"{name}"}}"#);
        assert_eq!(with_lines(&[&set("red"), &set("cyan")], colour).as_deref(), Some("cyan"));
        assert_eq!(with_lines(&[&set("red"), &set("default")], colour), None);
        assert_eq!(with_lines(&[&set(r"red\r/exit")], colour), None);
    }

    #[test]
    fn a_limit_is_known_by_its_name_in_a_message() {
        let kind = |message| Limit::in_words(message).map(|limit| limit.kind.to_string());
        assert_eq!(kind("You've hit your 5-hour limit · resets 8:35pm").unwrap(), "five-hour");
        assert_eq!(kind("You've hit your weekly limit · resets Jan 6").unwrap(), "weekly");
        assert_eq!(kind("You've hit your Opus limit · resets Jan 6").unwrap(), "opus");
        assert_eq!(kind("API Error: 429 this would exceed your rate limit"), None);
    }
}

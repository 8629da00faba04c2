//! What transcripts record of requests and their cost, for reading whole histories quickly.

mod files;
mod lines;
mod prompts;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use files::{Transcript, of_conversation, walk};
use jiff::Timestamp;
pub use lines::{Visitor, read};
pub use prompts::{Said, may_be_said, said};
use serde::Deserialize;

/// What a request, or many, used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Sent, and not cached.
    pub input: u64,
    /// The reply.
    pub output: u64,
    /// Read from the cache.
    pub cache_read: u64,
    /// Written to the cache.
    pub cache_write: u64,
    /// The part of `cache_write` that lasts an hour, and costs more.
    pub cache_write_1h: u64,
    /// Web searches, which are priced apiece.
    pub searches: u64,
}

impl Tokens {
    /// The tokens of all four kinds.
    pub fn sum(self) -> u64 {
        [self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    /// What these have more of than `other`, kind by kind.
    #[must_use]
    pub fn beyond(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            output: with(self.output, other.output),
            cache_read: with(self.cache_read, other.cache_read),
            cache_write: with(self.cache_write, other.cache_write),
            cache_write_1h: with(self.cache_write_1h, other.cache_write_1h),
            searches: with(self.searches, other.searches),
        }
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, u64::saturating_add);
    }
}

/// Who gave a conversation its title. A later kind outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Namer {
    /// Claude, which may do so again.
    Claude,
    /// The user.
    User,
}

/// One line of a transcript.
#[derive(Debug)]
pub struct Record<'a> {
    /// What it says.
    pub fact: Fact<'a>,
    /// When it was written, if it says.
    pub at: Option<Timestamp>,
    /// The conversation that it came about in. For a fork's copy, that is the original.
    pub conversation: Option<Cow<'a, str>>,
    /// Claude's folder at the time.
    pub cwd: Option<Cow<'a, str>>,
}

/// What a line says.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Fact<'a> {
    /// A part of a reply. All parts and all copies have the same `id`, and the last has all `tokens`.
    Reply { id: [Cow<'a, str>; 2], model: Cow<'a, str>, tokens: Tokens, is_fast: bool },
    /// A request beside the conversation has gone to `model`.
    CallSent { call: Cow<'a, str>, model: Cow<'a, str> },
    /// That `call` has been answered.
    CallAnswered { call: Cow<'a, str>, id: Cow<'a, str>, tokens: Tokens, is_compaction: bool },
    /// The requests that follow are sent for this organisation.
    Organisation(Cow<'a, str>),
    /// The login that began the conversation.
    Owner(Cow<'a, str>),
    /// The conversation was compacted.
    Compacted,
    /// Claude's own totals as it left, with dollars, for each model. They run from `began`, in
    /// milliseconds, and `--fork-session` carries that and the totals over to the fork.
    Totals { began: i64, models: Vec<(String, Tokens, f64)> },
    /// The conversation's title.
    Title(Namer, Cow<'a, str>),
    /// Anything else.
    Other,
}

/// Whether a line with this after a `"type":"` can hold another fact than [`Fact::Other`].
pub fn may_be_fact(kind: &[u8]) -> bool {
    is_among(kind, &["assistant", "cost-state", "model_call", "system"])
        || may_be_title_or_login(kind)
}

/// The same for a title, an organisation or an owner.
pub fn may_be_title_or_login(kind: &[u8]) -> bool {
    is_among(kind, &["ai-title", "custom-title", "summary", "credential_org", "session-owner"])
}

#[inline(always)]
fn is_among(kind: &[u8], names: &[&str]) -> bool {
    names
        .iter()
        .any(|name| kind.strip_prefix(name.as_bytes()).is_some_and(|it| it.starts_with(b"\"")))
}

/// A model's id without what differs between a reply and Claude's totals: a provider's prefix and
/// version, a date, and a mark such as `[1m]`.
pub fn plain_model(id: &str) -> &str {
    let id = &id[id.find("claude-").unwrap_or(0)..];
    let id = id.split(['[', '@']).next().unwrap_or(id);
    let id = id.strip_suffix("-v1:0").unwrap_or(id);
    match id.rsplit_once('-') {
        Some((name, date)) if date.len() == 8 && date.bytes().all(|b| b.is_ascii_digit()) => name,
        _ => id,
    }
}

/// Text that is borrowed from the line unless it has escapes. serde borrows no bare `Option<Cow>`.
#[derive(Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    subtype: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    parent_uuid: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    request_session_id: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    message: Option<Message<'a>>,
    attachment: Option<Box<Attachment<'a>>>,
    account_uuid: Option<Text<'a>>,
    custom_title: Option<Text<'a>>,
    ai_title: Option<Text<'a>>,
    summary: Option<Text<'a>>,
    start_time: Option<f64>,
    model_usage: Option<BTreeMap<String, ModelUsage>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    organization_uuid: Option<Text<'a>>,
    source: Option<Text<'a>>,
    sent: Option<Message<'a>>,
    came: Option<Answer<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Answer<'a> {
    request_id: Option<Text<'a>>,
    usage: Option<Usage<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    server_tool_use: Option<ServerTools>,
    speed: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct ServerTools {
    web_search_requests: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_creation_ephemeral1h_input_tokens: u64,
    web_search_requests: u64,
    #[serde(rename = "costUSD")]
    dollars: f64,
}

impl Usage<'_> {
    fn tokens(&self) -> Tokens {
        let for_an_hour = self.cache_creation.as_ref().and_then(|it| it.ephemeral_1h_input_tokens);
        let searches = self.server_tool_use.as_ref().and_then(|it| it.web_search_requests);
        Tokens {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            cache_write: self.cache_creation_input_tokens.unwrap_or(0),
            cache_write_1h: for_an_hour.unwrap_or(0),
            searches: searches.unwrap_or(0),
        }
    }
}

impl ModelUsage {
    fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_read: self.cache_read_input_tokens,
            cache_write: self.cache_creation_input_tokens,
            cache_write_1h: self.cache_creation_ephemeral1h_input_tokens,
            searches: self.web_search_requests,
        }
    }
}

impl<'a> Record<'a> {
    /// Reads a line, unless it is damaged.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut line: Line<'a> = lines::parse(line)?;
        Some(Self {
            fact: line.take_fact().unwrap_or(Fact::Other),
            at: line.timestamp.and_then(|it| it.0.parse().ok()),
            conversation: line.request_session_id.or(line.session_id).map(|it| it.0),
            cwd: line.cwd.map(|it| it.0),
        })
    }
}

impl<'a> Line<'a> {
    fn take_fact(&mut self) -> Option<Fact<'a>> {
        Some(match &*self.kind.0 {
            "assistant" => return self.take_reply(),
            "attachment" => return self.take_attachment(),
            "system" if self.subtype.take()?.0 == "compact_boundary" => Fact::Compacted,
            "session-owner" => Fact::Owner(self.account_uuid.take()?.0),
            "custom-title" => Fact::Title(Namer::User, self.custom_title.take()?.0),
            "ai-title" => Fact::Title(Namer::Claude, self.ai_title.take()?.0),
            "summary" => Fact::Title(Namer::Claude, self.summary.take()?.0),
            "cost-state" => {
                let models = self.model_usage.take()?.into_iter();
                Fact::Totals {
                    began: self
                        .start_time
                        .and_then(|it| Timestamp::from_millisecond(it as i64).ok())
                        .map_or(0, Timestamp::as_millisecond),
                    models: models.map(|(model, it)| (model, it.tokens(), it.dollars)).collect(),
                }
            }
            _ => return None,
        })
    }

    fn take_reply(&mut self) -> Option<Fact<'a>> {
        /// The service's ids are random and at least this long. A gateway's may repeat.
        const UNIQUE: usize = 24;
        let message = self.message.take()?;
        let id = message.id.or(self.uuid.take())?.0;
        let request = self.request_id.take().filter(|_| id.len() < UNIQUE).unwrap_or_default().0;
        let usage = message.usage?;
        Some(Fact::Reply {
            id: [id, request],
            model: message.model.unwrap_or_default().0,
            tokens: usage.tokens(),
            is_fast: usage.speed.is_some_and(|it| it.0 == "fast"),
        })
    }

    fn take_attachment(&mut self) -> Option<Fact<'a>> {
        let Attachment { kind, organization_uuid, source, sent, came } = *self.attachment.take()?;
        match (&*kind.0, came) {
            ("credential_org", _) => Some(Fact::Organisation(organization_uuid?.0)),
            ("model_call", None) => {
                Some(Fact::CallSent { call: self.uuid.take()?.0, model: sent?.model?.0 })
            }
            ("model_call", Some(came)) => Some(Fact::CallAnswered {
                call: self.parent_uuid.take().unwrap_or_default().0,
                id: came.request_id.or(self.uuid.take())?.0,
                tokens: came.usage?.tokens(),
                is_compaction: source.is_some_and(|it| it.0 == "compact"),
            }),
            _ => None,
        }
    }
}

#[test]
fn a_model_has_one_name_wherever_it_is_spelled() {
    for id in
        ["claude-opus-5-6[1m]", "us.anthropic.claude-opus-5-6-20261101-v1:0", "claude-opus-5-6"]
    {
        assert_eq!(plain_model(id), "claude-opus-5-6");
    }
}

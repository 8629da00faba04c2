//! What a report is asked, and what it answers.

use std::ops::Range;

use camino::Utf8PathBuf;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use switch_registry::AccountId;

use crate::{Managers, Sender};

/// What rows can be told apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// The account that sent the requests.
    Account,
    /// The pool that this account is in now.
    Pool,
    /// The git repository with all its work trees, or else the folder.
    Project,
    /// A conversation with its subagents, and those that it was handed off to.
    Conversation,
    /// The model.
    Model,
    /// The day, in the query's time zone.
    Day,
    /// The hour, likewise.
    Hour,
}

/// Which requests to add up, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Query {
    /// When they were answered.
    pub times: Range<Timestamp>,
    /// Only those of these accounts.
    pub accounts: Option<Vec<AccountId>>,
    /// Only those of the conversation with this id, as [`Key::Conversation`] has it.
    pub conversation: Option<String>,
    /// The keys of each table that is wanted.
    pub tables: Vec<Vec<Key>>,
    /// Where days begin. It is UTC at first.
    pub zone: TimeZone,
}

impl Query {
    /// The total of all requests in `times`.
    pub fn new(times: Range<Timestamp>) -> Self {
        Self { times, accounts: None, conversation: None, tables: Vec::new(), zone: TimeZone::UTC }
    }

    /// The same with one more table, which has a row for each value of `keys`.
    #[must_use]
    pub fn by(mut self, keys: &[Key]) -> Self {
        self.tables.push(keys.to_vec());
        self
    }
}

/// The answer to a [`Query`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The rows of each table: the earliest first if it is by time, and otherwise the dearest.
    pub tables: Vec<Vec<Row>>,
    /// All requests together.
    pub total: Figures,
    /// What the managers did.
    pub managers: Managers,
    /// The percentage of an account's week that no transcript explains, where there is any.
    pub elsewhere: Vec<(Sender, f64)>,
}

/// One row. A field is `None` if it is unknown, or if its key was not asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// For [`Key::Account`].
    pub account: Option<Sender>,
    /// For [`Key::Pool`].
    pub pool: Option<String>,
    /// For [`Key::Project`].
    pub project: Option<Utf8PathBuf>,
    /// For [`Key::Conversation`].
    pub conversation: Option<Conversation>,
    /// For [`Key::Model`].
    pub model: Option<String>,
    /// The start of the day or hour.
    pub start: Option<ZonedDateTime>,
    /// What was used.
    pub figures: Figures,
}

/// A conversation, with those that it was handed off to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conversation {
    /// The id of the first.
    pub id: String,
    /// The first title that any of them has.
    pub title: Option<String>,
}

/// What some requests used.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// How many they are.
    pub requests: u64,
    /// Sent, and not cached.
    pub input_tokens: u64,
    /// In the replies.
    pub output_tokens: u64,
    /// Read from the cache.
    pub cache_read_tokens: u64,
    /// Written to the cache.
    pub cache_write_tokens: u64,
    /// What Claude's own totals have on top of those, from requests that leave no line in a
    /// transcript, such as the one for a title. Their dollars are in `cost_usd`.
    pub unlisted_tokens: u64,
    /// Dollars at API prices, which is not a bill. It is `None` if no request has a price.
    pub cost_usd: Option<f64>,
    /// How many requests `cost_usd` lacks, since Claude has never left a price for their model.
    pub unpriced_requests: u64,
    /// For each account that sent any, the percentage of its weekly limit, once that is known.
    pub weeks: Vec<(AccountId, Option<f64>)>,
    /// That percentage, if all were sent by one account. Those of two plans do not add up.
    pub week_percent: Option<f64>,
}

impl Figures {
    /// The tokens of all four kinds.
    pub fn tokens(&self) -> u64 {
        let others = [self.output_tokens, self.cache_read_tokens, self.cache_write_tokens];
        others.into_iter().fold(self.input_tokens, u64::saturating_add)
    }
}

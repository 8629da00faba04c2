//! What the managers did, from the journal.

use std::ops::Range;
use std::time::Duration;

use foldhash::HashMap;
use switch_claude::records::Tokens;
use switch_registry::AccountId;
use switch_registry::journal::{Entry, Event};

use crate::runs::Runs;
use crate::store::{Hash, Request, Time, hash};

/// How long a pause is taken to last if its launcher was killed, and knew of no reset.
const UNDATED_PAUSE: Time = 30 * 60_000;

/// What the managers did in some time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Managers {
    /// How many times a conversation moved to another account.
    pub moves: u64,
    /// How many of those the user asked for.
    pub moves_by_hand: u64,
    /// For how long at least one conversation waited for an account with room.
    pub paused: Duration,
    /// How many conversations were handed off.
    pub handoffs: u64,
    /// What the first request after each move sent that was not in the cache.
    pub resent_tokens: u64,
    /// The dollars for that, unless some of it has no price.
    pub resent_usd: Option<f64>,
}

/// A move, and the first request after it.
struct Move {
    at: Time,
    counts: bool,
    first: Option<Request>,
}

/// Adds up the journal's entries for one query.
pub(crate) struct Activity {
    times: Range<Time>,
    managers: Managers,
    moves: HashMap<Hash, Vec<Move>>,
    pauses: Vec<Range<Time>>,
    /// Which of `pauses` each conversation is in.
    paused: HashMap<Hash, usize>,
}

impl Activity {
    /// `times` ends no later than now.
    pub(crate) fn new(times: Range<Time>) -> Self {
        Self {
            times,
            managers: Managers::default(),
            moves: HashMap::default(),
            pauses: Vec::new(),
            paused: HashMap::default(),
        }
    }

    /// Takes in the next entry. It counts if its account is `wanted`.
    pub(crate) fn hear(&mut self, entry: &Entry, wanted: impl Fn(&AccountId) -> bool) {
        let (at, conversation) = (entry.at.as_millisecond(), hash(&entry.conversation));
        if let Some(index) = self.paused.remove(&conversation) {
            let pause = &mut self.pauses[index];
            pause.end = if entry.event == Event::Unpaused { at } else { pause.end.min(at) };
        }
        match &entry.event {
            Event::Moved { to, by_hand } if self.times.contains(&at) => {
                let counts = wanted(to);
                self.managers.moves += u64::from(counts);
                self.managers.moves_by_hand += u64::from(counts && *by_hand);
                self.moves.entry(conversation).or_default().push(Move { at, counts, first: None });
            }
            Event::Paused { on, until } if wanted(on) => {
                self.paused.insert(conversation, self.pauses.len());
                self.pauses.push(at..until.map_or(at + UNDATED_PAUSE, |it| it.as_millisecond()));
            }
            Event::HandedOff { on, .. } if wanted(on) && self.times.contains(&at) => {
                self.managers.handoffs += 1
            }
            _ => {}
        }
    }

    pub(crate) fn see(&mut self, request: &Request) {
        let Some(moves) = self.moves.get_mut(&request.conversation) else { return };
        if let Some(last) = moves.iter_mut().rfind(|it| it.at <= request.at)
            && !request.is(Request::ASIDE)
            && last.first.is_none_or(|first| request.at < first.at)
        {
            last.first = Some(*request);
        }
    }

    pub(crate) fn finish(mut self, runs: &mut Runs) -> Managers {
        let mut managers = Managers { resent_usd: Some(0.0), ..self.managers };
        for request in
            self.moves.values().flatten().filter(|it| it.counts).filter_map(|it| it.first)
        {
            let sent = Tokens { output: 0, cache_read: 0, searches: 0, ..request.tokens };
            managers.resent_tokens += sent.sum();
            managers.resent_usd =
                managers.resent_usd.zip(runs.price(&request, sent)).map(|(a, b)| a + b);
        }
        self.pauses.sort_by_key(|pause| pause.start);
        let mut counted_until = self.times.start;
        for pause in self.pauses {
            let (start, end) = (pause.start.max(counted_until), pause.end.min(self.times.end));
            if start < end {
                managers.paused += Duration::from_millis(end.abs_diff(start));
                counted_until = end;
            }
        }
        managers
    }
}

/// Which conversations are one, through handoffs.
#[derive(Default)]
pub(crate) struct Chains {
    /// For each that a handoff began, the first of its chain.
    firsts: HashMap<Hash, Hash>,
    /// Those, oldest first.
    pub(crate) later: Vec<Hash>,
}

impl Chains {
    pub(crate) fn hear(&mut self, entry: &Entry) {
        if let Event::HandedOff { to, .. } = &entry.event
            && !to.is_empty()
            && !entry.conversation.is_empty()
        {
            self.firsts.insert(hash(to), self.first(hash(&entry.conversation)));
            self.later.push(hash(to));
        }
    }

    pub(crate) fn first(&self, conversation: Hash) -> Hash {
        self.firsts.get(&conversation).copied().unwrap_or(conversation)
    }
}

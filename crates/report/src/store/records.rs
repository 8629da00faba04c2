//! The records of each table. The order of their words is the stored format.

use switch_claude::records::Tokens;

use super::table::Record;

/// Two numbers in one word, the first in its low half.
fn pair(low: u64, high: u64) -> u64 {
    low.min(u32::MAX.into()) | high.min(u32::MAX.into()) << 32
}

fn halves(word: u64) -> (u64, u64) {
    (word & u64::from(u32::MAX), word >> 32)
}

/// One request that was answered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Request {
    /// The same in every line and copy of it.
    pub(crate) key: u64,
    pub(crate) at: i64,
    pub(crate) conversation: u64,
    pub(crate) place: u64,
    pub(crate) model: u32,
    pub(crate) flags: u32,
    pub(crate) tokens: Tokens,
}

impl Request {
    /// It was read from another conversation's transcript.
    pub(crate) const COPY: u32 = 1;
    /// It is a subagent's, or beside the conversation.
    pub(crate) const ASIDE: u32 = 2;
    pub(crate) const COMPACTION: u32 = 4;
    /// Fast mode, which a plan does not pay for.
    pub(crate) const FAST: u32 = 8;

    pub(crate) fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// Takes in another sighting of the same request.
    pub(crate) fn absorb(&mut self, other: &Self) {
        let size = |it: Tokens| (it.output, it.sum());
        let at = self.at.min(other.at);
        let tokens = std::cmp::max_by_key(other.tokens, self.tokens, |it| size(*it));
        if self.is(Self::COPY) && !other.is(Self::COPY) {
            *self = *other;
        }
        self.at = at;
        self.tokens = tokens;
    }
}

impl Record for Request {
    const WORDS: usize = 8;

    fn to_words(&self) -> impl IntoIterator<Item = u64> {
        let Self { key, at, conversation, place, model, flags, tokens } = *self;
        [
            key,
            at as u64,
            conversation,
            place,
            pair(model.into(), flags.into()),
            pair(tokens.input, tokens.output),
            pair(tokens.cache_read, tokens.cache_write),
            pair(tokens.cache_write_1h, tokens.searches),
        ]
    }

    fn from_words(mut next: impl FnMut() -> u64) -> Self {
        let (key, at, conversation, place) = (next(), next() as i64, next(), next());
        let (model, flags) = halves(next());
        let (input, output) = halves(next());
        let (cache_read, cache_write) = halves(next());
        let (cache_write_1h, searches) = halves(next());
        let tokens = Tokens { input, output, cache_read, cache_write, cache_write_1h, searches };
        Self { key, at, conversation, place, model: model as u32, flags: flags as u32, tokens }
    }
}

/// What is known of one run: a conversation from one Claude's start to its exit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Run {
    /// The time of its first line.
    pub(crate) from: i64,
    /// The time of its first request of its own, or 0.
    pub(crate) first: i64,
    /// The time of its last request or compaction.
    pub(crate) last: i64,
    /// The time of the last line that the conversation has copied from another, or 0.
    pub(crate) copied_until: i64,
    /// The conversation that this line came from.
    pub(crate) copied_from: u64,
    pub(crate) compactions: u64,
    pub(crate) place: u64,
}

impl Run {
    fn to_words(self) -> [u64; 7] {
        let Self { from, first, last, copied_until, copied_from, compactions, place } = self;
        [
            from as u64,
            first as u64,
            last as u64,
            copied_until as u64,
            copied_from,
            compactions,
            place,
        ]
    }

    fn from_words(mut next: impl FnMut() -> u64) -> Self {
        let [from, first, last, copied_until] = [(); 4].map(|()| next() as i64);
        Self {
            from,
            first,
            last,
            copied_until,
            copied_from: next(),
            compactions: next(),
            place: next(),
        }
    }
}

/// Claude's running totals for one model at the end of a run. With no model, the run has only begun.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Totals {
    pub(crate) conversation: u64,
    pub(crate) run: Run,
    /// When Claude began to count.
    pub(crate) began: i64,
    pub(crate) model: u32,
    pub(crate) tokens: Tokens,
    pub(crate) dollars: f64,
}

impl Record for Totals {
    const WORDS: usize = 16;

    fn to_words(&self) -> impl IntoIterator<Item = u64> {
        let Self { conversation, run, began, model, tokens, dollars } = *self;
        let Tokens { input, output, cache_read, cache_write, cache_write_1h, searches } = tokens;
        let head = [conversation, began as u64, pair(model.into(), searches), dollars.to_bits()];
        let tokens = [input, output, cache_read, cache_write, cache_write_1h];
        head.into_iter().chain(tokens).chain(run.to_words())
    }

    fn from_words(mut next: impl FnMut() -> u64) -> Self {
        let (conversation, began) = (next(), next() as i64);
        let (model, searches) = halves(next());
        let dollars = f64::from_bits(next());
        let [input, output, cache_read, cache_write, cache_write_1h] = [(); 5].map(|()| next());
        let tokens = Tokens { input, output, cache_read, cache_write, cache_write_1h, searches };
        let run = Run::from_words(next);
        Self { conversation, run, began, model: model as u32, tokens, dollars }
    }
}

/// The organisation that a conversation's requests went to from some time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Organisation {
    pub(crate) conversation: u64,
    pub(crate) at: i64,
    pub(crate) id: u64,
}

impl Record for Organisation {
    const WORDS: usize = 3;

    fn to_words(&self) -> impl IntoIterator<Item = u64> {
        [self.conversation, self.at as u64, self.id]
    }

    fn from_words(mut next: impl FnMut() -> u64) -> Self {
        Self { conversation: next(), at: next() as i64, id: next() }
    }
}

/// How far a transcript has been read, and what the lines before that point mean for those after.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Cursor {
    /// The hash of its path.
    pub(crate) file: u64,
    /// The hash of its size and time.
    pub(crate) stamp: u64,
    pub(crate) offset: u64,
    /// The hash of the bytes just before `offset`.
    pub(crate) proof: u64,
    pub(crate) organisation: u64,
    pub(crate) owner: u64,
    /// The hashes of the last title by Claude and by the user.
    pub(crate) titles: [u32; 2],
    /// The model of the last request beside the conversation.
    pub(crate) call_model: u32,
    /// No line with a time has come since the start, or since Claude's totals.
    pub(crate) is_between_runs: bool,
    pub(crate) has_totals: bool,
    pub(crate) run: Run,
}

impl Record for Cursor {
    const WORDS: usize = 15;

    fn to_words(&self) -> impl IntoIterator<Item = u64> {
        let Self { file, stamp, offset, proof, organisation, owner, titles, run, .. } = *self;
        let flags = u64::from(self.is_between_runs) | u64::from(self.has_totals) << 1;
        let rest = [pair(titles[0].into(), titles[1].into()), pair(self.call_model.into(), flags)];
        [file, stamp, offset, proof, organisation, owner]
            .into_iter()
            .chain(rest)
            .chain(run.to_words())
    }

    fn from_words(mut next: impl FnMut() -> u64) -> Self {
        let [file, stamp, offset, proof, organisation, owner] = [(); 6].map(|()| next());
        let (titles, (call_model, flags)) = (halves(next()), halves(next()));
        Self {
            file,
            stamp,
            offset,
            proof,
            organisation,
            owner,
            titles: [titles.0 as u32, titles.1 as u32],
            call_model: call_model as u32,
            is_between_runs: flags & 1 != 0,
            has_totals: flags & 2 != 0,
            run: Run::from_words(next),
        }
    }
}

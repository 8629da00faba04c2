//! Dollars, from the totals that Claude writes as it leaves a conversation.
//!
//! What a run added to those totals is shared among its requests. What is left over went on
//! requests that have no line. A run with no totals yet is priced as the others were.

use std::io;
use std::ops::Range;

use foldhash::HashMap;
use switch_claude::records::Tokens;

use crate::prices::Prices;
use crate::store::{Hash, Request, Store, TOTALS, Time, Totals};

/// How long a request beside the conversation can come before its first reply.
const LEAD: Time = 86_400_000;

/// What is known of a [`Totals`] beyond itself, once it holds only its own run's part.
#[derive(Clone, Copy, Default)]
struct Part {
    /// Its dollars over what the learnt prices make of its tokens.
    factor: f64,
    listed_dollars: f64,
    /// It may hold another conversation's requests too.
    is_mixed: bool,
    has_listed_compaction: bool,
}

/// What Claude's totals have beyond the requests with a line.
pub(crate) struct Unlisted {
    /// One request that stands for them all.
    pub(crate) request: Request,
    pub(crate) dollars: f64,
    /// How many compactions they are, if that is known.
    pub(crate) compactions: u64,
}

pub(crate) struct Runs {
    /// In order of conversation, run and model.
    totals: Vec<Totals>,
    parts: Vec<(Part, Tokens)>,
    prices: HashMap<u32, Prices>,
    /// The conversation that was last asked about, and where its totals are.
    last: (Hash, Range<usize>),
}

impl Runs {
    pub(crate) fn load(store: &Store) -> io::Result<Self> {
        let mut totals = Vec::new();
        store.each(TOTALS, |it: Totals| totals.push(it))?;
        // Claude may write a run's totals twice, and the later count.
        totals.reverse();
        let key = |it: &Totals| (it.conversation, it.run.from, it.model);
        totals.sort_by_key(key);
        totals.dedup_by_key(|it| key(it));
        let mut parts = vec![<(Part, Tokens)>::default(); totals.len()];
        take_apart(&mut totals, &mut parts);

        let mut latest: Vec<_> = totals.iter().filter(|it| it.model != 0).collect();
        latest.sort_by_key(|it| (it.model, std::cmp::Reverse(it.run.last)));
        let learn = |runs: &[&Totals]| {
            Some((runs[0].model, Prices::learn(runs.iter().map(|it| (it.tokens, it.dollars)))?))
        };
        let prices: HashMap<_, _> =
            latest.chunk_by(|a, b| a.model == b.model).filter_map(learn).collect();
        for (totals, (part, _)) in totals.iter().zip(&mut parts) {
            let expected = prices.get(&totals.model).map_or(0.0, |it| it.of(totals.tokens));
            part.factor = if expected > 0.0 { totals.dollars / expected } else { 1.0 };
        }
        Ok(Self { totals, parts, prices, last: (0, 0..0) })
    }

    /// The times whose requests [`Runs::each_unlisted`] has to have seen, to be right for the
    /// conversations that are `wanted` and had a run end in `times`.
    pub(crate) fn span(&self, times: &Range<Time>, wanted: impl Fn(Hash) -> bool) -> Range<Time> {
        let mut span = times.clone();
        for own in self.totals.chunk_by(|a, b| a.conversation == b.conversation) {
            if wanted(own[0].conversation)
                && own.iter().any(|it| it.model != 0 && times.contains(&it.run.last))
            {
                span = span.start.min(own[0].run.from - LEAD)..Time::MAX;
            }
        }
        span
    }

    /// The dollars for `tokens` of `request`, if Claude has ever priced its model.
    pub(crate) fn price(&mut self, request: &Request, tokens: Tokens) -> Option<f64> {
        let factor = self.index_of(request).map_or(1.0, |index| self.parts[index].0.factor);
        Some(self.prices.get(&request.model)?.of(tokens) * factor)
    }

    /// Prices a request, and takes it off its run's totals.
    pub(crate) fn list(&mut self, request: &Request) -> Option<f64> {
        let mut dollars = self.prices.get(&request.model)?.of(request.tokens);
        if let Some(index) = self.index_of(request) {
            let (part, listed) = &mut self.parts[index];
            dollars *= part.factor;
            part.listed_dollars += dollars;
            part.has_listed_compaction |= request.is(Request::COMPACTION);
            *listed += request.tokens;
        }
        Some(dollars)
    }

    /// Where the totals are that hold `request`, if any do.
    fn index_of(&mut self, request: &Request) -> Option<usize> {
        if self.last.0 != request.conversation {
            let start = self.totals.partition_point(|it| it.conversation < request.conversation);
            let length = self.totals[start..]
                .iter()
                .take_while(|it| it.conversation == request.conversation)
                .count();
            self.last = (request.conversation, start..start + length);
        }
        let own = &self.totals[self.last.1.clone()];
        let from = own[..own.partition_point(|it| it.run.from <= request.at)]
            .last()
            .or(own.first())?
            .run
            .from;
        let index =
            own.binary_search_by_key(&(from, request.model), |it| (it.run.from, it.model)).ok()?;
        (request.at >= own[index].began).then_some(self.last.1.start + index)
    }

    /// What is left of each run, once every request has been [listed](Self::list).
    pub(crate) fn each_unlisted(
        &self,
        wanted: impl Fn(Hash) -> bool,
        mut visit: impl FnMut(Unlisted),
    ) {
        let mut start = 0;
        for own in self.totals.chunk_by(|a, b| a.conversation == b.conversation) {
            let own: Vec<_> = own.iter().zip(&self.parts[start..]).collect();
            start += own.len();
            if !wanted(own[0].0.conversation) {
                continue;
            }
            // A request can be taken for the next run's, and must not count in both.
            let mut left = HashMap::<u32, i128>::default();
            for (totals, (_, listed)) in own.iter().filter(|(_, (part, _))| !part.is_mixed) {
                *left.entry(totals.model).or_default() +=
                    i128::from(totals.tokens.sum()) - i128::from(listed.sum());
            }
            for run in own.chunk_by(|a, b| a.0.run.from == b.0.run.from) {
                let is_listed = run.iter().any(|(_, (part, _))| part.has_listed_compaction);
                let dearest =
                    run.iter().map(|(it, _)| it).max_by(|a, b| a.dollars.total_cmp(&b.dollars));
                for &(totals, (part, listed)) in run.iter().filter(|(_, (part, _))| !part.is_mixed)
                {
                    let tokens = totals.tokens.beyond(*listed);
                    let left = left.entry(totals.model).or_default();
                    if tokens.sum() == 0 || i128::from(tokens.sum()) > *left {
                        continue;
                    }
                    *left -= i128::from(tokens.sum());
                    let Totals { conversation, run, model, dollars, .. } = *totals;
                    let is_compaction = !is_listed && dearest.is_some_and(|it| it.model == model);
                    visit(Unlisted {
                        request: Request {
                            key: 0,
                            at: run.last,
                            conversation,
                            place: run.place,
                            model,
                            flags: Request::ASIDE,
                            tokens,
                        },
                        dollars: (dollars - part.listed_dollars).max(0.0),
                        compactions: if is_compaction { run.compactions } else { 0 },
                    });
                }
            }
        }
    }
}

/// Leaves in each of `totals` only what its own run added.
fn take_apart(totals: &mut [Totals], parts: &mut [(Part, Tokens)]) {
    // Totals that run from the same millisecond are one conversation's, or its forks'.
    let family = |it: &Totals| (it.began, if it.began == 0 { it.conversation } else { 0 });
    let mut order: Vec<_> = (0..totals.len()).filter(|&index| totals[index].model != 0).collect();
    order.sort_by_key(|&index| (family(&totals[index]), totals[index].run.last));
    let families: Vec<_> =
        order.chunk_by(|&a, &b| family(&totals[a]) == family(&totals[b])).collect();
    for family in families {
        // From the latest back, so that what is taken off is still whole.
        for (position, &index) in family.iter().enumerate().rev() {
            let own = totals[index];
            let mut earlier = family[..position]
                .iter()
                .rev()
                .map(|&it| &totals[it])
                .filter(|it| can_precede(it, &own));
            let is_own = |it: &Totals| it.conversation == own.conversation;
            let source = earlier
                .clone()
                .find(|it| is_own(it))
                .or(earlier.clone().next())
                .map(|it| it.conversation);
            parts[index].0.is_mixed = source.is_none() && own.began < own.run.copied_until;
            // With the conversation open twice, the latest totals may not be the ones it began with.
            let is_base = |it: &&Totals| {
                Some(it.conversation) == source
                    && it.model == own.model
                    && it.tokens.beyond(own.tokens).sum() == 0
            };
            if let Some(&base) = earlier.find(is_base) {
                totals[index].tokens = own.tokens.beyond(base.tokens);
                totals[index].dollars = (own.dollars - base.dollars).max(0.0);
            }
        }
    }
}

/// Whether the run of `later` can have begun with the totals `earlier`, of the same family.
fn can_precede(earlier: &Totals, later: &Totals) -> bool {
    let run = later.run;
    if earlier.conversation == later.conversation {
        return earlier.run.from < run.from;
    }
    if run.copied_from != 0 {
        return earlier.conversation == run.copied_from && earlier.run.first <= run.copied_until;
    }
    // A fork that was made just after a compaction has copied no reply.
    earlier.run.copied_from != later.conversation && earlier.run.last < run.first
}

//! Each request with its account and its price.

use std::io;
use std::ops::Range;

use foldhash::HashMap;

use crate::runs::Runs;
use crate::senders::{Senders, Sent};
use crate::store::{Hash, Place, Request, Store, Time};

pub(crate) struct Charge<'a> {
    pub(crate) request: &'a Request,
    pub(crate) sent: Sent,
    /// None if Claude has never priced its model.
    pub(crate) dollars: Option<f64>,
    /// How many requests it is. 0 stands for an unknown number that have no line in a transcript.
    pub(crate) count: u64,
}

impl Charge<'_> {
    /// Whether it counts against its account's limits, if they are not spent.
    pub(crate) fn is_on_plan(&self) -> bool {
        self.count > 0 && !self.sent.is_overridden && !self.request.is(Request::FAST)
    }
}

pub(crate) struct Charges<'a> {
    store: &'a Store,
    places: HashMap<Hash, Place>,
    pub(crate) senders: Senders<'a>,
    pub(crate) runs: Runs,
}

impl<'a> Charges<'a> {
    pub(crate) fn new(store: &'a Store, senders: Senders<'a>) -> io::Result<Self> {
        Ok(Self { store, runs: Runs::load(store)?, places: store.places()?, senders })
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &Place> {
        self.places.values()
    }

    /// Each charge in `times` of the conversations that are `wanted`, in no order. Call it once.
    pub(crate) fn each(
        &mut self,
        times: &Range<Time>,
        wanted: impl Fn(Hash) -> bool,
        mut visit: impl FnMut(&Charge<'_>),
    ) -> io::Result<()> {
        let Self { store, places, senders, runs } = self;
        let nowhere = Place::default();
        let mut charge = |request: &Request, dollars, count, has_line| {
            if times.contains(&request.at) {
                let place = places.get(&request.place).unwrap_or(&nowhere);
                let sent = senders.of(request.conversation, request.at, place, has_line);
                visit(&Charge { request, sent, dollars, count });
            }
        };
        store.each_request(runs.span(times, &wanted), |request| {
            if wanted(request.conversation) {
                charge(request, runs.list(request), 1, true);
            }
        })?;
        runs.each_unlisted(&wanted, |it| {
            charge(&it.request, Some(it.dollars), it.compactions, false)
        });
        Ok(())
    }
}

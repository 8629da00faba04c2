//! Which account sent a request.
//!
//! The journal says so for conversations that ran under switchctl. For the rest there are the
//! organisation in the transcript, the folder that holds it, and the login that began it. Where
//! those leave several accounts, the answer is that nobody knows.

use std::io;

use foldhash::HashMap;
use switch_registry::StateDir;
use switch_registry::journal::{Entry, Event};

use crate::seats::{Seat, Seats};
use crate::store::{Hash, ORGANISATIONS, Organisation, Place, Store, Time, hash};

/// A conversation's time on one account.
struct Stay {
    conversation: Hash,
    from: Time,
    sender: Option<usize>,
    before: Option<usize>,
    is_overridden: bool,
}

/// Who sent a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sent {
    /// An index into the senders.
    pub(crate) by: Option<usize>,
    /// A key or a gateway paid for it, and not the account's plan.
    pub(crate) is_overridden: bool,
}

pub(crate) struct Senders<'a> {
    state: &'a StateDir,
    store: &'a Store,
    seats: &'a Seats,
    /// Both are in order of conversation and time.
    stays: Vec<Stay>,
    organisations: Vec<Organisation>,
    /// The id of each conversation, once one has been needed.
    ids: Option<HashMap<Hash, Box<str>>>,
    last: Option<Answer>,
}

/// Most requests have the sender of the one before, so the last answer is kept.
struct Answer {
    /// The conversation, the place, and whether its organisation is exact.
    question: (Hash, Hash, bool),
    /// When it holds.
    times: std::ops::Range<Time>,
    sent: Sent,
}

impl<'a> Senders<'a> {
    pub(crate) fn new(state: &'a StateDir, store: &'a Store, seats: &'a Seats) -> io::Result<Self> {
        let mut organisations = Vec::new();
        store.each(ORGANISATIONS, |it: Organisation| organisations.push(it))?;
        organisations.sort_unstable();
        Ok(Self { state, store, seats, stays: Vec::new(), organisations, ids: None, last: None })
    }

    /// Takes in the journal, giving `other` each entry that is not about this.
    pub(crate) fn read_journal(&mut self, mut other: impl FnMut(Entry)) -> io::Result<()> {
        for entry in self.state.journal()? {
            let Event::On { account, before, overridden } = &entry.event else {
                other(entry);
                continue;
            };
            self.stays.push(Stay {
                conversation: hash(&entry.conversation),
                from: entry.at.as_millisecond(),
                sender: self.seats.sender_of(account),
                before: before.as_ref().and_then(|it| self.seats.sender_of(it)),
                is_overridden: *overridden,
            });
        }
        self.stays.sort_by_key(|it| (it.conversation, it.from));
        Ok(())
    }

    /// Who sent what `conversation` sent at the time `at` from `place`. The organisation there is
    /// that of the request only if `is_exact`.
    pub(crate) fn of(
        &mut self,
        conversation: Hash,
        at: Time,
        place: &Place,
        is_exact: bool,
    ) -> Sent {
        let question = (conversation, place.key, is_exact);
        if let Some(last) = &self.last
            && last.question == question
            && last.times.contains(&at)
        {
            return last.sent;
        }
        let (stay, next_stay) =
            around(&self.stays, (conversation, at), |it| (it.conversation, it.from));
        let (change, next_change) =
            around(&self.organisations, (conversation, at), |it| (it.conversation, it.at));
        let organisation = match change {
            _ if is_exact && place.organisation != 0 => place.organisation,
            // Claude notes a new organisation only with the next prompt.
            Some(change) if stay.is_none_or(|stay| stay.from <= change.at) => change.id,
            _ => 0,
        };
        let opened = self.seats.all.iter().map(|(seat, _)| seat.since);
        let edges = [stay, next_stay].into_iter().flatten().map(|it| it.from);
        let edges =
            edges.chain([change, next_change].into_iter().flatten().map(|it| it.at)).chain(opened);
        let times = edges.clone().filter(|edge| *edge <= at).max().unwrap_or(Time::MIN)
            ..edges.filter(|edge| *edge > at).min().unwrap_or(Time::MAX);
        let sent = match stay.filter(|stay| self.agrees(stay, organisation)) {
            Some(stay) => Sent { by: stay.sender, is_overridden: stay.is_overridden },
            None => {
                let before = next_stay.filter(|_| stay.is_none()).map(|it| it.before);
                Sent {
                    by: self.infer((conversation, at), place, organisation, before),
                    is_overridden: false,
                }
            }
        };
        self.last = Some(Answer { question, times, sent });
        sent
    }

    /// A conversation can be resumed where no hook of ours runs.
    fn agrees(&self, stay: &Stay, organisation: Hash) -> bool {
        let own = self.seats.all.iter().filter(|(_, sender)| Some(*sender) == stay.sender);
        let mut known = own.map(|(seat, _)| seat.organisation).filter(|it| *it != 0).peekable();
        let fits =
            organisation == 0 || known.peek().is_none() || known.any(|it| it == organisation);
        stay.sender.is_some() && (stay.is_overridden || fits)
    }

    /// `before` is the account that the journal's first entry found on record, if it has an entry.
    fn infer(
        &mut self,
        (conversation, at): (Hash, Time),
        place: &Place,
        organisation: Hash,
        before: Option<Option<usize>>,
    ) -> Option<usize> {
        let could_write = |seat: &Seat| seat.history == place.history && seat.since <= at;
        let fits = |seat: &Seat| {
            if organisation == 0 { could_write(seat) } else { seat.organisation == organisation }
        };
        let mut seats: Vec<_> = self.seats.all.iter().filter(|(seat, _)| fits(seat)).collect();
        if seats.iter().any(|(seat, _)| could_write(seat)) {
            seats.retain(|(seat, _)| could_write(seat));
        }
        if seats.is_empty() || only(&seats).is_some() {
            return only(&seats);
        }
        // Up to version 0.2.0, only the last account of a conversation was put on record.
        let last = before.unwrap_or_else(|| self.last_account(conversation));
        let last = last.filter(|last| seats.iter().any(|(_, sender)| sender == last));
        seats.retain(|(seat, _)| place.owner != 0 && seat.login == place.owner);
        match last {
            None => only(&seats),
            Some(last) if seats.is_empty() && place.owner != 0 => Some(last),
            Some(last) => seats.iter().map(|(_, sender)| *sender).find(|sender| *sender == last),
        }
    }

    fn last_account(&mut self, conversation: Hash) -> Option<usize> {
        let ids = self.ids.get_or_insert_with(|| {
            let names = self.store.names(|_| true).unwrap_or_default();
            names.into_iter().map(|(key, name)| (key, name.id.into())).collect()
        });
        self.seats.sender_of(&self.state.conversation_account(ids.get(&conversation)?)?)
    }
}

/// The sender of `seats`, if they all have the same.
fn only(seats: &[&(Seat, usize)]) -> Option<usize> {
    let first = seats.first()?.1;
    seats.iter().all(|(_, sender)| *sender == first).then_some(first)
}

/// A conversation's last item up to a time, and its first after that.
fn around<T>(
    items: &[T],
    wanted: (Hash, Time),
    key: impl Fn(&T) -> (Hash, Time),
) -> (Option<&T>, Option<&T>) {
    let (before, after) = items.split_at(items.partition_point(|it| key(it) <= wanted));
    let is_its = |item: &&T| key(item).0 == wanted.0;
    (before.last().filter(is_its), after.first().filter(is_its))
}

//! Taking an account's titles and paths out of the ledger. Its counts stay.

use std::io;

use foldhash::HashMap;
use switch_files::Lock;
use switch_registry::{AccountId, StateDir};

use crate::charges::Charges;
use crate::seats::Seats;
use crate::senders::Senders;
use crate::store::{Hash, Name, Place, Store, Time, hash};

/// Takes out what was in a history that was the account's alone, and what no other account has used.
pub(crate) fn run(
    state: &StateDir,
    store: &Store,
    lock: &Lock,
    seats: &Seats,
    account: &AccountId,
) -> io::Result<()> {
    let Some(sender) = seats.sender_of(account) else { return Ok(()) };
    let is_its_history = |history: Hash| {
        let mut users =
            seats.all.iter().filter(|(seat, _)| seat.history == history).map(|(_, it)| *it);
        users.clone().any(|it| it == sender)
            && users.all(|it| it == sender || seats.senders[it].is_removed)
    };
    // For each conversation and place, whether it has used it and whether another has.
    let mut users = HashMap::<Hash, (bool, bool)>::default();
    let mut senders = Senders::new(state, store, seats)?;
    senders.read_journal(drop)?;
    Charges::new(store, senders)?.each(
        &(Time::MIN..Time::MAX),
        |_| true,
        |charge| {
            for key in [charge.request.conversation, charge.request.place] {
                let (own, other) = users.entry(key).or_default();
                match charge.sent.by {
                    Some(it) if it == sender => *own = true,
                    Some(it) if !seats.senders[it].is_removed => *other = true,
                    _ => {}
                }
            }
        },
    )?;
    let is_its = |key, history| is_its_history(history) || users.get(&key) == Some(&(true, false));
    store.change_lines(lock, |place: &mut Place| {
        if is_its(place.key, place.history) {
            place.project = None;
        }
    })?;
    store.change_lines(lock, |name: &mut Name| {
        if is_its(hash(&name.id), name.history) {
            name.title = None;
        }
    })
}

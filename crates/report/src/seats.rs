//! Every login that each account has had, kept after the account is gone.

use std::io;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_claude::state_file::StateFile;
use switch_claude::{layout, transcript};
use switch_registry::{Account, AccountId, AccountName, Registry, StateDir};

use crate::store::{Hash, Line, Store, Time, hash};

/// An account that requests can be counted for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sender {
    /// Its id.
    pub id: AccountId,
    /// Its name, or the last that it had.
    pub name: AccountName,
    /// The key of its pool, as in [`switch_registry::Pool::key`].
    pub pool: String,
    /// It has been removed, so another account may have its name.
    pub is_removed: bool,
}

/// One account with one login and one history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub(crate) account: AccountId,
    name: AccountName,
    pool: String,
    dir: Hash,
    pub(crate) history: Hash,
    /// The account cannot have written to that history before this time.
    pub(crate) since: Time,
    pub(crate) organisation: Hash,
    /// The id of the login, as a conversation's owner has it.
    pub(crate) login: Hash,
    email: Hash,
    plan: Option<String>,
    plan_size: Option<u8>,
    /// When this was first seen.
    noticed: Time,
}

impl Line for Seat {
    const FILE: &str = "seats.jsonl";
}

pub(crate) struct Seats {
    /// Oldest first, each with the index of its sender.
    pub(crate) all: Vec<(Seat, usize)>,
    pub(crate) senders: Vec<Sender>,
    /// How many of `all` are in the store.
    stored: usize,
}

/// The real `projects` folder of `account`.
pub(crate) fn history(state: &StateDir, account: &Account) -> Option<Utf8PathBuf> {
    transcript::history(&account.config_dir.path(state.home()))
}

impl Seats {
    /// Those on record, and those that the accounts have now.
    pub(crate) fn load(state: &StateDir, registry: &Registry, store: &Store) -> io::Result<Self> {
        let mut seats = Vec::new();
        store.each_line(|seat: Seat| seats.push(seat))?;
        let stored = seats.len();
        let mut senders = Vec::new();
        let mut dirs = Vec::new();
        for account in registry.accounts() {
            let last = seats.iter().rfind(|it| it.account == account.id);
            let seat = Seat::of(state, account, last);
            dirs.push(seat.dir);
            senders.push(seat.sender(false));
            if last.is_none_or(|last| *last != Seat { noticed: last.noticed, ..seat.clone() }) {
                seats.push(seat);
            }
        }
        let mut all = Vec::new();
        for seat in seats.into_iter().rev() {
            // A dir that was removed and added again has a new id.
            let is_back = |index: &usize| {
                all.iter().any(|(later, sender): &(Seat, usize)| {
                    sender == index && later.organisation == seat.organisation
                })
            };
            let index = senders.iter().position(|it| it.id == seat.account);
            let index =
                index.or_else(|| dirs.iter().position(|dir| *dir == seat.dir).filter(is_back));
            let index = index.unwrap_or_else(|| {
                senders.push(seat.sender(true));
                senders.len() - 1
            });
            all.push((seat, index));
        }
        all.reverse();
        Ok(Self { all, senders, stored })
    }

    /// Puts the new ones on record.
    pub(crate) fn save(&self, store: &Store) -> io::Result<()> {
        let new: Vec<_> = self.all[self.stored..].iter().map(|(seat, _)| seat.clone()).collect();
        store.add_lines(&new)?.map_or(Ok(()), |file| file.sync_data())
    }

    pub(crate) fn sender_of(&self, account: &AccountId) -> Option<usize> {
        self.all.iter().find(|(seat, _)| seat.account == *account).map(|(_, sender)| *sender)
    }

    /// Since when a sender has had its present limits, as far as is known.
    pub(crate) fn same_plan_since(&self, sender: usize) -> Time {
        fn differs<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
            one.is_some() && other.is_some() && one != other
        }
        let own: Vec<_> = self.all.iter().filter(|it| it.1 == sender).map(|it| &it.0).collect();
        let organisation = |seat: &Seat| Some(seat.organisation).filter(|it| *it != 0);
        let changes = own.array_windows().filter(|[old, new]| {
            differs(old.plan.as_ref(), new.plan.as_ref())
                || differs(old.plan_size, new.plan_size)
                || differs(organisation(old), organisation(new))
        });
        changes.map(|[_, new]| new.noticed).max().unwrap_or(Time::MIN)
    }
}

impl Seat {
    /// `account` as it is now. Claude's state file can be large, so what `last` knows is kept while
    /// the login is the same.
    fn of(state: &StateDir, account: &Account, last: Option<&Self>) -> Self {
        let dir = account.config_dir.path(state.home());
        let identity = state.identity(&account.id);
        let login = identity.as_ref().and_then(|it| it.login.as_ref()).or(account.owner.as_ref());
        let hash_of = |text: Option<&str>| text.map_or(0, hash);
        let mut seat = Self {
            account: account.id.clone(),
            name: account.name.clone(),
            pool: account.pool().key().to_owned(),
            dir: hash(dir.as_str()),
            history: hash_of(history(state, account).as_ref().map(|it| it.as_str())),
            since: 0,
            organisation: hash_of(login.and_then(|it| it.org_id.as_deref())),
            login: 0,
            email: hash_of(login.and_then(|it| it.email.as_deref())),
            plan: login.and_then(|it| it.plan.clone()),
            plan_size: identity.as_ref().and_then(|it| it.plan_size),
            noticed: Timestamp::now().as_millisecond(),
        };
        let key = |seat: &Self| (seat.history, seat.organisation, seat.email);
        if let Some(last) = last.filter(|last| key(last) == key(&seat) && last.login != 0) {
            return Self { since: last.since, login: last.login, ..seat };
        }
        let file = StateFile::of(&account.config_dir, state.home());
        let text = |keys: &[&str]| Some(file.get(keys).ok()??.as_str()?.to_owned());
        let organisation = hash_of(text(&["oauthAccount", "organizationUuid"]).as_deref());
        if seat.organisation == 0 || seat.organisation == organisation {
            seat.organisation = organisation;
            seat.login = hash_of(text(&["oauthAccount", "accountUuid"]).as_deref());
        }
        if dir.join(layout::PROJECTS).is_symlink() {
            let made =
                dir.metadata().and_then(|it| it.created()).ok().and_then(|at| at.try_into().ok());
            let first_start = text(&["firstStartTime"]).and_then(|it| it.parse().ok());
            seat.since =
                made.into_iter().chain(first_start).min().map_or(0, Timestamp::as_millisecond);
        }
        seat
    }

    fn sender(&self, is_removed: bool) -> Sender {
        Sender {
            id: self.account.clone(),
            name: self.name.clone(),
            pool: self.pool.clone(),
            is_removed,
        }
    }
}

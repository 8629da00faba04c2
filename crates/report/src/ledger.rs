//! The front door.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{Timestamp, ZonedDateTime};
use switch_claude::transcript;
use switch_files::Lock;
use switch_registry::{AccountId, ConfigDir, Registry, StateDir};

use crate::seats::{self, Seats};
use crate::store::Store;
use crate::update::{self, Scope};
use crate::{Error, Figures, Hit, Progress, Query, Report, Sender, find, forget, shares, tally};

/// The counts of every request that the accounts have sent. Any number of processes may use it.
#[derive(Debug)]
pub struct Ledger {
    state: StateDir,
    registry: Registry,
    store: Store,
}

/// Raises today's dollars of each billed account, in `switch-usage`, to what its transcripts say. That
/// counts the runs which no launcher followed. With no billed account it reads none.
pub fn count_billed(state: &StateDir) -> Result<(), Error> {
    let ledger = Ledger::open(state)?;
    let billed: Vec<_> = ledger.registry.accounts().iter().filter(|it| it.billed).collect();
    if billed.is_empty() {
        return Ok(());
    }
    let mut histories: Vec<_> = billed.iter().filter_map(|it| seats::history(state, it)).collect();
    histories.sort_unstable();
    histories.dedup();
    let (lock, _) = ledger.lock()?;
    update::run(&ledger.store, &lock, &Scope::Histories(&histories), &|_| {})?;
    drop(lock);
    let now = ZonedDateTime::now();
    for account in billed {
        if let Some(total) = ledger.account_today(&account.id, &now)?.cost_usd {
            switch_usage::raise_dollars(state, &account.id, total, now.timestamp())?;
        }
    }
    Ok(())
}

impl Ledger {
    /// The ledger in `state`, for the accounts that are there now. This writes nothing.
    pub fn open(state: &StateDir) -> Result<Self, Error> {
        Ok(Self { state: state.clone(), registry: state.registry()?, store: Store::of(state) })
    }

    /// Counts what is new in every account's transcripts, and learns from the latest figures of
    /// their limits. `on_progress` is called ten times a second, from any thread.
    ///
    /// Returns why each transcript that was left out could not be read.
    pub fn update(&self, on_progress: impl Fn(Progress) + Sync) -> Result<Vec<io::Error>, Error> {
        let (lock, seats) = self.lock()?;
        let unreadable =
            update::run(&self.store, &lock, &Scope::Histories(&self.histories()), &on_progress)?;
        shares::learn(&self.state, &self.store, &lock, &seats)?;
        Ok(unreadable)
    }

    /// Counts what is new in the conversation whose transcript is at this path, and in its
    /// subagents. It looks at no other, and waits for an update that is under way.
    pub fn update_conversation(&self, transcript: &Utf8Path) -> Result<(), Error> {
        let (Some(history), Some(folder)) = (transcript.ancestors().nth(2), transcript.parent())
        else {
            return Ok(());
        };
        // Accounts that share a history each have their own way to it.
        let names = [folder, transcript].into_iter().filter_map(Utf8Path::file_name);
        let real = names.fold(switch_files::resolve(history)?, |path, name| path.join(name));
        let (lock, _) = self.lock()?;
        let unreadable = update::run(&self.store, &lock, &Scope::Conversation(&real), &|_| {})?;
        unreadable.into_iter().next().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Adds up what has been counted. It reads only the weeks that `query` needs, and no transcript.
    pub fn report(&self, query: &Query) -> Result<Report, Error> {
        Ok(tally::run(&self.state, &self.store, &self.seats()?, query)?)
    }

    /// What the conversation `id` has used since a time, with its subagents and across handoffs.
    /// [`Ledger::update_conversation`] is the quick way to bring that up to date.
    pub fn conversation_since(&self, id: &str, since: Timestamp) -> Result<Figures, Error> {
        let query =
            Query { conversation: Some(id.to_owned()), ..Query::new(since..Timestamp::MAX) };
        Ok(self.report(&query)?.total)
    }

    /// What `account` has used on the day of `now`, in that time zone.
    pub fn account_today(
        &self,
        account: &AccountId,
        now: &ZonedDateTime,
    ) -> Result<Figures, Error> {
        let midnight = now.start_of_day().map_or(now.timestamp(), |it| it.timestamp());
        let query =
            Query { accounts: Some(vec![account.clone()]), ..Query::new(midnight..Timestamp::MAX) };
        Ok(self.report(&query)?.total)
    }

    /// Every account that the ledger knows, with those that have been removed last.
    pub fn senders(&self) -> Result<Vec<Sender>, Error> {
        Ok(self.seats()?.senders)
    }

    /// The conversations whose title, or one of whose prompts, has all of `words` in any letter
    /// case, newest first. Also why each transcript that was left out could not be read.
    pub fn find(&self, words: &[String]) -> Result<(Vec<Hit>, Vec<io::Error>), Error> {
        Ok(find::run((&self.state, &self.store, &self.seats()?), &self.histories(), words)?)
    }

    /// Counts what `account` has sent, for its dir is about to be deleted, and then takes its titles
    /// and paths out. Those that another account has used too stay.
    pub fn forget(&self, account: &AccountId) -> Result<(), Error> {
        let (lock, seats) = self.lock()?;
        let history = self.registry.get(account).and_then(|it| seats::history(&self.state, it));
        update::run(&self.store, &lock, &Scope::Histories(history.as_slice()), &|_| {})?;
        Ok(forget::run(&self.state, &self.store, &lock, &seats, account)?)
    }

    fn seats(&self) -> io::Result<Seats> {
        Seats::load(&self.state, &self.registry, &self.store)
    }

    /// Becomes the one writer, and puts the accounts' logins on record.
    fn lock(&self) -> io::Result<(Lock, Seats)> {
        let lock = self.store.lock()?;
        let seats = self.seats()?;
        seats.save(&self.store)?;
        Ok((lock, seats))
    }

    /// Each real `projects` folder once. With no account yet, it is that of `~/.claude`.
    fn histories(&self) -> Vec<Utf8PathBuf> {
        let accounts = self.registry.accounts();
        let mut all: Vec<_> =
            accounts.iter().filter_map(|it| seats::history(&self.state, it)).collect();
        if accounts.is_empty() {
            all.extend(transcript::history(&ConfigDir::Default.path(self.state.home())));
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}

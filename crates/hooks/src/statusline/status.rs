//! What a statusline can show.

use std::time::Duration;

use jiff::Timestamp;
use switch_registry::{Account, Login, Registry, StateDir};
use switch_types::text::span;
use switch_types::{Dollars, Percent};
use switch_usage::{Room, Usage, most_room_beside};

/// Longer than the gap between two polls, so that only figures that nothing renews look old.
const OLD_AFTER: Duration = Duration::from_secs(15 * 60);

/// How old the figures are, such as `3h ago`, if that is worth saying.
pub fn age(usage: &Usage, now: Timestamp) -> Option<String> {
    let age = Duration::try_from(now.duration_since(usage.seen_at()?)).ok()?;
    (age >= OLD_AFTER).then(|| format!("{} ago", span(age, 1)))
}

/// One account, and the conversation on it if there is one.
#[derive(Debug)]
pub struct Status<'a> {
    /// Where the other accounts' figures are.
    pub state: &'a StateDir,
    /// All accounts.
    pub registry: &'a Registry,
    /// This one.
    pub account: &'a Account,
    /// Its figures.
    pub usage: Usage,
    /// The id of the conversation's model.
    pub model: Option<&'a str>,
    /// How full the conversation's context is.
    pub context: Option<Percent>,
    /// What the managers have to say.
    pub marks: String,
    /// The time.
    pub now: Timestamp,
}

impl Status<'_> {
    /// Who is signed in, as Claude last said.
    pub fn login(&self) -> Option<Login> {
        let identity = self.state.identity(&self.account.id);
        identity.map_or_else(|| self.account.owner.clone(), |identity| identity.login)
    }

    /// The time until the login runs out, if that is near.
    pub fn login_expires_in(&self) -> Option<Duration> {
        self.state.identity(&self.account.id)?.expires_soon(self.now)
    }

    /// What the account has cost today, if it is billed.
    pub fn dollars(&self) -> Option<Dollars> {
        self.account.billed.then(|| Dollars::new(self.usage.dollars_today(self.now)))
    }

    /// Whether the account is billed, and holds a subscription's login all the same.
    pub fn has_stray_subscription(&self) -> bool {
        self.account.billed && self.login().is_some_and(|login| !self.account.can_have(&login))
    }

    /// The other account of the pool that has the most room. This reads all their figures.
    pub fn best(&self) -> Option<Room<'_>> {
        most_room_beside(self.state, self.registry, self.account, self.model, self.now)
    }
}

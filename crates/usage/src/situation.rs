//! Everything that the rule looks at.

use jiff::Timestamp;
use switch_registry::{Account, AccountId, Registry, Standing, StateDir};

use crate::{Usage, cache};

/// An account that a conversation is on, or could move to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The account. Without an `owner` its pool is a guess, and nothing moves to or from it.
    pub account: Account,
    /// Whether its login can be used.
    pub standing: Standing,
    /// Its figures.
    pub usage: Usage,
    /// Newer figures can be had now, so the rule may ask for them before it relies on old ones.
    pub may_poll: bool,
}

impl Candidate {
    /// A candidate whose figures are taken as they are.
    pub fn new(account: Account, standing: Standing, usage: Usage) -> Self {
        Self { account, standing, usage, may_poll: false }
    }
}

/// One conversation, and the accounts that it could be on.
///
/// [`Situation::load`] reads the accounts, and [`Situation::new`] is given them. The caller then
/// sets what it knows of the conversation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Situation {
    /// The id of the model that the conversation runs.
    pub model: Option<String>,
    /// Its last turn failed, and cannot go on on this account as things stood.
    pub at_limit: bool,
    /// When it last moved.
    pub last_switch: Option<Timestamp>,
    /// Accounts that have failed it for another reason than a limit.
    pub barred: Vec<AccountId>,
    /// The user chose this account while it was over a threshold.
    pub chosen_over_threshold: bool,
    /// Old figures have been asked for, so the rule makes do with what there is.
    pub refreshed: bool,
    pub(crate) current: Candidate,
    pub(crate) others: Vec<Candidate>,
}

impl Situation {
    /// A conversation on `account`, unless there is no such account. It reads only our caches.
    pub fn load(
        state: &StateDir,
        registry: &Registry,
        account: &AccountId,
        now: Timestamp,
    ) -> Option<Self> {
        let polling = state.config().usage.poll;
        let candidate = |account: &Account| {
            let cache = cache::read(state, &account.id);
            Candidate {
                account: account.clone(),
                standing: account.standing(state.identity(&account.id).as_ref(), now),
                usage: cache.usage,
                may_poll: polling && cache.schedule.allows_poll(now),
            }
        };
        let others = registry.accounts().iter().filter(|other| other.id != *account);
        Some(Self::new(candidate(registry.get(account)?), others.map(candidate).collect()))
    }

    /// A conversation on `current` that has never moved and is not at a limit.
    pub fn new(current: Candidate, others: Vec<Candidate>) -> Self {
        Self {
            model: None,
            at_limit: false,
            last_switch: None,
            barred: Vec::new(),
            chosen_over_threshold: false,
            refreshed: false,
            current,
            others,
        }
    }
}

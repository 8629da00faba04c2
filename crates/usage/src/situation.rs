//! Everything that the rule looks at.

use jiff::Timestamp;
use switch_registry::{Account, AccountId, Registry, Standing, StateDir};

use crate::{LimitKind, Usage, cache};

/// The plan whose tier says 20 has twenty times Pro's session, if it has one, but ten times its week.
const LARGEST_WEEK: f64 = 10.0;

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
    /// How many times a Pro plan's limits it has.
    pub size: f64,
    /// The same for its weekly limits, where they differ.
    pub week_size: Option<f64>,
    /// How many other conversations are on it, or on their way to it.
    pub conversations: usize,
}

impl Candidate {
    /// A candidate whose figures are taken as they are.
    pub fn new(account: Account, standing: Standing, usage: Usage) -> Self {
        // Of the two Max plans, this is the smaller.
        let is_max = account.owner.as_ref().is_some_and(|it| it.plan.as_deref() == Some("max"));
        let size = if is_max { 5.0 } else { 1.0 };
        Self { account, standing, usage, may_poll: false, size, week_size: None, conversations: 0 }
    }

    /// How many times a Pro plan's its limit `kind` is.
    pub(crate) fn size_of(&self, kind: &LimitKind) -> f64 {
        if *kind == LimitKind::FiveHour { self.size } else { self.week_size.unwrap_or(self.size) }
    }

    /// `account` as our caches have it.
    pub fn load(state: &StateDir, account: &Account, now: Timestamp) -> Self {
        let (cache, identity) = (cache::read(state, &account.id), state.identity(&account.id));
        let known =
            Self::new(account.clone(), account.standing(identity.as_ref(), now), cache.usage);
        let size = identity.and_then(|it| it.plan_size).filter(|&size| size > 0);
        let size = size.map_or(known.size, f64::from);
        let week_size = Some(size.min(LARGEST_WEEK));
        Self { may_poll: cache.schedule.allows_poll(now), size, week_size, ..known }
    }
}

/// What a move would send again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resend {
    /// The size of the conversation's context.
    pub tokens: u64,
    /// None of it is cached, so it has to be sent in full wherever the conversation goes on.
    pub is_free: bool,
}

impl Resend {
    /// A context of `tokens`. Moving it `is_free` once its cache has expired, and when it is empty.
    pub fn new(tokens: u64, is_free: bool) -> Self {
        Self { tokens, is_free }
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
    /// The ids of the models that its subagents have run.
    pub agents_models: Vec<String>,
    /// The model that the user chose, while `model` is the fallback for it.
    pub users_model: Option<String>,
    /// The accounts on which it would run in fast mode, which only usage credits pay for.
    pub fast_on: Vec<AccountId>,
    /// Its last turn failed, at a limit or for a dead login, and cannot go on on this account as
    /// things stood.
    pub at_limit: bool,
    /// When it last moved.
    pub last_switch: Option<Timestamp>,
    /// Accounts that have failed it for another reason than a limit.
    pub barred: Vec<AccountId>,
    /// The user named this account, or bound the folder to it.
    pub is_chosen: bool,
    /// The user chose this account while it was over a threshold.
    pub chosen_over_threshold: bool,
    /// The rule has moved it to the billed account that it is on.
    pub was_moved_to_billed: bool,
    /// Why it must not run unattended on a billed account, if it must not.
    pub billing_is_barred: Option<&'static str>,
    /// Old figures have been asked for, so the rule makes do with what there is.
    pub refreshed: bool,
    /// What a move would send again, if that is known.
    pub resend: Option<Resend>,
    /// The conversation may be handed off to a new one, to make a move cheaper.
    pub may_hand_off: bool,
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
            let cached = Candidate::load(state, account, now);
            Candidate { may_poll: polling && cached.may_poll, ..cached }
        };
        let others = registry.accounts().iter().filter(|other| other.id != *account);
        Some(Self::new(candidate(registry.get(account)?), others.map(candidate).collect()))
    }

    /// A conversation on `current` that has never moved and is not at a limit.
    pub fn new(current: Candidate, others: Vec<Candidate>) -> Self {
        Self {
            model: None,
            agents_models: Vec::new(),
            users_model: None,
            fast_on: Vec::new(),
            at_limit: false,
            last_switch: None,
            barred: Vec::new(),
            is_chosen: false,
            chosen_over_threshold: false,
            was_moved_to_billed: false,
            billing_is_barred: None,
            refreshed: false,
            resend: None,
            may_hand_off: false,
            current,
            others,
        }
    }
}

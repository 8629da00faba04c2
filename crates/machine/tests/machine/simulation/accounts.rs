//! The accounts as they are, and as the cached figures show them.

use jiff::{SignedDuration, Timestamp};
use switch_machine::target::{self, Facts, Party};
use switch_machine::{Move, PreflightRequest, Refusal, Resume, RuleInput};
use switch_registry::config::Auto;
use switch_registry::{Account, AccountId, ConfigDir, Login, Percent, Registry, Standing};
use switch_usage::{Candidate, Decision, LimitKind, Situation, Usage, Verdict, Window, decide};

pub(crate) const A: usize = 0;
pub(crate) const B: usize = 1;
pub(crate) const C: usize = 2;
/// The only account of another pool. It always has room.
pub(crate) const OUTSIDER: usize = 3;

/// The share of its week, or for a billed account the dollars, at which [`Accounts::cap`] caps one.
const CAP: u8 = 60;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Truth {
    pub(crate) used: u8,
    /// The use that was last heard of.
    pub(crate) known: u8,
    /// Past its limit it is billed, and no request fails.
    pub(crate) pays: bool,
    pub(crate) signed_out: bool,
    pub(crate) cannot_resume: bool,
    pub(crate) fails_checks: bool,
}

pub(crate) struct Accounts {
    pub(crate) registry: Registry,
    pub(crate) truth: [Truth; 4],
    /// The rule's next move names the outsider, as it would if the pools had changed since.
    pub(crate) misleads: bool,
}

impl Accounts {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::default();
        for name in ["a", "b", "c", "outsider"] {
            let account = registry.add(name.parse().unwrap(), ConfigDir::Explicit(name.into()));
            let account = account.unwrap();
            account.owner = Some(Login::new(Some(format!("{name}@example.com")), None, None, None));
            account.chosen_pool = (name == "outsider").then(|| "other".to_owned());
        }
        let truth = [10, 20, 30, 0].map(|used| Truth { used, known: used, ..Truth::default() });
        Self { registry, truth, misleads: false }
    }

    pub(crate) fn get(&self, index: usize) -> &Account {
        &self.registry.accounts()[index]
    }

    pub(crate) fn id(&self, index: usize) -> AccountId {
        self.get(index).id.clone()
    }

    pub(super) fn index(&self, id: &AccountId) -> usize {
        self.registry.accounts().iter().position(|account| account.id == *id).unwrap()
    }

    pub(super) fn seems_spent(&self, index: usize) -> bool {
        self.truth[index].known == 100 && !self.get(index).billed
    }

    pub(super) fn seems_capped(&self, index: usize) -> bool {
        self.get(index).auto.cap.is_some() && self.truth[index].known >= CAP
    }

    pub(crate) fn cap(&mut self, index: usize) {
        let account = self.registry.get_mut(&self.id(index)).unwrap();
        let cap = if account.billed { format!("${CAP}") } else { format!("{CAP}%") };
        account.auto.cap = Some(cap.parse().unwrap());
    }

    /// Makes the account a billed one of the pool, whose use is counted in dollars.
    pub(crate) fn bill(&mut self, index: usize) {
        let pool = self.get(index).pool().to_string();
        let account = self.registry.get_mut(&self.id(index)).unwrap();
        (account.billed, account.chosen_pool) = (true, Some(pool));
        self.truth[index].pays = true;
    }

    /// Brings the figures of an account up to date. Returns true if they have changed.
    pub(super) fn hear(&mut self, index: usize) -> bool {
        let truth = &mut self.truth[index];
        std::mem::replace(&mut truth.known, truth.used) != truth.used
    }

    fn party(&self, index: usize) -> Party<'_> {
        let signed_out = self.truth[index].signed_out;
        let standing = if signed_out { Standing::SignedOut } else { Standing::SignedIn };
        Party { account: self.get(index), standing }
    }

    /// Asks the real rule about a conversation on `on`.
    pub(super) fn evaluate(
        &mut self,
        on: usize,
        input: RuleInput,
        auto: &Auto,
        now: Timestamp,
    ) -> Decision {
        let candidate = |index: usize| {
            let resets_at = Some(now + SignedDuration::from_hours(2));
            let window = Window::new(Percent::whole(self.truth[index].known), resets_at);
            let usage = match self.get(index) {
                it if it.billed => Usage::default().with_dollars(window.percent.get(), now),
                it if it.auto.cap.is_some() => {
                    Usage::default().with(&LimitKind::SevenDay, window, now)
                }
                _ => Usage::default().with(&LimitKind::FiveHour, window, now),
            };
            Candidate::new(self.get(index).clone(), self.party(index).standing, usage)
        };
        let others = (0..4).filter(|&index| index != on).map(candidate).collect();
        let mut situation = Situation::new(candidate(on), others);
        (situation.at_limit, situation.last_switch) = (input.at_limit, input.last_switch);
        situation.barred = input.barred;
        situation.was_moved_to_billed = input.was_moved_to_billed;
        situation.billing_is_barred = input.is_turned_off.then_some("the manager is off");
        situation.chosen_over_threshold = input.chosen_over_threshold;
        let mut decision = decide(&situation, auto, now);
        if let Verdict::Move { to, .. } = &mut decision.verdict
            && std::mem::take(&mut self.misleads)
        {
            *to = self.id(OUTSIDER);
        }
        decision
    }

    pub(super) fn preflight(
        &self,
        request: &PreflightRequest,
        resume: Option<Resume>,
    ) -> Result<Box<Move>, Refusal> {
        let from = self.index(&request.from);
        let to = self.index(&target::choose(&self.registry, request)?.id);
        let facts = Facts {
            from: self.party(from),
            to: self.party(to),
            bound: None,
            target_is_spent: self.seems_spent(to),
        };
        let approval = target::approve(request, facts)?;
        if self.truth[to].fails_checks && to != from {
            return Err(Refusal::Host("it cannot see the transcript".to_owned()));
        }
        Ok(Box::new(Move {
            from: self.get(from).clone(),
            to: self.get(to).clone(),
            cause: request.cause,
            sign_in: approval.sign_in,
            resume,
            folder: None,
            expects_question: false,
            caveats: approval.caveats,
        }))
    }
}

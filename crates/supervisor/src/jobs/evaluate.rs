//! Asking the usage manager's rule.

use jiff::Timestamp;
use switch_logins::{identity, poll};
use switch_machine::{JobId, Observation, RuleInput};
use switch_protocol::LauncherRecord;
use switch_registry::config::Auto;
use switch_registry::{Account, Role, StateDir};
use switch_types::{AccountId, Percent};
use switch_usage::{Candidate, Crowd, Decision, Resend, Situation, Usage, Verdict};

use crate::context::LaunchContext;

/// All that the rule needs to know of one conversation.
pub(crate) struct Question {
    pub(crate) input: RuleInput,
    pub(crate) account: AccountId,
    pub(crate) is_chosen: bool,
    pub(crate) model: Option<String>,
    pub(crate) agents_models: Vec<String>,
    pub(crate) sets_fast_mode: bool,
    pub(crate) billing_is_barred: Option<&'static str>,
    pub(crate) auto: Auto,
    pub(crate) resend: Option<Resend>,
    /// A move that is decided will be made, so other terminals should count it.
    pub(crate) claims: bool,
}

/// Asks the rule, after bringing up to date what it would otherwise have to distrust.
///
/// Each question to Claude takes a good part of a second. So at a limit, of the logins that were
/// last checked long ago, only the conversation's own and the chosen one are checked again.
pub(crate) fn decide(context: &LaunchContext, question: &Question) -> Option<Decision> {
    let (LaunchContext { state, env, .. }, at_limit) = (context, question.input.at_limit);
    let registry = context.registry();
    let is_in_doubt = |it: &&Account| match at_limit {
        true => identity::cached(state, it, Timestamp::now()).is_none(),
        false => state.identity(&it.id).is_none(),
    };
    let mut in_doubt: Vec<_> = registry.accounts().iter().filter(is_in_doubt).collect();
    // Checks those that are `wanted`, and says whether there were any. One that another process has
    // checked meanwhile counts, since the rule may have seen it as it was before.
    let mut check = |wanted: &dyn Fn(&Account) -> bool| {
        let due = in_doubt.extract_if(.., |it| wanted(it));
        !identity::update_all(state, env, due, Timestamp::now()).is_empty()
    };
    check(&|it| it.id == question.account || state.identity(&it.id).is_none());

    let mut refreshed = false;
    let mut polled = Vec::new();
    loop {
        let now = Timestamp::now();
        let mut decision = ask_rule(context, question, refreshed, now)?;
        if let Verdict::Refresh(stale) = &mut decision.verdict
            && !refreshed
        {
            stale.retain(|id| !polled.contains(id));
            poll::refresh_since(state, env, stale, now, |_| {});
            polled.append(stale);
            refreshed = true;
            continue;
        }
        let is_ordinary = |to: &AccountId| {
            let is_free = |it: &Account| it.auto.role == Role::Normal && !it.billed;
            decision.model.is_none() && registry.get(to).is_some_and(is_free)
        };
        let has_news = match &decision.verdict {
            _ if !at_limit => false,
            Verdict::Continue => false,
            Verdict::Move { to, .. } if is_ordinary(to) => check(&|it| it.id == *to),
            // Before a wait or a last resort: somebody may have signed in since we last looked.
            _ => {
                // Such an account has yet to be polled.
                refreshed = false;
                check(&|_| true)
            }
        };
        if !has_news {
            return Some(decision);
        }
    }
}

/// What the rule makes of the caches as they are `now`.
fn ask_rule(
    context: &LaunchContext,
    question: &Question,
    refreshed: bool,
    now: Timestamp,
) -> Option<Decision> {
    let (state, input, registry) = (&context.state, &question.input, context.registry());
    let mut situation = Situation::load(state, &registry, &question.account, now)?;
    situation.model.clone_from(&question.model);
    situation.agents_models.clone_from(&question.agents_models);
    situation.users_model.clone_from(&input.users_model);
    situation.barred.clone_from(&input.barred);
    situation.is_chosen = question.is_chosen;
    situation.at_limit = input.at_limit;
    situation.last_switch = input.last_switch;
    situation.chosen_over_threshold = input.chosen_over_threshold;
    situation.was_moved_to_billed = input.was_moved_to_billed;
    situation.billing_is_barred = question.billing_is_barred;
    situation.refreshed = refreshed;
    situation.resend = question.resend;
    situation.may_hand_off = input.may_hand_off;
    let open = if question.claims { Crowd::lock } else { Crowd::look };
    let (crowd, pid) = (open(state, LauncherRecord::accounts(state), now), std::process::id());
    crowd.count(&mut situation, pid);
    let mut decision = switch_usage::decide(&situation, &question.auto, now);
    // Reading every account's settings is not worth it after each reply.
    if decision.verdict != Verdict::Stay {
        let is_fast =
            |it: &&Account| question.sets_fast_mode || context.sources(it).asks_for_fast_mode();
        situation
            .fast_on
            .extend(registry.accounts().iter().filter(is_fast).map(|it| it.id.clone()));
        decision = switch_usage::decide(&situation, &question.auto, now);
    }
    let to = if let Verdict::Move { to, .. } = &decision.verdict { Some(to) } else { None };
    crowd.claim(pid, to, now);
    Some(decision)
}

/// The result of the job that asks the rule.
pub(crate) fn run(context: &LaunchContext, job: JobId, question: &Question) -> Observation {
    let decision = decide(context, question);
    let over_threshold = question.input.chosen_over_threshold
        && is_over_threshold(context, &question.auto, &question.account);
    Observation::Evaluated { job, decision, over_threshold }
}

pub(crate) fn is_spent(state: &StateDir, account: &AccountId, model: Option<&str>) -> bool {
    Usage::load(state, account).tightest(model, Timestamp::now()) == Some(Percent::FULL)
}

pub(crate) fn is_capped(state: &StateDir, account: &Account) -> bool {
    let now = Timestamp::now();
    account.auto.cap.is_some() && Candidate::load(state, account, now).is_capped(now)
}

pub(crate) fn is_over_threshold(context: &LaunchContext, auto: &Auto, account: &AccountId) -> bool {
    let now = Timestamp::now();
    let situation = Situation::load(&context.state, &context.registry(), account, now);
    situation.is_some_and(|situation| situation.is_over_threshold(auto, now))
}

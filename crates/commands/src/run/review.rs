//! `review`, and what `add`, `login`, `exec` and `env` do to keep pools apart.
//!
//! It writes only to stderr, since stdout belongs to the program that is about to run.

use switch_accounts::Refusal;
use switch_accounts::plan::{Plan, PlanError};
use switch_accounts::share::{self, Crossing, Shares};
use switch_registry::{Account, Basis, Registry, ShareLevel};
use switch_types::text::printable_lines;
use switch_types::{describe, vars};

use crate::context::Context;
use crate::error::Result;

/// Does what is due before Claude runs on the account `name`. It fails only if another pool's files
/// would reach its login, and Claude must then not run.
pub(super) fn run(context: &Context<'_>, name: &str, attended: bool) -> Result {
    let state = &context.state;
    let registry = state.readable_registry();
    let shares = Shares::new(state, &registry);
    let Some(account) = registry.named(name).ok().filter(|it| shares.is_review_due(it, attended))
    else {
        return Ok(());
    };
    if shares.is_pool_in_doubt(account, attended) {
        settle_pool(context, &registry, account, attended)?;
    }
    even_twins(context);
    catch_up(context, name)?;
    let registry = state.readable_registry();
    if Shares::new(state, &registry).can_raise_retention(registry.named(name)?) {
        apply_or_warn(context, share::keep_history_longer(state, name));
    }
    Ok(())
}

/// Takes each change in a file that is shared without a symlink to all the accounts that share it.
fn even_twins(context: &Context<'_>) {
    let registry = context.state.readable_registry();
    let shares = Shares::new(&context.state, &registry);
    // Each round takes a change at least one account further.
    for _ in registry.accounts() {
        for account in shares.with_changed_twins() {
            apply_or_warn(context, share::even_twins(&context.state, account.name.as_str()));
        }
    }
}

/// Links what the account's source has gained, once each account between them has done so too.
fn catch_up(context: &Context<'_>, name: &str) -> Result {
    let registry = context.state.readable_registry();
    let (shares, account) = (Shares::new(&context.state, &registry), registry.named(name)?);
    let source = |it: &&Account| registry.get(&it.sharing.as_ref()?.from);
    let chain = std::iter::successors(Some(account), source);
    let mut chain: Vec<_> = chain.take(registry.accounts().len()).collect();
    chain.retain(|it| shares.may_be_behind(it));
    for name in chain.iter().rev().map(|it| it.name.as_str()) {
        // What cannot be done is said once, and tried again when something has changed.
        apply_or_warn(context, share::catch_up(&context.state, name));
        let _ = share::stamp(&context.state, name);
    }
    Ok(())
}

fn settle_pool(
    context: &Context<'_>,
    registry: &Registry,
    account: &Account,
    attended: bool,
) -> Result {
    let (Context { state, env, .. }, name) = (context, account.name.as_str());
    let mut unanswered = share::learn_logins(state, env, registry).into_iter();
    let settled = match unanswered.find(|(id, _)| *id == account.id) {
        Some((_, error)) => Err(error.into()),
        None => settle(context, account),
    };
    let registry = state.readable_registry();
    let (shares, account) = (Shares::new(state, &registry), registry.named(name)?);
    if shares.must_review_prompt(account) {
        settled?;
    }
    for crossing in shares.questions(account).into_iter().filter(|_| attended) {
        ask_whether_to_part(context, shares, crossing)?;
    }
    Ok(())
}

/// As [`run`], for a program that is no launcher's. Returns the context to start it in.
pub(super) fn before_program<'a>(context: &Context<'a>, name: &str) -> Result<Context<'a>> {
    run(context, name, false)?;
    // A launcher passes what read-only settings lack. Here the user can only be told.
    apply_or_warn(context, share::keep_history_longer(&context.state, name));
    let (registry, mut env) = (context.state.readable_registry(), context.env.clone());
    let shares = Shares::new(&context.state, &registry);
    // The program may work in any project, so no one folder can be named for its memory.
    if registry.named(name).is_ok_and(|it| shares.keeps_memory_apart(it)) {
        env.set(vars::CLAUDE_CODE_DISABLE_AUTO_MEMORY, "1");
    }
    Context::new(env, context.console, context.place.clone())
}

/// Gives `account`, as it was before it signed in, the sharing of the pool that it is in now.
pub(super) fn after_sign_in(context: &Context<'_>, account: &Account) -> Result {
    // The sign-in itself has succeeded, and the next start tries again.
    if let Err(error) = settle(context, account) {
        context.console.warn(error.text.unwrap_or_default());
    }
    if account.sharing_basis() == Some(Basis::Provisional) {
        offer_more(context, account)?;
    }
    Ok(())
}

/// Asks whether a new account that has found nobody to share with should share across pools.
pub(super) fn offer_more(context: &Context<'_>, account: &Account) -> Result {
    let (registry, name) = (context.state.registry()?, &account.name);
    let sharing = registry.get(&account.id).and_then(|it| it.sharing.as_ref());
    let alone = sharing.filter(|it| it.display && it.basis == Some(Basis::Pool));
    let Some(from) = alone.and_then(|it| registry.get(&it.from)).map(|it| &it.name) else {
        return Ok(());
    };
    if context.console.terminal().is_some() {
        context.console.say(format_args!(
            "Sharing everything would send the history, memory, instructions and MCP servers of \
             `{from}` through the login of `{name}`, and the other way round.\n\
             `config` shares only the settings, instructions, skills and plugins."
        ));
        let question = format!("Share everything with `{from}`?");
        let level = match context.console.answer(&question, "[y/N], or `config`:")?.as_deref() {
            Some("y" | "yes") => Some(ShareLevel::All),
            Some("c" | "config") => Some(ShareLevel::Config),
            _ => None,
        };
        if let Some(level) = level {
            return Ok(apply(context, share::plan(&context.state, name.as_str(), level, None)?)?);
        }
    }
    let [config, all] =
        ["config", "all --merge"].map(|it| context.spell(format_args!("share {name} {it}")));
    context.console.say(format_args!(
        "To share the configuration of `{from}` later, use {config}; for the history too, {all}."
    ));
    Ok(())
}

fn settle(context: &Context<'_>, account: &Account) -> Result {
    // An earlier account may be this one's source once it is settled itself. If it cannot be, it
    // is passed over, and its own start says why.
    let registry = context.state.registry()?;
    let shares = Shares::new(&context.state, &registry);
    let earlier = registry.accounts().iter().take_while(|it| it.id != account.id);
    for other in earlier.filter(|it| shares.needs_settling(it)) {
        let _ =
            share::settle(&context.state, other.name.as_str()).and_then(|it| apply(context, it));
    }
    Ok(apply(context, share::settle(&context.state, account.name.as_str())?)?)
}

fn ask_whether_to_part(
    context: &Context<'_>,
    shares: Shares<'_>,
    crossing: Crossing<'_>,
) -> Result {
    let (name, holder) = (crossing.account.name.as_str(), &crossing.holder.name);
    let parting = share::part(&context.state, name);
    // A yes could not be acted on, so the question waits for another start.
    if matches!(
        parting,
        Err(PlanError::Refused(Refusal::InUse { .. } | Refusal::OpenElsewhere { .. }))
    ) {
        return Ok(());
    }
    let pool = |account| shares.pool(account).map(|it| it.to_string()).unwrap_or_default();
    context.console.say(format_args!(
        "`{name}` ({}) shares the files of `{holder}` ({}), so what is in them reaches both logins.\n\
         Parted, `{name}` shares only inside its own pool, and all that has been \
         shared so far stays with `{holder}`.",
        pool(crossing.account),
        pool(crossing.holder),
    ));
    match context.console.insist("Part them?")? {
        Some(true) => apply(context, parting?)?,
        Some(false) => apply_or_warn(context, share::keep(&context.state, name)),
        None => {}
    }
    Ok(())
}

fn apply(context: &Context<'_>, plan: Plan) -> std::result::Result<(), PlanError> {
    context.conclude(&plan.apply_latest(|_| {})?);
    Ok(())
}

fn apply_or_warn(context: &Context<'_>, plan: std::result::Result<Plan, PlanError>) {
    if let Err(error) = plan.and_then(|plan| apply(context, plan)) {
        context.console.warn(printable_lines(&describe(&error)));
    }
}

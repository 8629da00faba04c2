//! `auto` and `context`, which from a shell steer every terminal and after `/switch` only that one, and `budget`.

pub(super) mod state;

use jiff::{SignedDuration, Timestamp};
use switch_accounts::{identity, manage, poll};
use switch_claude::args::Args;
use switch_claude::sources::Sources;
use switch_logins::trust;
use switch_machine::AutoStatus;
use switch_protocol::{BudgetOrder, LauncherRecord, Order, Request, words};
use switch_registry::{Account, Standing};
use switch_select::billed;
use switch_types::text::{count, printable, span};
use switch_usage::{Crowd, Situation, Verdict, decide};

use super::terminals::{accepted, ask, named_launcher, only_launcher};
use crate::console::name;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::{AutoAccount, AutoAction, ContextAction, Launcher};

pub(super) fn auto(context: &Context<'_>, action: AutoAction, account: AutoAccount) -> Result {
    let AutoAccount { name, role, five_hour, weekly, cap } = account;
    let on = match (action, name, role) {
        (AutoAction::On, None, _) => true,
        (AutoAction::Off, None, _) => false,
        (AutoAction::Explain, None, _) => return explain(context),
        (AutoAction::Account, Some(name), Some(role)) => {
            let plan = manage::auto_rule(&context.state, &name, role, five_hour, weekly, cap)?;
            super::manage::apply(context, plan)?;
            if cap.is_some() && !context.state.config().auto.enabled {
                let on = context.spell("auto on");
                context
                    .console
                    .print(format_args!("a cap holds while the usage manager is on: run {on}"));
            }
            return Ok(());
        }
        _ => {
            return Err(Error::usage(
                "`auto account` takes a name and a role, and the other actions take nothing",
                format_args!("run {}", context.spell("auto account NAME normal|reserve|never")),
            ));
        }
    };
    set(context, Order::Auto(on), "auto.enabled", "usage", on)
}

pub(super) fn context(
    context: &Context<'_>,
    action: ContextAction,
    pid: Option<Launcher>,
) -> Result {
    if let Some(pid) = pid {
        let control = match action {
            ContextAction::On => Order::Context(true),
            ContextAction::Off => Order::Context(false),
            ContextAction::Now => Order::HandOff,
            ContextAction::Reset => Order::Reset,
        };
        return order(context, &named_launcher(context, pid)?, control);
    }
    match action {
        ContextAction::On => set(context, Order::Context(true), "context.enabled", "context", true),
        ContextAction::Off => {
            set(context, Order::Context(false), "context.enabled", "context", false)
        }
        ContextAction::Now => {
            let launcher = match own_launcher(context)? {
                Some(own) => own,
                None => only_launcher(
                    context,
                    "type `/switch context now` in the one that you mean, or add `--launcher PID`",
                )?,
            };
            order(context, &launcher, Order::HandOff)
        }
        ContextAction::Reset => match own_launcher(context)? {
            Some(own) => order(context, &own, Order::Reset),
            None => {
                let all = LauncherRecord::all(&context.state);
                all.iter().try_for_each(|it| tell(context, it, Order::Reset).map(drop))?;
                context.console.print(format_args!(
                    "handoffs will be tried again in {}",
                    count(all.len(), "terminal")
                ));
                Ok(())
            }
        },
    }
}

pub(super) fn budget(
    context: &Context<'_>,
    order: Option<BudgetOrder>,
    pid: Option<Launcher>,
) -> Result {
    let launcher = match (pid, own_launcher(context)?) {
        (Some(pid), _) => named_launcher(context, pid)?,
        (None, Some(own)) => own,
        (None, None) => only_launcher(
            context,
            "type `/switch budget` in the one that you mean, or add `--launcher PID`",
        )?,
    };
    let order = order.unwrap_or(BudgetOrder::Show);
    let reply = ask(context, launcher.pid, |origin| Request::Budget { origin, order })?;
    context.console.print(accepted(reply)?);
    Ok(())
}

/// The launcher above us. A `/switch` line means that one and no other.
fn own_launcher(context: &Context<'_>) -> Result<Option<LauncherRecord>> {
    match context.launcher() {
        None if context.is_in_claude() => Err(Error::new(
            "the managers run in switchctl's launcher, which did not start this Claude",
            "leave it, open a new shell, and run `claude --continue`",
        )),
        launcher => Ok(launcher),
    }
}

fn tell(context: &Context<'_>, launcher: &LauncherRecord, control: Order) -> Result<String> {
    accepted(ask(context, launcher.pid, |origin| Request::Control { origin, control })?)
}

fn order(context: &Context<'_>, launcher: &LauncherRecord, control: Order) -> Result {
    context.console.print(tell(context, launcher, control)?);
    Ok(())
}

fn set(context: &Context<'_>, control: Order, key: &str, manager: &str, on: bool) -> Result {
    if let Some(own) = own_launcher(context)?.filter(|_| context.is_in_claude()) {
        return order(context, &own, control);
    }
    context.state.set_config(key, &on.to_string())?;
    switch_protocol::refresh_all(&context.state);
    let (state, path) = (if on { "on" } else { "off" }, context.state.config_path());
    context.console.print(format_args!(
        "the {manager} manager is {state} ({key} in {})",
        printable(path.as_str())
    ));
    Ok(())
}

fn explain(context: &Context<'_>) -> Result {
    let Context { state, env, console, .. } = context;
    let now = Timestamp::now();
    // One that Claude does not answer for is named below.
    identity::update_all(state, env, state.registry()?.accounts(), now);
    let (registry, config, launcher) = (state.registry()?, state.config(), context.launcher());
    let account = context.usual_choice(&registry)?.account.ok_or_else(|| {
        Error::new(
            "`claude` would not start on a registered account here",
            "`switchctl which` says why",
        )
    })?;
    let on = launcher.as_ref().map_or(config.auto.enabled, |it| it.status.auto != AutoStatus::Off);
    let switch_on = format!("off; {} turns it on", context.spell("auto on"));
    console.print(format_args!("The usage manager is {}.", if on { "on" } else { &switch_on }));

    let evaluate = |refreshed| {
        let mut situation = Situation::load(state, &registry, &account.id, Timestamp::now())?;
        situation.refreshed = refreshed;
        Crowd::look(state, LauncherRecord::accounts(state), now)
            .count(&mut situation, std::process::id());
        Some(decide(&situation, &config.auto, Timestamp::now()))
    };
    let verdict = match &launcher {
        Some(own) => tell(context, own, Order::Explain)?,
        None => {
            if let Some(Verdict::Refresh(stale)) = evaluate(false).map(|it| it.verdict) {
                poll::refresh(state, env, &stale, |_| {});
            }
            evaluate(true)
                .map(|it| format!("{it}\n{}", words::order(&it.order)))
                .unwrap_or_default()
        }
    };
    console.print(format_args!("On {} now: {verdict}", name(&account)));

    let pool: Vec<_> =
        registry.accounts().iter().filter(|it| it.pool() == account.pool()).collect();
    let mut hindrances: Vec<_> =
        pool.iter().flat_map(|member| hindrances(context, &account, member, now)).collect();
    if pool.len() < 2 {
        hindrances.insert(
            0,
            format!(
                "{} is alone in the pool {}: add an account, or use `switchctl pool`",
                account.name,
                account.pool()
            ),
        );
    }
    if !config.launcher.r#mod && (!config.launcher.pty || cfg!(windows)) {
        hindrances.push("with no mod and no PTY it moves only at a hard limit".to_owned());
    }
    if hindrances.is_empty() {
        console.print("Nothing is known that would stop an unattended run in this folder.");
    } else {
        console.print(format_args!(
            "What would stop an unattended run in this folder:\n  {}",
            hindrances.join("\n  ")
        ));
    }
    Ok(())
}

/// What would keep a conversation on `source` from going on unattended on `member` of its pool.
fn hindrances(
    context: &Context<'_>,
    source: &Account,
    member: &Account,
    now: Timestamp,
) -> Vec<String> {
    /// Long enough that a login does not expire during an unattended weekend.
    const SOON: SignedDuration = SignedDuration::from_hours(72);
    let (home, cwd, name) = (context.state.home(), context.cwd().ok(), &member.name);
    let login = context.state.identity(&member.id);
    let left = login.as_ref().and_then(|it| it.expires_at).map(|at| now.duration_until(at));
    let login = match member.standing(login.as_ref(), now) {
        Standing::SignedIn => left
            .filter(|&left| left < SOON)
            .map(|left| format!("runs out in {}", span(left.unsigned_abs(), 2))),
        Standing::SignedOut => Some("is missing".to_owned()),
        Standing::Expired => Some("is dead".to_owned()),
        Standing::Changed => Some("is now somebody else's".to_owned()),
        _ => Some("could not be checked".to_owned()),
    };
    let untrusted = cwd.as_ref().is_some_and(|cwd| trust::would_ask(home, cwd, source, member));
    let sources = Sources::read(&member.config_dir.path(home), cwd.as_deref(), &Args::default());
    let sources = sources.owning(billed::own_credential(&context.state, member));
    let overriding = sources.overrides(&switch_types::Env::default()).into_iter().next();
    let found = [
        login.map(|login| format!("the login of {name} {login}: run `switchctl login {name}`")),
        untrusted
            .then(|| format!("{name} has not trusted this folder: run `claude-{name}` here once")),
        billed::key_lacks_approval(&context.state, member)
            .then(|| format!("the API key of {name} is not approved: run `claude-{name}` once")),
        sources.hooks_off().map(|cause| format!("hooks are off for {name}: {cause}")),
        overriding.map(|cause| format!("{name} would not use its own login: {cause}")),
    ];
    let added = context.launcher().map(|it| it.added_dirs).unwrap_or_default();
    let added = added.iter().filter_map(|dir| switch_files::resolve(dir).ok());
    let outside = added.filter(|dir| !cwd.as_ref().is_some_and(|cwd| dir.starts_with(cwd)));
    // Claude keeps the answer to `--add-dir` for one start, so the source's counts for nothing.
    let asked_about =
        outside.filter(|dir| trust::would_ask(home, dir, member, member)).map(|dir| {
            let dir = context.short_path(&dir);
            format!("{name} has not trusted the added folder {dir}: run `claude-{name}` there once")
        });
    found.into_iter().flatten().chain(asked_about).collect()
}

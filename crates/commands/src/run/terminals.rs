//! `sessions` and `switch`: the running terminals.

use std::fmt::Display;

use jiff::Timestamp;
use serde_json::{Value, json};
use switch_accounts::identity;
use switch_machine::target as rule;
use switch_protocol::{LauncherRecord, Origin, Reply, Request};
use switch_registry::{Account, Registry, Standing};
use switch_types::describe;
use switch_types::text::{count, printable};

use crate::console::{DIM, name, styled};
use crate::context::{Context, Place};
use crate::error::{Error, Result};
use crate::{grammar, table};

/// One terminal, for `sessions --json` and `watch`. Its keys are a promise.
pub(super) fn session_json(it: &LauncherRecord, registry: &Registry) -> Value {
    json!({
        "pid": it.pid,
        "account": registry.get(&it.account).map(|account| &account.name),
        "account_id": it.account,
        "folder": it.cwd,
        "conversation": it.conversation,
        "title": it.report.title,
        "tmux_pane": it.pane,
        "state": it.state().replace(' ', "_"),
        "context_percent": it.report.context,
        "route": it.route,
    })
}

pub(super) fn sessions(context: &Context<'_>, as_json: bool) -> Result {
    let (registry, launchers) = (context.state.registry()?, LauncherRecord::all(&context.state));
    if as_json {
        let session = |it| session_json(it, &registry);
        context.console.json(
            &json!({"version": 1, "sessions": Vec::from_iter(launchers.iter().map(session))}),
        );
        return Ok(());
    }
    if launchers.is_empty() {
        context.console.say("No terminal is running Claude under the launcher.");
        return Ok(());
    }
    let unknown = || "-".to_owned();
    let row = |it: &LauncherRecord| {
        vec![
            it.pid.to_string(),
            registry.get(&it.account).map_or_else(unknown, name),
            it.state().to_owned(),
            it.report.context.map_or_else(unknown, |used| used.to_string()),
            it.conversation
                .as_ref()
                .map_or_else(unknown, |id| printable(id).chars().take(8).collect()),
            it.cwd.as_ref().map_or_else(unknown, |cwd| context.short_path(cwd)),
            it.pane.as_deref().map(printable).unwrap_or_default().into_owned(),
            it.report
                .title
                .as_deref()
                .map(printable)
                .unwrap_or_default()
                .chars()
                .take(40)
                .collect(),
            styled(DIM, printable(&it.marks())),
        ]
    };
    let pane = if launchers.iter().any(|it| it.pane.is_some()) { "PANE" } else { "" };
    let title = if launchers.iter().any(|it| it.report.title.is_some()) { "TITLE" } else { "" };
    let heads = ["PID", "ACCOUNT", "STATE", "CONTEXT", "CONVERSATION", "FOLDER", pane, title];
    let heads = heads.map(|it| if it.is_empty() { String::new() } else { styled(DIM, it) });
    let rows: Vec<_> = [heads.to_vec()].into_iter().chain(launchers.iter().map(row)).collect();
    context.console.print(table::align(&rows).join("\n"));
    Ok(())
}

pub(super) fn switch(context: &Context<'_>, options: &grammar::Switch) -> Result {
    context.refuse_under_tool_call("switch accounts")?;
    let registry = context.state.registry()?;
    let target = options.name.as_deref().map(|name| registry.named(name)).transpose()?;
    let confirmed = options.yes || matches!(context.place, Place::Claude { yes: true, .. });
    if let Some(target) = target.filter(|_| options.all) {
        return move_all(context, &registry, target, confirmed);
    }
    let pid = match options.launcher {
        None if context.is_in_claude() => None,
        None => Some(
            only_launcher(
                context,
                "name one with `--launcher PID`, or move them all with `--all`",
            )?
            .pid,
        ),
        Some(pid) => Some(named_launcher(context, pid)?.pid),
    };
    let mut target = target.cloned();
    if options.best {
        let terminal = pid
            .map_or_else(|| context.launcher(), |pid| LauncherRecord::of_pid(&context.state, pid));
        // With no launcher there is nothing to choose for, and the guard says why.
        if let Some(terminal) = terminal {
            target = super::best::for_terminal(context, &registry, &terminal)?;
            if target.is_none() {
                context.console.print("already on the best account of its pool");
                return Ok(());
            }
        }
    }
    move_one(context, pid, target.as_ref(), confirmed)
        .map(|text| text.iter().for_each(|text| context.console.print(text)))
}

/// The live launcher that `--launcher` names.
pub(super) fn named_launcher(context: &Context<'_>, pid: u32) -> Result<LauncherRecord> {
    LauncherRecord::of_pid(&context.state, pid).ok_or_else(|| {
        Error::new(
            format_args!("no launcher has the pid {pid}"),
            format_args!("{} lists them", context.spell("sessions")),
        )
    })
}

/// The one live launcher. If there are more, `hint` says how to choose.
pub(super) fn only_launcher(context: &Context<'_>, hint: impl Display) -> Result<LauncherRecord> {
    match <[_; 1]>::try_from(LauncherRecord::all(&context.state)) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::new(
            "no terminal is running Claude under the launcher",
            "start one with `claude` in a new shell",
        )),
        Err(many) => Err(Error::new(
            format_args!(
                "{} terminals are running; {} lists them",
                many.len(),
                context.spell("sessions")
            ),
            hint,
        )),
    }
}

/// What the launcher `pid` says to `request`, if it agrees.
pub(super) fn ask(
    context: &Context<'_>,
    pid: u32,
    request: impl FnOnce(Option<Origin>) -> Request,
) -> Result<String> {
    let own = context.launcher().is_some_and(|own| own.pid == pid);
    let origin = Origin::of(&context.env).filter(|_| own);
    match switch_protocol::ask(&context.state, pid, &request(origin))?.reply {
        Reply::Accepted(text) => Ok(text),
        Reply::Refused(text) => Err(Error { code: 1, text: Some(text) }),
        _ => Err(Error::new("that terminal is closing", "start another with `claude`")),
    }
}

/// Asks a launcher to move, and returns what it says. The guard does that for the Claude that this
/// was typed in, since that Claude may be ended only once its hook has answered.
fn move_one(
    context: &Context<'_>,
    pid: Option<u32>,
    to: Option<&Account>,
    confirmed: bool,
) -> Result<Option<String>> {
    let switch =
        switch_protocol::Switch { to: to.map(|it| it.id.clone()), confirmed, ..Default::default() };
    match pid.filter(|&pid| context.launcher().is_none_or(|own| own.pid != pid)) {
        Some(pid) => ask(context, pid, |origin| Request::Switch { origin, switch }).map(Some),
        None => {
            let _ = context.switch.set(switch);
            Ok(None)
        }
    }
}

fn move_all(
    context: &Context<'_>,
    registry: &Registry,
    target: &Account,
    confirmed: bool,
) -> Result {
    let Context { state, env, console, .. } = context;
    let (now, launchers) = (Timestamp::now(), LauncherRecord::all(state));
    let login = identity::current(state, env, target, now)?;
    if target.standing(Some(&login), now) != Standing::SignedIn {
        return Err(Error::new(
            format_args!("{} is not signed in as its owner, so nothing was moved", target.name),
            format_args!("run {}", context.spell(format_args!("login {}", target.name))),
        ));
    }
    // Until Claude has been asked about a login, its pool is a guess.
    let in_use = registry
        .accounts()
        .iter()
        .filter(|it| launchers.iter().any(|launcher| launcher.account == it.id));
    let doubts: Vec<_> = in_use
        .filter_map(|account| match identity::current(state, env, account, now) {
            Ok(login) if account.standing(Some(&login), now) != Standing::Changed => None,
            Ok(_) => Some((&account.id, "its login is now somebody else's".to_owned())),
            Err(error) => Some((&account.id, describe(&error))),
        })
        .collect();
    let becomes_last_used = rule::becomes_last_used(target, false);
    let registry = state.update(|registry| {
        let account = registry.get_mut(&target.id).filter(|_| becomes_last_used);
        account.into_iter().for_each(|account| account.last_used = Some(now));
        Ok::<_, switch_registry::Error>(registry.clone())
    })?;
    let target = registry.named(target.name.as_str())?;

    let mut failures = 0;
    for launcher in &launchers {
        let Some(account) = registry.get(&launcher.account) else { continue };
        let left = |why: &str| {
            format!("left on {}: {}", name(account), why.lines().next().unwrap_or_default())
        };
        let line = if account.id == target.id {
            format!("already on {}", name(target))
        } else if !rule::is_same_pool(account, target) {
            left(&format!("it is in the pool {}", account.pool()))
        } else if let Some((_, doubt)) = doubts.iter().find(|(id, _)| **id == account.id) {
            left(doubt)
        } else if launcher.is_suspended() {
            failures += 1;
            left("it is suspended")
        } else {
            match move_one(context, Some(launcher.pid), Some(target), confirmed) {
                Ok(text) => text.unwrap_or_else(|| "this terminal".to_owned()),
                Err(error) => {
                    failures += 1;
                    left(&error.text.unwrap_or_default())
                }
            }
        };
        console.print(format_args!("{}  {line}", launcher.pid));
    }
    if becomes_last_used {
        console.say(format_args!("{} is now the last used account.", name(target)));
    }
    match failures {
        0 => Ok(()),
        _ if context.is_in_claude() => Ok(()),
        _ => Err(Error::new(
            format_args!("{} refused to move", count(failures, "terminal")),
            "type `/switch NAME` there",
        )),
    }
}

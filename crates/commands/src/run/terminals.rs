//! `sessions`, and finding and asking a running terminal.

use std::fmt::Display;

use serde_json::{Value, json};
use switch_claude::job::{Job, Reference};
use switch_protocol::{LauncherRecord, Origin, Reply, Request};
use switch_registry::Registry;
use switch_select::job::Found;
use switch_types::text::printable;

use super::tmux;
use crate::console::{DIM, name, styled};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::Launcher;
use crate::table;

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
        "job": it.job,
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
            it.job.as_deref().map(printable).unwrap_or_default().into_owned(),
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
    let job = if launchers.iter().any(|it| it.job.is_some()) { "JOB" } else { "" };
    let title = if launchers.iter().any(|it| it.report.title.is_some()) { "TITLE" } else { "" };
    let heads = ["PID", "ACCOUNT", "STATE", "CONTEXT", "CONVERSATION", "FOLDER", pane, job, title];
    let heads = heads.map(|it| if it.is_empty() { String::new() } else { styled(DIM, it) });
    let rows: Vec<_> = [heads.to_vec()].into_iter().chain(launchers.iter().map(row)).collect();
    context.console.print(table::align(&rows).join("\n"));
    Ok(())
}

/// The live launcher that `--launcher` names.
pub(super) fn named_launcher(context: &Context<'_>, named: Launcher) -> Result<LauncherRecord> {
    match named {
        Launcher::Pid(pid) => with_pid(context, pid),
        Launcher::Pane(number) => in_pane(context, &format!("%{number}")),
    }
}

fn in_pane(context: &Context<'_>, pane: &str) -> Result<LauncherRecord> {
    let mut all = LauncherRecord::all(&context.state);
    // A suspended one has left the pane to another, and answers nothing.
    all.retain(|it| it.pane.as_deref() == Some(pane) && !it.is_suspended());
    let mut place = "";
    if tmux::is_inside(context) {
        all.retain(|it| tmux::has_in_pane(context, pane, it.pid));
        place = " of this server";
    }
    let list = context.spell("sessions");
    match <[_; 1]>::try_from(all) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::new(
            format_args!("no launcher is running in the tmux pane {pane}{place}"),
            format_args!("{list} lists them"),
        )),
        Err(many) => Err(Error::new(
            format_args!("{} launchers run in a tmux pane called {pane}", many.len()),
            format_args!("name one by its pid, which {list} shows"),
        )),
    }
}

pub(super) fn with_pid(context: &Context<'_>, pid: u32) -> Result<LauncherRecord> {
    LauncherRecord::of_pid(&context.state, pid).ok_or_else(|| {
        Error::new(
            format_args!("no launcher has the pid {pid}"),
            format_args!("{} lists them", context.spell("sessions")),
        )
    })
}

/// The live launcher of the background session that `--job` names.
pub(super) fn job_launcher(
    context: &Context<'_>,
    registry: &Registry,
    id: &str,
) -> Result<LauncherRecord> {
    let (state, reference) = (&context.state, Reference::id(id));
    let found = switch_select::job::find(state, registry, reference, |_| !id.is_empty())?;
    let Some(Found { account, job }) = found else {
        return Err(Error::new(
            format_args!("no background session has the id `{}`", printable(id)),
            format_args!("{} lists those that run", context.spell("sessions")),
        ));
    };
    let here = Job::all(&account.config_dir.path(state.home()));
    if here.iter().filter(|it| reference.fits_id(it)).count() > 1 {
        let problem = format_args!("`{}` fits several background sessions", printable(id));
        return Err(Error::new(problem, "give the whole id"));
    }
    let is_its = |it: &LauncherRecord| it.account == account.id && it.job.as_ref() == Some(&job.id);
    LauncherRecord::all(state).into_iter().find(is_its).ok_or_else(|| {
        let id = printable(&job.id);
        Error::new(
            format_args!("the background session {id} on {} has no launcher", account.name),
            format_args!("if it has stopped, `claude respawn {id}` starts it again"),
        )
    })
}

/// The one live launcher of a terminal. If there are more, `hint` says how to choose.
pub(super) fn only_launcher(context: &Context<'_>, hint: impl Display) -> Result<LauncherRecord> {
    match <[_; 1]>::try_from(LauncherRecord::terminals(&context.state)) {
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

/// What the launcher `pid` says to `request`.
pub(super) fn ask(
    context: &Context<'_>,
    pid: u32,
    request: impl FnOnce(Option<Origin>) -> Request,
) -> Result<Reply> {
    let own = context.launcher().is_some_and(|own| own.pid == pid);
    let origin = Origin::of(&context.env).filter(|_| own);
    Ok(switch_protocol::ask(&context.state, pid, &request(origin))?.reply)
}

/// What a launcher said, if it agreed.
pub(super) fn accepted(reply: Reply) -> Result<String> {
    match reply {
        Reply::Accepted(text) => Ok(text),
        Reply::Refused(text) => Err(Error { code: 1, text: Some(text) }),
        _ => Err(Error::new("that terminal is closing", "start another with `claude`")),
    }
}

//! The tmux panes of terminals.

use std::process::{Command, Stdio};

use switch_protocol::LauncherRecord;
use switch_types::text::printable;
use switch_types::vars;

use crate::context::Context;
use crate::error::{Error, Result};

pub(super) fn go_to(context: &Context<'_>, terminal: LauncherRecord) -> Result {
    let LauncherRecord { pid, pane: Some(pane), .. } = terminal else {
        return Err(Error::new("that terminal is not in tmux", "look for it among your windows"));
    };
    let shown = printable(&pane);
    if !is_inside(context) {
        let hint = format!("run `tmux attach -t {shown}`");
        return Err(Error::new("the panel is not in tmux, so it cannot go to a pane", hint));
    }
    if !has_in_pane(context, &pane, pid) {
        let cause = format!("the pane {shown} is not on the panel's tmux server");
        return Err(Error::new(cause, "open the panel on that server"));
    }
    tmux(context, &["switch-client", "-t", &pane]).map(drop)
}

pub(super) fn is_inside(context: &Context<'_>) -> bool {
    context.env.get(vars::TMUX).is_some()
}

/// Whether the process `pid` runs in that `pane` of our tmux server. Each numbers its panes from 0.
pub(super) fn has_in_pane(context: &Context<'_>, pane: &str, pid: u32) -> bool {
    let shell = tmux(context, &["display-message", "-p", "-t", pane, "#{pane_pid}"]).ok();
    let shell = shell.and_then(|it| it.trim().parse().ok());
    shell.is_some_and(|shell| switch_process::is_within(pid, shell))
}

/// What tmux prints.
fn tmux(context: &Context<'_>, args: &[&str]) -> Result<String> {
    let failed = |why: &str| {
        Error::new(format!("tmux failed: {}", why.trim()), "change panes with its own keys")
    };
    let mut command = Command::new("tmux");
    command.args(args).env_clear().envs(context.env.iter()).stdin(Stdio::null());
    let output = command.output().map_err(|error| failed(&error.to_string()))?;
    if !output.status.success() {
        return Err(failed(&String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

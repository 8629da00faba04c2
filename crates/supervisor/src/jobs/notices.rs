//! Making things known outside Claude: in the log, to `watch` and through `notify.command`.

use std::process::{Command, Stdio};
use std::thread;

use jiff::Timestamp;
use switch_machine::Notice;
use switch_protocol::events;
use switch_registry::{Account, Config};

use crate::context::LaunchContext;

/// Gives `notice` to `watch`, with the `line` for the user if it is an alert.
pub(crate) fn publish(context: &LaunchContext, notice: &Notice, line: &str) {
    let alert = switch_protocol::words::is_alert(notice).then_some(line);
    // Nobody may be watching, and a full disk must not stop the work.
    let _ = events::append(&context.state, notice, alert);
}

pub(crate) fn log(context: &LaunchContext, account: &Account, line: &str) {
    context.state.log(Timestamp::now(), &format!("{}: {line}", account.name));
}

/// Starts `notify.command`, if there is one.
pub(crate) fn notify(context: &LaunchContext, config: &Config, text: &str) {
    let Some((program, args)) = config.notify.command.split_first() else { return };
    let mut command = Command::new(program);
    command.args(args).arg(text).env_clear().envs(context.env.iter());
    match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        Ok(mut child) => drop(thread::spawn(move || child.wait())),
        Err(cause) => {
            let line = format!("notify.command could not be run: {cause}");
            context.state.log(Timestamp::now(), &line);
        }
    }
}

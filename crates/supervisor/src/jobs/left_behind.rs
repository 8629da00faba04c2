//! The caveats for what the table of Claude's holdings says to name, or lacks.

use std::collections::BTreeSet;

use jiff::Timestamp;
use switch_claude::holds::LeftBehind;
use switch_claude::session::Session;
use switch_machine::{Caveat, Move};

use crate::context::LaunchContext;

/// Those of `planned`, whose Claude is `session` and was started at the time `since`.
pub(super) fn caveats(
    context: &LaunchContext,
    planned: &Move,
    session: &Session,
    since: Timestamp,
) -> Vec<Caveat> {
    let mut left = LeftBehind::default();
    left.add_options(&context.args);
    if let Some(resume) = &planned.resume {
        if left.add_tools(&resume.transcript, since).is_err() {
            left.unknown.insert("what this conversation's tools have set up".to_owned());
        }
        let [from, to] = [&planned.from, &planned.to].map(|it| context.dir(it));
        left.add_folders(&from, &to, &resume.id);
        left.add_task_list(&context.sources(&planned.from).applied_to(&context.env), &from, &to);
    }
    let is_other = |other: &Session| other.pid != session.pid;
    let loses_peers = (left.has_peers || session.is_named())
        && planned.from.id != planned.to.id
        && Session::live(&context.dir(&planned.from)).iter().any(is_other);
    // A program may serve them itself, and those are not restarted.
    if context.is_piped {
        left.servers.clear();
    }
    let named = |names: BTreeSet<String>, caveat: fn(Vec<String>) -> Caveat| {
        (!names.is_empty()).then(|| caveat(names.into_iter().collect()))
    };
    let all = [
        loses_peers.then_some(Caveat::PeersStay),
        named(left.tools, Caveat::WorkStays),
        named(left.servers, Caveat::ServersRestart),
        named(left.unknown, Caveat::Unknown),
    ];
    all.into_iter().flatten().collect()
}

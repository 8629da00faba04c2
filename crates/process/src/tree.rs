//! Finding a process's descendants.

use std::collections::HashSet;
use std::ffi::OsString;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Judges a process by its command line.
pub type Spare<'a> = &'a dyn Fn(&[OsString]) -> bool;

/// The descendants of `root`, parents first, without the subtrees that `spare` accepts.
///
/// Orphans have lost their place in the tree, but those still in `session` are found by that.
pub fn descendants(root: u32, session: Option<u32>, spare: Spare<'_>) -> Vec<u32> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    let details = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);

    let children = |parent: &Process| {
        let (pid, born) = (parent.pid(), parent.start_time());
        // Windows keeps a dead parent's id, which a younger process may have been given since.
        let all = system.processes().values();
        all.filter(move |child| child.parent() == Some(pid) && child.start_time() >= born)
    };
    let mut next: Vec<_> =
        system.process(Pid::from_u32(root)).into_iter().flat_map(children).collect();
    if let Some(leader) = session.map(Pid::from_u32) {
        let inside = |process: &Process| process.session_id() == Some(leader);
        next.extend(system.processes().values().filter(|process| {
            let parent = process.parent().and_then(|pid| system.process(pid));
            process.pid() != leader && inside(process) && !parent.is_some_and(inside)
        }));
    }

    let mut seen = HashSet::from([Pid::from_u32(root)]);
    let mut found = Vec::new();
    while let Some(process) = next.pop() {
        if seen.insert(process.pid()) && !spare(process.cmd()) {
            found.push(process.pid().as_u32());
            next.extend(children(process));
        }
    }
    found
}

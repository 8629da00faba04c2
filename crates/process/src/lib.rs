//! Internal to switchctl: looking at other processes, and walking their tree.

mod tree;

use std::ffi::OsString;

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

pub use self::tree::{Spare, descendants};

/// Reads one process, which costs a thousandth of reading them all.
fn read_one(system: &mut System, pid: u32) -> Option<&Process> {
    let (pid, details) = (Pid::from_u32(pid), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    system.process(pid)
}

fn look_up<T>(pid: u32, read: impl FnOnce(&Process) -> T) -> Option<T> {
    read_one(&mut System::new().ok()?, pid).map(read)
}

/// The pids from `pid`'s parent upwards.
pub fn ancestors(pid: u32) -> impl Iterator<Item = u32> {
    let (mut system, mut last) = (System::new().ok(), pid);
    let parents = std::iter::from_fn(move || {
        last = read_one(system.as_mut()?, last)?.parent()?.as_u32();
        Some(last)
    });
    // Windows keeps a dead parent's pid, and its reuse can close a circle.
    parents.take(64)
}

/// Whether `pid` is `ancestor` or runs below it.
pub fn is_within(pid: u32, ancestor: u32) -> bool {
    pid == ancestor || ancestors(pid).any(|parent| parent == ancestor)
}

/// The pid of the process that started this one.
pub fn parent() -> Option<u32> {
    ancestors(std::process::id()).next()
}

/// The name of the program that `pid` runs.
pub fn name(pid: u32) -> Option<OsString> {
    look_up(pid, |process| process.name().to_owned())
}

/// The variables that the process `pid` started with, if we may see them.
pub fn environment(pid: u32) -> Option<Vec<(String, String)>> {
    let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
    let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    let entries = system.process(pid)?.environ().iter();
    let pairs = entries.filter_map(|entry| entry.to_str()?.split_once('='));
    let pairs = Vec::from_iter(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
    (!pairs.is_empty()).then_some(pairs)
}

/// The value that the variable `name` had when the process `pid` started, if we may see it.
pub fn variable(pid: u32, name: &str) -> Option<String> {
    Some(environment(pid)?.into_iter().find(|(it, _)| it == name)?.1)
}

/// Whether the process `pid` has been stopped, as by Ctrl+Z.
pub fn is_stopped(pid: u32) -> bool {
    look_up(pid, Process::status) == Some(ProcessStatus::Stop)
}

/// When the process `pid` started, in seconds since 1970, unless it has ended.
pub fn start_time(pid: u32) -> Option<u64> {
    look_up(pid, |process| {
        let has_ended = matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
        (!has_ended).then(|| process.start_time())
    })?
}

/// Ends the process `pid` at once.
pub fn kill(pid: u32) {
    look_up(pid, Process::kill);
}

/// Ends the process `pid` and its descendants at once.
pub fn kill_tree(pid: u32) {
    let descendants = descendants(pid, None, &|_| false);
    [pid].into_iter().chain(descendants).for_each(kill);
}

#[cfg(unix)]
#[test]
fn a_process_is_within_its_parent_and_not_the_other_way_round() {
    let (own, parents) = (std::process::id(), std::os::unix::process::parent_id());
    assert_eq!(parent(), Some(parents));
    assert!(is_within(own, parents) && !is_within(parents, own));
}

//! Telling which Claude a process belongs to.

use std::ffi::OsString;
use std::process::Command;

use switch_types::{Env, vars};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// Reads one process, which costs a thousandth of reading them all.
fn look_up(system: &mut System, pid: u32) -> Option<&Process> {
    let (pid, details) = (Pid::from_u32(pid), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    system.process(pid)
}

/// The pids from `pid`'s parent upwards.
fn ancestors(mut pid: u32) -> impl Iterator<Item = u32> {
    let mut system = System::new().ok();
    let parents = std::iter::from_fn(move || {
        pid = look_up(system.as_mut()?, pid)?.parent()?.as_u32();
        Some(pid)
    });
    // Windows keeps a dead parent's pid, and its reuse can close a circle.
    parents.take(64)
}

/// Whether `pid` is `ancestor` or runs below it.
pub fn is_within(pid: u32, ancestor: u32) -> bool {
    pid == ancestor || ancestors(pid).any(|parent| parent == ancestor)
}

/// The pid of the Claude that this process runs inside, if `env` names one and it is still above us.
pub fn enclosing_claude(env: &Env) -> Option<u32> {
    let pid = env.text(vars::CLAUDE_PID)?.parse().ok()?;
    ancestors(std::process::id()).any(|parent| parent == pid).then_some(pid)
}

/// The pid of the process that started this one.
pub fn parent() -> Option<u32> {
    ancestors(std::process::id()).next()
}

/// Whether the process `pid` has been stopped, as by Ctrl+Z.
pub fn is_stopped(pid: u32) -> bool {
    let Ok(mut system) = System::new() else { return false };
    look_up(&mut system, pid).is_some_and(|process| process.status() == ProcessStatus::Stop)
}

/// When the process `pid` started, in seconds since 1970, if it is running.
pub(crate) fn start_time(pid: u32) -> Option<u64> {
    Some(look_up(&mut System::new().ok()?, pid)?.start_time())
}

/// Ends the process `pid` at once.
pub(crate) fn kill(pid: u32) {
    if let Ok(mut system) = System::new() {
        look_up(&mut system, pid).map(Process::kill);
    }
}

/// Ends the process `pid` and its descendants at once.
pub fn kill_tree(pid: u32) {
    let Ok(mut system) = System::new() else { return };
    let details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
    let mut spared: Vec<_> = system.processes().values().collect();
    let mut next: Vec<_> = spared.extract_if(.., |it| it.pid().as_u32() == pid).collect();
    while let Some(parent) = next.pop() {
        parent.kill();
        next.extend(spared.extract_if(.., |it| {
            it.parent() == Some(parent.pid()) && it.start_time() >= parent.start_time()
        }));
    }
}

/// The shell that Claude runs a statusline with, ready for the command as its last argument.
pub fn shell(env: &Env) -> Command {
    let git_bash = || {
        let beside_git = || {
            let git = which::which_in_global("git", env.get(vars::PATH)).ok()?.next()?;
            git.ancestors().map(|dir| dir.join(r"bin\bash.exe")).find(|bash| bash.is_file())
        };
        env.get(vars::CLAUDE_CODE_GIT_BASH_PATH).map(Into::into).or_else(beside_git)
    };
    let sh = if cfg!(windows) { git_bash() } else { Some("/bin/sh".into()) };
    let flags: &[_] = if sh.is_some() { &["-c"] } else { &["-NoProfile", "-Command"] };
    let mut shell = Command::new(sh.unwrap_or_else(|| "powershell".into()));
    shell.args(flags);
    shell
}

/// Whether a command line is that of Claude's background daemon, which serves other terminals too.
pub fn is_daemon(command_line: &[OsString]) -> bool {
    command_line.iter().skip(1).take(2).any(|word| word == "daemon")
}

#[cfg(unix)]
#[test]
fn a_parent_encloses_and_a_stranger_does_not() {
    let inside =
        |pid: u32| enclosing_claude(&Env::default().with(vars::CLAUDE_PID, pid.to_string()));
    let parent = std::os::unix::process::parent_id();
    assert_eq!(inside(parent), Some(parent));
    assert_eq!(inside(std::process::id()), None);
    assert!(!is_within(parent, std::process::id()));
}

//! Finding and ending the processes that a test started, and no others.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use crate::{DEADLINE, Must};

fn look_at(which: ProcessesToUpdate<'_>) -> System {
    let mut system = System::new().must();
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    system
}

fn alive(process: &Process) -> bool {
    !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
}

/// Whether `pid` is a process that has not exited. A zombie has.
pub fn is_running(pid: u32) -> bool {
    let pid = Pid::from_u32(pid);
    look_at(ProcessesToUpdate::Some(&[pid])).process(pid).is_some_and(alive)
}

/// Sends `signal` to a process that the test started.
#[track_caller]
pub fn signal(pid: u32, signal: Signal) {
    let pid = Pid::from_u32(pid);
    let system = look_at(ProcessesToUpdate::Some(&[pid]));
    let sent = system.process(pid).and_then(|process| process.kill_with(signal));
    assert_eq!(sent, Some(true), "could not send {signal} to {pid}");
}

/// The code that a shell would report: 128 + N after signal N.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}

/// A variable with a random value. Descendants inherit it, so it finds them even once they have
/// left their parent, process group and session.
#[derive(Clone, Debug)]
pub(crate) struct Brand {
    pub(crate) name: &'static str,
    pub(crate) value: String,
}

impl Brand {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, value: format!("{:x}-{:x}", std::process::id(), fastrand::u64(..)) }
    }

    /// The live processes that carry the brand, or descend from one that does.
    fn find(&self) -> (System, Vec<Pid>) {
        let mut system = look_at(ProcessesToUpdate::All);
        let me = system.process(Pid::from_u32(std::process::id()));
        let born = me.map_or(0, Process::start_time);
        let younger = system.processes().values().filter(|p| p.start_time() >= born && alive(p));
        let (mut found, mut rest): (Vec<Pid>, Vec<Pid>) =
            (vec![], younger.map(Process::pid).collect());
        let environment =
            ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&rest), false, environment);
        let brand = OsString::from(format!("{}={}", self.name, self.value));
        let ours = |process: &Process, found: &[Pid]| {
            process.environ().contains(&brand)
                || process.parent().is_some_and(|p| found.contains(&p))
        };
        while let Some(at) =
            rest.iter().position(|pid| system.process(*pid).is_some_and(|p| ours(p, &found)))
        {
            found.push(rest.swap_remove(at));
        }
        (system, found)
    }

    pub(crate) fn pids(&self) -> Vec<u32> {
        self.find().1.into_iter().map(Pid::as_u32).collect()
    }

    /// Looks again after each round, since one of them may have forked meanwhile.
    pub(crate) fn end_all(&self) {
        let start = Instant::now();
        while start.elapsed() < DEADLINE {
            let (system, found) = self.find();
            if found.is_empty() {
                return;
            }
            for process in found.into_iter().filter_map(|pid| system.process(pid)) {
                process.kill();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

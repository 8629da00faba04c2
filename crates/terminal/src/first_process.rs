//! Being process 1, as a container's command is.
//!
//! Linux makes that process the parent of every orphan, which stays a zombie until it is waited for.
//! A program that waits for its own children cannot also wait for any child, so process 1 starts the
//! program again below itself, and does nothing but wait and pass signals on.

/// If this is process 1, runs the same command line as a child until that ends, and gives its exit
/// code. Otherwise, or if the child cannot be started, the caller is to go on by itself.
///
/// Call it first in `main`, while there is only one thread.
pub fn serve_as_first_process() -> Option<i32> {
    #[cfg(target_os = "linux")]
    if std::process::id() == 1 {
        return linux::serve();
    }
    None
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
mod linux {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus};
    use std::{env, mem, ptr};

    use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, pid_t};

    use crate::Exit;

    const AWAITED: [libc::c_int; 8] =
        [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH];

    pub(super) fn serve() -> Option<i32> {
        let mut words = env::args_os();
        let mut command = Command::new(env::current_exe().ok()?);
        command.arg0(words.next()?).args(words);
        // SAFETY: the default action runs no code. Without it no child can be waited for.
        unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
        let child = command.spawn().ok()?.id().cast_signed();

        // SAFETY: all zeroes is a valid set, and each call is given valid local arguments.
        let awaited = unsafe {
            let mut awaited = mem::zeroed();
            libc::sigemptyset(&mut awaited);
            for signal in AWAITED {
                libc::sigaddset(&mut awaited, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &awaited, ptr::null_mut());
            awaited
        };
        loop {
            if let Some(status) = reap(child) {
                return Some(Exit::from(status).code());
            }
            pass_on_next(&awaited, child);
        }
    }

    /// Collects every process that has ended, and gives the status of `child` if it is among them.
    fn reap(child: pid_t) -> Option<ExitStatus> {
        loop {
            let mut status = 0;
            // SAFETY: `status` is a valid place to write to.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                ended if ended == child => return Some(ExitStatus::from_raw(status)),
                1.. => {}
                _ => return None,
            }
        }
    }

    /// Waits for one of the `awaited` signals, and gives it to `child` if it was meant for that.
    fn pass_on_next(awaited: &libc::sigset_t, child: pid_t) {
        // SAFETY: all zeroes is a valid `siginfo_t`, and the calls are given valid local arguments.
        unsafe {
            let mut details: libc::siginfo_t = mem::zeroed();
            let signal = libc::sigwaitinfo(awaited, &mut details);
            // A terminal signals our whole process group, but hangs up on the session's leader alone.
            let has_reached_it = details.si_code == libc::SI_KERNEL && signal != SIGHUP;
            if signal > 0 && signal != SIGCHLD && !has_reached_it {
                libc::kill(child, signal);
            }
        }
    }
}

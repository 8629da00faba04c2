//! The small process between the owner and the child.
//!
//! A child that led its own session could not be suspended: the system discards SIGTSTP for a
//! process group with no parent in the session. So this process leads it, and reports each stop and
//! the exit over a socket. When that socket closes the owner is dead, and the leader ends the child.
//!
//! It is a fork of a threaded process and never calls `exec`, so everything here is
//! async-signal-safe: system calls only, with no allocation, lock or panic.
#![expect(unsafe_code)]

use std::ffi::c_int;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGKILL, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU, pid_t};

use super::signals;
use crate::sequences::RESET_UNSEEN;

/// How long a child has between SIGHUP and SIGKILL.
const GRACE: Duration = Duration::from_secs(3);

/// How long the program behind a wrapper script may go on after SIGTERM has ended that script.
const TIDYING_UP: Duration = Duration::from_secs(2);

// The session leader's descriptors. It has no others.
const SLAVE: RawFd = 0;
const OUTER: RawFd = 1;
const LINK: RawFd = 2;
const WOKEN: RawFd = 3;
const WAKE: RawFd = 4;

/// Makes `command` start as a session leader whose child is the program.
///
/// The leader writes native-endian `i32`s to `link`: the program's pid, then each wait status.
/// A byte sent to it is a request to hang up. Both descriptors must stay open until the spawn.
pub(super) fn interpose(command: &mut Command, link: RawFd, slave: Option<RawFd>) {
    // SAFETY: `split` is async-signal-safe, and runs in the new process only.
    unsafe { command.pre_exec(move || split(link, slave)) };
}

/// Returns only in the process that is to become the program.
fn split(link: RawFd, slave: Option<RawFd>) -> io::Result<()> {
    // SAFETY: system calls with valid local arguments, in a process that has just this thread.
    unsafe {
        // The owner's handlers must not run here, and nothing but SIGKILL should end the leader.
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut before);
        if let Some(slave) = slave {
            check(libc::setsid())?;
            check(libc::ioctl(slave, libc::TIOCSCTTY as _, 0))?;
        }
        let child = check(libc::fork())?;
        if child != 0 {
            lead(child, link, slave);
        }

        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL as libc::c_ulong);
        if let Some(slave) = slave {
            check(libc::setpgid(0, 0))?;
            check(libc::tcsetpgrp(slave, libc::getpid()))?;
            // A stream that was redirected, such as `2>log`, stays so.
            for stream in (0..3).filter(|&stream| libc::isatty(stream) == 1) {
                check(libc::dup2(slave, stream))?;
            }
            for signal in [SIGTSTP, SIGTTIN, SIGTTOU] {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        for signal in signals::ENDING {
            if signals::disposition(signal) != libc::SIG_IGN {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
    Ok(())
}

fn lead(child: pid_t, link: RawFd, slave: Option<RawFd>) -> ! {
    let on_pty = slave.is_some();
    let job = if on_pty { -child } else { child };
    settle_in(link, slave);
    report(child);

    let mut kill_at = None;
    let mut killed = false;
    let status = loop {
        match next_status(child) {
            Some(status) if !libc::WIFSTOPPED(status) => break status,
            Some(status) if on_pty => report(status),
            // The shell watches the owner, and would not notice a child that stops only itself.
            Some(status) if libc::WSTOPSIG(status) == SIGTSTP => drop(kill(0, SIGTSTP)),
            Some(_) => {}
            None if kill_at.is_some_and(|time| Instant::now() >= time) && !killed => {
                killed = true;
                kill(job, SIGKILL);
                kill(child, SIGKILL);
            }
            None if kill_at.is_some() => nap(),
            None => {
                if let Some(owner_died) = sleep() {
                    kill_at = Instant::now().checked_add(GRACE);
                    kill(job, SIGHUP);
                    kill(job, SIGCONT);
                    if owner_died && on_pty {
                        reset_outer_modes();
                    }
                }
            }
        }
    };

    // A wrapper script dies of SIGHUP even if the program behind it does not.
    if let Some(time) = kill_at.filter(|_| on_pty) {
        while kill(job, 0) {
            if Instant::now() >= time {
                kill(job, SIGKILL);
                break;
            }
            nap();
        }
    } else if on_pty && libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == SIGTERM {
        // Our exit would take the terminal from that program. macOS even revokes its descriptors.
        let since = Instant::now();
        while kill(job, 0) && since.elapsed() < TIDYING_UP {
            nap();
        }
    }
    // SAFETY: system calls without pointers.
    unsafe {
        if on_pty {
            // Our exit hangs up on the foreground, and a shell would leave the child's jobs alone.
            libc::tcsetpgrp(SLAVE, libc::getpid());
        }
        report(status);
        libc::_exit(0)
    }
}

/// Lets go of all that is the owner's, such as its locks and sockets, and listens for SIGCHLD.
fn settle_in(link: RawFd, slave: Option<RawFd>) {
    extern "C" fn on_child(_: c_int) {
        // SAFETY: one byte from a static, to a pipe that does not block.
        unsafe { libc::write(WAKE, c"".as_ptr().cast(), 1) };
    }
    // SAFETY: system calls with valid local arguments. No Rust value that owns one of the closed
    // descriptors is used or dropped again, because the session leader never returns.
    unsafe {
        libc::dup2(slave.unwrap_or(link), SLAVE);
        if slave.is_none() || libc::isatty(OUTER) != 1 {
            libc::dup2(link, OUTER);
        }
        libc::dup2(link, LINK);
        close_from(WOKEN);
        // A new pipe takes the lowest free numbers, which are WOKEN and WAKE.
        libc::pipe([0; 2].as_mut_ptr());
        libc::fcntl(WAKE, libc::F_SETFL, libc::O_NONBLOCK);
        libc::chdir(c"/".as_ptr());
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_NAME, c"session-leader".as_ptr());

        libc::signal(SIGCHLD, on_child as extern "C" fn(c_int) as libc::sighandler_t);
        let mut only = mem::zeroed();
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, SIGCHLD);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
    }
}

/// # Safety
///
/// Nothing may use the descriptors afterwards.
unsafe fn close_from(first: RawFd) {
    // SAFETY: the caller gives the descriptors up, and these calls take no pointers.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, first, c_int::MAX, 0) == 0 {
            return;
        }
        for fd in first..libc::getdtablesize().min(65536) {
            libc::close(fd);
        }
    }
}

fn next_status(child: pid_t) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: `status` is a valid place to write to.
    let changed = unsafe { libc::waitpid(child, &mut status, libc::WNOHANG | libc::WUNTRACED) };
    (changed == child).then_some(status)
}

/// Waits for news. If it is time to hang up, says whether that is because the owner died.
fn sleep() -> Option<bool> {
    let mut polled = [LINK, WOKEN].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    let mut buffer = [0_u8; 64];
    // SAFETY: each buffer is passed with its length.
    unsafe {
        libc::poll(polled.as_mut_ptr(), 2, -1);
        let mut read = |fd| libc::read(fd, buffer.as_mut_ptr().cast(), buffer.len());
        let [link, woken] = polled.map(|entry| entry.revents != 0);
        if woken {
            read(WOKEN);
        }
        link.then(|| read(LINK) <= 0)
    }
}

/// Sleeps briefly, or until the child changes state. Only used while the child is ending.
fn nap() {
    // SAFETY: an empty list.
    unsafe { libc::poll(ptr::null_mut(), 0, 20) };
}

/// The owner can no longer do it, and the child's own attempt would go nowhere.
fn reset_outer_modes() {
    // SAFETY: a static, passed with its length.
    unsafe {
        // SIGALRM interrupts the write if the terminal is not taking output.
        extern "C" fn interrupt(_: c_int) {}
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = interrupt as extern "C" fn(c_int) as libc::sighandler_t;
        libc::sigaction(libc::SIGALRM, &action, ptr::null_mut());
        libc::sigaddset(&mut action.sa_mask, libc::SIGALRM);
        libc::sigprocmask(libc::SIG_UNBLOCK, &action.sa_mask, ptr::null_mut());
        libc::alarm(1);
        libc::write(OUTER, RESET_UNSEEN.as_ptr().cast(), RESET_UNSEEN.len());
        libc::close(OUTER);
    }
}

fn report(number: i32) {
    // SAFETY: a local, passed with its length.
    unsafe { libc::write(LINK, ptr::from_ref(&number).cast(), size_of::<i32>()) };
}

/// Returns whether there was a process to signal.
fn kill(target: pid_t, signal: c_int) -> bool {
    // SAFETY: a system call without pointers.
    unsafe { libc::kill(target, signal) == 0 }
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

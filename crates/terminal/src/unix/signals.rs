//! The signals that the owner's process receives, and suspending it.
#![expect(unsafe_code)]

use std::ffi::c_int;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{io, mem, ptr};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::wait::Bell;

pub(super) const ENDING: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

pub(super) struct Received {
    pub(super) signal: c_int,
    /// It may have come from Ctrl+C or Ctrl+\. Only Linux can rule that out.
    pub(super) from_keyboard: bool,
}

/// Catches signals for as long as it lives, and rings a bell for each.
pub(super) struct Signals(SignalDelivery<UnixStream, WithRawSiginfo>);

impl Signals {
    pub(super) fn catch(bell: &Bell) -> io::Result<Self> {
        if disposition(SIGCHLD) == libc::SIG_IGN {
            // SAFETY: the default action runs no code. Without it no child can be waited for.
            unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
        }
        let uncaught = uncaught();
        // What `nohup` or a shell told us to ignore stays ignored, and so it is for the child.
        let ending = ENDING.into_iter().filter(|&signal| disposition(signal) != libc::SIG_IGN);
        let (listener, ringer) = (bell.listener.try_clone()?, bell.ringer.try_clone()?);
        let signals = ending.chain([SIGWINCH, SIGCONT]);
        let delivery = SignalDelivery::with_pipe(listener, ringer, WithRawSiginfo, signals)?;
        uncaught.store(false, Ordering::SeqCst);
        Ok(Self(delivery))
    }

    /// Silences the bell and returns what has arrived.
    pub(super) fn take(&mut self) -> Vec<Received> {
        let received = |info: libc::siginfo_t| {
            #[cfg(target_os = "linux")]
            let by_system = info.si_code == libc::SI_KERNEL;
            #[cfg(not(target_os = "linux"))]
            let by_system = true;
            let signal = info.si_signo;
            Received { signal, from_keyboard: by_system && matches!(signal, SIGINT | SIGQUIT) }
        };
        self.0.pending().map(received).collect()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        uncaught().store(true, Ordering::SeqCst);
    }
}

/// While this is true, the ending signals end the process as they did before the first terminal.
/// signal-hook never removes a handler, so they would otherwise be ignored from then on.
fn uncaught() -> &'static AtomicBool {
    static UNCAUGHT: OnceLock<Arc<AtomicBool>> = OnceLock::new();
    UNCAUGHT.get_or_init(|| {
        let flag = Arc::new(AtomicBool::new(true));
        for signal in ENDING.into_iter().filter(|&signal| disposition(signal) == libc::SIG_DFL) {
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag));
        }
        flag
    })
}

/// Async-signal-safe.
pub(super) fn disposition(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// Stops our whole job with `signal`, and returns once it runs again. That is at once if no shell
/// is there to continue it, because the system then discards the signal.
pub(super) fn stop_job(signal: c_int) {
    // SAFETY: the sets are valid and local, and the thread's mask is put back.
    unsafe {
        let (mut only, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        // Another thread may take the job's signal and leave this one running a little longer, so
        // it gets one of its own. SIGCONT discards whichever of the two is left.
        libc::pthread_sigmask(libc::SIG_BLOCK, &only, &mut before);
        libc::raise(signal);
        libc::kill(0, signal);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
    }
}

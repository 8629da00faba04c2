//! The signals that the owner's process receives, and suspending it.
#![expect(unsafe_code)]

use std::ffi::c_int;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{io, mem, ptr};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use super::helpers::Witness;
use super::wait::Bell;

pub(super) const ENDING: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

pub(super) struct Received {
    pub(super) signal: c_int,
    /// It is a SIGINT or SIGQUIT that went to our process group, as from Ctrl+C or Ctrl+\.
    pub(super) reached_child: bool,
}

/// Catches signals for as long as it lives, and rings a bell for each.
pub(super) struct Signals {
    delivery: SignalDelivery<UnixStream, SignalOnly>,
    witness: Option<Witness>,
}

impl Signals {
    /// `shares_keyboard` says that the children run in our process group, on a terminal.
    pub(super) fn catch(bell: &Bell, shares_keyboard: bool) -> io::Result<Self> {
        if disposition(SIGCHLD) == libc::SIG_IGN {
            // SAFETY: the default action runs no code. Without it no child can be waited for.
            unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
        }
        let uncaught = uncaught();
        // What `nohup` or a shell told us to ignore stays ignored, and so it is for the child.
        let ending = ENDING.into_iter().filter(|&signal| disposition(signal) != libc::SIG_IGN);
        let (listener, ringer) = (bell.listener.try_clone()?, bell.ringer.try_clone()?);
        let signals = ending.chain([SIGWINCH, SIGCONT]);
        let delivery = SignalDelivery::with_pipe(listener, ringer, SignalOnly, signals)?;
        uncaught.store(false, Ordering::SeqCst);
        Ok(Self { delivery, witness: shares_keyboard.then(Witness::start).transpose()? })
    }

    /// Silences the bell and returns what has arrived.
    pub(super) fn take(&mut self) -> Vec<Received> {
        let signals: Vec<_> = self.delivery.pending().collect();
        let is_typable = |signal| matches!(signal, SIGINT | SIGQUIT);
        let to_group = signals.iter().any(|&signal| is_typable(signal))
            && self.witness.as_mut().is_some_and(Witness::was_signalled);
        if to_group {
            self.witness = Witness::start().ok();
        }
        let received = |signal| Received { signal, reached_child: to_group && is_typable(signal) };
        signals.into_iter().map(received).collect()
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

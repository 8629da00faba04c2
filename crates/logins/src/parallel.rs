//! Asking Claude about several accounts at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use switch_registry::Account;

/// Each question starts a whole Claude Code, of some hundred megabytes.
const AT_ONCE: usize = 8;

/// Calls `ask` for a few of `accounts` at a time, and `answered` on this thread as each is done.
pub fn side_by_side<'a, T: Send>(
    accounts: &[&'a Account],
    ask: impl Fn(&Account) -> T + Sync,
    mut answered: impl FnMut(&'a Account, T),
) {
    let taken = AtomicUsize::new(0);
    let (ask, next) = (&ask, &|| accounts.get(taken.fetch_add(1, Ordering::Relaxed)));
    let (sender, answers) = mpsc::channel();
    std::thread::scope(|threads| {
        for sender in vec![sender; accounts.len().min(AT_ONCE)] {
            threads.spawn(move || {
                while let Some(&account) = next() {
                    let _ = sender.send((account, ask(account)));
                }
            });
        }
        answers.into_iter().for_each(|(account, answer)| answered(account, answer));
    });
}

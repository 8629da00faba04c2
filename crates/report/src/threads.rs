//! Sharing a list of files among the processor's cores.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// More would only wait for the disk, and each has buffers of its own.
const MOST: usize = 8;

/// Runs `work` on several threads, whose iterators together give each of `items` once.
pub(crate) fn share<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&mut dyn Iterator<Item = &'a T>) -> io::Result<R> + Sync,
) -> io::Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let run = || work(&mut std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..cores.min(MOST).min(items.len())).map(|_| scope.spawn(run)).collect();
        let own = run();
        let others = others
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.chain([own]).collect()
    })
}

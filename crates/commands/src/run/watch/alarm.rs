//! Waking up when a file changes.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use camino::Utf8PathBuf;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

/// One change is often several writes, which are taken together if they come within this time.
const BURST: Duration = Duration::from_millis(20);

/// Rings when a file in one of its folders is written, created or deleted.
pub(super) struct Alarm {
    /// There is none if the system has run out of them.
    watcher: Option<RecommendedWatcher>,
    rings: Receiver<()>,
    folders: BTreeSet<Utf8PathBuf>,
    /// Some folder could not be watched, so any wait may have missed a change.
    is_deaf: bool,
}

impl Alarm {
    pub(super) fn new() -> Self {
        // One ring says it all, so nothing piles up while the reader stalls.
        let (bell, rings) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = bell.try_send(());
            }
        });
        Self { is_deaf: watcher.is_err(), watcher: watcher.ok(), rings, folders: BTreeSet::new() }
    }

    /// Watches those of `folders` that exist, and no others. Returns true if any is new.
    pub(super) fn watch(&mut self, folders: &[Utf8PathBuf]) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        let wanted: BTreeSet<_> = folders.iter().filter(|it| it.is_dir()).cloned().collect();
        for folder in self.folders.difference(&wanted) {
            // A folder that was deleted is no longer watched anyway.
            let _ = watcher.unwatch(folder.as_std_path());
        }
        for folder in wanted.difference(&self.folders) {
            self.is_deaf |=
                watcher.watch(folder.as_std_path(), RecursiveMode::NonRecursive).is_err();
        }
        let has_new = !wanted.is_subset(&self.folders);
        self.folders = wanted;
        has_new
    }

    /// Waits for no longer than `patience`. Returns true if a file may have changed.
    pub(super) fn wait(&self, patience: Duration) -> bool {
        if self.watcher.is_none() {
            std::thread::sleep(patience);
        } else if self.rings.recv_timeout(patience).is_ok() {
            std::thread::sleep(BURST);
            let _ = self.rings.try_recv();
            return true;
        }
        self.is_deaf
    }
}

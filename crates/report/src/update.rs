//! Reading the transcripts that have changed.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use switch_claude::records::{self, Transcript};
use switch_files::{Lock, stable_hash};

use crate::scan::{Batch, Scanner};
use crate::store::{self, CURSORS, Cursor, Hash, ORGANISATIONS, Store, TOTALS, hash};
use crate::threads;

/// How many records a thread gathers before it writes them.
const BATCH: usize = 4096;

/// The most work that a kill can undo.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// How far an update has come, in bytes of transcripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How many have been read.
    pub done: u64,
    /// How many there are to read.
    pub total: u64,
}

/// Which transcripts to look at.
pub(crate) enum Scope<'a> {
    Histories(&'a [Utf8PathBuf]),
    /// The main transcript of one conversation, in the history that is two folders above it.
    Conversation(&'a Utf8Path),
}

struct Job<'a> {
    history: &'a Utf8Path,
    path: Box<Utf8Path>,
    stamp: Hash,
    /// How many bytes are new.
    size: u64,
}

/// Counts what is new. Returns why each transcript that was left out could not be read.
pub(crate) fn run(
    store: &Store,
    lock: &Lock,
    scope: &Scope<'_>,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> io::Result<Vec<io::Error>> {
    let (mut cursors, mut stored) = (Vec::<Cursor>::new(), 0);
    let mut indices = HashMap::<Hash, usize>::default();
    store.each(CURSORS, |cursor: Cursor| {
        stored += 1;
        match *indices.entry(cursor.file).or_insert(cursors.len()) {
            index if index < cursors.len() => cursors[index] = cursor,
            _ => cursors.push(cursor),
        }
    })?;

    let (mut jobs, mut unreadable, mut is_present) =
        (Vec::new(), Vec::new(), vec![false; cursors.len()]);
    each_file(scope, |history, found| match found {
        Err(error) => unreadable.push(error),
        Ok((path, metadata)) => {
            let stamp = stamp(&metadata);
            let index = indices.get(&hash(path.as_str())).copied();
            let cursor = index.map(|index| cursors[index]).unwrap_or_default();
            if let Some(index) = index {
                is_present[index] = true;
            }
            if cursor.stamp != stamp {
                let size = metadata.len().checked_sub(cursor.offset).unwrap_or(metadata.len());
                jobs.push(Job { history, path: path.into(), stamp, size });
            }
        }
    });
    let present =
        || cursors.iter().zip(&is_present).filter(|(_, is)| **is).map(|(cursor, _)| cursor);
    if matches!(scope, Scope::Histories(_)) && stored > 2 * present().count() + 100 {
        store.replace(lock, CURSORS, present())?;
    }
    if !jobs.is_empty() {
        // The largest first, so that the threads end together.
        jobs.sort_by_key(|job| std::cmp::Reverse(job.size));
        let cursor_of = |file| indices.get(&file).map(|&index| cursors[index]);
        unreadable.extend(read(store, lock, &jobs, &cursor_of, on_progress)?);
    }
    Ok(unreadable)
}

fn each_file<'a>(
    scope: &Scope<'a>,
    mut visit: impl FnMut(&'a Utf8Path, io::Result<(&Utf8Path, Metadata)>),
) {
    match *scope {
        Scope::Histories(histories) => {
            for history in histories {
                records::walk(history, true, &mut |found| visit(history, found));
            }
        }
        Scope::Conversation(main) => {
            let history = main.ancestors().nth(2).unwrap_or(main);
            records::of_conversation(main, &mut |found| visit(history, found));
        }
    }
}

fn stamp(metadata: &Metadata) -> Hash {
    let written =
        metadata.modified().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    stable_hash((metadata.len(), written.unwrap_or_default().as_nanos()))
}

fn read(
    store: &Store,
    lock: &Lock,
    jobs: &[Job<'_>],
    cursor_of: &(dyn Fn(Hash) -> Option<Cursor> + Sync),
    on_progress: &(dyn Fn(Progress) + Sync),
) -> io::Result<Vec<io::Error>> {
    let places = store.places()?.into_values().filter(|it| it.project.is_some()).map(|it| it.key);
    let known: foldhash::HashSet<Hash> =
        places.chain(store.models()?.into_keys().map(Hash::from)).collect();
    let writer = Mutex::new(Writer {
        store,
        lock,
        on_progress,
        progress: Progress { done: 0, total: jobs.iter().map(|job| job.size).sum() },
        unsynced: BTreeMap::new(),
        cursors: Vec::new(),
        checkpoint_at: Instant::now(),
        progress_at: Instant::now(),
    });
    let writer = || -> MutexGuard<'_, _> { writer.lock().unwrap_or_else(PoisonError::into_inner) };
    let unreadable = threads::share(jobs, |jobs| {
        let mut scanner = Scanner::default();
        scanner.known.clone_from(&known);
        let (mut unreadable, mut written_at) = (Vec::new(), Instant::now());
        for job in jobs {
            let Some(transcript) = Transcript::at(job.history, &job.path) else { continue };
            let file = hash(job.path.as_str());
            let cursor = Cursor { file, stamp: job.stamp, ..cursor_of(file).unwrap_or_default() };
            let mut cannot_write = false;
            let mut on_block = |batch: &mut Batch, bytes| {
                let mut writer = writer();
                writer.advance(bytes);
                if batch.requests.len() + batch.cursors.len() < BATCH
                    && written_at.elapsed() < CHECKPOINT_INTERVAL
                {
                    return Ok(());
                }
                written_at = Instant::now();
                writer.write(batch).inspect_err(|_| cannot_write = true)
            };
            match scanner.scan((&transcript, hash(job.history.as_str())), cursor, &mut on_block) {
                Err(error) if cannot_write => return Err(error),
                Err(error) if error.kind() != io::ErrorKind::NotFound => unreadable.push(error),
                _ => {}
            }
        }
        writer().write(&mut scanner.batch)?;
        Ok(unreadable)
    })?;
    writer().checkpoint()?;
    Ok(unreadable.into_iter().flatten().collect())
}

/// What the threads write through, one at a time.
struct Writer<'a> {
    store: &'a Store,
    lock: &'a Lock,
    on_progress: &'a (dyn Fn(Progress) + Sync),
    progress: Progress,
    /// By name, the files that may not be on the disk yet.
    unsynced: BTreeMap<String, File>,
    /// The cursors that wait for those files.
    cursors: Vec<Cursor>,
    checkpoint_at: Instant,
    progress_at: Instant,
}

impl Writer<'_> {
    fn advance(&mut self, bytes: u64) {
        self.progress.done = (self.progress.done + bytes).min(self.progress.total);
        if self.progress_at.elapsed() >= PROGRESS_INTERVAL {
            self.progress_at = Instant::now();
            self.lock.show_progress();
            (self.on_progress)(self.progress);
        }
    }

    /// Writes and empties `batch`. What a record refers to goes before it, and totals come after
    /// their requests, so that a reader meanwhile sees nothing unexplained.
    fn write(&mut self, batch: &mut Batch) -> io::Result<()> {
        let Batch { places, models, names, organisations, totals, mut requests, mut cursors } =
            std::mem::take(batch);
        let store = self.store;
        self.wrote("places", store.add_lines(&places)?)?;
        self.wrote("models", store.add_lines(&models)?)?;
        self.wrote("names", store.add_lines(&names)?)?;
        self.wrote(ORGANISATIONS, store.add(ORGANISATIONS, &organisations)?)?;
        requests.sort_by_key(|request| store::week_of(request.at));
        for week in
            requests.chunk_by(|one, other| store::week_of(one.at) == store::week_of(other.at))
        {
            let table = store::table_of(store::week_of(week[0].at));
            self.wrote(&table, store.add(&table, week)?)?;
        }
        self.wrote(TOTALS, store.add(TOTALS, &totals)?)?;
        self.cursors.append(&mut cursors);
        if self.checkpoint_at.elapsed() >= CHECKPOINT_INTERVAL {
            self.checkpoint()?;
        }
        Ok(())
    }

    fn wrote(&mut self, name: &str, file: Option<File>) -> io::Result<()> {
        /// Well under the 256 open files that macOS allows.
        const MOST_OPEN: usize = 128;
        self.unsynced.extend(file.map(|file| (name.to_owned(), file)));
        if self.unsynced.len() >= MOST_OPEN { self.checkpoint() } else { Ok(()) }
    }

    /// After a power cut, no cursor may be ahead of its records.
    fn checkpoint(&mut self) -> io::Result<()> {
        for file in std::mem::take(&mut self.unsynced).into_values() {
            file.sync_data()?;
        }
        self.store.add(CURSORS, &std::mem::take(&mut self.cursors))?;
        self.checkpoint_at = Instant::now();
        Ok(())
    }
}

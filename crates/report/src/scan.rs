//! Turning the new lines of one transcript into records.

use std::io::{self, Read, Seek, SeekFrom};

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::{HashMap, HashSet};
use fs_err::File;
use switch_claude::project;
use switch_claude::records::{self, Fact, Namer, Record, Tokens, Transcript, Visitor};
use switch_files::stable_hash;

use crate::store::{
    Cursor, Hash, Model, Name, Organisation, Place, Request, Time, Totals, hash, short_hash,
};

/// In characters. A title is the one text that is kept, and is never meant to be a message.
const LONGEST_TITLE: usize = 200;

/// What has been read and not yet written.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) places: Vec<Place>,
    pub(crate) models: Vec<Model>,
    pub(crate) names: Vec<Name>,
    pub(crate) organisations: Vec<Organisation>,
    pub(crate) totals: Vec<Totals>,
    pub(crate) requests: Vec<Request>,
    /// Of the transcripts that are wholly in this batch or an earlier one.
    pub(crate) cursors: Vec<Cursor>,
}

/// One thread's reader, with what it remembers from one transcript to the next.
#[derive(Default)]
pub(crate) struct Scanner {
    pub(crate) batch: Batch,
    /// The keys of the places and models that need not be written again.
    pub(crate) known: HashSet<Hash>,
    buffer: Vec<u8>,
    projects: HashMap<(String, String), Utf8PathBuf>,
}

impl Scanner {
    /// Reads `transcript`, of the history with this hash, from `cursor`. `on_block` is given the
    /// batch and a count of bytes as it goes.
    pub(crate) fn scan(
        &mut self,
        (transcript, history): (&Transcript<'_>, Hash),
        mut cursor: Cursor,
        on_block: &mut dyn FnMut(&mut Batch, u64) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut file = File::open(transcript.path)?;
        // Claude sometimes takes lines out again.
        if cursor.offset == 0 || proof(&mut file, cursor.offset)? != cursor.proof {
            cursor = Cursor {
                file: cursor.file,
                stamp: cursor.stamp,
                is_between_runs: true,
                ..Cursor::default()
            };
            file.rewind()?;
            self.batch.names.push(Name {
                id: transcript.conversation.to_owned(),
                history,
                title: None,
            });
        }
        let mut buffer = std::mem::take(&mut self.buffer);
        let mut scan = Scan {
            scanner: self,
            transcript,
            history,
            own: hash(transcript.conversation),
            cursor,
            settled: cursor,
            on_block,
            originals: HashSet::default(),
            calls: HashMap::default(),
            last_place: None,
            last_model: (String::new(), 0),
        };
        records::read(&mut file, cursor.offset, &mut buffer, &mut scan)?;
        let settled = Cursor { proof: proof(&mut file, scan.settled.offset)?, ..scan.settled };
        self.batch.cursors.push(settled);
        self.buffer = buffer;
        Ok(())
    }
}

/// The hash of the bytes just before `offset`.
fn proof(file: &mut File, offset: u64) -> io::Result<Hash> {
    const LENGTH: u64 = 1024;
    let mut bytes = Vec::with_capacity(LENGTH as usize);
    file.seek(SeekFrom::Start(offset.saturating_sub(LENGTH)))?;
    file.take(offset.min(LENGTH)).read_to_end(&mut bytes)?;
    Ok(stable_hash(bytes))
}

struct Scan<'a> {
    scanner: &'a mut Scanner,
    transcript: &'a Transcript<'a>,
    history: Hash,
    /// The transcript's conversation.
    own: Hash,
    cursor: Cursor,
    /// The cursor after the last line that has its line break.
    settled: Cursor,
    on_block: &'a mut dyn FnMut(&mut Batch, u64) -> io::Result<()>,
    /// The other conversations that have been named.
    originals: HashSet<Hash>,
    /// The model of each request beside the conversation that has had no answer yet.
    calls: HashMap<Hash, u32>,
    /// The last folder and the key of its place, while the login stays the same.
    last_place: Option<(String, Hash)>,
    last_model: (String, u32),
}

impl Visitor for Scan<'_> {
    fn wants(&self, kind: &[u8]) -> bool {
        records::may_be_fact(kind) || (self.cursor.is_between_runs && self.cursor.has_totals)
    }

    fn line(&mut self, _: &[u8], line: &[u8]) {
        let Some(Record { fact, at, conversation, cwd }) = Record::parse(line) else { return };
        let at = at.map(|at| at.as_millisecond());
        if let Some(at) = at {
            self.note_time(at);
        }
        let seen = (at, conversation.as_deref(), cwd.as_deref());
        match fact {
            Fact::Reply { id, model, tokens, is_fast } if tokens != Tokens::default() => {
                let flags = if is_fast { Request::FAST } else { 0 };
                let model = self.model(&model);
                self.add(
                    Request { key: stable_hash(id), model, flags, tokens, ..Request::default() },
                    seen,
                );
            }
            // A fork's copy may have lost its figures, and still shows that this is a fork.
            Fact::Reply { .. } => {
                let original = self.conversation(seen.1);
                self.note_copy(original, at.unwrap_or(0));
            }
            Fact::CallSent { call, model } => {
                self.cursor.call_model = self.model(&model);
                self.calls.insert(hash(&call), self.cursor.call_model);
            }
            Fact::CallAnswered { call, id, tokens, is_compaction } => {
                let model = self.calls.remove(&hash(&call)).unwrap_or(self.cursor.call_model);
                let flags = if is_compaction { Request::COMPACTION } else { 0 };
                self.add(
                    Request { key: hash(&id), model, flags, tokens, ..Request::default() },
                    seen,
                );
            }
            Fact::Organisation(id) => self.change_organisation(hash(&id), at),
            Fact::Owner(id) if hash(&id) != self.cursor.owner => {
                self.cursor.owner = hash(&id);
                self.last_place = None;
            }
            Fact::Compacted => {
                self.cursor.run.compactions += 1;
                self.cursor.run.last = self.cursor.run.last.max(at.unwrap_or(0));
            }
            Fact::Totals { began, models } if self.transcript.is_main => {
                self.end_run(began, models)
            }
            Fact::Title(namer, title) if self.transcript.is_main => self.name(namer, &title),
            _ => {}
        }
    }

    fn reached(&mut self, offset: u64) -> io::Result<()> {
        let read = offset - self.cursor.offset;
        self.cursor.offset = offset;
        self.settled = self.cursor;
        (self.on_block)(&mut self.scanner.batch, read)
    }
}

impl Scan<'_> {
    /// The first time after Claude's totals begins the next run.
    fn note_time(&mut self, at: Time) {
        let Cursor { is_between_runs, has_totals, run, .. } = &mut self.cursor;
        if !std::mem::take(is_between_runs) {
            return;
        }
        run.from = at.max(run.last + 1);
        run.last = run.from;
        run.first = 0;
        run.compactions = 0;
        if *has_totals {
            self.scanner.batch.totals.push(Totals {
                conversation: self.own,
                run: *run,
                ..Totals::default()
            });
        }
    }

    fn note_copy(&mut self, original: Hash, at: Time) {
        let run = &mut self.cursor.run;
        if original != self.own && at >= run.copied_until {
            run.copied_until = at;
            run.copied_from = original;
            run.compactions = 0;
        }
    }

    fn add(
        &mut self,
        mut request: Request,
        (at, conversation, cwd): (Option<Time>, Option<&str>, Option<&str>),
    ) {
        let Some(at) = at else { return };
        request.at = at;
        request.conversation = self.conversation(conversation);
        request.place = self.place(cwd.unwrap_or_default());
        if !self.transcript.is_main {
            request.flags |= Request::ASIDE;
        }
        if request.conversation == self.own {
            let run = &mut self.cursor.run;
            run.first = if run.first == 0 { at } else { run.first };
            run.last = run.last.max(at);
        } else {
            request.flags |= Request::COPY;
            self.note_copy(request.conversation, at);
        }
        self.cursor.run.place = request.place;
        match self.scanner.batch.requests.last_mut() {
            Some(last) if last.key == request.key => last.absorb(&request),
            _ => self.scanner.batch.requests.push(request),
        }
    }

    fn conversation(&mut self, id: Option<&str>) -> Hash {
        let Some(id) = id.filter(|id| *id != self.transcript.conversation) else { return self.own };
        if self.originals.insert(hash(id)) {
            self.scanner.batch.names.push(Name {
                id: id.to_owned(),
                history: self.history,
                title: None,
            });
        }
        hash(id)
    }

    fn model(&mut self, id: &str) -> u32 {
        if self.last_model.0 != id || self.last_model.1 == 0 {
            let name = records::plain_model(id);
            self.last_model = (id.to_owned(), short_hash(name));
            if self.scanner.known.insert(self.last_model.1.into()) {
                self.scanner.batch.models.push(Model(name.to_owned()));
            }
        }
        self.last_model.1
    }

    fn place(&mut self, cwd: &str) -> Hash {
        if let Some((last, key)) = &self.last_place
            && last == cwd
        {
            return *key;
        }
        let Scanner { projects, known, batch, .. } = self.scanner;
        let folder = self.transcript.folder;
        let project = projects.entry((folder.to_owned(), cwd.to_owned()));
        let project = project.or_insert_with(|| project_of(cwd.into(), folder));
        let (history, Cursor { organisation, owner, .. }) = (self.history, self.cursor);
        let key = stable_hash((project.as_str(), history, organisation, owner));
        if known.insert(key) {
            let project = (!cwd.is_empty()).then(|| project.clone());
            batch.places.push(Place { key, project, history, organisation, owner });
        }
        self.last_place = Some((cwd.to_owned(), key));
        key
    }

    fn change_organisation(&mut self, id: Hash, at: Option<Time>) {
        self.cursor.organisation = id;
        self.last_place = None;
        if self.transcript.is_main {
            let at = at.unwrap_or(self.cursor.run.last + 1);
            self.scanner.batch.organisations.push(Organisation { conversation: self.own, at, id });
        }
    }

    fn end_run(&mut self, began: Time, models: Vec<(String, Tokens, f64)>) {
        let (conversation, mut run) = (self.own, self.cursor.run);
        run.last = run.last.max(began).max(run.copied_until + 1);
        let mut all = Vec::<Totals>::new();
        for (model, tokens, dollars) in models {
            let model = self.model(&model);
            // One model can be there under two names.
            match all.iter_mut().find(|it| it.model == model) {
                Some(same) => {
                    same.tokens += tokens;
                    same.dollars += dollars;
                }
                None => all.push(Totals { conversation, run, began, model, tokens, dollars }),
            }
        }
        self.scanner.batch.totals.append(&mut all);
        self.cursor.is_between_runs = true;
        self.cursor.has_totals = true;
    }

    fn name(&mut self, namer: Namer, title: &str) {
        let last = &mut self.cursor.titles[usize::from(namer == Namer::User)];
        if std::mem::replace(last, short_hash(title)) != short_hash(title) {
            let (id, history) = (self.transcript.conversation.to_owned(), self.history);
            let title = Some((namer, title.chars().take(LONGEST_TITLE).collect()));
            self.scanner.batch.names.push(Name { id, history, title });
        }
    }
}

/// The project that work in `cwd` belongs to, in a conversation that is filed under `folder`.
fn project_of(cwd: &Utf8Path, folder: &str) -> Utf8PathBuf {
    let made_by_claude = cwd.ancestors().filter_map(project::made_by_claude).last();
    let cwd = made_by_claude.map_or(cwd, |(project, _)| project);
    // Outside git, a `cd` into a subfolder must not make another project.
    let start = cwd.ancestors().find(|dir| project::folder_name(dir) == folder).unwrap_or(cwd);
    let in_git =
        [cwd, start].into_iter().find(|dir| dir.is_dir() && project::work_tree(dir).is_some());
    in_git.map_or_else(|| start.to_owned(), project::root)
}

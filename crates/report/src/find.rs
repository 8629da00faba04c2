//! Searching titles and prompts. They are read from the transcripts, since the ledger has no text.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use memchr::memmem::Finder;
use switch_claude::project;
use switch_claude::records::{self, Fact, Namer, Record, Said, Transcript, Visitor};
use switch_registry::StateDir;

use crate::seats::Seats;
use crate::senders::Senders;
use crate::store::{Place, Store, hash};
use crate::{Sender, threads};

/// How many bytes of a long line are kept before the match, and in all.
const BEFORE: usize = 40;
const LONGEST: usize = 240;

/// A conversation that has the words.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// Its id.
    pub conversation: String,
    /// Its title.
    pub title: Option<String>,
    /// The account that it was last on, if that is known.
    pub account: Option<Sender>,
    /// The folder to resume it in.
    pub folder: Option<Utf8PathBuf>,
    /// Its transcript.
    pub transcript: Utf8PathBuf,
    /// The time of the latest prompt that has the words, or of the last prompt if only the title does.
    pub at: Timestamp,
    /// The line of that prompt which has most of them, or the title. A long one is cut.
    pub line: String,
    /// How many of its prompts have the words.
    pub prompts: usize,
}

pub(crate) fn run(
    (state, store, seats): (&StateDir, &Store, &Seats),
    histories: &[Utf8PathBuf],
    words: &[String],
) -> io::Result<(Vec<Hit>, Vec<io::Error>)> {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    for history in histories {
        records::walk(history, false, &mut |found| match found {
            Ok((path, metadata)) => {
                files.push((history, Box::<Utf8Path>::from(path), metadata.len()))
            }
            Err(error) => unreadable.push(error),
        });
    }
    files.sort_by_key(|(_, _, size)| std::cmp::Reverse(*size));
    let words: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
    let found = threads::share(&files, |files| {
        let mut buffer = Vec::new();
        let search = |(history, path, _): &(&Utf8PathBuf, Box<Utf8Path>, u64)| {
            search(history, path, &words, &mut buffer).transpose()
        };
        Ok(Vec::from_iter(files.filter_map(search)))
    })?;

    let mut senders = Senders::new(state, store, seats)?;
    senders.read_journal(drop)?;
    let mut hits = Vec::new();
    for found in found.into_iter().flatten() {
        match found {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => unreadable.push(error),
            Ok((hit, place, last_at)) => {
                let recorded = state
                    .conversation_account(&hit.conversation)
                    .and_then(|it| seats.sender_of(&it));
                let sender = recorded.or_else(|| {
                    senders.of(hash(&hit.conversation), last_at.as_millisecond(), &place, true).by
                });
                hits.push(Hit { account: sender.map(|index| seats.senders[index].clone()), ..hit });
            }
        }
    }
    hits.sort_by(|a, b| (b.at, &a.transcript).cmp(&(a.at, &b.transcript)));
    Ok((hits, unreadable))
}

/// A hit with no account yet, and the place and time of the conversation's last prompt.
fn search(
    history: &Utf8Path,
    path: &Utf8Path,
    words: &[String],
    buffer: &mut Vec<u8>,
) -> io::Result<Option<(Hit, Place, Timestamp)>> {
    let Some(transcript) = Transcript::at(history, path).filter(|it| it.is_main) else {
        return Ok(None);
    };
    let mut file = fs_err::File::open(path)?;
    let plain_words = words.iter().filter(|word| word.bytes().all(|b| b.is_ascii_alphanumeric()));
    let plain_words = plain_words.map(Finder::new).collect();
    let mut search = Search { words, plain_words, ..Search::default() };
    records::read(&mut file, 0, buffer, &mut search)?;
    if search.found.is_none()
        && search.title.as_ref().is_none_or(|it| matching_line(&it.1, words).is_none())
    {
        return Ok(None);
    }
    for line in std::mem::take(&mut search.passed_over) {
        if let Some(Record { at, cwd, .. }) = Record::parse(&line) {
            search.note_place(at, cwd.as_deref());
        }
    }
    let Search { found, prompts, title, folders, last_at, place, .. } = search;
    let title = title.map(|(_, title)| title);
    let Some((line, at)) = found.or_else(|| Some((matching_line(title.as_ref()?, words)?, None)))
    else {
        return Ok(None);
    };
    let last_at = match last_at {
        Some(at) => at,
        None => file.metadata()?.modified()?.try_into().unwrap_or_default(),
    };
    let mut above = folders.iter().rev().flat_map(|cwd| cwd.ancestors());
    let folder = above.find(|dir| project::folder_name(dir) == transcript.folder);
    let hit = Hit {
        conversation: transcript.conversation.to_owned(),
        title,
        account: None,
        folder: folder.or(folders.first().map(|it| it.as_path())).map(Utf8Path::to_owned),
        transcript: path.to_owned(),
        at: at.unwrap_or(last_at),
        line,
        prompts,
    };
    Ok(Some((
        hit,
        Place { key: hash(path.as_str()), history: hash(history.as_str()), ..place },
        last_at,
    )))
}

#[derive(Default)]
struct Search<'a> {
    /// In lower case.
    words: &'a [String],
    plain_words: Vec<Finder<'a>>,
    found: Option<(String, Option<Timestamp>)>,
    prompts: usize,
    title: Option<(Namer, String)>,
    folders: Vec<Utf8PathBuf>,
    last_at: Option<Timestamp>,
    place: Place,
    /// The first and the last prompt that cannot match. They are read only if another line does.
    passed_over: [Vec<u8>; 2],
    lower: Vec<u8>,
}

impl Visitor for Search<'_> {
    fn wants(&self, kind: &[u8]) -> bool {
        records::may_be_said(kind) || records::may_be_title_or_login(kind)
    }

    fn line(&mut self, kind: &[u8], line: &[u8]) {
        if records::may_be_said(kind) {
            if !self.may_match(line) {
                let slot = &mut self.passed_over[usize::from(!self.passed_over[0].is_empty())];
                return line.clone_into(slot);
            }
            return records::said(line).into_iter().for_each(|said| self.hear(&said));
        }
        match Record::parse(line).map(|it| it.fact) {
            Some(Fact::Organisation(id)) => self.place.organisation = hash(&id),
            Some(Fact::Owner(id)) => self.place.owner = hash(&id),
            Some(Fact::Title(namer, title))
                if self.title.as_ref().is_none_or(|it| it.0 <= namer) =>
            {
                self.title = Some((namer, title.into_owned()));
            }
            _ => {}
        }
    }
}

impl Search<'_> {
    /// A word of plain letters and digits is spelled the same in JSON, so most lines need no parsing.
    fn may_match(&mut self, line: &[u8]) -> bool {
        line.clone_into(&mut self.lower);
        self.lower.make_ascii_lowercase();
        self.plain_words.iter().all(|word| word.find(&self.lower).is_some())
    }

    fn note_place(&mut self, at: Option<Timestamp>, cwd: Option<&str>) {
        self.last_at = self.last_at.max(at);
        self.folders.extend(cwd.map(Utf8PathBuf::from));
        self.folders.dedup();
    }

    fn hear(&mut self, said: &Said) {
        self.note_place(said.at, said.cwd.as_deref());
        if let Some(line) = matching_line(&said.text, self.words) {
            self.found = Some((line, said.at));
            self.prompts += 1;
        }
    }
}

/// The first line of `text` with most of `words`, if `text` has them all.
fn matching_line(text: &str, words: &[String]) -> Option<String> {
    let lower = text.to_lowercase();
    if !words.iter().all(|word| lower.contains(word)) {
        return None;
    }
    let missing = |lower: &str| words.iter().filter(|word| !lower.contains(*word)).count();
    let (line, lower) = text.lines().zip(lower.lines()).min_by_key(|(_, lower)| missing(lower))?;
    // Lower case can be a few bytes longer or shorter, which only shifts the cut.
    let at = words.iter().filter_map(|word| lower.find(word)).min().unwrap_or(0);
    let start = if at > 2 * BEFORE { line.floor_char_boundary(at - BEFORE) } else { 0 };
    let end = line.floor_char_boundary(start + LONGEST);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    Some(format!("{}{}{}", dots(start > 0), line[start..end].trim(), dots(end < line.len())))
}

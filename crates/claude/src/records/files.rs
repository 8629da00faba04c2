//! The files of a history.

use std::fs::Metadata;
use std::io;

use camino::{Utf8DirEntry, Utf8Path};

/// Subagents of subagents and of workflows are further down. A link could lead in a circle.
const DEEPEST: usize = 4;

/// A file with lines of a conversation.
#[derive(Debug)]
pub struct Transcript<'a> {
    /// Where it is.
    pub path: &'a Utf8Path,
    /// The name of its project's folder.
    pub folder: &'a str,
    /// The id of its conversation.
    pub conversation: &'a str,
    /// It is the conversation's own, and not a subagent's or the record of other requests.
    pub is_main: bool,
}

impl<'a> Transcript<'a> {
    /// The file at `path`, if that is in the `projects` folder `history`.
    pub fn at(history: &Utf8Path, path: &'a Utf8Path) -> Option<Self> {
        let mut parts = path.strip_prefix(history).ok()?.iter();
        let (folder, name) = (parts.next()?, parts.next()?);
        let conversation = name.strip_suffix(".jsonl").unwrap_or(name);
        // Early versions kept subagents beside their conversations.
        let is_main = parts.next().is_none() && !name.starts_with("agent-");
        Some(Self { path, folder, conversation, is_main })
    }
}

type Found<'a> = dyn FnMut(io::Result<(&Utf8Path, Metadata)>) + 'a;

/// Gives `found` each transcript in the `projects` folder `history`, and each place that cannot be
/// read. Subagents' are among them if `with_subagents`.
pub fn walk(history: &Utf8Path, with_subagents: bool, found: &mut Found<'_>) {
    each_entry(history, found, |project, found| {
        each_entry(project.path(), found, |entry, found| {
            if entry.file_name().ends_with(".jsonl") {
                file(entry, found);
            } else if with_subagents {
                subagents(&entry.path().join("subagents"), DEEPEST, found);
            }
        });
    });
}

/// Gives `found` the conversation's transcript `main`, and those of its subagents.
pub fn of_conversation(main: &Utf8Path, found: &mut Found<'_>) {
    report(main, fs_err::metadata(main), found);
    subagents(&main.with_extension("").join("subagents"), DEEPEST, found);
}

fn subagents(dir: &Utf8Path, depth: usize, found: &mut Found<'_>) {
    each_entry(dir, found, |entry, found| {
        let name = entry.file_name();
        if name.ends_with(".jsonl") || name.ends_with(".jsonl.record") {
            file(entry, found);
        } else if depth > 0 && entry.file_type().is_ok_and(|it| !it.is_file()) {
            subagents(entry.path(), depth - 1, found);
        }
    });
}

fn each_entry(
    dir: &Utf8Path,
    found: &mut Found<'_>,
    mut visit: impl FnMut(&Utf8DirEntry, &mut Found<'_>),
) {
    match dir.read_dir_utf8() {
        Ok(entries) => entries.flatten().for_each(|entry| visit(&entry, found)),
        Err(error) => report(dir, Err(error), found),
    }
}

fn file(entry: &Utf8DirEntry, found: &mut Found<'_>) {
    let metadata = match entry.metadata() {
        Ok(link) if link.is_symlink() => entry.path().metadata(),
        metadata => metadata,
    };
    report(entry.path(), metadata, found);
}

fn report(path: &Utf8Path, metadata: io::Result<Metadata>, found: &mut Found<'_>) {
    use io::ErrorKind::{NotADirectory, NotFound};
    match metadata {
        Ok(metadata) if metadata.is_file() => found(Ok((path, metadata))),
        Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => {
            found(Err(io::Error::new(error.kind(), format!("cannot read `{path}`: {error}"))));
        }
        _ => {}
    }
}

//! An SDK's session store: a copy of each transcript, kept by the client.
//!
//! The SDK takes it that Claude has the config dir that it was started with.

use camino::{Utf8Path, Utf8PathBuf};

use super::object::Object;
use crate::args::{Args, RESUME};
use crate::layout::PROJECTS;
use crate::transcript;

/// A frame of mirrored lines, naming their file as it would be called in the config dir `dir`. The
/// SDK drops those of any other.
pub fn with_mirror_in(line: Vec<u8>, dir: &Utf8Path) -> Vec<u8> {
    Object::edit(line, |frame| {
        let Some(path) = frame.get::<Utf8PathBuf>("filePath") else { return };
        // A conversation has a file, and a folder for its subagents, in its project's folder.
        let own = path.ancestors().find(|it| it.file_stem().is_some_and(transcript::is_id));
        let history = own.and_then(|own| own.ancestors().nth(2));
        if let Some(Ok(inside)) = history.map(|history| path.strip_prefix(history)) {
            frame.set("filePath", Some(dir.join(PROJECTS).join(inside)));
        }
    })
}

/// The transcript that `args` resume, if `dir` is a config dir that an SDK has made for this one
/// run, with a conversation from its store and a copy of its own login.
pub fn taken_from_store(dir: &Utf8Path, args: &Args) -> Option<Utf8PathBuf> {
    if !args.has("--session-mirror") || !dir.file_name()?.starts_with("claude-resume-") {
        return None;
    }
    transcript::find(dir, ".".into(), args.text(RESUME)?)
}

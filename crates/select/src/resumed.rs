//! Which conversation Claude's arguments would open.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::{Args, CONTINUE, RESUME};
use switch_claude::{project, transcript};

/// A conversation that a start goes on with.
pub(crate) struct Resumed {
    pub(crate) id: String,
    /// Where it is, if it was found in the folder's history.
    pub(crate) transcript: Option<Utf8PathBuf>,
}

/// The transcript that `args` would open in `cwd` on the config dir `dir`.
pub fn transcript_in(dir: Utf8PathBuf, cwd: &Utf8Path, args: &Args) -> Option<Utf8PathBuf> {
    find([dir].into_iter(), cwd, args)?.transcript
}

/// The conversation that `args` would open in `cwd`, out of the histories of the config `dirs`. One
/// that is left to Claude's own list is not known.
pub(crate) fn find(
    dirs: impl Iterator<Item = Utf8PathBuf>,
    cwd: &Utf8Path,
    args: &Args,
) -> Option<Resumed> {
    if !args.resumes() {
        return None;
    }
    let mut histories: Vec<_> = dirs.filter_map(|dir| transcript::history(&dir)).collect();
    histories.sort_unstable();
    histories.dedup();
    let folders_of = |dir: &Utf8Path| {
        Vec::from_iter(histories.iter().map(|history| history.join(project::folder_name(dir))))
    };
    let folders = folders_of(cwd).into_iter();

    let (_, path) = match args.text(RESUME) {
        Some(path) if path.ends_with(".jsonl") => {
            let id = Utf8Path::new(path).file_stem()?.to_owned();
            return Some(Resumed { id, transcript: None });
        }
        // Claude takes anything else for a name.
        Some(id) if transcript::is_id(id) => {
            let mut paths = folders.map(|folder| folder.join(format!("{id}.jsonl")));
            return Some(Resumed { id: id.to_owned(), transcript: paths.find(|it| it.exists()) });
        }
        Some(name) => {
            // Claude looks for a name in the repository's other work trees too.
            let trees = project::work_trees(cwd);
            let others = trees.iter().filter(|it| *it != cwd).flat_map(|it| folders_of(it));
            let named = |folder: Utf8PathBuf| transcript::named(&folder, name);
            folders.filter_map(named).max().or_else(|| others.filter_map(named).max())?
        }
        None if args.has(CONTINUE) => folders.filter_map(|it| transcript::latest(&it)).max()?,
        None => return None,
    };
    Some(Resumed { id: path.file_stem()?.to_owned(), transcript: Some(path) })
}

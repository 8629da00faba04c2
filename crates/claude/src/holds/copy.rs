//! Giving another config dir the folders that Claude keeps for one conversation.

use std::io;

use camino::Utf8Path;

use super::Folder;

/// What becomes of a file that only the receiving folder has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stale {
    /// It may be all that there is of an earlier run.
    Keep,
    /// The conversation took it along from there, and has deleted it since.
    Delete,
}

/// Copies what the config dir `from` has for the conversation `id` to `to`, unless they share it.
/// The Claude that leaves it had begun with the conversation `first_id`.
pub fn copy_folders(
    [from, to]: [&Utf8Path; 2],
    [first_id, id]: [&str; 2],
    stale: Stale,
) -> io::Result<()> {
    // With agent teams on, the task list has the name of the team, and that the one of a start.
    let team = |id: &str| format!("session-{}", id.split('-').next().unwrap_or(id));
    for folder in Folder::ById.names() {
        for (old, new) in [(id, id), (&team(first_id), &team(id))] {
            let (old, new) = (from.join(folder).join(old), to.join(folder).join(new));
            if old.is_dir() && !same_file::is_same_file(&old, &new).unwrap_or(false) {
                copy_folder(&old, &new, stale)?;
            }
        }
    }
    Ok(())
}

pub(crate) fn copy_folder(from: &Utf8Path, to: &Utf8Path, stale: Stale) -> io::Result<()> {
    switch_files::create_private_dir(to)?;
    for entry in from.read_dir_utf8()? {
        let entry = entry?;
        let (old, copy) = (entry.metadata()?, to.join(entry.file_name()));
        if old.is_dir() {
            copy_folder(entry.path(), &copy, stale)?;
        } else if old.is_file() {
            let bytes = fs_err::read(entry.path())?;
            if fs_err::read(&copy).ok().as_ref() != Some(&bytes) {
                switch_files::write_cache(&copy, &bytes)?;
                // A rewind gives a file the mode of its backup.
                fs_err::set_permissions(&copy, old.permissions())?;
            }
        }
    }
    if stale == Stale::Delete {
        for entry in to.read_dir_utf8()? {
            let entry = entry?;
            if entry.file_type()?.is_file() && !from.join(entry.file_name()).exists() {
                fs_err::remove_file(entry.path())?;
            }
        }
    }
    Ok(())
}

#[test]
fn only_this_conversations_files_are_copied_and_others_go_only_when_asked() {
    let scratch = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(scratch.path()).unwrap();
    let ours = ["tasks/ab-1/1.json", "tasks/session-ab/1.json", "session-env/ab-1/deep/0.sh"];
    for path in ours.iter().chain(&["tasks/cd-2/1.json"]) {
        switch_files::write_cache(&root.join("a").join(path), b"new").unwrap();
    }
    for path in ["b/tasks/ab-1/1.json", "b/tasks/ab-1/2.json"] {
        switch_files::write_cache(&root.join(path), b"old").unwrap();
    }
    let (from, to) = (root.join("a"), root.join("b"));
    copy_folders([&from, &to], ["ab-1"; 2], Stale::Keep).unwrap();
    assert_eq!(ours.map(|path| fs_err::read_to_string(to.join(path)).unwrap()), ["new"; 3]);
    assert!(to.join("tasks/ab-1/2.json").exists() && !to.join("tasks/cd-2").exists());
    copy_folders([&from, &to], ["ab-1"; 2], Stale::Delete).unwrap();
    assert!(to.join(ours[0]).exists() && !to.join("tasks/ab-1/2.json").exists());
    copy_folders([&from, &from], ["ab-1", "ef-3"], Stale::Keep).unwrap();
    assert!(from.join("tasks/session-ef/1.json").exists());
}

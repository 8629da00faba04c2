//! The copies of what came through a pipe, as from `<(...)`. The user chose a pipe so that no file
//! would hold it, so they last only as long as the process that made them.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use switch_registry::StateDir;

/// Holds a folder for each process, named by its pid.
fn root(state: &StateDir) -> Utf8PathBuf {
    state.requests().join("piped")
}

fn own_folder(state: &StateDir) -> Utf8PathBuf {
    root(state).join(std::process::id().to_string())
}

/// A private folder that holds `files`, given by name with their content, until this process ends.
pub(super) fn keep(state: &StateDir, files: &[(&str, &[u8])]) -> io::Result<Utf8PathBuf> {
    let own = own_folder(state);
    if !own.exists() {
        switch_files::create_private_dir(&own)?;
        #[cfg(unix)]
        delete_after_exit(&own)?;
    }
    let folder = own.join(format!("{:016x}", switch_files::stable_hash(files)));
    for (name, content) in files {
        switch_files::write_cache(&folder.join(name), content)?;
    }
    Ok(folder)
}

/// Whether `path` is such a copy, of this process or another.
pub(super) fn holds(state: &StateDir, path: &Utf8Path) -> bool {
    path.starts_with(root(state))
}

/// Deletes the copies of this process, and any that a power cut has left.
pub(crate) fn discard(state: &StateDir) {
    for folder in root(state).read_dir_utf8().into_iter().flatten().flatten() {
        let is_in_use =
            |pid| pid != std::process::id() && switch_process::start_time(pid).is_some();
        if !folder.file_name().parse().is_ok_and(is_in_use) {
            let _ = fs_err::remove_dir_all(folder.path());
        }
    }
}

/// Has `folder` deleted even if this process is killed, or becomes Claude by `exec`. A shell waits
/// for the end of a pipe, which stays open here for good.
#[cfg(unix)]
fn delete_after_exit(folder: &Utf8Path) -> io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    let (reader, writer) = io::pipe()?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read -r _; command -p rm -rf "$0""#]).arg(folder);
    shell.env_clear().current_dir("/").process_group(0);
    shell.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    // Unlike the original, a duplicate is not closed by `exec`.
    std::mem::forget(rustix::io::dup(&writer)?);
    Ok(())
}

//! Writes that leave a file old or new, whenever the process dies.

use std::fs::{File, Metadata};
use std::io::{self, Seek, Write};
use std::time::Duration;

use camino::Utf8Path;

use crate::{Lock, create_private_dir, failed, if_present, not_a_file, parent, platform, resolve};

/// A cache's temporary file that is this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Durably replaces what `path` leads to, keeping its links, mode and owner.
///
/// Missing dirs are created. A read-only file is refused, although a rename could replace it.
pub fn write(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let target = resolve(path)?;
    let Some(old) = if_present(fs_err::metadata(&target))? else {
        return replace(&target, |file| file.write_all(bytes));
    };
    if !old.is_file() {
        return Err(failed("write", path, not_a_file()));
    }
    if old.permissions().readonly() {
        let cause = io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only");
        return Err(failed("write", path, cause));
    }
    if platform::link_count(fs_err::File::open(&target)?.file())? > 1 {
        return write_in_place(&target, bytes);
    }
    replace(&target, |file| file.write_all(bytes).and_then(|()| inherit(file, &old)))
}

/// Whether permissions let [`write()`] replace or create `path`, and let a dir take new files.
pub fn is_writable(path: &Utf8Path) -> bool {
    let Ok(target) = resolve(path) else { return false };
    let allows = |path: &Utf8Path| {
        // The mode counts even for root, whom the system would let through. Windows marks dirs
        // read-only for other reasons.
        let marked = fs_err::metadata(path).is_ok_and(|it| it.permissions().readonly());
        platform::may_write(path) && (!marked || (cfg!(windows) && path.is_dir()))
    };
    let dir = target.ancestors().find(|above| above.is_dir());
    dir.is_some_and(allows) && (!target.is_file() || allows(&target))
}

/// Replaces the program at `path` with a copy of `source`. Processes that run it are unharmed.
pub(crate) fn install(source: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
    let copy = || {
        replace(path, |file| {
            io::copy(&mut fs_err::File::open(source)?.into_file(), file)?;
            platform::make_runnable(file)
        })
    };
    // Windows lets a running program be renamed, but neither opened for writing nor replaced.
    if cfg!(windows) && path.exists() && File::options().write(true).open(path).is_err() {
        let aside = parent(path).join(format!("{}{}", temporary_prefix(path), std::process::id()));
        platform::rename(path, &aside)?;
        return copy().inspect_err(|_| drop(platform::rename(&aside, path)));
    }
    copy()
}

fn temporary_prefix(target: &Utf8Path) -> String {
    format!(".{}.switchctl-", target.file_name().unwrap_or_default())
}

/// Removes the temporary files that killed runs left beside `target`.
pub(crate) fn sweep(target: &Utf8Path) {
    let prefix = temporary_prefix(target);
    for entry in parent(target).read_dir_utf8().into_iter().flatten().flatten() {
        if entry.file_name().starts_with(&prefix) {
            let _ = fs_err::remove_file(entry.path());
        }
    }
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    platform::keep_owner(file, old);
    file.set_permissions(old.permissions())
}

/// Renames a filled temporary file to `target`, and clears away those of killed runs.
fn replace(target: &Utf8Path, mut fill: impl FnMut(&mut File) -> io::Result<()>) -> io::Result<()> {
    let dir = parent(target);
    let prefix = temporary_prefix(target);
    loop {
        if !dir.is_dir() {
            create_private_dir(dir)?;
        }
        let mut staged = || {
            let mut temporary = tempfile::Builder::new().prefix(&prefix).make_in(dir, create)?;
            fill(temporary.as_file_mut())?;
            temporary.as_file().sync_all()?;
            // Closed before the rename: a program cannot be run while it is open for writing.
            Ok(temporary.into_temp_path())
        };
        let mut temporary = staged().map_err(|cause| failed("write", target, cause))?;
        let from = dir.join(temporary.file_name().unwrap_or_default().to_string_lossy().as_ref());
        // A writer that finished first may have taken our file for a leftover.
        if if_present(platform::rename(&from, target))?.is_some() {
            temporary.disable_cleanup(true);
            break;
        }
    }
    platform::sync_dir(dir);
    sweep(target);
    Ok(())
}

fn create(path: &std::path::Path) -> io::Result<File> {
    platform::private_file().write(true).create_new(true).open(path)
}

/// A rename would split a hard link, so its content is replaced by a single write.
fn write_in_place(target: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs_err::read(target)?;
    let mut file = fs_err::OpenOptions::new().write(true).open(target)?;
    let mut overwrite = |bytes: &[u8]| {
        // Until the file is cut to length, blank lines stand where the old text's tail would.
        let mut padded = bytes.to_vec();
        padded.resize(bytes.len().max(old.len()), b'\n');
        file.rewind()?;
        file.write_all(&padded)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    overwrite(bytes).inspect_err(|_| drop(overwrite(&old)))
}

/// Replaces one of our own caches in four system calls, with no promise about a power cut.
///
/// Missing dirs are created. Links and modes are not kept.
pub fn write_cache(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    write_cache_by(platform::rename, path, bytes)
}

/// A quicker [`write_cache`], for a cache whose every writer holds `lock`.
pub fn write_locked_cache(_lock: &Lock, path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    write_cache_by(platform::swap_in, path, bytes)
}

fn write_cache_by(
    put_in_place: fn(&Utf8Path, &Utf8Path) -> io::Result<()>,
    path: &Utf8Path,
    bytes: &[u8],
) -> io::Result<()> {
    let (dir, name) = (parent(path), path.file_name().unwrap_or_default());
    let mut made_dir = false;
    // Names are tried in order, so the next writer meets what a killed one left.
    let mut slot = 0u32;
    let (temporary, mut file) = loop {
        let temporary = dir.join(format!(".{name}.{slot}.tmp"));
        match create(temporary.as_std_path()) {
            Ok(file) => break (temporary, file),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                remove_if_abandoned(&temporary);
                slot += 1;
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound && !made_dir => {
                create_private_dir(dir)?;
                made_dir = true;
            }
            Err(cause) => return Err(failed("write", path, cause)),
        }
    };
    let written = file.write_all(bytes).map_err(|cause| failed("write", path, cause));
    drop(file);
    written
        .and_then(|()| put_in_place(&temporary, path))
        .inspect_err(|_| drop(fs_err::remove_file(&temporary)))
}

fn remove_if_abandoned(temporary: &Utf8Path) {
    let Ok(written) = fs_err::metadata(temporary).and_then(|file| file.modified()) else { return };
    if written.elapsed().unwrap_or_else(|ahead| ahead.duration()) > ABANDONED_AFTER {
        let _ = fs_err::remove_file(temporary);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    fn names(dir: &Utf8Path) -> Vec<String> {
        dir.read_dir_utf8().unwrap().map(|entry| entry.unwrap().file_name().to_owned()).collect()
    }

    #[cfg(unix)]
    #[test]
    fn links_and_modes_are_kept_and_new_files_are_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let (_guard, dir) = scratch();
        let mode = |name| dir.join(name).metadata().unwrap().permissions().mode() & 0o777;
        symlink("repo/real", dir.join("link")).unwrap();
        write(&dir.join("link"), b"one").unwrap();
        assert_eq!((mode("repo"), mode("repo/real")), (0o700, 0o600));

        fs_err::set_permissions(dir.join("link"), PermissionsExt::from_mode(0o664)).unwrap();
        write(&dir.join("link"), b"two").unwrap();
        assert!(dir.join("link").is_symlink());
        assert_eq!(fs_err::read(dir.join("repo/real")).unwrap(), b"two");
        assert_eq!(mode("repo/real"), 0o664);

        fs_err::set_permissions(dir.join("link"), PermissionsExt::from_mode(0o444)).unwrap();
        let refused = write(&dir.join("link"), b"three").unwrap_err();
        assert_eq!(refused.kind(), io::ErrorKind::PermissionDenied);
    }

    #[test]
    fn a_hard_link_is_not_split() {
        let (_guard, dir) = scratch();
        write(&dir.join("a"), b"a longer text").unwrap();
        fs_err::hard_link(dir.join("a"), dir.join("b")).unwrap();
        write(&dir.join("a"), b"short").unwrap();
        assert_eq!(fs_err::read(dir.join("b")).unwrap(), b"short");
    }

    #[test]
    fn what_a_killed_run_left_is_cleared() {
        let (_guard, dir) = scratch();
        fs_err::write(dir.join(".file.switchctl-Ab12Cd"), "half").unwrap();
        write(&dir.join("file"), b"whole").unwrap();
        assert_eq!(names(&dir), ["file"]);

        let left = fs_err::File::create(dir.join(".file.0.tmp")).unwrap();
        left.set_modified(std::time::UNIX_EPOCH).unwrap();
        drop(left);
        write_cache(&dir.join("file"), b"whole").unwrap();
        assert_eq!(names(&dir), ["file"]);
    }

    #[test]
    fn concurrent_writers_all_succeed_and_never_mix() {
        let (_guard, dir) = scratch();
        let locked: fn(&Utf8Path, &[u8]) -> _ = |path, bytes| {
            let lock = Lock::acquire(&parent(path).with_extension("lock"))?;
            write_locked_cache(&lock, path, bytes)
        };
        for (name, write) in [("locked", locked), ("file", write), ("cache", write_cache)] {
            let path = &dir.join(name).join(name);
            std::thread::scope(|threads| {
                for byte in 1..=4u8 {
                    threads.spawn(move || {
                        for _ in 0..10 {
                            write(path, &vec![byte; 999 * usize::from(byte)]).unwrap();
                            let seen = fs_err::read(path).unwrap();
                            assert_eq!(seen, vec![seen[0]; 999 * usize::from(seen[0])]);
                        }
                    });
                }
            });
            assert_eq!(names(&dir.join(name)), [name]);
        }
    }
}

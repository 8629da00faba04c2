//! What differs between Unix and Windows.

pub(crate) use imp::*;

/// A rename that never waits for the disk. ext4 starts writing a file out when it is renamed over
/// another, which would take a statusline longer than all its other work.
///
/// For a moment `from` is the old file, which a second writer could take for an abandoned one.
pub(crate) fn swap_in(from: &camino::Utf8Path, to: &camino::Utf8Path) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, from.as_str(), CWD, to.as_str(), RenameFlags::EXCHANGE).is_ok() {
            return fs_err::remove_file(from);
        }
    }
    rename(from, to)
}

#[cfg(unix)]
mod imp {
    use std::fs::{DirBuilder, File, Metadata, OpenOptions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    use camino::Utf8Path;

    pub(crate) fn private_file() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.mode(0o600);
        options
    }

    /// A plain open of a named pipe would wait for a writer.
    pub(crate) fn open_at_once(path: &Utf8Path) -> io::Result<File> {
        let at_once = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
        OpenOptions::new().read(true).custom_flags(at_once).open(path)
    }

    pub(crate) fn private_dir() -> DirBuilder {
        let mut builder = DirBuilder::new();
        builder.mode(0o700);
        builder
    }

    pub(crate) fn link_count(file: &File) -> io::Result<u64> {
        Ok(file.metadata()?.nlink())
    }

    /// Only root may give a file away, and only root needs to, so a refusal is no failure.
    pub(crate) fn keep_owner(file: &File, old: &Metadata) {
        let _ = fchown(file, Some(old.uid()), Some(old.gid()));
    }

    /// Makes a rename outlast a power cut, on the file systems that can sync a dir.
    pub(crate) fn sync_dir(dir: &Utf8Path) {
        let _ = File::open(dir).and_then(|dir| dir.sync_all());
    }

    pub(crate) fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
        fs_err::rename(from, to)
    }

    pub(crate) fn make_runnable(file: &File) -> io::Result<()> {
        file.set_permissions(PermissionsExt::from_mode(0o700))
    }

    pub(crate) fn is_runnable(file: &Metadata) -> bool {
        file.mode() & 0o100 != 0
    }

    pub(crate) fn may_write(path: &Utf8Path) -> bool {
        rustix::fs::access(path.as_std_path(), rustix::fs::Access::WRITE_OK).is_ok()
    }
}

#[cfg(windows)]
mod imp {
    use std::fs::{DirBuilder, File, Metadata, OpenOptions};
    use std::io;
    use std::time::Duration;

    use camino::Utf8Path;

    /// A new file inherits its dir's access list, which under a user's profile is private.
    pub(crate) fn private_file() -> OpenOptions {
        OpenOptions::new()
    }

    pub(crate) fn open_at_once(path: &Utf8Path) -> io::Result<File> {
        File::open(path)
    }

    pub(crate) fn private_dir() -> DirBuilder {
        DirBuilder::new()
    }

    pub(crate) fn link_count(file: &File) -> io::Result<u64> {
        Ok(winapi_util::file::information(file)?.number_of_links())
    }

    pub(crate) fn keep_owner(_: &File, _: &Metadata) {}

    pub(crate) fn sync_dir(_: &Utf8Path) {}

    pub(crate) fn make_runnable(_: &File) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn is_runnable(_: &Metadata) -> bool {
        true
    }

    pub(crate) fn may_write(path: &Utf8Path) -> bool {
        let opened = OpenOptions::new().write(true).open(path);
        path.is_dir() || !opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    }

    /// Readers, indexers and virus scanners hold a file for moments, which denies a rename.
    pub(crate) fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
        for doubling in 0..11 {
            match fs_err::rename(from, to) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    std::thread::sleep(Duration::from_millis(1 << doubling));
                }
                result => return result,
            }
        }
        fs_err::rename(from, to)
    }
}

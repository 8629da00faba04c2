//! The two things here that each operating system does in its own way.
#![allow(unsafe_code)]

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

/// Puts `command` out of reach of the terminal's signals, and has it hold `lock` while it runs.
#[cfg(unix)]
pub(crate) fn detach(command: &mut Command, lock: &std::fs::File) -> std::io::Result<()> {
    use std::os::unix::process::CommandExt;

    let lock = lock.try_clone()?;
    // SAFETY: between fork and exec the closure makes two system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            rustix::process::setsid()?;
            Ok(rustix::io::fcntl_setfd(&lock, rustix::io::FdFlags::empty())?)
        });
    }
    Ok(())
}

/// Puts `command` out of reach of the console's Ctrl+C. Windows cannot hand a lock to a child.
#[cfg(windows)]
pub(crate) fn detach(command: &mut Command, _lock: &std::fs::File) -> std::io::Result<()> {
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    Ok(())
}

/// `path` with 8.3 names for as much of it as exists, since those need no quoting.
#[cfg(windows)]
pub(crate) fn short_path(path: &Utf8Path) -> Utf8PathBuf {
    use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

    let long: Vec<u16> = path.as_str().encode_utf16().chain([0]).collect();
    let mut short = [0u16; 1024];
    // SAFETY: `long` ends in NUL, and the length given is that of `short`.
    let length =
        unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    match (short.get(..length as usize), path.parent(), path.file_name()) {
        (Some(short @ [_, ..]), ..) => String::from_utf16_lossy(short).into(),
        (_, Some(parent), Some(name)) => short_path(parent).join(name),
        _ => path.to_owned(),
    }
}

/// Only Windows has short names.
#[cfg(not(windows))]
pub(crate) fn short_path(path: &Utf8Path) -> Utf8PathBuf {
    path.to_owned()
}

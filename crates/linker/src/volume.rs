//! What the Windows volume that holds a path can do. One that will not say is taken to be capable.
#![expect(unsafe_code)]

use std::ptr::null_mut;

use camino::Utf8Path;
use windows_sys::Win32::Storage::FileSystem::{
    GetDriveTypeW, GetVolumeInformationW, GetVolumePathNameW,
};

const DRIVE_REMOTE: u32 = 4;
const FILE_SUPPORTS_REPARSE_POINTS: u32 = 0x80;

/// The volume's root, ending in NUL.
fn root(path: &Utf8Path) -> Option<Vec<u16>> {
    let path: Vec<u16> = path.as_str().encode_utf16().chain([0]).collect();
    let mut root = vec![0; path.len() + 260];
    // SAFETY: `path` ends in NUL, and the length given is that of `root`.
    let found = unsafe { GetVolumePathNameW(path.as_ptr(), root.as_mut_ptr(), root.len() as u32) };
    (found != 0).then_some(root)
}

pub(crate) fn is_local(path: &Utf8Path) -> bool {
    // SAFETY: `root` ends in NUL.
    root(path).is_none_or(|root| unsafe { GetDriveTypeW(root.as_ptr()) } != DRIVE_REMOTE)
}

pub(crate) fn has_junctions(path: &Utf8Path) -> bool {
    let Some(root) = root(path) else { return true };
    let (mut flags, no_name) = (0, null_mut());
    // SAFETY: `root` ends in NUL, `flags` is a valid place to write to, and the rest may be null.
    let answered = unsafe {
        GetVolumeInformationW(
            root.as_ptr(),
            no_name,
            0,
            null_mut(),
            null_mut(),
            &mut flags,
            no_name,
            0,
        )
    };
    is_local(path) && (answered == 0 || flags & FILE_SUPPORTS_REPARSE_POINTS != 0)
}

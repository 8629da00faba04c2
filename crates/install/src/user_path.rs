//! The user's PATH on Windows, which reaches cmd, editors, and a PowerShell that loads no profile.

use camino::{Utf8Path, Utf8PathBuf};
use switch_plan::{PlanBuilder, PlanError};

use crate::manifest::InstallManifest;

/// Where Windows keeps it, as the plan shows it.
const PLACE: &str = r"HKEY_CURRENT_USER\Environment\Path";

/// Puts the dir of our commands first on it, and that of `switchctl` last. Returns false where that
/// PATH is not ours to change: on other systems, and in any home but the user's own.
pub fn add(builder: &mut PlanBuilder) -> Result<bool, PlanError> {
    let Some(old) = system::read(builder.state().home())? else { return Ok(false) };
    let (bin, libexec) = (builder.state().bin(), builder.state().libexec());
    let has = |dir: &Utf8Path| old.split(';').any(|entry| names(entry, dir));
    let added: Vec<_> = [&bin, &libexec].into_iter().filter(|dir| !has(dir)).cloned().collect();
    let first = added.iter().filter(|dir| **dir == bin).map(|dir| dir.as_str());
    let last = added.iter().filter(|dir| **dir == libexec).map(|dir| dir.as_str());
    let new =
        first.chain((!old.is_empty()).then_some(&*old)).chain(last).collect::<Vec<_>>().join(";");
    if !added.is_empty() {
        // Recorded first, so that uninstalling finds them even after a crash.
        InstallManifest::update(builder, |it| it.on_path.extend(added.iter().cloned()))?;
        builder.save_registry("what goes on PATH");
        builder.run("edit", PLACE.into(), listed("add", &added), move || system::write(&new));
    }
    Ok(true)
}

/// Takes out what [`add`] put in.
pub fn remove(builder: &mut PlanBuilder, manifest: &InstallManifest) -> Result<(), PlanError> {
    let Some(old) = system::read(builder.state().home())? else { return Ok(()) };
    let ours: Vec<_> = manifest.on_path.iter().cloned().collect();
    let kept = old.split(';').filter(|entry| !ours.iter().any(|dir| names(entry, dir)));
    let new = kept.collect::<Vec<_>>().join(";");
    if new != old {
        builder.run("edit", PLACE.into(), listed("remove", &ours), move || system::write(&new));
    }
    Ok(())
}

fn names(entry: &str, dir: &Utf8Path) -> bool {
    entry.trim_matches('"').trim_end_matches('\\').to_lowercase() == dir.as_str().to_lowercase()
}

fn listed(verb: &str, dirs: &[Utf8PathBuf]) -> String {
    format!("({verb} {})", dirs.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(" and "))
}

#[cfg(not(windows))]
mod system {
    pub(super) fn read(_: &camino::Utf8Path) -> std::io::Result<Option<String>> {
        Ok(None)
    }

    pub(super) fn write(_: &str) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[cfg(windows)]
#[expect(unsafe_code)]
mod system {
    use std::{io, ptr};

    use camino::Utf8Path;
    use windows_registry::{CURRENT_USER, Type};
    use windows_sys::Win32::UI::Shell::GetUserProfileDirectoryW;
    use windows_sys::Win32::UI::WindowsAndMessaging::{
        HWND_BROADCAST, SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_SETTINGCHANGE,
    };

    const KEY: &str = "Environment";
    const VALUE: &str = "Path";

    /// The dir that Windows has for this user, whatever `USERPROFILE` says.
    fn profile_dir() -> Option<String> {
        let this_process = ptr::without_provenance_mut(-4_isize as usize);
        let mut dir = [0; 1024];
        let mut length = dir.len() as u32;
        // SAFETY: the handle is the constant for this process's token, and `length` is that of `dir`.
        let found =
            unsafe { GetUserProfileDirectoryW(this_process, dir.as_mut_ptr(), &mut length) };
        String::from_utf16(dir.split(|&unit| unit == 0).next().filter(|_| found != 0)?).ok()
    }

    /// The PATH with its variables unexpanded, if `home` is this user's.
    pub(super) fn read(home: &Utf8Path) -> io::Result<Option<String>> {
        if !profile_dir().is_some_and(|dir| switch_linker::is_same(dir.as_ref(), home)) {
            return Ok(None);
        }
        match CURRENT_USER.open(KEY).and_then(|key| key.get_string(VALUE)).map_err(io::Error::from)
        {
            Err(error) if error.raw_os_error().is_some_and(|code| code & 0xffff == 2) => {
                Ok(Some(String::new()))
            }
            found => found.map(Some),
        }
    }

    pub(super) fn write(path: &str) -> io::Result<()> {
        let key = CURRENT_USER.create(KEY)?;
        match key.get_type(VALUE) {
            _ if path.is_empty() => key.remove_value(VALUE),
            Ok(Type::String) => key.set_string(VALUE, path),
            _ => key.set_expand_string(VALUE, path),
        }?;
        // Explorer then gives the new PATH to what it starts.
        let changed: Vec<u16> = KEY.encode_utf16().chain([0]).collect();
        let (changed, no_result) = (changed.as_ptr() as isize, ptr::null_mut());
        // SAFETY: `changed` ends in NUL, and outlives the call.
        unsafe {
            SendMessageTimeoutW(
                HWND_BROADCAST,
                WM_SETTINGCHANGE,
                0,
                changed,
                SMTO_ABORTIFHUNG,
                1000,
                no_result,
            )
        };
        Ok(())
    }
}

//! What each operating system does in its own way.
#![allow(unsafe_code)]

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{Env, vars};

/// Puts `command` out of reach of the terminal's signals.
#[cfg(unix)]
pub(crate) fn detach(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    // SAFETY: between fork and exec the closure makes one system call and allocates nothing.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

/// Puts `command` out of reach of the console's Ctrl+C.
#[cfg(windows)]
pub(crate) fn detach(command: &mut Command) {
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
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

/// Claude's temporary folder, to which it writes settings that are passed as JSON.
pub(crate) fn temporary_dir(env: &Env) -> Utf8PathBuf {
    #[cfg(unix)]
    let (usual, name) = (
        env.text("TMPDIR").filter(|_| !cfg!(target_os = "macos")),
        format!("claude-{}", rustix::process::getuid().as_raw()),
    );
    #[cfg(windows)]
    let (usual, name) = (env.text("TEMP"), "claude");
    Utf8Path::new(env.text(vars::CLAUDE_CODE_TMPDIR).or(usual).unwrap_or("/tmp")).join(name)
}

/// The policies that device management has installed, weakest first, as names with their JSON.
#[cfg(target_os = "macos")]
pub(crate) fn device_policies() -> Vec<(String, String)> {
    let root = Utf8Path::new("/Library/Managed Preferences");
    if !root.is_dir() {
        return Vec::new();
    }
    let user = std::env::home_dir().and_then(|home| Some(root.join(home.file_name()?.to_str()?)));
    let read = |dir: Utf8PathBuf| {
        let path = dir.join("com.anthropic.claudecode.plist");
        let json = serde_json::to_string(&plist::Value::from_file(&path).ok()?).ok()?;
        Some((path.into(), json))
    };
    [root.to_owned()].into_iter().chain(user).filter_map(read).collect()
}

/// The policy that device management has installed, as a name with its JSON.
#[cfg(windows)]
pub(crate) fn device_policies() -> Vec<(String, String)> {
    registry_policy("HKLM", windows_registry::LOCAL_MACHINE).into_iter().collect()
}

/// Here policy comes only in files.
#[cfg(not(any(windows, target_os = "macos")))]
pub(crate) fn device_policies() -> Vec<(String, String)> {
    Vec::new()
}

/// The policy in the user's own registry, which counts only where there is no other.
#[cfg(windows)]
pub(crate) fn user_policy() -> Option<(String, String)> {
    registry_policy("HKCU", windows_registry::CURRENT_USER)
}

/// Only Windows has a policy that the user can write.
#[cfg(not(windows))]
pub(crate) fn user_policy() -> Option<(String, String)> {
    None
}

#[cfg(windows)]
fn registry_policy(name: &str, hive: &windows_registry::Key) -> Option<(String, String)> {
    const KEY: &str = r"SOFTWARE\Policies\ClaudeCode";
    Some((format!(r"{name}\{KEY}"), hive.open(KEY).ok()?.get_string("Settings").ok()?))
}

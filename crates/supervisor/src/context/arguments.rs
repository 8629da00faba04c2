//! The user's arguments that name content: settings, and pipes that can be read only once.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::Args;
use switch_claude::settings::{self, Settings};
use switch_claude::sources::Sources;
use switch_registry::StateDir;
use switch_types::Env;

use super::{handed, piped};

/// In a folder that we hand to Claude: the file that it gets as `--settings`.
pub(super) const MERGED: &str = "settings.json";

/// Beside that: the part of it that the user passed.
pub(super) const PASSED: &str = "passed.json";

/// The settings that the user passed, with their paths made absolute. There are none to be had
/// while they are in a pipe that could not be copied.
pub(crate) fn passed_settings(
    state: &StateDir,
    env: &Env,
    args: &Args,
) -> Result<Option<Settings>, switch_claude::Error> {
    let Some(value) = args.value(settings::OPTION) else { return Ok(Some(Settings::default())) };
    if has_piped_settings(args) {
        return Ok(None);
    }
    // Claude names our file in the command that it prints for resuming. What we added to it was
    // for one account, which need not be this one.
    let path = value.to_str().map(Utf8Path::new).filter(|it| it.file_name() == Some(MERGED));
    let original = path.filter(|it| is_ours(state, it)).map(|it| it.with_file_name(PASSED));
    Settings::from_argument(original.as_ref().map_or(value, |it| it.as_os_str()), env).map(Some)
}

fn is_ours(state: &StateDir, path: &Utf8Path) -> bool {
    handed::holds(state, path) || piped::holds(state, path)
}

/// A file that holds `settings`, with those that were `passed` in `args` beside it.
pub(super) fn keep_settings(
    state: &StateDir,
    args: &Args,
    settings: &Settings,
    passed: &Settings,
) -> io::Result<Utf8PathBuf> {
    let is_copy = |it: &OsString| it.to_str().is_some_and(|it| piped::holds(state, it.into()));
    let came_by_pipe = args.values(settings::OPTION).any(|it| is_stream(it) || is_copy(it));
    let keep = if came_by_pipe { piped::keep } else { handed::keep };
    let (merged, passed) = (settings.to_json(), passed.to_json());
    Ok(keep(state, &[(MERGED, merged.as_bytes()), (PASSED, passed.as_bytes())])?.join(MERGED))
}

/// The words of `args`, with a file that holds `settings` in the place of those that were `passed`.
pub(crate) fn with_settings(
    state: &StateDir,
    args: &Args,
    settings: &Settings,
    passed: &Settings,
) -> Vec<OsString> {
    match keep_settings(state, args, settings, passed) {
        Ok(file) => args.for_first_start(file.as_os_str()),
        Err(_) => args.for_first_start(settings.to_json().as_ref()),
    }
}

/// The words of `args`, to which a wrapper may have added a `--settings` beside that of the launcher
/// above it. Claude would take only the last, so they become one.
pub(crate) fn join_settings(state: &StateDir, env: &Env, args: &Args) -> Vec<OsString> {
    let is_ours = |it: &&OsString| it.to_str().is_some_and(|it| is_ours(state, it.into()));
    let (ours, theirs): (Vec<_>, Vec<_>) = args.values(settings::OPTION).partition(is_ours);
    let joined = || {
        let (ours, theirs) = (ours.last()?, theirs.last()?);
        let read = |value: &OsStr| Settings::from_argument(value, env).ok();
        let statusline = super::program(state, "cc-statusline");
        let joined = read(ours)?.over_wrappers(read(theirs)?, &statusline, state.home());
        let passed = read(Path::new(ours).with_file_name(PASSED).as_os_str())?;
        let file = keep_settings(state, args, &joined, &passed).ok()?;
        Some(args.for_first_start(file.as_os_str()))
    };
    joined().unwrap_or_else(|| args.words())
}

/// Whether a wrapper has put a `--settings` that outranks the login before that of the launcher
/// above it, which has found that nothing does.
pub(crate) fn hides_wrappers_login(state: &StateDir, env: &Env, args: &Args) -> bool {
    let is_ours = |it: &OsStr| it.to_str().is_some_and(|it| is_ours(state, it.into()));
    let has_login =
        |it: Settings| !Sources::default().passing(it).overrides(&Env::default()).is_empty();
    let mut theirs = args.values(settings::OPTION).filter(|it| !is_ours(it));
    args.value(settings::OPTION).is_some_and(is_ours)
        && theirs.any(|it| Settings::from_argument(it, env).is_ok_and(has_login))
}

/// Whether the settings can be read only once, as from `<(...)`, standard input or a named pipe.
pub(crate) fn has_piped_settings(args: &Args) -> bool {
    args.value(settings::OPTION).is_some_and(is_stream)
}

fn is_stream(value: &OsStr) -> bool {
    is_pipe(value) || Path::new(value).metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Whether `value` is what a shell makes of `<(...)`.
pub(crate) fn is_pipe(value: &OsStr) -> bool {
    let descriptor = |dir| value.to_str()?.strip_prefix(dir)?.parse::<u32>().ok();
    ["/dev/fd/", "/proc/self/fd/"].into_iter().find_map(descriptor).is_some()
}

/// `args` with a copy in place of each pipe, which we and every Claude after a switch need too.
/// Where nothing can be written the pipes are left unread, for one Claude to have.
pub(crate) fn keep_pipes(state: &StateDir, args: Args) -> io::Result<Args> {
    let settings = args.value(settings::OPTION).filter(|_| has_piped_settings(&args));
    let settings = settings.map(OsStr::to_owned);
    args.with_values(|value| {
        if !(is_pipe(value) || settings.as_deref() == Some(value)) || !has_room(state) {
            return Ok(None);
        }
        let folder = piped::keep(state, &[("argument", &fs_err::read(value)?)])?;
        Ok(Some(OsString::from(folder.join("argument"))))
    })
}

fn has_room(state: &StateDir) -> bool {
    let probe = state.requests().join(format!(".probe-{}", std::process::id()));
    let written = switch_files::write_cache(&probe, &[0; 64 << 10]);
    let _ = fs_err::remove_file(probe);
    written.is_ok()
}

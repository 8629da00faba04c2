//! Standing in for the browser during a sign-in.
//!
//! The browser is usually signed in to claude.ai as someone else, and the page's own "switch
//! account" loses the request. So we open the sign-out page, and have it return to the request.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use switch_claude::auth::by_way_of_sign_out;
use switch_types::{Env, vars};

/// An empty variable counts as unset, so "the user has none" needs a value of its own.
const NONE: &str = "-";

/// Makes Claude open its URLs through `program`.
pub(super) fn stand_in(env: &mut Env, program: &Path) {
    let own = env.get(vars::BROWSER).unwrap_or(NONE.as_ref()).to_owned();
    env.set(vars::CLAUDE_SWITCH_BROWSER, own);
    env.set(vars::BROWSER, program);
}

/// Opens the URL in the user's browser, if this process was started as the stand-in that
/// [`Options::stand_in`](super::Options::stand_in) names. Otherwise it returns `None`.
///
/// `args` are the process's arguments, without its own name.
pub fn serve_as_browser(env: &Env, args: &[OsString]) -> Option<io::Result<()>> {
    let (own, [url]) = (env.get(vars::CLAUDE_SWITCH_BROWSER)?, args) else { return None };
    // On Windows Claude puts the URL in quotes.
    let url = Some(url.to_str()?.trim_matches('"')).filter(|it| it.contains("://"))?;
    Some(open(env, Some(own).filter(|&own| own != NONE), &by_way_of_sign_out(url)))
}

fn open(env: &Env, own: Option<&OsStr>, url: &str) -> io::Result<()> {
    let mut command = Command::new(match own {
        Some(own) => own,
        None if cfg!(windows) => "rundll32".as_ref(),
        None if cfg!(target_os = "macos") => "open".as_ref(),
        None => "xdg-open".as_ref(),
    });
    if cfg!(windows) && own.is_none() {
        command.arg("url,OpenURL");
    }
    // A browser lives on, and would hand the account to every program that it starts.
    let mut env = env.clone();
    let ours = [vars::BROWSER, vars::CLAUDE_SWITCH_BROWSER, vars::CLAUDE_SWITCH_ACCOUNT];
    ours.iter().chain(&[vars::CLAUDE_CONFIG_DIR]).for_each(|name| env.remove(name));
    command.env_clear().envs(env.iter()).envs(own.map(|own| (vars::BROWSER, own)));
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Cancelling the sign-in ends its process group, which must not take the browser with it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop)
}

//! Standing in for the browser during a sign-in.
//!
//! The browser is usually signed in to claude.ai as someone else, and the page's own "switch
//! account" loses the request. So we open the sign-out page, and have it return to the request.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use switch_types::{Env, vars};

/// An empty variable counts as unset, so "the user has none" needs a value of its own.
const NONE: &str = "-";

const SIGN_IN_PAGES: [&str; 2] =
    ["https://claude.com/cai/oauth/authorize?", "https://claude.ai/oauth/authorize?"];

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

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

fn by_way_of_sign_out(url: &str) -> String {
    let Some(query) = SIGN_IN_PAGES.iter().find_map(|page| url.strip_prefix(page)) else {
        return url.to_owned();
    };
    let request = format!("/oauth/authorize?{query}");
    format!("https://claude.ai/logout?returnTo={}", utf8_percent_encode(&request, RESERVED))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sign_in_url_goes_by_way_of_the_sign_out_page() {
        for page in SIGN_IN_PAGES {
            assert_eq!(
                by_way_of_sign_out(&format!("{page}a=b+c&uri=http%3A%2F%2Fx_y")),
                "https://claude.ai/logout?returnTo=\
                 %2Foauth%2Fauthorize%3Fa%3Db%2Bc%26uri%3Dhttp%253A%252F%252Fx_y"
            );
        }
        for other in [
            "https://platform.claude.com/oauth/authorize?a=b",
            "https://claude.ai.example.com/oauth/authorize?a=b",
            "https://claude.ai/oauth/authorize/more?a=b",
            "https://example.com/?to=https://claude.ai/oauth/authorize?a=b",
        ] {
            assert_eq!(by_way_of_sign_out(other), other);
        }
    }
}

//! Claude's sign-in: its command line, and the pages that it opens.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const SIGN_IN_PAGES: [&str; 2] =
    ["https://claude.com/cai/oauth/authorize?", "https://claude.ai/oauth/authorize?"];

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The arguments that sign in with a subscription or to the `console`, with `email` filled in or
/// straight to `sso`.
pub fn login_args(console: bool, email: Option<&str>, sso: bool) -> Vec<&str> {
    let kind = if console { "--console" } else { "--claudeai" };
    let options =
        email.into_iter().flat_map(|email| ["--email", email]).chain(sso.then_some("--sso"));
    ["auth", "login", kind].into_iter().chain(options).collect()
}

/// If `url` is a sign-in page, the address that signs the browser out and then goes on to it. Any
/// other is left as it is.
pub fn by_way_of_sign_out(url: &str) -> String {
    let Some(query) = SIGN_IN_PAGES.iter().find_map(|page| url.strip_prefix(page)) else {
        return url.to_owned();
    };
    let request = format!("/oauth/authorize?{query}");
    format!("https://claude.ai/logout?returnTo={}", utf8_percent_encode(&request, RESERVED))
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

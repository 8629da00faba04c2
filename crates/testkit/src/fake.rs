//! What the fake `claude` and the tests that drive it have in common.

mod calls;
mod login;
mod script;

pub use calls::{Call, HookRun, LOG_VAR, Record, now};
pub use login::{Config, Login, edit_json, read_json};
pub use script::{Fake, Usage};

/// The version of Claude Code that the tests are pinned to, and that the fake claims to be.
pub const CLAUDE_VERSION: &str = include_str!("../claude-version").trim_ascii();

/// The name of the folder under `projects/` that holds the transcripts of `cwd`.
pub fn project_name(cwd: &str) -> String {
    const LONGEST: usize = 200;
    let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let name: String = cwd.encode_utf16().map(|unit| plain(unit).map_or('-', char::from)).collect();
    if name.len() <= LONGEST {
        return name;
    }
    let hash = cwd.encode_utf16().fold(0_i32, |h, u| h.wrapping_mul(31).wrapping_add(u.into()));
    let digits: Vec<char> =
        std::iter::successors(Some(hash.unsigned_abs()), |n| (*n >= 36).then_some(n / 36))
            .filter_map(|n| char::from_digit(n % 36, 36))
            .collect();
    format!("{}-{}", &name[..LONGEST], digits.iter().rev().collect::<String>())
}

/// A version 4 UUID drawn from `rng`.
pub fn uuid(rng: &mut fastrand::Rng) -> String {
    let hex = format!("{:032x}", rng.u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

/// Seconds since the epoch, the unit of every reset time.
pub fn epoch() -> i64 {
    jiff::Timestamp::now().as_second()
}

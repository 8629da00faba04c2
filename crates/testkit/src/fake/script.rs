//! What a test tells the fake to do.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{edit_json, epoch, read_json};

/// How much of a subscription is spent. The fake and the mock report it in the same way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// Percent of the five-hour window, 10 at first. `None` leaves the window out.
    pub five_hour: Option<f64>,
    /// Its reset in epoch seconds, at first two hours away.
    pub five_hour_reset: i64,
    /// Percent of the week, 5 at first. `None` leaves the window out.
    pub seven_day: Option<f64>,
    /// Its reset in epoch seconds, at first four days away.
    pub seven_day_reset: i64,
    /// Weekly percent by model name, such as `Fable`. Only the usage report has these.
    pub scoped: BTreeMap<String, f64>,
    /// The limit that turns fail with: `five_hour`, `seven_day`, `seven_day_opus`...
    pub reject: Option<String>,
    /// The size of each request, which decides how full the context looks.
    pub input_tokens: u64,
    /// How many more the mock says that it has written to the cache.
    #[serde(default)]
    pub cached_tokens: u64,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            five_hour: Some(10.0),
            five_hour_reset: epoch() + 2 * 3600,
            seven_day: Some(5.0),
            seven_day_reset: epoch() + 4 * 86_400,
            scoped: BTreeMap::new(),
            reject: None,
            input_tokens: 1000,
            cached_tokens: 0,
        }
    }
}

impl Usage {
    /// Each window's name, percent and reset. One that rejects stands at 100.
    pub fn windows(&self) -> impl Iterator<Item = (&'static str, f64, i64)> {
        [("five_hour", self.five_hour), ("seven_day", self.seven_day)].into_iter().filter_map(
            |(name, percent)| {
                let spent = self.reject.as_deref() == Some(name);
                Some((name, if spent { 100.0 } else { percent? }, self.reset_of(name)))
            },
        )
    }

    /// When the limit called `claim` resets. Model limits go with the week.
    pub fn reset_of(&self, claim: &str) -> i64 {
        if claim == "five_hour" { self.five_hour_reset } else { self.seven_day_reset }
    }

    /// The usage service's answer.
    pub fn report(&self) -> Value {
        let time = |reset| jiff::Timestamp::from_second(reset).ok();
        let limits = self.scoped.iter().map(|(model, percent)| {
            json!({
                "kind": "weekly_scoped", "group": "weekly", "percent": percent,
                "resets_at": time(self.seven_day_reset), "severity": "normal", "is_active": false,
                "scope": {"model": {"id": null, "display_name": model}, "surface": null},
            })
        });
        let mut report = json!({"limits": limits.collect::<Value>()});
        for (name, percent, reset) in self.windows() {
            report[name] = json!({"utilization": percent, "resets_at": time(reset)});
        }
        report
    }
}

/// How the fake behaves on one config dir. A running fake reads it again at every turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fake {
    /// What the statusline and `get_usage` report, and whether turns hit a limit.
    pub usage: Usage,
    /// Printed in place of the answer to `get_usage`.
    pub usage_answer: Option<String>,
    /// Claimed in place of the pinned version.
    pub version: Option<String>,
    /// Turns fail to authenticate, although the login looks good.
    pub dead_login: bool,
    /// An interactive start exits with this code before any hook runs.
    pub die_at_start: Option<u8>,
    /// A start with `--resume` exits 1 before any hook runs.
    pub refuse_resume: bool,
    /// A folder that is not trusted gets the trust dialog: `y` accepts, Enter or Esc exits 1.
    pub ask_trust: bool,
    /// SIGTERM and SIGHUP are ignored.
    pub ignore_sigterm: bool,
    /// `auth status` and `get_usage` do not answer while this is set.
    pub stall_queries: bool,
    /// A poll of its usage takes this many seconds.
    pub poll_seconds: u64,
    /// Asked for `stream-json`, it takes turns, and does not print how it was started.
    pub streams: bool,
}

impl Fake {
    const FILE: &str = "fake-claude.json";

    /// The script of the config dir `dir`.
    pub fn load(dir: &Path) -> Self {
        serde_json::from_value(read_json(&dir.join(Self::FILE))).unwrap_or_default()
    }

    /// Makes this the script of the config dir `dir`.
    pub fn save(&self, dir: &Path) -> io::Result<()> {
        edit_json(&dir.join(Self::FILE), |file| *file = json!(self))
    }
}

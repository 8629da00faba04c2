//! `list --json`. Its keys are a promise.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Serialize;
use switch_registry::{AutoRule, Standing};
use switch_types::{AccountId, AccountName, Colour, ConfigDir};
use switch_usage::{Usage, Window};

use super::Entry;

#[derive(Serialize)]
pub(super) struct ListJson<'a> {
    version: u32,
    pub(super) accounts: Vec<AccountJson<'a>>,
}

#[derive(Serialize)]
pub(super) struct AccountJson<'a> {
    id: &'a AccountId,
    name: &'a AccountName,
    dir: Utf8PathBuf,
    config_dir: &'a ConfigDir,
    colour: Colour,
    pool: String,
    current: bool,
    default: bool,
    logged_in: Option<bool>,
    login: Option<&'static str>,
    login_expires_at: Option<Timestamp>,
    email: Option<&'a str>,
    plan: Option<&'a str>,
    billed: bool,
    credential: Option<&'a str>,
    dollars_today: Option<f64>,
    last_used: Option<Timestamp>,
    auto: &'a AutoRule,
    usage: UsageJson,
}

#[derive(Serialize)]
pub(in crate::run) struct UsageJson {
    five_hour: Option<Window>,
    seven_day: Option<Window>,
    models: Vec<NamedJson>,
    others: Vec<NamedJson>,
    seen_at: Option<Timestamp>,
}

#[derive(Serialize)]
struct NamedJson {
    name: String,
    #[serde(flatten)]
    window: Window,
}

impl UsageJson {
    pub(in crate::run) fn of(usage: &Usage, now: Timestamp) -> Self {
        Self {
            five_hour: usage.five_hour(now),
            seven_day: usage.seven_day(now),
            models: usage
                .models(now)
                .map(|(name, window)| NamedJson { name: name.into(), window })
                .collect(),
            others: usage.others(now).map(|(name, window)| NamedJson { name, window }).collect(),
            seen_at: usage.seen_at().and_then(whole_seconds),
        }
    }
}

/// `jq` and `date` on macOS read no fractions.
fn whole_seconds(at: Timestamp) -> Option<Timestamp> {
    Timestamp::from_second(at.as_second()).ok()
}

pub(super) fn list<'a>(entries: &'a [Entry<'a>], home: &Utf8Path, now: Timestamp) -> ListJson<'a> {
    let account = |entry: &'a Entry<'a>| {
        let Entry { account, login, .. } = entry;
        let standing = match entry.standing {
            Standing::SignedIn => Some((true, "signed_in")),
            Standing::Changed => Some((true, "changed")),
            Standing::SignedOut => Some((false, "signed_out")),
            Standing::Expired => Some((false, "expired")),
            _ => None,
        };
        AccountJson {
            id: &account.id,
            name: &account.name,
            dir: account.config_dir.path(home),
            config_dir: &account.config_dir,
            colour: account.colour,
            pool: account.pool().key().to_owned(),
            current: entry.is_current,
            default: entry.is_default,
            logged_in: standing.map(|it| it.0),
            login: standing.map(|it| it.1),
            login_expires_at: entry.expires_at.and_then(whole_seconds),
            email: login.as_ref().and_then(|it| it.email.as_deref()),
            plan: login.as_ref().and_then(|it| it.plan.as_deref()),
            billed: account.billed,
            credential: login.as_ref().and_then(|it| it.credential.as_deref()),
            dollars_today: account.billed.then(|| entry.usage.dollars_today(now)),
            last_used: account.last_used.and_then(whole_seconds),
            auto: &account.auto,
            usage: UsageJson::of(&entry.usage, now),
        }
    };
    ListJson { version: 1, accounts: entries.iter().map(account).collect() }
}

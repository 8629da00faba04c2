//! Taking over from the Python `/switch` skill, whose registry is our format 0.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use switch_claude::statusline::{RateLimit, RateLimits};
use switch_linker::Entry;
use switch_profile::Profile;
use switch_types::{AccountId, ConfigDir};

use super::{import, read_json};
use crate::entries::is_pythons;
use crate::plan::{Draft, PlanError};
use crate::setup::record::Record;

/// The skill's script. Its `SKILL.md` and its shims name it.
pub(crate) const SCRIPT: &str = "claude_switch.py";

const STUB: &str = include_str!("stub.py");

#[derive(Deserialize)]
struct OldRegistry {
    accounts: Vec<OldAccount>,
    #[serde(default)]
    profiles: BTreeMap<String, Utf8PathBuf>,
    #[serde(default)]
    settings: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct OldAccount {
    name: String,
    dir: Utf8PathBuf,
    colour: Option<String>,
    theme: Option<String>,
    last_used: Option<jiff::Timestamp>,
}

#[derive(Deserialize)]
struct OldUsage {
    five_hour: Option<OldWindow>,
    seven_day: Option<OldWindow>,
    #[serde(default)]
    seen: f64,
}

#[derive(Deserialize)]
struct OldWindow {
    pct: f64,
    resets_at: Option<f64>,
}

/// What the rest of a takeover needs of the old registry, which by then has been replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inheritance {
    /// Each account by its old name.
    accounts: BTreeMap<String, AccountId>,
    /// The user's own statusline, by the settings file that it was taken out of.
    statuslines: BTreeMap<Utf8PathBuf, Value>,
}

impl Inheritance {
    pub(crate) fn statusline(&self, settings: &Utf8Path) -> Option<&Value> {
        let mut all = self.statuslines.iter();
        all.find(|(path, _)| switch_linker::is_same(path, settings)).map(|(_, original)| original)
    }
}

/// Fills the draft's registry from the old one, having backed that up.
pub(super) fn take_over(draft: &mut Draft) -> Result<(), PlanError> {
    let (path, home) = (draft.state().registry_path(), draft.state().home().to_owned());
    let Some(old) = read_json::<OldRegistry>(draft, &path)? else { return Ok(()) };
    back_up(draft, &path)?;
    // An old launcher that was still running has written over an earlier takeover.
    *draft.registry_mut() = draft.state().last_good_registry().unwrap_or_default();

    let mut inheritance = Inheritance::default();
    let kept: Vec<_> = old.accounts.iter().map(|account| account.name.as_str()).collect();
    for account in &old.accounts {
        let is_default = account.dir == ConfigDir::Default.path(&home);
        let dir =
            if is_default { ConfigDir::Default } else { ConfigDir::Explicit(account.dir.clone()) };
        let is_new = draft.registry().at(&dir, &home).is_none();
        let id = import(draft, &account.name, dir, &kept)?;
        if let Some(new) = draft.registry_mut().get_mut(&id).filter(|_| is_new) {
            new.colour =
                account.colour.as_ref().and_then(|it| it.parse().ok()).unwrap_or(new.colour);
            new.theme = account.theme.clone();
            new.last_used = account.last_used;
        }
        inheritance.accounts.insert(account.name.clone(), id);
    }
    for (key, value) in &old.settings {
        // The older form knew one file, the first account's.
        let (path, original) = match old.accounts.first().filter(|_| key == "statusline_original") {
            Some(first) => (first.dir.join("settings.json"), value),
            None => (key.into(), &value["statusline_original"]),
        };
        if original.is_object() && !is_pythons(original) {
            inheritance.statuslines.insert(path, original.clone());
        }
    }

    let mut record = Record::of(draft)?.unwrap_or_default();
    record.python = Some(inheritance);
    for (shell, path) in old.profiles.into_iter().filter(|(_, path)| path.exists()) {
        shell
            .parse()
            .into_iter()
            .for_each(|shell| record.add_profile(&Profile::new(shell, path.clone())));
    }
    draft.warn("close every Claude that the Python /switch skill started: its launcher would overwrite the accounts");
    record.store(draft)
}

fn back_up(draft: &mut Draft, path: &Utf8Path) -> Result<(), PlanError> {
    let copy = draft.state().backups().join("python").join(path.file_name().unwrap_or_default());
    draft.read(path)?.map_or(Ok(()), |bytes| draft.write_own(&copy, bytes))
}

fn inheritance(draft: &Draft) -> Result<Option<Inheritance>, PlanError> {
    Ok(Record::of(draft)?.and_then(|record| record.python))
}

fn is_stub(draft: &Draft, path: &Utf8Path) -> Result<bool, PlanError> {
    Ok(draft.read(path)?.is_some_and(|text| text.starts_with(b"# Written by `switchctl setup`")))
}

/// Replaces the script that open shells still call, which would rewrite the registry with no lock.
pub(crate) fn leave_stub(draft: &mut Draft) -> Result<(), PlanError> {
    let Some(inheritance) = inheritance(draft)? else { return Ok(()) };
    let path = draft.state().root().join(SCRIPT);
    draft.unlink(&path)?;
    if draft.entry(&path)? == Entry::File && !is_stub(draft, &path)? {
        back_up(draft, &path)?;
    }
    let now = |(old, id)| Some((old, &draft.registry().get(id)?.name));
    let renamed: BTreeMap<_, _> = inheritance
        .accounts
        .iter()
        .filter_map(now)
        .filter(|(old, new)| *old != new.as_str())
        .collect();
    let stub = STUB.replace("{{renamed}}", &serde_json::json!(renamed).to_string());
    draft.write_own(&path, stub)
}

pub(crate) fn remove_stub(draft: &mut Draft) -> Result<(), PlanError> {
    let path = draft.state().root().join(SCRIPT);
    if is_stub(draft, &path)? { draft.remove_own(&path) } else { Ok(()) }
}

/// Moves each account's usage figures from the old files to ours.
pub(crate) fn convert_usage(draft: &mut Draft) -> Result<(), PlanError> {
    for (name, id) in inheritance(draft)?.unwrap_or_default().accounts {
        // The name came from a file, and must not lead out of the dir.
        if name.contains(['/', '\\']) {
            continue;
        }
        let dir = draft.state().usage();
        let (figures, warned) =
            (dir.join(format!("{name}.json")), dir.join(format!("{name}.warned.json")));
        // Figures are a cache, so a damaged file is no reason to stop.
        if let Ok(Some(old)) = read_json::<OldUsage>(draft, &figures) {
            let limit =
                |it: OldWindow| RateLimit { used_percentage: it.pct, resets_at: it.resets_at };
            let limits = RateLimits {
                five_hour: old.five_hour.map(limit),
                seven_day: old.seven_day.map(limit),
            };
            let seen = jiff::Timestamp::from_second(old.seen as i64)
                .unwrap_or(jiff::Timestamp::UNIX_EPOCH);
            let (path, bytes) = switch_usage::imported(draft.state(), &id, limits, seen)?;
            if draft.entry(&path)? == Entry::Missing {
                draft.write_own(&path, bytes)?;
            }
        }
        draft.remove_own(&figures)?;
        draft.remove_own(&warned)?;
    }
    Ok(())
}

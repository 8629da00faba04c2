//! Taking over from the Python `/switch` skill, whose registry is our format 0.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;
use switch_claude::layout;
use switch_claude::statusline::{RateLimit, RateLimits};
use switch_install::entries::has_python_entries;
use switch_install::manifest::InstallManifest;
use switch_install::python::{Inheritance, SCRIPT, is_pythons};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::Profile;
use switch_types::ConfigDir;

use super::{import, read_json};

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

/// Fills the plan's registry from the old one, having backed that up.
pub(super) fn take_over(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let (path, home) = (builder.state().registry_path(), builder.state().home().to_owned());
    let Some(old) = read_json::<OldRegistry>(builder, &path)? else { return Ok(()) };
    back_up(builder, &path)?;
    // An old launcher that was still running has written over an earlier takeover.
    *builder.registry_mut() = builder.state().last_good_registry().unwrap_or_default();

    let mut inheritance = Inheritance::default();
    let kept: Vec<_> = old.accounts.iter().map(|account| account.name.as_str()).collect();
    for account in &old.accounts {
        let is_default = account.dir == ConfigDir::Default.path(&home);
        let dir =
            if is_default { ConfigDir::Default } else { ConfigDir::Explicit(account.dir.clone()) };
        let is_new = builder.registry().at(&dir, &home).is_none();
        let id = import(builder, &account.name, dir, &kept)?;
        if let Some(new) = builder.registry_mut().get_mut(&id).filter(|_| is_new) {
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
            Some(first) => (first.dir.join(layout::SETTINGS), value),
            None => (key.into(), &value["statusline_original"]),
        };
        if original.is_object() && !is_pythons(original) {
            inheritance.statuslines.insert(path, original.clone());
        }
    }

    let mut manifest = InstallManifest::of(builder)?.unwrap_or_default();
    manifest.python = Some(inheritance);
    for (shell, path) in old.profiles.into_iter().filter(|(_, path)| path.exists()) {
        shell
            .parse()
            .into_iter()
            .for_each(|shell| manifest.add_profile(&Profile::new(shell, path.clone())));
    }
    builder.warn("close every Claude that the Python /switch skill started: its launcher would overwrite the accounts");
    builder.warn(
        "open a new shell: the skill's `claude` commands no longer work in those that are open",
    );
    manifest.store(builder)
}

fn back_up(builder: &mut PlanBuilder, path: &Utf8Path) -> Result<(), PlanError> {
    let copy = builder.state().backups().join("python").join(path.file_name().unwrap_or_default());
    builder.read(path)?.map_or(Ok(()), |bytes| builder.write_own(&copy, bytes))
}

fn inheritance(builder: &PlanBuilder) -> Result<Option<Inheritance>, PlanError> {
    Ok(InstallManifest::of(builder)?.and_then(|manifest| manifest.python))
}

/// Takes the skill's script away, since it would rewrite the registry with no lock. It goes to the
/// backups, unless it is the stand-in that switchctl 0.1.0 wrote.
///
/// Plan this after the settings files. Python exits with 2 when its script is missing, which from a
/// hook makes Claude reject every prompt, so an empty file stays for as long as a hook names it.
pub(crate) fn remove_script(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    if inheritance(builder)?.is_none() {
        return Ok(());
    }
    let path = builder.state().root().join(SCRIPT);
    let content = builder.read(&path)?.unwrap_or_default();
    if !content.is_empty() && !content.starts_with(b"# Written by `switchctl setup`") {
        back_up(builder, &path)?;
    }
    builder.unlink(&path)?;
    let home = builder.state().home();
    let mut dirs = builder.registry().accounts().iter().map(|it| it.config_dir.path(home));
    if dirs.any(|dir| has_python_entries(builder, &dir)) {
        builder.write_own(&path, "")
    } else {
        builder.remove_own(&path)
    }
}

/// Moves each account's usage figures from the old files to ours.
pub(crate) fn convert_usage(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    for (name, id) in inheritance(builder)?.unwrap_or_default().accounts {
        // The name came from a file, and must not lead out of the dir.
        if name.contains(['/', '\\']) {
            continue;
        }
        let dir = builder.state().usage();
        let (figures, warned) =
            (dir.join(format!("{name}.json")), dir.join(format!("{name}.warned.json")));
        // Figures are a cache, so a damaged file is no reason to stop.
        if let Ok(Some(old)) = read_json::<OldUsage>(builder, &figures) {
            let limit =
                |it: OldWindow| RateLimit { used_percentage: it.pct, resets_at: it.resets_at };
            let limits = RateLimits {
                five_hour: old.five_hour.map(limit),
                seven_day: old.seven_day.map(limit),
            };
            let seen = jiff::Timestamp::from_second(old.seen as i64)
                .unwrap_or(jiff::Timestamp::UNIX_EPOCH);
            let (path, bytes) = switch_usage::imported(builder.state(), &id, limits, seen)?;
            if builder.entry(&path)? == Entry::Missing {
                builder.write_own(&path, bytes)?;
            }
        }
        builder.remove_own(&figures)?;
        builder.remove_own(&warned)?;
    }
    Ok(())
}

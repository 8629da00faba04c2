//! Finding the accounts of other tools, and registering them where they are.

pub(crate) mod python;
pub(crate) mod sharing;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use switch_claude::layout::SIGNS_OF_USE;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Error;
use switch_types::{AccountId, AccountName, ConfigDir, Env};

use crate::register::dir_in_use;

/// Where pi-claude-bridge keeps its accounts, under the home.
const BRIDGE: &str = ".pi/agent/claude-bridge/accounts.json";

#[derive(Deserialize)]
struct Bridge {
    version: u64,
    default: Option<String>,
    accounts: Vec<BridgeAccount>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BridgeAccount {
    id: String,
    name: String,
    config_dir: Option<Utf8PathBuf>,
}

/// Makes a repairing plan start from whatever is in the state dir, unless that is damage.
pub(crate) fn open_registry(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let root = builder.state().root();
    if root.is_file() {
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        return builder.clear_state_dir(format!("{root}.stale-{now}").into());
    }
    match builder.state().registry() {
        Err(Error::Legacy { .. }) => {
            python::take_over(builder).map(|()| sharing::record(builder, 0))
        }
        found => Ok(found.map(drop)?),
    }
}

/// Says why the registry is saved, when the accounts after the first `known` are new.
pub(crate) fn describe(builder: &PlanBuilder, known: usize) -> String {
    let converted = matches!(builder.state().registry(), Err(Error::Legacy { .. }));
    let new = builder.registry().accounts().iter().skip(if converted { 0 } else { known });
    let new: Vec<_> = new
        .map(|it| format!("{} at {}", it.name, it.config_dir.path(builder.state().home())))
        .collect();
    if new.is_empty() {
        "record what is installed".to_owned()
    } else {
        format!("register {}", new.join(", "))
    }
}

/// Tells someone who has just set up that there is more to import.
pub(crate) fn mention_others(builder: &mut PlanBuilder, env: &Env) {
    let home = builder.state().home();
    let dirs =
        hand_made(builder, env).unwrap_or_default().into_iter().map(|(_, dir)| dir.path(home));
    let others = dirs.chain(Some(home.join(BRIDGE)).filter(|path| path.exists()));
    let others = others.map(Utf8PathBuf::into_string).collect::<Vec<_>>().join(", ");
    if !others.is_empty() {
        builder.note(format!("`switchctl migrate` can import {others}"));
    }
}

fn read_json<T: DeserializeOwned>(
    builder: &PlanBuilder,
    path: &Utf8Path,
) -> Result<Option<T>, PlanError> {
    let parse = |bytes: Vec<u8>| {
        serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
    };
    let hint = "fix the file or move it away, then run the command again";
    builder
        .read(path)?
        .map(parse)
        .transpose()
        .map_err(|cause| PlanError::unusable(path, cause, hint))
}

/// Registers `dir`, unless it is an account already, under the free name that is nearest to
/// `wanted`. A changed name is none of those `spoken_for`.
pub(crate) fn import(
    builder: &mut PlanBuilder,
    wanted: &str,
    dir: ConfigDir,
    spoken_for: &[&str],
) -> Result<AccountId, PlanError> {
    let registry = builder.registry();
    if let Some(known) = registry.at(&dir, builder.state().home()) {
        return Ok(known.id.clone());
    }
    let is_free = |name: &str| {
        registry.named(name).is_err() && (name == wanted || !spoken_for.contains(&name))
    };
    let nearest = wanted.parse().unwrap_or_else(|_| AccountName::nearest_valid(wanted));
    let mut name = nearest.clone();
    for number in 2.. {
        if is_free(name.as_str()) {
            break;
        }
        name = AccountName::nearest_valid(&format!("{nearest:.28}-{number}"));
    }
    if !name.as_str().eq_ignore_ascii_case(wanted) {
        let why = if wanted.parse::<AccountName>().is_ok() {
            "is taken"
        } else {
            "cannot name an account here"
        };
        builder.note(format!(
            "`{wanted}` {why}, so it becomes `{name}`; `switchctl rename` can change that"
        ));
    }
    Ok(builder.registry_mut().add(name, dir)?.id.clone())
}

pub(crate) fn import_bridge(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let home = builder.state().home().to_owned();
    let path = home.join(BRIDGE);
    let Some(bridge) = read_json::<Bridge>(builder, &path)? else { return Ok(()) };
    if bridge.version != 1 {
        builder
            .warn(format!("{path} has format {}, which switchctl does not know", bridge.version));
        return Ok(());
    }
    let had_none = builder.registry().accounts().is_empty();
    let names: Vec<_> = bridge.accounts.iter().map(|account| account.name.as_str()).collect();
    for account in &bridge.accounts {
        let dir = account.config_dir.clone().map_or(ConfigDir::Default, ConfigDir::Explicit);
        if !dir.path(&home).is_absolute() || !dir.path(&home).is_dir() {
            builder.warn(format!(
                "`{}` is left out, since {} is not a dir",
                account.name,
                dir.path(&home)
            ));
            continue;
        }
        let stock = account.name == "default" && dir == ConfigDir::Default;
        if stock && builder.registry().at(&dir, &home).is_none() {
            builder.note("`default` cannot name an account here, so it becomes `main`");
        }
        let id = import(builder, if stock { "main" } else { &account.name }, dir, &names)?;
        builder.registry_mut().get_mut(&id).into_iter().for_each(|it| it.borrowed = true);
        if had_none && bridge.default.as_ref() == Some(&account.id) {
            builder.registry_mut().set_default(Some(id));
        }
    }
    Ok(())
}

/// `~/.claude` and each `~/.claude-NAME` that Claude has used and that is not yet an account.
pub(crate) fn hand_made(
    builder: &PlanBuilder,
    env: &Env,
) -> Result<Vec<(String, ConfigDir)>, PlanError> {
    let home = builder.state().home();
    let in_use = dir_in_use(builder, env)?;
    let (mut found, entries) = (Vec::new(), builder.children(home)?);
    // Two names for one dir. With its `.claude.json` inside, it is used under the longer one, and
    // the file beside `~/.claude` describes some other login.
    let is_used_by_name = |path: &Utf8Path| {
        let is_named =
            |it: &&Utf8PathBuf| it.file_name().is_some_and(|it| it.starts_with(".claude-"));
        path.join(".claude.json").exists()
            && in_use != ConfigDir::Explicit(path.to_owned())
            && entries.iter().filter(is_named).any(|it| switch_linker::is_same(it, path))
    };
    for entry in &entries {
        let file_name = entry.file_name().unwrap_or_default();
        let path = home.join(file_name);
        let used = || SIGNS_OF_USE.iter().any(|sign| path.join(sign).exists());
        let (name, dir) = match file_name.strip_prefix(".claude-") {
            None if is_used_by_name(&path) => continue,
            // With the variable unset, Claude keeps its `.claude.json` beside the dir.
            None if file_name == ".claude" && path.is_dir() => ("main", ConfigDir::Default),
            Some(name) if !name.ends_with(".lock") && !name.contains(".stale-") && used() => {
                (name, ConfigDir::Explicit(path.clone()))
            }
            _ => continue,
        };
        let dir = if in_use.path(home) == path { in_use.clone() } else { dir };
        if !switch_linker::is_same(&path, builder.state().root())
            && builder.registry().at(&dir, home).is_none()
        {
            found.push((name.to_owned(), dir));
        }
    }
    Ok(found)
}

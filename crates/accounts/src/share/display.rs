//! What an account is given even from another pool: the statusline, the theme and the key bindings,
//! and the two settings that guard against loss, which are the deny rules and how long conversations
//! are kept. They are copies, so nothing else in those files is shared.

use camino::Utf8PathBuf;
use serde_json::{Map, Value, json};
use switch_claude::entries::{earlier_statusline, is_our_guard, is_our_statusline};
use switch_claude::settings::{RETENTION, deny_rules};
use switch_claude::theme::CUSTOM;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};

use super::items::{KEY_BINDINGS, SETTINGS, THEMES, keep_settings_apart};

/// The account whose display preferences `account` was given, for want of a link to its settings.
fn giver(builder: &PlanBuilder, account: &Account) -> Option<Account> {
    let sharing = account.sharing.as_ref()?;
    let from = builder.registry().get(&sharing.from)?;
    let is_apart = sharing.level > ShareLevel::None && keep_settings_apart(account, from);
    (sharing.display || is_apart).then(|| from.clone())
}

fn settings(builder: &PlanBuilder, account: &Account) -> Option<Map<String, Value>> {
    let bytes = builder.read(&builder.path_in(account, SETTINGS)).ok()??;
    serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).ok()
}

/// The user's own statusline command, from inside ours if need be.
fn own_statusline(statusline: &Value) -> Option<String> {
    let command = statusline["command"].as_str()?;
    if is_our_statusline(command) { earlier_statusline(command) } else { Some(command.to_owned()) }
}

fn preferences(builder: &PlanBuilder, account: &Account) -> Value {
    let mut shown = settings(builder, account).unwrap_or_default();
    let rules = deny_rules(&shown, &account.config_dir.path(builder.state().home()));
    shown.retain(|key, _| ["theme", "statusLine", RETENTION].contains(&key.as_str()));
    if !rules.is_empty() {
        shown.insert("permissions".to_owned(), json!({"deny": rules}));
    }
    shown.into()
}

/// Copies the display preferences that `account` is due. A file that it has already stays.
pub(crate) fn copy_display(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some(from) = giver(builder, account) else { return Ok(()) };
    let shown = preferences(builder, &from);
    let theme = shown["theme"].as_str().and_then(|it| it.strip_prefix(CUSTOM));
    let theme =
        theme.filter(|it| !it.contains(['/', '\\', ':'])).map(|it| format!("themes/{it}.json"));
    let mut files = Vec::new();
    for name in theme.as_deref().into_iter().chain([KEY_BINDINGS]) {
        files.extend(builder.read(&builder.path_in(&from, name))?.map(|bytes| (name, bytes)));
    }
    files.extend((shown != json!({})).then(|| (SETTINGS, format!("{shown:#}\n").into_bytes())));
    for (name, bytes) in files {
        let path = builder.path_in(account, name);
        if builder.entry(&path)? == Entry::Missing {
            builder.write_own(&path, bytes)?;
        }
    }
    Ok(())
}

/// Whether the settings of `account` hold only our entries and the preferences that it was given.
pub(super) fn has_no_settings_of_its_own(builder: &PlanBuilder, account: &Account) -> bool {
    let given = giver(builder, account).map(|from| preferences(builder, &from)).unwrap_or_default();
    let is_ours = |(key, value): (&String, &Value)| match key.as_str() {
        "theme" | RETENTION => *value == given[key],
        // The giver may have gained rules since.
        "permissions" => {
            let is_given = |rule| given[key]["deny"].as_array().is_some_and(|it| it.contains(rule));
            *value == json!({"deny": value["deny"]})
                && value["deny"].as_array().is_some_and(|rules| rules.iter().all(is_given))
        }
        "statusLine" => {
            own_statusline(value).is_none_or(|it| own_statusline(&given["statusLine"]) == Some(it))
        }
        "hooks" => value.as_object().is_some_and(|events| {
            events.values().all(|groups| {
                let hook = &groups[0]["hooks"][0];
                hook["command"].as_str().is_some_and(is_our_guard)
                    && *groups == json!([{"hooks": [hook]}])
            })
        }),
        _ => false,
    };
    settings(builder, account).is_some_and(|all| all.iter().all(is_ours))
}

/// Whether the key bindings of `account` are still the copy that it was given.
pub(super) fn has_copied_key_bindings(builder: &PlanBuilder, account: &Account) -> bool {
    let read = |it: &Account| builder.read(&builder.path_in(it, KEY_BINDINGS)).ok().flatten();
    giver(builder, account).and_then(|from| read(&from)).is_some_and(|it| Some(it) == read(account))
}

/// The themes of `account` that the account it shares from has a copy of, byte for byte.
pub(super) fn copied_themes(builder: &PlanBuilder, account: &Account) -> Vec<Utf8PathBuf> {
    let from = account.sharing.as_ref().and_then(|it| builder.registry().get(&it.from));
    let Some(from) = from else { return Vec::new() };
    let [own, theirs] = [account, from].map(|it| builder.path_in(it, THEMES));
    let read = |path: &Utf8PathBuf| builder.read(path).ok().flatten();
    let themes = builder.children(&own).unwrap_or_default();
    let names = themes.iter().filter_map(|it| it.file_name());
    let copied = names.filter(|name| {
        let (own, theirs) = (own.join(name), theirs.join(name));
        !builder.lead_to_one(&own, &theirs)
            && read(&own).is_some_and(|it| Some(it) == read(&theirs))
    });
    copied.map(|name| own.join(name)).collect()
}

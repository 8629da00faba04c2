//! Changing what the registry says about an account: its name, look, pool and folders.
//!
//! Each plan's notes say how things then stand, and it is empty if they stand so already.

use camino::{Utf8Path, Utf8PathBuf};
use switch_registry::{Account, Error, Registry, StateDir};
use switch_types::text::nearest;
use switch_types::{AccountName, Colour};

use crate::plan::{Draft, Plan, PlanError};
use crate::setup::register::tidy;
use crate::{Refusal, entries};

/// Claude Code's own themes.
pub const THEMES: &[&str] =
    &["dark", "light", "dark-daltonized", "light-daltonized", "dark-ansi", "light-ansi", "auto"];

/// What Claude's `theme` setting has in front of the name of a custom theme.
const CUSTOM: &str = "custom:";

/// Changes the account `name` in the draft's registry, and returns it as it then is.
pub(crate) fn change(
    draft: &mut Draft,
    name: &str,
    change: impl FnOnce(&mut Account),
) -> Result<Account, PlanError> {
    let mut account = draft.registry().named(name)?.clone();
    change(&mut account);
    if let Some(stored) = draft.registry_mut().get_mut(&account.id) {
        stored.clone_from(&account);
    }
    Ok(account)
}

/// The account that was called `name` until a run that died before its last write.
pub(crate) fn half_saved(draft: &Draft, name: &str) -> Option<Account> {
    let gone = draft.registry().named(name).is_err();
    draft.state().last_good_registry().filter(|_| gone)?.named(name).ok().cloned()
}

/// Gives an account another name. Its id, dir, login, usage and bindings stay.
pub fn rename(state: &StateDir, old: &str, new: AccountName) -> Result<Plan, PlanError> {
    let old = old.to_owned();
    Plan::new(state, move |draft| {
        let registry = draft.registry();
        let renamed = half_saved(draft, &old).and_then(|it| registry.get(&it.id));
        let account =
            renamed.filter(|it| it.name == new).map_or_else(|| registry.named(&old), Ok)?;
        if registry.named(new.as_str()).is_ok_and(|holder| holder.id != account.id) {
            return Err(Error::NameTaken { name: new.clone() }.into());
        }
        let (current, old) = (account.name.clone(), old.to_lowercase());
        let account = change(draft, current.as_str(), |account| account.name = new.clone())?;
        entries::sync_commands(draft)?;
        let dir = account.config_dir.path(draft.state().home());
        draft.note(format!("`{old}` is now `{new}`, and its dir stays {dir}"));
        draft.save_registry(format!("rename {old} to {new}"));
        Ok(())
    })
}

/// Sets the theme that Claude starts with on an account: one of [`THEMES`], or a custom one.
pub fn theme(state: &StateDir, name: &str, theme: Option<&str>) -> Result<Plan, PlanError> {
    let (name, typed) = (name.to_owned(), theme.map(str::to_owned));
    Plan::new(state, move |draft| {
        let dir = draft.registry().named(&name)?.config_dir.path(draft.state().home());
        let theme = typed.as_deref().map(|typed| theme_setting(draft, &dir, typed)).transpose()?;
        let Account { name, theme, .. } = change(draft, &name, |account| account.theme = theme)?;
        draft.note(match theme {
            Some(theme) => format!("`{name}` has the theme {theme} from Claude's next start"),
            None => format!("`{name}` has the theme of its settings from Claude's next start"),
        });
        draft.save_registry(format!("the theme of {name}"));
        Ok(())
    })
}

fn theme_setting(draft: &mut Draft, dir: &Utf8Path, typed: &str) -> Result<String, Refusal> {
    if let Some(&theme) = THEMES.iter().find(|theme| theme.eq_ignore_ascii_case(typed)) {
        return Ok(theme.to_owned());
    }
    let refusal = |nearest| Refusal::Theme { typed: typed.to_owned(), nearest };
    let custom = typed.strip_prefix(CUSTOM).unwrap_or(typed);
    if custom.trim().is_empty() || custom.contains(|c: char| c.is_control() || "/\\".contains(c)) {
        return Err(refusal(None));
    }
    let file = dir.join("themes").join(format!("{custom}.json"));
    // A plugin's theme is named `PLUGIN:THEME`, and has no file here.
    if !file.exists() && !custom.contains(':') {
        if let Some(meant) = nearest(typed, THEMES.iter().copied()) {
            return Err(refusal(Some(meant)));
        }
        draft.warn(format!("{file} is missing; until it is there, Claude uses its default theme"));
    }
    Ok(format!("{CUSTOM}{custom}"))
}

/// Sets the colour of an account's name.
pub fn colour(state: &StateDir, name: &str, colour: Colour) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |draft| {
        let name = change(draft, &name, |account| account.colour = colour)?.name;
        let mut accounts = draft.registry().accounts().iter();
        let twin = accounts.find(|it| it.colour == colour && it.name != name);
        let twin = twin.map(|it| format!(", as is `{}`", it.name)).unwrap_or_default();
        draft.note(format!("`{name}` is {colour}{twin}"));
        draft.save_registry(format!("the colour of {name}"));
        Ok(())
    })
}

/// Puts an account in a pool. With none, its pool follows from its login and sharing again.
pub fn pool(state: &StateDir, name: &str, pool: Option<&str>) -> Result<Plan, PlanError> {
    let (name, typed) = (name.to_owned(), pool.map(str::to_owned));
    Plan::new(state, move |draft| {
        draft.registry().named(&name)?;
        let key = typed.as_deref().map(|typed| pool_key(draft.registry(), typed)).transpose()?;
        let account = change(draft, &name, |account| account.chosen_pool = key)?;
        draft.note(describe_pool(draft.registry(), &account));
        draft.save_registry(format!("the pool of {}", account.name));
        Ok(())
    })
}

/// The pool that `typed` means: an organisation's that is known by that name, or else the user's own.
pub(crate) fn pool_key(registry: &Registry, typed: &str) -> Result<String, Refusal> {
    let typed_in_lower_case = typed.to_lowercase();
    let pools = registry.accounts().iter().map(Account::pool);
    let known = pools
        .filter(|pool| pool.key().starts_with("org:"))
        .find(|pool| pool.key() == typed || pool.to_string().to_lowercase() == typed_in_lower_case);
    let well_formed = typed.len() <= 32
        && typed.starts_with(|c: char| c.is_ascii_alphanumeric())
        && typed.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    match known {
        Some(pool) => Ok(pool.key().to_owned()),
        None if well_formed => Ok(typed_in_lower_case),
        None => Err(Refusal::PoolName { typed: typed.to_owned() }),
    }
}

fn describe_pool(registry: &Registry, account: &Account) -> String {
    let (name, pool) = (&account.name, account.pool());
    let others = registry.accounts().iter().filter(|it| it.id != account.id && it.pool() == pool);
    match others.collect::<Vec<_>>()[..] {
        [] => format!("`{name}` is alone in the pool {pool}"),
        ref others @ [first, ..] => {
            format!(
                "`{name}` is in the pool {} with {}",
                first.pool(),
                names(others.iter().copied())
            )
        }
    }
}

pub(crate) fn note_pool_change(draft: &mut Draft, before: &Account, after: &Account) {
    if before.pool() != after.pool() {
        draft.note(describe_pool(draft.registry(), after));
    }
}

/// Account names for a sentence.
pub(crate) fn names<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> String {
    accounts.into_iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ")
}

/// Sets the account that plain `claude` starts on. With none, it starts on the last used.
pub fn default(state: &StateDir, name: Option<&str>) -> Result<Plan, PlanError> {
    let name = name.map(str::to_owned);
    Plan::new(state, move |draft| {
        let account =
            name.as_deref().map(|name| draft.registry().named(name).cloned()).transpose()?;
        draft.note(match &account {
            Some(it) => format!("plain `claude` starts on `{}`, outside bound folders", it.name),
            None => "plain `claude` starts on the account used last, outside bound folders".into(),
        });
        draft.registry_mut().set_default(account.map(|account| account.id));
        draft.save_registry("the default account");
        Ok(())
    })
}

/// The real folder that somebody means by `typed` in `cwd`.
fn folder(state: &StateDir, typed: &Utf8Path, cwd: &Utf8Path) -> Utf8PathBuf {
    let dir = tidy(typed, state.home(), cwd);
    switch_files::resolve(&dir).unwrap_or(dir)
}

/// Makes plain `claude` start on an account in and below `dir`, which is as typed in `cwd`.
pub fn bind(
    state: &StateDir,
    name: &str,
    dir: &Utf8Path,
    cwd: &Utf8Path,
) -> Result<Plan, PlanError> {
    let (name, dir) = (name.to_owned(), folder(state, dir, cwd));
    Plan::new(state, move |draft| {
        let registry = draft.registry();
        let Account { id, name, .. } = registry.named(&name)?.clone();
        if !dir.is_dir() {
            return Err(Refusal::NotAFolder { dir: dir.clone() }.into());
        }
        let earlier = registry.binding_for(&dir).filter(|it| it.dir == dir && it.account != id);
        let earlier = earlier.and_then(|it| registry.get(&it.account));
        let earlier = earlier.map(|it| format!(", in place of `{}`", it.name)).unwrap_or_default();
        draft.note(format!("plain `claude` starts on `{name}` in and below {dir}{earlier}"));
        draft.registry_mut().bind(dir.clone(), id);
        draft.save_registry(format!("bind a folder to {name}"));
        Ok(())
    })
}

/// Undoes [`bind`] for `dir`, which is as typed in `cwd` and need not exist any more.
pub fn unbind(state: &StateDir, dir: &Utf8Path, cwd: &Utf8Path) -> Result<Plan, PlanError> {
    // A bound folder may have been replaced by a link since.
    let spellings = [folder(state, dir, cwd), tidy(dir, state.home(), cwd)];
    Plan::new(state, move |draft| {
        let removed = spellings.iter().find_map(|dir| draft.registry_mut().unbind(dir));
        let dir = &spellings[0];
        let above = crate::choose::binding(draft.registry(), dir).map(|it| it.dir.clone());
        match (removed, above) {
            (None, above) => return Err(Refusal::NotBound { dir: dir.clone(), above }.into()),
            (Some(it), None) => draft.note(format!("{} is no longer bound", it.dir)),
            (Some(it), Some(above)) => draft.note(format!("{} now follows {above}", it.dir)),
        }
        draft.save_registry("unbind a folder");
        Ok(())
    })
}

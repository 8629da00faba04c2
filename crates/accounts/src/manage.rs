//! Changing what the registry says about an account: its name, look, pool and folders.
//!
//! Each plan's notes say how things then stand, and it is empty if they stand so already.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::theme::CUSTOM;
pub use switch_claude::theme::THEMES;
use switch_install::commands;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, Basis, Error, Registry, Role, StateDir};
use switch_select::sharing::Shares;
use switch_types::text::{nearest, quoted};
use switch_types::{AccountName, Amount, Colour, Percent};

use crate::Refusal;
use crate::register::tidy;

/// Gives an account another name. Its id, dir, login, usage and bindings stay.
pub fn rename(state: &StateDir, old: &str, new: AccountName) -> Result<Plan, PlanError> {
    let old = old.to_owned();
    Plan::new(state, move |builder| {
        let registry = builder.registry();
        let renamed = builder.half_saved(&old).and_then(|it| registry.get(&it.id));
        let account =
            renamed.filter(|it| it.name == new).map_or_else(|| registry.named(&old), Ok)?;
        if registry.named(new.as_str()).is_ok_and(|holder| holder.id != account.id) {
            return Err(Error::NameTaken { name: new.clone() }.into());
        }
        let (current, old) = (account.name.clone(), old.to_lowercase());
        let account =
            builder.change_account(current.as_str(), |account| account.name = new.clone())?;
        commands::sync_commands(builder)?;
        let dir = account.config_dir.path(builder.state().home());
        builder.note(format!("`{old}` is now `{new}`, and its dir stays {dir}"));
        builder.save_registry(format!("rename {old} to {new}"));
        Ok(())
    })
}

/// Sets the theme that Claude starts with on an account: one of [`THEMES`], or a custom one.
pub fn theme(state: &StateDir, name: &str, theme: Option<&str>) -> Result<Plan, PlanError> {
    let (name, typed) = (name.to_owned(), theme.map(str::to_owned));
    Plan::new(state, move |builder| {
        let dir = builder.registry().named(&name)?.config_dir.path(builder.state().home());
        let theme =
            typed.as_deref().map(|typed| theme_setting(builder, &dir, typed)).transpose()?;
        let Account { name, theme, .. } =
            builder.change_account(&name, |account| account.theme = theme)?;
        builder.note(match theme {
            Some(theme) => format!("`{name}` has the theme {theme} from Claude's next start"),
            None => format!("`{name}` has the theme of its settings from Claude's next start"),
        });
        builder.save_registry(format!("the theme of {name}"));
        Ok(())
    })
}

fn theme_setting(
    builder: &mut PlanBuilder,
    dir: &Utf8Path,
    typed: &str,
) -> Result<String, Refusal> {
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
        builder
            .warn(format!("{file} is missing; until it is there, Claude uses its default theme"));
    }
    Ok(format!("{CUSTOM}{custom}"))
}

/// Sets the colour of an account's name.
pub fn colour(state: &StateDir, name: &str, colour: Colour) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |builder| {
        let name = builder.change_account(&name, |account| account.colour = colour)?.name;
        let mut accounts = builder.registry().accounts().iter();
        let twin = accounts.find(|it| it.colour == colour && it.name != name);
        let twin = twin.map(|it| format!(", as is `{}`", it.name)).unwrap_or_default();
        builder.note(format!("`{name}` is {colour}{twin}"));
        builder.save_registry(format!("the colour of {name}"));
        Ok(())
    })
}

/// Sets when the usage manager chooses an account, and its own five-hour and weekly thresholds.
/// With none, the setting applies again. A `cap` is dollars for a billed account, and else a share.
pub fn auto_rule(
    state: &StateDir,
    name: &str,
    role: Role,
    five_hour: Option<Percent>,
    weekly: Option<Percent>,
    cap: Option<Amount>,
) -> Result<Plan, PlanError> {
    let name = name.to_owned();
    Plan::new(state, move |builder| {
        check_cap(builder.registry().named(&name)?, cap)?;
        let Account { name, auto, .. } =
            builder.change_account(&name, |Account { auto, .. }| {
                (auto.role, auto.five_hour, auto.weekly) = (role, five_hour, weekly);
                auto.cap = cap;
            })?;
        builder.note(format!("the usage manager's rule for `{name}` is: {auto}"));
        builder.save_registry(format!("the rule for {name}"));
        Ok(())
    })
}

fn check_cap(account: &Account, cap: Option<Amount>) -> Result<(), Refusal> {
    let name = account.name.clone();
    match cap {
        Some(Amount::Share(_)) if account.billed => Err(Refusal::CapInDollars { name }),
        Some(Amount::Dollars(_)) if !account.billed => Err(Refusal::CapAsShare { name }),
        _ => Ok(()),
    }
}

/// Puts an account in a pool. With none, its pool follows from its login and sharing again.
pub fn pool(state: &StateDir, name: &str, pool: Option<&str>) -> Result<Plan, PlanError> {
    let (name, typed) = (name.to_owned(), pool.map(str::to_owned));
    Plan::new(state, move |builder| {
        builder.registry().named(&name)?;
        let key = typed.as_deref().map(|typed| pool_key(builder.registry(), typed)).transpose()?;
        let account = builder.change_account(&name, |account| account.chosen_pool = key)?;
        builder.note(describe_pool(builder.registry(), &account));
        reopen_sharing(builder)?;
        builder.save_registry(format!("the pool of {}", account.name));
        Ok(())
    })
}

/// Links that were right until the user moved an account are not undone unasked.
fn reopen_sharing(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let shares = Shares::new(builder.state(), builder.registry());
    let settled = builder.registry().accounts().iter();
    let settled = settled.filter(|it| it.sharing_basis() == Some(Basis::Pool));
    let crossings = settled.filter_map(|it| shares.crossing(it));
    let names: Vec<_> =
        crossings.map(|it| (it.account.name.clone(), it.holder.name.clone())).collect();
    for (name, holder) in names {
        builder.change_account(name.as_str(), |account| {
            account.sharing.iter_mut().for_each(|sharing| sharing.basis = None);
        })?;
        builder.note(format!(
            "`{name}` still shares with `{holder}`; the next start of either asks whether to part them"
        ));
    }
    Ok(())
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
                quoted(others.iter().map(|it| &it.name))
            )
        }
    }
}

pub(crate) fn note_pool_change(builder: &mut PlanBuilder, before: &Account, after: &Account) {
    if before.pool() != after.pool() {
        builder.note(describe_pool(builder.registry(), after));
    }
}

/// Sets the account that plain `claude` starts on. With none, it starts on the last used.
pub fn default(state: &StateDir, name: Option<&str>) -> Result<Plan, PlanError> {
    let name = name.map(str::to_owned);
    Plan::new(state, move |builder| {
        let account =
            name.as_deref().map(|name| builder.registry().named(name).cloned()).transpose()?;
        builder.note(match &account {
            Some(it) => format!("plain `claude` starts on `{}`, outside bound folders", it.name),
            None => "plain `claude` starts on the account used last, outside bound folders".into(),
        });
        builder.registry_mut().set_default(account.map(|account| account.id));
        builder.save_registry("the default account");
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
    Plan::new(state, move |builder| {
        let registry = builder.registry();
        let Account { id, name, .. } = registry.named(&name)?.clone();
        if !dir.is_dir() {
            return Err(Refusal::NotAFolder { dir: dir.clone() }.into());
        }
        let earlier = registry.binding_for(&dir).filter(|it| it.dir == dir && it.account != id);
        let earlier = earlier.and_then(|it| registry.get(&it.account));
        let earlier = earlier.map(|it| format!(", in place of `{}`", it.name)).unwrap_or_default();
        builder.note(format!("plain `claude` starts on `{name}` in and below {dir}{earlier}"));
        builder.registry_mut().bind(dir.clone(), id);
        builder.save_registry(format!("bind a folder to {name}"));
        Ok(())
    })
}

/// Undoes [`bind`] for `dir`, which is as typed in `cwd` and need not exist any more.
pub fn unbind(state: &StateDir, dir: &Utf8Path, cwd: &Utf8Path) -> Result<Plan, PlanError> {
    // A bound folder may have been replaced by a link since.
    let spellings = [folder(state, dir, cwd), tidy(dir, state.home(), cwd)];
    Plan::new(state, move |builder| {
        let removed = spellings.iter().find_map(|dir| builder.registry_mut().unbind(dir));
        let dir = &spellings[0];
        let above = crate::choose::binding(builder.registry(), dir).map(|it| it.dir.clone());
        match (removed, above) {
            (None, above) => return Err(Refusal::NotBound { dir: dir.clone(), above }.into()),
            (Some(it), None) => builder.note(format!("{} is no longer bound", it.dir)),
            (Some(it), Some(above)) => builder.note(format!("{} now follows {above}", it.dir)),
        }
        builder.save_registry("unbind a folder");
        Ok(())
    })
}

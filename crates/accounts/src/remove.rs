//! Unregistering an account, and deleting its dir.

mod delete;
mod texts;

use switch_claude::entries::SKILL_PATH;
use switch_claude::layout;
use switch_install::{commands, entries};
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, StateDir};
use switch_types::Env;
use switch_types::text::quoted;

use crate::Refusal;
use crate::in_use::refuse_if_in_use;

/// What becomes of a removed account's dir.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dir {
    /// It stays, with its login, less our entries.
    Keep,
    /// It is signed out and deleted, with its briefs and drafts. What its links lead to stays.
    Delete,
}

/// The plan that removes the account `name`. With [`Dir::Delete`], show it before applying it.
pub fn plan(state: &StateDir, env: &Env, name: &str, dir: Dir) -> Result<Plan, PlanError> {
    let (env, name) = (env.clone(), name.to_owned());
    Plan::new(state, move |builder| {
        let unfinished = builder.half_saved(&name);
        if let Some(account) = unfinished.filter(|it| builder.registry().get(&it.id).is_none()) {
            builder.save_registry(format!("remove {}", account.name));
            return Ok(());
        }
        let account = builder.registry().named(&name)?.clone();
        if builder.registry().accounts().len() == 1 {
            return Err(Refusal::LastAccount { name: account.name }.into());
        }
        refuse_if_in_use(builder.state(), &account)?;
        note_what_goes_with_it(builder, &account);
        crate::share::twins::release(builder, &account)?;
        builder.registry_mut().remove(&account.id);

        match dir {
            Dir::Keep => keep(builder, &account)?,
            Dir::Delete => delete::plan(builder, &env, &account)?,
        }
        commands::sync_commands(builder)?;
        forget(builder, &account);
        builder.save_registry(format!("remove {}", account.name));
        Ok(())
    })
}

fn note_what_goes_with_it(builder: &mut PlanBuilder, account: &Account) {
    let registry = builder.registry();
    let bound = registry.bindings().iter().filter(|it| it.account == account.id);
    let mut notes: Vec<_> =
        bound.map(|it| format!("the binding of {} goes with it", it.dir)).collect();
    if registry.default_account() == Some(account) {
        notes.push(
            "it is the default, so plain `claude` goes back to the account used last".to_owned(),
        );
    }
    notes.into_iter().for_each(|note| builder.note(note));
}

fn keep(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    take_entries_out(builder, account, |_| true)?;
    // With only this link, the dir would come back as an isolated account.
    if account.sharing.as_ref().is_some_and(|it| it.display) {
        builder.unlink(&builder.path_in(account, "ide"))?;
    }
    let (name, dir) = (&account.name, account.config_dir.path(builder.state().home()));
    let word = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let mut back = match account.sharing {
        _ if account.billed => {
            format!("`switchctl add {name} --billed --dir {}`", word(dir.as_str()))
        }
        Some(_) => format!("`switchctl add {name} --dir {}`", word(dir.as_str())),
        None => format!("`switchctl setup --account {name}={}`", word(dir.as_str())),
    };
    if let Some(pool) = &account.chosen_pool {
        back += &format!(" and `switchctl pool {name} {}`", word(pool));
    }
    builder.note(format!("{dir} stays, with its login; to take it back, run {back}"));
    let accounts = builder.registry().accounts().iter();
    let sharers = accounts.filter(|it| it.sharing.as_ref().is_some_and(|it| it.from == account.id));
    let sharers = quoted(sharers.map(|it| &it.name));
    if !sharers.is_empty() {
        builder.warn(format!("do not delete {dir}: it holds the shared files of {sharers}"));
    }
    Ok(())
}

/// Takes out the entries that no other account uses, from the real files that `stay`.
fn take_entries_out(
    builder: &mut PlanBuilder,
    account: &Account,
    stay: impl Fn(&camino::Utf8Path) -> bool,
) -> Result<(), PlanError> {
    let is_its_alone = |builder: &PlanBuilder, name: &str| {
        let own = builder.path_in(account, name);
        let mut others = builder.registry().accounts().iter();
        builder.resolve(&own).is_ok_and(|real| stay(&real) && real.is_file())
            && !others.any(|it| builder.lead_to_one(&own, &builder.path_in(it, name)))
    };
    if is_its_alone(builder, layout::SETTINGS) {
        entries::uninstall_settings(builder, &builder.path_in(account, layout::SETTINGS))?;
    }
    if is_its_alone(builder, SKILL_PATH) {
        entries::uninstall_skill(builder, &account.config_dir.path(builder.state().home()))?;
    }
    Ok(())
}

/// Deletes the account's caches. It is one step, since signing out adds to them.
fn forget(builder: &mut PlanBuilder, account: &Account) {
    let (state, id) = (builder.state().clone(), account.id.clone());
    let cache = state.identities().join(format!("{id}.json"));
    builder.run("forget", &cache.clone(), "(and the usage figures)", move || {
        for file in ["asking", "lock", "policy", "running", "credential", "json"]
            .map(|kind| cache.with_extension(kind))
        {
            switch_files::if_present(fs_err::remove_file(file))?;
        }
        switch_files::if_present(fs_err::remove_file(state.stamp(&id)))?;
        switch_usage::forget(&state, &id)
    });
}

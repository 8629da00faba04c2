//! Unregistering an account, and deleting its dir.

mod delete;

use switch_claude::entries::SKILL_PATH;
use switch_claude::session::Session;
use switch_protocol::Record;
use switch_registry::{Account, StateDir};
use switch_types::Env;

use crate::plan::{Draft, Plan, PlanError};
use crate::share::{lead_to_one, path_in};
use crate::{Refusal, entries, manage};

/// What becomes of a removed account's dir.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dir {
    /// It stays, with its login, less our entries.
    Keep,
    /// It is signed out and deleted. What its links lead to stays.
    Delete,
}

/// The plan that removes the account `name`. With [`Dir::Delete`], show it before applying it.
pub fn plan(state: &StateDir, env: &Env, name: &str, dir: Dir) -> Result<Plan, PlanError> {
    let (env, name) = (env.clone(), name.to_owned());
    Plan::new(state, move |draft| {
        let unfinished = manage::half_saved(draft, &name);
        if let Some(account) = unfinished.filter(|it| draft.registry().get(&it.id).is_none()) {
            draft.save_registry(format!("remove {}", account.name));
            return Ok(());
        }
        let account = draft.registry().named(&name)?.clone();
        if draft.registry().accounts().len() == 1 {
            return Err(Refusal::LastAccount { name: account.name }.into());
        }
        refuse_if_in_use(draft.state(), &account)?;
        note_what_goes_with_it(draft, &account);
        draft.registry_mut().remove(&account.id);

        match dir {
            Dir::Keep => keep(draft, &account)?,
            Dir::Delete => delete::plan(draft, &env, &account)?,
        }
        entries::sync_commands(draft)?;
        forget(draft, &account);
        draft.save_registry(format!("remove {}", account.name));
        Ok(())
    })
}

/// Fails if a Claude is running on `account`, with a launcher or without.
pub(crate) fn refuse_if_in_use(state: &StateDir, account: &Account) -> Result<(), Refusal> {
    let launcher = Record::all(state).into_iter().find(|it| it.account == account.id);
    let place = launcher.map(|it| match it.cwd {
        Some(cwd) => format!("in {cwd} (launcher {})", it.pid),
        None => format!("by the launcher {}", it.pid),
    });
    let place = place.or_else(|| {
        let live = Session::live(&account.config_dir.path(state.home()));
        live.first().map(|it| format!("by the Claude with pid {}", it.pid))
    });
    place.map_or(Ok(()), |place| Err(Refusal::InUse { name: account.name.clone(), place }))
}

fn note_what_goes_with_it(draft: &mut Draft, account: &Account) {
    let registry = draft.registry();
    let bound = registry.bindings().iter().filter(|it| it.account == account.id);
    let mut notes: Vec<_> =
        bound.map(|it| format!("the binding of {} goes with it", it.dir)).collect();
    if registry.default_account() == Some(account) {
        notes.push(
            "it is the default, so plain `claude` goes back to the account used last".to_owned(),
        );
    }
    notes.into_iter().for_each(|note| draft.note(note));
}

fn keep(draft: &mut Draft, account: &Account) -> Result<(), PlanError> {
    take_entries_out(draft, account, |_| true)?;
    let (name, dir) = (&account.name, account.config_dir.path(draft.state().home()));
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    let mut back = match account.sharing {
        Some(_) => format!("`switchctl add {name} --dir {}`", quoted(dir.as_str())),
        None => format!("`switchctl setup --account {name}={}`", quoted(dir.as_str())),
    };
    if let Some(pool) = &account.chosen_pool {
        back += &format!(" and `switchctl pool {name} {}`", quoted(pool));
    }
    draft.note(format!("{dir} stays, with its login; to take it back, run {back}"));
    let accounts = draft.registry().accounts().iter();
    let sharers = accounts.filter(|it| it.sharing.as_ref().is_some_and(|it| it.from == account.id));
    let sharers = manage::names(sharers);
    if !sharers.is_empty() {
        draft.warn(format!("do not delete {dir}: it holds the shared files of {sharers}"));
    }
    Ok(())
}

/// Takes out the entries that no other account uses, from the real files that `stay`.
fn take_entries_out(
    draft: &mut Draft,
    account: &Account,
    stay: impl Fn(&camino::Utf8Path) -> bool,
) -> Result<(), PlanError> {
    let is_its_alone = |draft: &Draft, name: &str| {
        let own = path_in(draft, account, name);
        let mut others = draft.registry().accounts().iter();
        draft.resolve(&own).is_ok_and(|real| stay(&real) && real.is_file())
            && !others.any(|it| lead_to_one(draft, &own, &path_in(draft, it, name)))
    };
    if is_its_alone(draft, "settings.json") {
        entries::uninstall_settings(draft, &path_in(draft, account, "settings.json"))?;
    }
    if is_its_alone(draft, SKILL_PATH) {
        entries::uninstall_skill(draft, &account.config_dir.path(draft.state().home()))?;
    }
    Ok(())
}

/// Deletes the account's caches. It is one step, since signing out adds to them.
fn forget(draft: &mut Draft, account: &Account) {
    let (state, id) = (draft.state().clone(), account.id.clone());
    let cache = state.identities().join(format!("{id}.json"));
    draft.run("forget", &cache.clone(), "(and the usage figures)", move || {
        for file in [cache.with_extension("lock"), cache] {
            switch_files::if_present(fs_err::remove_file(file))?;
        }
        switch_usage::forget(&state, &id)
    });
}

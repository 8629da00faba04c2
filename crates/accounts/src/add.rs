//! Adding an account. Signing it in is a step of its own, in [`login`](crate::login).

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_registry::{Account, Error, ShareLevel, Sharing, StateDir};
use switch_types::{AccountName, ConfigDir, Env};

use crate::plan::{Draft, Plan, PlanError};
use crate::setup::register::{register, tidy};
use crate::{Refusal, entries, manage, setup, share};

/// What the user asked of `add`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The account's name.
    pub name: AccountName,
    /// Its dir, as typed. By default `~/.claude-NAME`.
    pub dir: Option<Utf8PathBuf>,
    /// The account to share from. By default the first.
    pub from: Option<String>,
    /// How much to share. By default all, or for the dir of a removed account what that shared.
    pub level: Option<ShareLevel>,
    /// Its pool, if that is not to follow from its login.
    pub pool: Option<String>,
    cwd: Utf8PathBuf,
}

impl Request {
    /// A plain `add NAME`, typed in `cwd`.
    pub fn new(name: AccountName, cwd: Utf8PathBuf) -> Self {
        Self { name, dir: None, from: None, level: None, pool: None, cwd }
    }

    /// The dir that was typed. A login is keyed on its dir's spelling, so one that Claude already
    /// has is kept.
    fn typed_dir(&self, draft: &Draft, env: &Env) -> Result<Option<ConfigDir>, PlanError> {
        let Some(typed) = &self.dir else { return Ok(None) };
        let home = draft.state().home();
        let path = tidy(typed, home, &self.cwd);
        let known = [setup::dir_in_use(draft, env)?, ConfigDir::Default];
        let known = known.into_iter().find(|it| it.path(home) == path);
        Ok(Some(known.unwrap_or(ConfigDir::Explicit(path))))
    }

    /// Whether `account` is what this request makes, so that running it again only finishes the job.
    fn made(&self, draft: &Draft, env: &Env, account: &Account) -> Result<bool, PlanError> {
        let Some(sharing) = &account.sharing else { return Ok(false) };
        let (registry, home) = (draft.registry(), draft.state().home());
        let from = self.from.as_deref().map(|name| registry.named(name)).transpose()?;
        let pool = self.pool.as_deref().map(|it| manage::pool_key(registry, it)).transpose()?;
        Ok(self.typed_dir(draft, env)?.is_none_or(|dir| registry.at(&dir, home) == Some(account))
            && from.is_none_or(|from| from.id == sharing.from)
            && self.level.is_none_or(|level| level == sharing.level)
            && (pool.is_none() || pool == account.chosen_pool))
    }

    fn create(&self, draft: &mut Draft, env: &Env) -> Result<Account, PlanError> {
        let pool = self.pool.as_deref().map(|it| manage::pool_key(draft.registry(), it));
        let pool = pool.transpose()?;
        let dir = self.typed_dir(draft, env)?.unwrap_or_else(|| free_dir(draft, &self.name));
        let path = dir.path(draft.state().home());
        let (linked_level, linked_to) = share::as_linked(draft, &path).unzip();
        let source = match &self.from {
            Some(name) => draft.registry().named(name)?,
            None => linked_to.or(draft.registry().accounts().first()).ok_or(Refusal::NoSource)?,
        };
        let level = self.level.or(linked_level).unwrap_or(ShareLevel::All);
        let sharing = Sharing::new(level, source.id.clone());
        if draft.entry(&path).is_ok_and(|entry| entry != Entry::Missing) {
            draft.note(format!("{path} is there already, and keeps what it holds"));
        }

        let other_dir = "choose another dir with `--dir DIR`";
        if let Some(held) = holds(draft, &path) {
            return Err(PlanError::unusable(&path, format!("it holds {held}"), other_dir));
        }
        register(draft, &self.name, &dir).map_err(|error| match error {
            PlanError::Unusable { path, cause, .. } => PlanError::unusable(&path, cause, other_dir),
            error => error,
        })?;
        let account = manage::change(draft, self.name.as_str(), |account| {
            account.sharing = Some(sharing);
            account.chosen_pool = pool;
        })?;
        share::copy_answers(draft, &account)?;
        Ok(account)
    }
}

/// `~/.claude-NAME`, unless an account that had this name before a rename still lives there.
fn free_dir(draft: &Draft, name: &AccountName) -> ConfigDir {
    let home = draft.state().home();
    let mut dir = ConfigDir::Explicit(home.join(format!(".claude-{name}")));
    let mut number = 1;
    while draft.registry().at(&dir, home).is_some() {
        number += 1;
        dir = ConfigDir::Explicit(home.join(format!(".claude-{name}-{number}")));
    }
    dir
}

/// What lies below `dir` that must not be part of an account.
fn holds(draft: &Draft, dir: &Utf8Path) -> Option<String> {
    let (real, home) = (draft.resolve(dir).ok()?, draft.state().home());
    if draft.resolve(home).is_ok_and(|home| home.starts_with(&real)) {
        return Some("your home".to_owned());
    }
    let is_below =
        |it: &Utf8Path| draft.resolve(it).is_ok_and(|it| it != real && it.starts_with(&real));
    let inner = draft.registry().accounts().iter().find(|it| is_below(&it.config_dir.path(home)));
    inner.map(|account| format!("the account `{}`", account.name))
}

/// The plan that makes the account's dir, links what it shares and registers it.
///
/// For an account that the same request has made already, it does whatever is still missing.
pub fn plan(state: &StateDir, env: &Env, request: Request) -> Result<Plan, PlanError> {
    let env = env.clone();
    Plan::new(state, move |draft| {
        let name = &request.name;
        let account = match draft.registry().named(name.as_str()).ok().cloned() {
            None => request.create(draft, &env)?,
            Some(account) if request.made(draft, &env, &account)? => {
                draft.note(format!("`{name}` has been added before"));
                draft.create_dir(&account.config_dir.path(draft.state().home()))?;
                account
            }
            Some(_) => return Err(Error::NameTaken { name: name.clone() }.into()),
        };
        share::link_missing(draft, &account)?;
        share::describe(draft, &account)?;
        entries::sync_commands(draft)?;
        let before_entries = draft.position();
        entries::install(draft, &account)?;
        if draft.registry().setup.is_null() {
            draft.warn(format!("`claude-{name}` and `/switch` need `switchctl setup`"));
        }
        draft.save_registry_at(before_entries, format!("add {name}"));
        Ok(())
    })
}

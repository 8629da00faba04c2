//! Adding an account. Signing it in is a step of its own, in [`login`](crate::login).

use camino::{Utf8Path, Utf8PathBuf};
use switch_install::{commands, entries};
use switch_linker::Entry;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, Error, ShareLevel, Sharing, StateDir};
use switch_types::{AccountName, ConfigDir, Env};

use crate::register::{dir_in_use, register, tidy};
use crate::{Refusal, manage, share};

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
    fn typed_dir(&self, builder: &PlanBuilder, env: &Env) -> Result<Option<ConfigDir>, PlanError> {
        let Some(typed) = &self.dir else { return Ok(None) };
        let home = builder.state().home();
        let path = tidy(typed, home, &self.cwd);
        let known = [dir_in_use(builder, env)?, ConfigDir::Default];
        let known = known.into_iter().find(|it| it.path(home) == path);
        Ok(Some(known.unwrap_or(ConfigDir::Explicit(path))))
    }

    /// Whether `account` is what this request makes, so that running it again only finishes the job.
    fn made(&self, builder: &PlanBuilder, env: &Env, account: &Account) -> Result<bool, PlanError> {
        let Some(sharing) = &account.sharing else { return Ok(false) };
        let (registry, home) = (builder.registry(), builder.state().home());
        let from = self.from.as_deref().map(|name| registry.named(name)).transpose()?;
        let pool = self.pool.as_deref().map(|it| manage::pool_key(registry, it)).transpose()?;
        Ok(self.typed_dir(builder, env)?.is_none_or(|dir| registry.at(&dir, home) == Some(account))
            && from.is_none_or(|from| from.id == sharing.from)
            && self.level.is_none_or(|level| level == sharing.level)
            && (pool.is_none() || pool == account.chosen_pool))
    }

    fn create(&self, builder: &mut PlanBuilder, env: &Env) -> Result<Account, PlanError> {
        let pool = self.pool.as_deref().map(|it| manage::pool_key(builder.registry(), it));
        let pool = pool.transpose()?;
        let dir = self.typed_dir(builder, env)?.unwrap_or_else(|| free_dir(builder, &self.name));
        let path = dir.path(builder.state().home());
        let (linked_level, linked_to) = share::as_linked(builder, &path).unzip();
        let source = match &self.from {
            Some(name) => builder.registry().named(name)?,
            None => linked_to.or(builder.registry().accounts().first()).ok_or(Refusal::NoSource)?,
        };
        let level = self.level.or(linked_level).unwrap_or(ShareLevel::All);
        let sharing = Sharing::new(level, source.id.clone());
        if builder.entry(&path).is_ok_and(|entry| entry != Entry::Missing) {
            builder.note(format!("{path} is there already, and keeps what it holds"));
        }

        let other_dir = "choose another dir with `--dir DIR`";
        if let Some(held) = holds(builder, &path) {
            return Err(PlanError::unusable(&path, format!("it holds {held}"), other_dir));
        }
        register(builder, &self.name, &dir).map_err(|error| match error {
            PlanError::Unusable { path, cause, .. } => PlanError::unusable(&path, cause, other_dir),
            error => error,
        })?;
        let account = builder.change_account(self.name.as_str(), |account| {
            account.sharing = Some(sharing);
            account.chosen_pool = pool;
        })?;
        share::copy_answers(builder, &account)?;
        Ok(account)
    }
}

/// `~/.claude-NAME`, unless an account that had this name before a rename still lives there.
fn free_dir(builder: &PlanBuilder, name: &AccountName) -> ConfigDir {
    let home = builder.state().home();
    let mut dir = ConfigDir::Explicit(home.join(format!(".claude-{name}")));
    let mut number = 1;
    while builder.registry().at(&dir, home).is_some() {
        number += 1;
        dir = ConfigDir::Explicit(home.join(format!(".claude-{name}-{number}")));
    }
    dir
}

/// What lies below `dir` that must not be part of an account.
fn holds(builder: &PlanBuilder, dir: &Utf8Path) -> Option<String> {
    let (real, home) = (builder.resolve(dir).ok()?, builder.state().home());
    if builder.resolve(home).is_ok_and(|home| home.starts_with(&real)) {
        return Some("your home".to_owned());
    }
    let is_below =
        |it: &Utf8Path| builder.resolve(it).is_ok_and(|it| it != real && it.starts_with(&real));
    let inner = builder.registry().accounts().iter().find(|it| is_below(&it.config_dir.path(home)));
    inner.map(|account| format!("the account `{}`", account.name))
}

/// The plan that makes the account's dir, links what it shares and registers it.
///
/// For an account that the same request has made already, it does whatever is still missing.
pub fn plan(state: &StateDir, env: &Env, request: Request) -> Result<Plan, PlanError> {
    let env = env.clone();
    Plan::new(state, move |builder| {
        let name = &request.name;
        let account = match builder.registry().named(name.as_str()).ok().cloned() {
            None => request.create(builder, &env)?,
            Some(account) if request.made(builder, &env, &account)? => {
                builder.note(format!("`{name}` has been added before"));
                builder.create_dir(&account.config_dir.path(builder.state().home()))?;
                account
            }
            Some(_) => return Err(Error::NameTaken { name: name.clone() }.into()),
        };
        share::link_missing(builder, &account)?;
        share::describe(builder, &account)?;
        commands::sync_commands(builder)?;
        let before_entries = builder.position();
        entries::install(builder, &account)?;
        if builder.registry().setup.is_null() {
            builder.warn(format!("`claude-{name}` and `/switch` need `switchctl setup`"));
        }
        builder.save_registry_at(before_entries, format!("add {name}"));
        Ok(())
    })
}

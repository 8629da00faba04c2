//! Adding an account. Signing it in is a step of its own, in [`login`](crate::login).

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::state_file::Copies;
use switch_install::{commands, entries};
use switch_linker::Entry;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::{Account, Basis, Error, ShareLevel, Sharing, StateDir};
use switch_types::{AccountId, AccountName, ConfigDir, Env};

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
    /// The account to share from. By default the first of its own pool.
    pub from: Option<String>,
    /// How much to share. By default all inside its own pool and only display preferences across
    /// pools, or for the dir of a removed account what that shared.
    pub level: Option<ShareLevel>,
    /// Its pool, if that is not to follow from its login.
    pub pool: Option<String>,
    /// Whether each request on it is paid for. Then it shares no `settings.json`.
    pub billed: bool,
    cwd: Utf8PathBuf,
}

impl Request {
    /// A plain `add NAME`, typed in `cwd`.
    pub fn new(name: AccountName, cwd: Utf8PathBuf) -> Self {
        Self { name, dir: None, from: None, level: None, pool: None, billed: false, cwd }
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
            && !(sharing.display && (self.from.is_some() || self.level.is_some()))
            && self.level.is_none_or(|level| level == sharing.level)
            && (account.billed || !self.billed)
            && (pool.is_none() || pool == account.chosen_pool))
    }

    fn create(&self, builder: &mut PlanBuilder, env: &Env) -> Result<Account, PlanError> {
        let pool = self.pool.as_deref().map(|it| manage::pool_key(builder.registry(), it));
        let pool = pool.transpose()?;
        let dir = self.typed_dir(builder, env)?.unwrap_or_else(|| free_dir(builder, &self.name));
        let path = dir.path(builder.state().home());
        if builder.registry().accounts().is_empty() {
            return Err(Refusal::NoSource.into());
        }
        let from = self.from.as_deref().map(|it| builder.registry().named(it)).transpose()?;
        let from = from.map(|it| it.id.clone());
        let linked = share::as_linked(builder, &path).map(|(level, from)| (level, from.id.clone()));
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
        let account = builder.change_account(self.name.as_str(), |it| {
            it.chosen_pool = pool;
            it.billed = self.billed;
        })?;
        if let Some(other) = share::with_billed_settings(builder, &account) {
            let cause = format!("its settings.json is also that of `{}`", other.name);
            let hint = "a billed account shares no settings: delete that link, or put a copy there";
            return Err(PlanError::unusable(&path, cause, hint));
        }
        let sharing = self.sharing(builder, &account, from, linked)?;
        let account =
            builder.change_account(self.name.as_str(), |it| it.sharing = Some(sharing))?;
        share::copy_answers(builder, &account)?;
        Ok(account)
    }

    /// What the new `account` shares. `linked` is what its dir shares already.
    fn sharing(
        &self,
        builder: &PlanBuilder,
        account: &Account,
        from: Option<AccountId>,
        linked: Option<(ShareLevel, AccountId)>,
    ) -> Result<Sharing, PlanError> {
        let mut sharing = share::default_sharing(builder, account, self.level)?;
        let is_asked_for = from.is_some() || self.level.is_some();
        let was_linked = linked.is_some();
        // Links that match the default may be from a run of this command that was cut short.
        let linked = linked.filter(|(level, from)| {
            is_asked_for || sharing.display || (*level, from) != (sharing.level, &sharing.from)
        });
        let (linked_level, linked_to) = linked.unzip();
        if let Some(from) = from.or(linked_to) {
            sharing = Sharing::new(self.level.or(linked_level).unwrap_or(ShareLevel::All), from);
            sharing.basis = is_asked_for.then_some(Basis::Chosen);
        }
        let record = Copies::of(&account.config_dir, builder.state().home()).record_path();
        sharing.copies_recorded = !was_linked || record.exists() || sharing.basis.is_some();
        Ok(sharing)
    }
}

/// Records that the user has asked by name for what `account` shared by default.
fn confirm(account: &mut Account) {
    let settled =
        account.sharing.iter_mut().filter(|it| it.basis != Some(Basis::ProvisionalSource));
    settled.for_each(|sharing| sharing.basis = Some(Basis::Chosen));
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
/// Default sharing needs the other accounts' pools, from [`share::learn_logins`], and is provisional
/// until [`share::settle`] has followed the sign-in.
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
                if request.from.is_none() && request.level.is_none() {
                    account
                } else {
                    builder.change_account(name.as_str(), confirm)?
                }
            }
            Some(_) => return Err(Error::NameTaken { name: name.clone() }.into()),
        };
        let before_links = builder.position();
        let sharing = account.sharing.as_ref();
        if let Some(from) = sharing.and_then(|it| builder.registry().get(&it.from)).cloned() {
            share::before_linking(builder, &account, &from)?;
        }
        share::link_missing(builder, &account)?;
        share::describe(builder, &account)?;
        commands::sync_commands(builder)?;
        // Unregistered, a dir with only `ide` linked would be taken for an isolated account's.
        let saved_at =
            if sharing.is_some_and(|it| it.display) { before_links } else { builder.position() };
        share::copy_display(builder, &account)?;
        entries::install(builder, &account)?;
        if builder.registry().setup.is_null() {
            builder.warn(format!("`claude-{name}` and `/switch` need `switchctl setup`"));
        }
        builder.save_registry_at(saved_at, format!("add {name}"));
        Ok(())
    })
}

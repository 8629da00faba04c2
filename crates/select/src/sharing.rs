//! Whether what an account shares is still right, asked before Claude runs on it.
//!
//! Nothing here writes or starts a process. `switchctl review NAME` does the work that is due.

mod paths;
mod stamp;

use camino::{Utf8Path, Utf8PathBuf};
pub use paths::Start;
use switch_claude::settings::{DEFAULT_RETENTION, RETENTION, Settings};
use switch_claude::state_file::StateFile;
use switch_claude::{layout, project, transcript};
use switch_linker::twin;
use switch_registry::{Account, Basis, Login, Pool, Registry, ShareLevel, StateDir};

use crate::billed::fingerprint;

/// The folder in a config dir that holds its memory while that stays apart, a folder per project.
pub const MEMORY_APART: &str = "memory-apart";

/// The accounts, seen by what they share and by the pools of their present logins.
#[derive(Clone, Copy, Debug)]
pub struct Shares<'a> {
    state: &'a StateDir,
    registry: &'a Registry,
}

/// An account that uses the files of an account in another pool, which the user has not asked for.
#[derive(Clone, Copy, Debug)]
pub struct Crossing<'a> {
    /// The account with the links.
    pub account: &'a Account,
    /// The account with the files.
    pub holder: &'a Account,
}

impl<'a> Shares<'a> {
    /// A view of `registry`.
    pub fn new(state: &'a StateDir, registry: &'a Registry) -> Self {
        Self { state, registry }
    }

    /// Whether `switchctl review` has anything to do before Claude starts on `account`. Only an
    /// `attended` start can be asked a question.
    pub fn is_review_due(self, account: &'a Account, attended: bool) -> bool {
        self.is_pool_in_doubt(account, attended)
            || self.may_be_behind(account)
            || self.with_changed_twins().next().is_some()
            || self.can_raise_retention(account)
    }

    /// The accounts with a [twin] that has changed, or whose target has. Any
    /// of them may hold a change that all the others should have.
    pub fn with_changed_twins(self) -> impl Iterator<Item = &'a Account> {
        self.registry.accounts().iter().filter(move |account| {
            let Some(source) = self.source(account) else { return false };
            let (own, theirs) = (self.dir(account), self.dir(source));
            let has_changed = |name| twin::has_changed(&own.join(name), &theirs.join(name));
            twin::names(&own).iter().any(has_changed)
                && theirs.is_dir()
                && self.crossing(account).is_none()
        })
    }

    /// Whether a login has to be asked about, or what `account` shares has to be decided.
    pub fn is_pool_in_doubt(self, account: &'a Account, attended: bool) -> bool {
        self.needs_settling(account)
            || self.has_unasked_login(account)
            || (attended && !self.questions(account).is_empty())
    }

    /// Whether more of its source's files may be linked into `account` without asking the user.
    pub fn may_link_more(self, account: &'a Account) -> bool {
        let mut pools = self.holders(account).map(|it| self.pool(it));
        let is_allowed = match (account.sharing_basis(), self.pool(account)) {
            (Some(Basis::Chosen | Basis::ProvisionalSource), _) | (Some(_), Some(_)) => true,
            // With no known login, it gets nothing of an organisation's.
            (Some(_), None) => pools.all(|it| it.is_some_and(|it| it.key() == "individual")),
            (None, own) => pools.all(|it| it.is_some() && it == own),
        };
        is_allowed && self.crossing(account).is_none()
    }

    /// Whether a prompt on `account` has to wait for `switchctl review`, and be refused if that
    /// fails: it shares by default, and may have been given another pool's login since it started.
    pub fn must_review_prompt(self, account: &'a Account) -> bool {
        follows_its_pool(account)
            && account.share_level() > ShareLevel::None
            && (self.is_unasked(account) || self.crossing(account).is_some())
    }

    /// Whether `account` shares its history with another pool, and the user has yet to agree.
    pub fn keeps_memory_apart(self, account: &'a Account) -> bool {
        account.sharing_basis() != Some(Basis::Chosen)
            && self.history_holder(account).is_some_and(|holder| self.differ(account, holder))
    }

    /// The `autoMemoryDirectory` for the project at `root`, if the memory of `account` stays apart.
    pub fn memory_dir(self, account: &'a Account, root: &Utf8Path) -> Option<Utf8PathBuf> {
        let dir = || self.dir(account).join(MEMORY_APART).join(project::folder_name(root));
        self.keeps_memory_apart(account).then(dir)
    }

    /// The [`RETENTION`] that `account` needs, if by its own settings it would delete conversations
    /// sooner than the owner of its history.
    pub fn retention(self, account: &'a Account) -> Option<u64> {
        let own = Some(self.dir(account)).filter(|dir| dir.join(layout::PROJECTS).is_symlink())?;
        let owners = match self.history_holder(account) {
            Some(holder) => self.dir(holder),
            // The owner may have been removed, and its dir kept.
            None => transcript::history(&own)?.parent()?.to_owned(),
        };
        let days = |dir: &Utf8Path| {
            let settings = Settings::read(&dir.join(layout::SETTINGS)).ok()?;
            Some(settings.get(RETENTION).and_then(|it| it.as_u64()).unwrap_or(DEFAULT_RETENTION))
        };
        let is_owned =
            owners.join(layout::SETTINGS).exists() || self.history_holder(account).is_some();
        days(&owners).filter(|&kept| is_owned && days(&own).unwrap_or(DEFAULT_RETENTION) < kept)
    }

    /// Whether `account` needs a longer [`RETENTION`], and its settings can be given one.
    pub fn can_raise_retention(self, account: &'a Account) -> bool {
        let path = self.dir(account).join(layout::SETTINGS);
        self.retention(account).is_some()
            && switch_files::is_writable(&path)
            && Settings::read(&path).is_ok()
    }

    /// Whether the default sharing of `account` has to be worked out, for the first time or again.
    pub fn needs_settling(self, account: &'a Account) -> bool {
        match account.sharing_basis() {
            Some(Basis::Provisional | Basis::ProvisionalSource) => self.pool(account).is_some(),
            Some(Basis::Pool) => self.crossing(account).is_some(),
            _ => false,
        }
    }

    /// The crossings that `account` is part of, and that only the user can decide.
    pub fn questions(self, account: &Account) -> Vec<Crossing<'a>> {
        let undecided = self.registry.accounts().iter().filter(|it| it.sharing_basis().is_none());
        let crossings = undecided.filter_map(|it| self.crossing(it));
        crossings.filter(|it| [&it.account.id, &it.holder.id].contains(&&account.id)).collect()
    }

    /// Whose files `account` uses across pools without the user having asked for it.
    pub fn crossing(self, account: &'a Account) -> Option<Crossing<'a>> {
        if account.sharing_basis() == Some(Basis::Chosen) {
            return None;
        }
        let holder = self.holders(account).find(|holder| self.differ(account, holder))?;
        Some(Crossing { account, holder })
    }

    /// The other accounts whose files `account` uses, directly or through one another.
    pub fn holders(self, account: &'a Account) -> impl Iterator<Item = &'a Account> {
        let source = move |it: &&Account| {
            self.registry.get(&it.sharing.as_ref().filter(|it| it.level > ShareLevel::None)?.from)
        };
        let chain = std::iter::successors(source(&account), source);
        self.history_holder(account).into_iter().chain(chain.take(self.registry.accounts().len()))
    }

    /// The pool of whoever is signed in to `account`, or was last. With no known login and no pool
    /// that the user chose, it could be any.
    pub fn pool(self, account: &Account) -> Option<Pool> {
        let mut now = account.clone();
        now.owner = self.login(account);
        let is_given = account.chosen_pool.is_some() || account.is_isolated() || account.billed;
        (is_given || now.owner.is_some()).then(|| now.pool())
    }

    /// Whether both pools are known, and are not the same.
    pub fn differ(self, one: &Account, other: &Account) -> bool {
        self.pool(one).zip(self.pool(other)).is_some_and(|(one, other)| one != other)
    }

    /// Whether `account` has a login that Claude has not been asked about.
    pub fn is_unasked(self, account: &Account) -> bool {
        let stored = fingerprint(self.state, account);
        let identity = self.state.identity(&account.id);
        if identity.is_some_and(|it| it.fingerprint == Some(stored.to_string())) {
            return false;
        }
        // A refreshed token changes the fingerprint too.
        let file = StateFile::of(&account.config_dir, self.state.home());
        match file.organisation() {
            Ok(Some(id)) => {
                self.login(account).is_none_or(|it| it.org_id.as_deref() != id.as_str())
            }
            _ => stored.covers_the_login(),
        }
    }

    /// Whether the sharing of `account`, or of one that uses its files, hangs on such a login.
    fn has_unasked_login(self, account: &'a Account) -> bool {
        let open = self.registry.accounts().iter().filter(|it| match it.sharing_basis() {
            None => true,
            Some(basis) => it.id == account.id && basis != Basis::Chosen,
        });
        open.into_iter().any(|it| {
            let group: Vec<_> = self.holders(it).chain([it]).collect();
            (group.len() > 1 || it.sharing_basis() == Some(Basis::Provisional))
                && group.iter().any(|member| member.id == account.id)
                && group.iter().any(|member| self.is_unasked(member))
        })
    }

    /// The other account that the history of `account` belongs to.
    fn history_holder(self, account: &Account) -> Option<&'a Account> {
        let is_link = |it: &Account| self.dir(it).join(layout::PROJECTS).is_symlink();
        let history = is_link(account).then(|| transcript::history(&self.dir(account)))??;
        let has_it = |it: &&Account| transcript::history(&self.dir(it)).as_ref() == Some(&history);
        // The usual case needs no look at any other account.
        if let Some(source) = self.source(account).filter(|it| !is_link(it) && has_it(it)) {
            return Some(source);
        }
        let sharers = self.registry.accounts().iter().filter(has_it);
        // The holder's own `projects` may be a link too, as to another disk.
        let holder = sharers
            .filter(|it| !is_link(it) || it.share_level() < ShareLevel::All)
            .min_by_key(|it| is_link(it))?;
        (holder.id != account.id).then_some(holder)
    }

    fn source(self, account: &Account) -> Option<&'a Account> {
        self.registry.get(&account.sharing.as_ref()?.from)
    }

    fn login(self, account: &Account) -> Option<Login> {
        self.state.identity(&account.id).and_then(|it| it.login).or_else(|| account.owner.clone())
    }

    fn dir(self, account: &Account) -> Utf8PathBuf {
        account.config_dir.path(self.state.home())
    }
}

/// Whether what `account` shares is a default, which changes with its pool.
pub fn follows_its_pool(account: &Account) -> bool {
    matches!(account.sharing_basis(), Some(Basis::Provisional | Basis::Pool))
}

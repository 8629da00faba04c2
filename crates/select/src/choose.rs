//! Which account a start of Claude lands on, and why.

use std::ffi::OsString;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::Args;
use switch_claude::{process, project, transcript};
use switch_registry::{Account, Binding, Error, Pool, Registry, StateDir};
use switch_types::text::printable;
use switch_types::{AccountName, ConfigDir, Env, vars};

use crate::sharing::Shares;
use crate::{inherited, resumed};

/// What is known when an account is to be chosen.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Wanted<'a> {
    /// The name that the user gave.
    pub name: Option<&'a str>,
    /// The folder that Claude starts in.
    pub cwd: Option<&'a Utf8Path>,
    /// Claude's arguments, which may resume a conversation.
    pub args: &'a [OsString],
}

impl<'a> Wanted<'a> {
    /// A start in `cwd` with these arguments, on the account `name` if one is given.
    pub fn new(name: Option<&'a str>, cwd: Option<&'a Utf8Path>, args: &'a [OsString]) -> Self {
        Self { name, cwd, args }
    }
}

/// Why an account was chosen. The first rule that applies wins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The user named it.
    Named,
    /// This runs inside a Claude that is on it.
    Enclosing,
    /// The user exported its `CLAUDE_CONFIG_DIR`.
    Exported,
    /// The conversation being resumed last used it.
    Conversation,
    /// The conversation last used this billed account, and its pool has a subscription.
    Unbilled(AccountName),
    /// A Claude on it started this, and the rules below would have left its pool.
    StartedBy,
    /// This folder is bound to it.
    Bound(Utf8PathBuf),
    /// It is the default.
    Default,
    /// The user chose it last in this pool, in which the project was last started by name.
    Project(Pool),
    /// The user chose it last in the pool of the first account.
    LastUsed,
    /// The usage manager chose it, in place of the default or the last used.
    Room {
        /// The account that it stands in for.
        usual: AccountName,
        /// That one is a reserve, rather than over a threshold.
        is_reserve: bool,
    },
    /// It has the background session that the command names.
    Job,
    /// It was asked for as the best of its pool.
    Best,
    /// There are no accounts, or only billed ones, so Claude starts on `~/.claude`.
    NoAccounts,
}

impl Rule {
    /// Whether only habit chose the account, so that another of its pool would do as well.
    pub fn is_habit(&self) -> bool {
        matches!(self, Self::Default | Self::Project(_) | Self::LastUsed)
    }

    /// The rule's name in JSON.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Named => "named",
            Self::Enclosing => "enclosing",
            Self::Exported => "exported",
            Self::Conversation => "conversation",
            Self::Unbilled(_) => "unbilled",
            Self::StartedBy => "started_by",
            Self::Bound(_) => "bound",
            Self::Default => "default",
            Self::Project(_) => "project",
            Self::LastUsed => "last_used",
            Self::Room { .. } => "room",
            Self::Job => "job",
            Self::Best => "best",
            Self::NoAccounts => "no_accounts",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named => "you named it",
            Self::Enclosing => "this runs inside a Claude on it",
            Self::Exported => "it is selected in the environment (CLAUDE_CONFIG_DIR)",
            Self::Conversation => "the conversation last used it",
            Self::Unbilled(last) => {
                return write!(f, "the conversation last used {last}, which is billed");
            }
            Self::Bound(dir) => return write!(f, "{} is bound to it", printable(dir.as_str())),
            Self::Default => "it is the default",
            Self::StartedBy => "a Claude on it started this, which stays in its pool",
            Self::Project(pool) => {
                let why = "where this project was last started by name";
                return write!(f, "it was used last in the pool {pool}, {why}");
            }
            Self::LastUsed => "it was used last in the pool of the first account",
            Self::Room { usual, is_reserve: true } => return write!(f, "{usual} is a reserve"),
            Self::Room { usual, .. } => return write!(f, "{usual} is over its threshold"),
            Self::Job => "it has that background session",
            Self::Best => "it is the best of its pool",
            Self::NoAccounts => "no account is registered that is used unasked",
        })
    }
}

/// Where Claude is to start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The account, unless the dir is not registered.
    pub account: Option<Account>,
    /// The dir, spelled as the user's environment has it if that is what chose it.
    pub dir: ConfigDir,
    /// Why.
    pub rule: Rule,
    /// The bound folder and its account, when an earlier rule chose another.
    pub overruled: Option<(Utf8PathBuf, AccountName)>,
    /// The id of the conversation that Claude will open, if the arguments say which.
    pub conversation: Option<String>,
    /// The conversation to resume, when it is in a history that the account does not share.
    pub transcript: Option<Utf8PathBuf>,
    /// Whether the user asked for this account, by its name or by a binding. Then Claude runs on
    /// its login or not at all.
    pub is_explicit: bool,
    /// Claude runs in print mode, where it asks no questions.
    pub(crate) prints: bool,
}

/// Chooses the account for a start of Claude. It fails only if the account that was named or bound
/// is not there, which must never become another.
pub fn choose(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    wanted: Wanted<'_>,
) -> Result<Choice, Error> {
    let home = state.home();
    let bound = wanted.cwd.and_then(|cwd| bound_account(registry, cwd)).transpose()?;
    let args = Args::parse(wanted.args.iter().cloned());
    let asked = match wanted.name {
        Some(name) => Some(on(registry.named(name)?, Rule::Named)),
        None => selected_in(env, registry, home)
            .map(|(dir, rule)| (registry.at(&dir, home).cloned(), dir, rule)),
    };
    let resumed_on =
        |dir: &ConfigDir| resumed::find([dir.path(home)].into_iter(), wanted.cwd?, &args);
    let left_on = || {
        let dirs = registry.accounts().iter().map(|account| account.config_dir.path(home));
        let resumed = resumed::find(dirs, wanted.cwd?, &args)?;
        Some((registry.get(&state.conversation_account(&resumed.id)?)?, resumed))
    };

    let mut followed = None;
    let (account, dir, rule) = if let Some(asked) = asked {
        asked
    } else if let Some((account, resumed)) = left_on() {
        followed = Some(resumed);
        let usual = || Some(usual(state, registry, wanted.cwd, bound.clone())?.0);
        match in_place_of(registry, account, usual) {
            Some(other) => on(other, Rule::Unbilled(account.name.clone())),
            None => on(account, Rule::Conversation),
        }
    } else if let Some((usual, rule)) = usual(state, registry, wanted.cwd, bound.clone()) {
        match inherited::starter(env, registry, home, &args) {
            Some(starter) if starter.pool() != usual.pool() => on(starter, Rule::StartedBy),
            _ => on(usual, rule),
        }
    } else {
        (None, ConfigDir::Default, Rule::NoAccounts)
    };
    // A conversation that has moved to an account may be stored in another's history.
    let moved_here = || left_on().filter(|(left, _)| left.config_dir == dir).map(|(_, it)| it);
    let resumed = followed.or_else(|| match resumed_on(&dir) {
        Some(found) if found.transcript.is_some() => Some(found),
        unfound => moved_here().or(unfound),
    });

    let is_explicit = account.as_ref().is_some_and(|account| match rule {
        Rule::Named | Rule::Bound(_) => true,
        Rule::Conversation | Rule::Unbilled(_) => {
            bound.as_ref().is_some_and(|(_, bound)| bound.id == account.id)
        }
        // `switchctl exec` and `env` leave the name that they were given.
        Rule::Exported => {
            env.text(vars::CLAUDE_SWITCH_ACCOUNT) == Some(account.name.as_str())
                && env.get(vars::CLAUDE_SWITCH_OVERRIDE).is_none()
        }
        _ => false,
    });
    let overruled = bound.filter(|(_, bound)| account.as_ref().is_none_or(|it| it.id != bound.id));
    let (conversation, transcript) = resumed.map(|it| (it.id, it.transcript)).unzip();
    Ok(Choice {
        conversation,
        prints: args.has("--print"),
        overruled: overruled.map(|(dir, account)| (dir, account.name.clone())),
        transcript: transcript
            .flatten()
            .filter(|path| !transcript::is_in_history(path, &dir.path(home))),
        account,
        dir,
        rule,
        is_explicit,
    })
}

fn on(account: &Account, rule: Rule) -> (Option<Account>, ConfigDir, Rule) {
    (Some(account.clone()), account.config_dir.clone(), rule)
}

/// The subscription that resumes a conversation in place of `last`, if that is billed. A default
/// or a binding can keep it there, and so does a pool with nothing else in it.
fn in_place_of<'a>(
    registry: &'a Registry,
    last: &Account,
    usual: impl FnOnce() -> Option<&'a Account>,
) -> Option<&'a Account> {
    if !last.billed {
        return None;
    }
    match usual().filter(|usual| usual.pool() == last.pool()) {
        Some(usual) if usual.id == last.id => None,
        Some(usual) if !usual.billed => Some(usual),
        _ => registry.by_last_use(&last.pool()).first().copied(),
    }
}

/// Where a new conversation starts in `cwd`, when nothing asks for an account.
fn usual<'a>(
    state: &StateDir,
    registry: &'a Registry,
    cwd: Option<&Utf8Path>,
    bound: Option<(Utf8PathBuf, &'a Account)>,
) -> Option<(&'a Account, Rule)> {
    if let Some((dir, account)) = bound {
        return Some((account, Rule::Bound(dir)));
    }
    if let Some(account) = registry.default_account() {
        return Some((account, Rule::Default));
    }
    let first = registry.first()?.pool();
    let has_other_pools = registry.accounts().iter().any(|it| it.pool() != first);
    let (pool, rule) = match cwd {
        Some(cwd)
            if has_other_pools
                && let Some(account) = registry.project_account(&project_root(cwd)) =>
        {
            (account.pool(), Rule::Project(account.pool()))
        }
        _ => (first, Rule::LastUsed),
    };
    // Somebody from another pool may have signed in to an account since it was used.
    let is_still_in =
        |it: &&Account| Shares::new(state, registry).pool(it).is_none_or(|now| now == pool);
    let members = registry.by_last_use(&pool);
    let account = members.iter().copied().find(is_still_in).or(members.first().copied())?;
    Some((account, rule))
}

/// The project that `cwd` is in: its git repository with all work trees, or else that one folder.
pub(crate) fn project_root(cwd: &Utf8Path) -> Utf8PathBuf {
    project::root(switch_files::resolve(cwd).as_deref().unwrap_or(cwd))
}

/// The dir that the environment selects, by the second or third rule.
fn selected_in(env: &Env, registry: &Registry, home: &Utf8Path) -> Option<(ConfigDir, Rule)> {
    if process::enclosing_claude(env).is_some() {
        return Some((inherited::config_dir(env), Rule::Enclosing));
    }
    let env = inherited::without_stale_session(env, registry, home);
    // `switchctl env` selects `~/.claude` by unsetting the dir, and leaves only the name.
    let selected = env.get(vars::CLAUDE_CONFIG_DIR).or(env.get(vars::CLAUDE_SWITCH_ACCOUNT));
    selected.map(|_| (inherited::config_dir(&env), Rule::Exported))
}

/// The binding that covers `cwd`. A linked work tree follows its main one, unless it has a binding
/// of its own.
pub fn binding<'a>(registry: &'a Registry, cwd: &Utf8Path) -> Option<&'a Binding> {
    if registry.bindings().is_empty() {
        return None;
    }
    // Windows gives the current folder as it was typed, through a junction or in another case.
    let real = switch_files::resolve(cwd);
    let cwd = real.as_deref().unwrap_or(cwd);
    let here = registry.binding_for(cwd);
    let through_main = project::work_tree(cwd)
        .filter(|tree| here.is_none_or(|binding| !binding.dir.starts_with(tree)))
        .and_then(|tree| {
            registry.binding_for(&project::root(tree).join(cwd.strip_prefix(tree).ok()?))
        });
    through_main.or(here)
}

fn bound_account<'a>(
    registry: &'a Registry,
    cwd: &Utf8Path,
) -> Option<Result<(Utf8PathBuf, &'a Account), Error>> {
    let binding = binding(registry, cwd)?;
    let lost = || Error::LostBinding { dir: binding.dir.clone() };
    Some(
        registry
            .get(&binding.account)
            .map(|account| (binding.dir.clone(), account))
            .ok_or_else(lost),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fixture {
        _dir: tempfile::TempDir,
        home: Utf8PathBuf,
        state: StateDir,
        registry: Registry,
    }

    /// `main` on `~/.claude`, then `a` and `b`; `~/src` is bound to `a`, and `b` is the default.
    fn fixture() -> Fixture {
        let dir = tempfile::tempdir().unwrap();
        let home = switch_files::resolve(Utf8Path::from_path(dir.path()).unwrap()).unwrap();
        let state = StateDir::locate(&Env::default().with(vars::HOME, &home)).unwrap();
        let mut registry = Registry::default();
        registry.add("main".parse().unwrap(), ConfigDir::Default).unwrap();
        let [a, b] = ["a", "b"].map(|name| {
            registry
                .add(name.parse().unwrap(), ConfigDir::Explicit(home.join(name)))
                .unwrap()
                .id
                .clone()
        });
        registry.bind(home.join("src"), a);
        registry.set_default(Some(b));
        Fixture { _dir: dir, home, state, registry }
    }

    impl Fixture {
        fn choose(&self, env: &[(&str, &str)], cwd: &str, args: &[&str]) -> Choice {
            let args: Vec<OsString> = args.iter().map(OsString::from).collect();
            let (env, cwd) = (env.iter().copied().collect(), self.home.join(cwd));
            choose(&self.state, &env, &self.registry, Wanted::new(None, Some(&cwd), &args)).unwrap()
        }
    }

    fn outcome(choice: &Choice) -> (&str, &str) {
        (choice.account.as_ref().map_or("-", |account| account.name.as_str()), choice.rule.key())
    }

    #[test]
    fn the_rules_apply_in_order() {
        let fixture = fixture();
        assert_eq!(outcome(&fixture.choose(&[], "", &[])), ("b", "default"));
        assert_eq!(outcome(&fixture.choose(&[], "src/deep", &[])), ("a", "bound"));
        let exported = fixture.choose(&[(vars::CLAUDE_CONFIG_DIR, "/elsewhere/")], "src", &[]);
        assert_eq!(outcome(&exported), ("-", "exported"));
        assert_eq!(exported.dir.spelling(), Some("/elsewhere/"));
        assert_eq!(exported.overruled.unwrap().1.as_str(), "a");
        assert_eq!(
            outcome(&fixture.choose(&[(vars::CLAUDE_SWITCH_ACCOUNT, "main")], "src", &[])),
            ("main", "exported")
        );
    }

    #[test]
    fn a_binding_is_found_under_another_spelling_of_its_folder() {
        let fixture = fixture();
        fs_err::create_dir_all(fixture.home.join("src/deep")).unwrap();
        #[cfg(unix)]
        fs_err::os::unix::fs::symlink("src", fixture.home.join("link")).unwrap();
        let spelling = if cfg!(windows) { "SRC/Deep" } else { "link/deep" };
        assert_eq!(outcome(&fixture.choose(&[], spelling, &[])), ("a", "bound"));
    }

    #[test]
    fn what_a_long_gone_claude_left_in_the_environment_does_not_count() {
        let fixture = fixture();
        let [a, b] = ["a", "b"].map(|name| fixture.home.join(name));
        let stale = |dir| {
            let env = [
                (vars::CLAUDE_PID, "0"),
                (vars::CLAUDE_SWITCH_ACCOUNT, "b"),
                (vars::CLAUDE_CONFIG_DIR, dir),
            ];
            fixture.choose(&env, "src", &[])
        };
        assert_eq!(outcome(&stale(b.as_str())), ("a", "bound"));
        assert_eq!(outcome(&stale(a.as_str())), ("a", "exported"));
    }

    #[test]
    fn a_conversation_comes_back_on_its_account_even_from_another_history() {
        let fixture = fixture();
        let folder =
            fixture.home.join("b/projects").join(project::folder_name(&fixture.home.join("src")));
        fs_err::create_dir_all(&folder).unwrap();
        let id = "00000000-0000-4000-8000-000000000001";
        let path = folder.join(format!("{id}.jsonl"));
        let lines = [r#"{"type":"user"}"#, r#"{"type":"custom-title","customTitle":"v1.2 Fix"}"#];
        fs_err::write(&path, lines.join("\n")).unwrap();
        fixture.state.record_conversation(id, &fixture.registry.accounts()[0].id).unwrap();
        for args in [&["--resume", id][..], &["-c"], &["-r", "v1.2 fix"]] {
            let choice = fixture.choose(&[], "src", args);
            assert_eq!(outcome(&choice), ("main", "conversation"));
            assert_eq!(choice.transcript, Some(path.clone()));
        }
        let on = |name| fixture.choose(&[(vars::CLAUDE_SWITCH_ACCOUNT, name)], "src", &["-r", id]);
        assert_eq!(on("main").transcript, Some(path));
    }
}

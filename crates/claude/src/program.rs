//! Finding the real `claude`.

mod chain;
mod script;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{Env, vars};

use self::chain::Chain;
pub use self::script::Script;
use crate::{Error, settings};

/// How many of our launchers may stand above one another with no Claude between them.
const DEEPEST: u32 = 4;

/// Where in the home Claude Code's installers put it. The PATH of cron or a service has none of them.
const USUAL_DIRS: [&str; 2] = [".local/bin", ".claude/local"];

/// With this option the launcher joins the `--settings` of a command, and becomes that command.
pub const EXEC: &str = "--exec";

/// The real Claude Code, and the options that the user always gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claude {
    program: PathBuf,
    usual_args: Vec<OsString>,
    was_searched_for: bool,
    /// The shell and its arguments, for a script whose `exec` has to go through the launcher.
    shell: Vec<OsString>,
}

impl Claude {
    /// The Claude to run on an account of our choice: `$CLAUDE_SWITCH_CLAUDE`, else the first word of
    /// `command` (the `launcher.command` setting), else the first `claude` that is neither ours nor a
    /// script that would choose another account. `shims` is the folder that holds ours.
    ///
    /// After PATH, it looks where [`Claude::remember`] last saw one, and where the installers put it.
    pub fn find(env: &Env, command: &[String], shims: &Utf8Path) -> Result<Self, Error> {
        Self::find_among(env, command, shims, |it| !chooses_account(it))
    }

    /// As [`Claude::find`], for a user who named no account, and whose own script may choose one.
    pub fn find_plain(env: &Env, command: &[String], shims: &Utf8Path) -> Result<Self, Error> {
        Self::find_among(env, command, shims, |_| true)
    }

    fn find_among(
        env: &Env,
        command: &[String],
        shims: &Utf8Path,
        will_do: impl Fn(&Path) -> bool,
    ) -> Result<Self, Error> {
        let chain = Chain::of(env);
        if chain.depth >= DEEPEST {
            return Err(Error::Loop);
        }
        let named = |setting, program: &OsStr| {
            let program = match (Path::new(program).strip_prefix("~"), env.home()) {
                (Ok(rest), Some(home)) => home.as_std_path().join(rest).into_os_string(),
                _ => program.to_owned(),
            };
            let found = search(&program, env.get(vars::PATH), shims).next();
            found.ok_or_else(|| Error::NotAProgram {
                setting,
                program: program.display().to_string(),
            })
        };
        let searched = || {
            let all = || candidates(env, shims);
            let found = all().find(|it| will_do(it) && !chain.has_tried(it));
            found.or_else(|| all().find(|it| will_do(it))).ok_or_else(|| match all().next() {
                Some(script) => Error::ChoosesAccount { script: script.display().to_string() },
                None => Error::NotOnPath,
            })
        };
        let (program, was_searched_for) =
            match (env.get(vars::CLAUDE_SWITCH_CLAUDE), command.first()) {
                (Some(program), _) => (named(vars::CLAUDE_SWITCH_CLAUDE, program)?, false),
                (None, Some(program)) => (named("launcher.command", program.as_ref())?, false),
                (None, None) => (searched()?, true),
            };
        // Of two `--settings` Claude takes the last, which is ours, so ours must hold a script's.
        let script = Script::read(&program);
        let scripts = script.as_ref().and_then(|script| script.settings(env));
        // Where its text does not tell them, they are joined when it runs Claude.
        let launcher = Some(launcher(shims)).filter(|it| scripts.is_none() && it.is_file());
        let shell = script.zip(launcher).and_then(|(script, it)| script.shell_through(&it));
        let scripts = scripts.into_iter().flat_map(|value| [settings::OPTION.to_owned(), value]);
        let usual_args = scripts.chain(command.iter().skip(1).cloned()).map(Into::into).collect();
        Ok(Self { program, usual_args, was_searched_for, shell: shell.unwrap_or_default() })
    }

    /// The next `claude`, if this process was started by a wrapper that a launcher took for Claude
    /// Code. That launcher has chosen the account, and does the supervising.
    pub fn behind_wrapper(env: &Env, shims: &Utf8Path) -> Option<Self> {
        let chain = Some(Chain::of(env)).filter(Chain::is_live)?;
        candidates(env, shims).find(|it| !chain.has_tried(it) && !chooses_account(it)).map(Self::at)
    }

    /// The program at `path`, with no searching.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            program: path.into(),
            usual_args: Vec::new(),
            was_searched_for: false,
            shell: Vec::new(),
        }
    }

    /// Notes where the search found it, for later runs with a shorter PATH. This may fail unseen.
    pub fn remember(&self, shims: &Utf8Path) {
        let (Some(file), Some(dir)) = (last_seen_file(shims), self.program.parent()) else {
            return;
        };
        let dir = dir.as_os_str().as_encoded_bytes();
        // A script may need the very PATH that those runs lack.
        let is_wanted = self.was_searched_for && Script::read(&self.program).is_none();
        if is_wanted && fs_err::read(&file).ok().as_deref() != Some(dir) {
            let _ = switch_files::write_cache(&file, dir);
        }
    }

    /// The program's path.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The options from `launcher.command`, after the `--settings` that the program passes if it is a
    /// script. They belong to conversations, not to subcommands.
    pub fn usual_args(&self) -> &[OsString] {
        &self.usual_args
    }

    /// A command that runs it with no arguments and exactly `env`.
    pub fn command(&self, env: &Env) -> Command {
        let mut words =
            self.shell.iter().map(OsString::as_os_str).chain([self.program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).env_clear().envs(env.iter());
        Chain::extend(env, &self.program, &mut command);
        command
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    same_file::is_same_file(one, other).unwrap_or(false)
}

fn chooses_account(program: &Path) -> bool {
    Script::read(program).is_some_and(|script| script.chooses_account())
}

fn launcher(shims: &Utf8Path) -> Utf8PathBuf {
    shims.with_file_name("libexec").join("launch")
}

fn last_seen_file(shims: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(shims.parent()?.join("claude-dir"))
}

/// Every `claude` that is not ours, those on PATH first.
fn candidates(env: &Env, shims: &Utf8Path) -> impl Iterator<Item = PathBuf> {
    let last_seen = std::iter::once_with(|| fs_err::read_to_string(last_seen_file(shims)?).ok());
    let usual = USUAL_DIRS.iter().filter_map(|dir| Some(env.home()?.join(dir).into_string()));
    let elsewhere = last_seen.flatten().chain(usual).filter(|dir| Path::new(dir).is_absolute());
    let in_dir = |dir: String| search("claude".as_ref(), Some(dir.as_ref()), shims).next();
    search("claude".as_ref(), env.get(vars::PATH), shims).chain(elsewhere.filter_map(in_dir))
}

fn search(
    program: &OsStr,
    path: Option<&OsStr>,
    shims: &Utf8Path,
) -> impl Iterator<Item = PathBuf> {
    let ourselves = [
        std::env::current_exe().unwrap_or_default(),
        shims.join("claude").into(),
        launcher(shims).into(),
    ];
    let is_ours = move |found: &Path| {
        found.parent().is_some_and(|dir| is_same(dir, shims.as_std_path()))
            || ourselves.iter().any(|ours| is_same(found, ours))
    };
    // npm puts a shell script with no extension beside `claude.cmd`, and Windows cannot run it.
    let can_run = |found: &Path| !cfg!(windows) || found.extension().is_some();
    let past_shim = |found: PathBuf| {
        let is_batch = found.extension().is_some_and(|it| it.eq_ignore_ascii_case("cmd"));
        let behind = || Script::read(&found)?.program_behind_shim(found.parent()?);
        is_batch.then(behind).flatten().unwrap_or(found)
    };
    let cwd = std::env::current_dir().unwrap_or_default();
    let all = which::which_in_all(program, Some(path.unwrap_or(".".as_ref())), cwd);
    all.into_iter().flatten().filter(move |it| can_run(it) && !is_ours(it)).map(past_shim)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn our_own_shim_is_skipped_wherever_it_is_linked() {
        let dir = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(dir.path()).unwrap();
        for name in ["shims", "real"] {
            fs_err::create_dir(root.join(name)).unwrap();
            let program = root.join(name).join("claude");
            fs_err::write(&program, "").unwrap();
            fs_err::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
        }
        fs_err::os::unix::fs::symlink(root.join("shims/claude"), root.join("claude")).unwrap();
        let find = |path: String| {
            Claude::find(&Env::default().with("PATH", path), &[], &root.join("shims"))
        };
        assert_eq!(
            find(format!("{root}/shims:{root}:{root}/real")).unwrap().program(),
            root.join("real/claude")
        );
        assert!(matches!(find(format!("{root}/shims:{root}")), Err(Error::NotOnPath)));
    }

    #[test]
    fn wrappers_that_call_each_other_are_stopped_but_nested_claudes_are_not() {
        let step = |env: &Env| -> Env {
            let command = Claude::at("claude").command(env);
            command.get_envs().map(|(name, value)| (name, value.unwrap())).collect()
        };
        let (mut looping, mut nesting) = (Env::default(), Env::default());
        for pid in 1..=DEEPEST {
            looping = step(&looping);
            nesting = step(&nesting).with(vars::CLAUDE_PID, pid.to_string());
        }
        assert!(matches!(Claude::find(&looping, &[], "shims".into()), Err(Error::Loop)));
        assert_eq!(Chain::of(&nesting).depth, 0);
    }
}

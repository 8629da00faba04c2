//! Finding the real `claude`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::Utf8Path;
use switch_types::{Env, vars};

use crate::Error;

/// How many of our launchers may stand above one another with no Claude between them.
const DEEPEST: u32 = 4;

/// The real Claude Code, and the options that the user always gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claude {
    program: PathBuf,
    usual_args: Vec<OsString>,
}

impl Claude {
    /// `$CLAUDE_SWITCH_CLAUDE`, else the first word of `command` (the `launcher.command` setting),
    /// else the first `claude` on PATH that is not ours. `shims` is the folder that holds ours.
    pub fn find(env: &Env, command: &[String], shims: &Utf8Path) -> Result<Self, Error> {
        if depth(env) >= DEEPEST {
            return Err(Error::Loop);
        }
        let named = |setting, program: &OsStr| {
            let program = match (Path::new(program).strip_prefix("~"), env.home()) {
                (Ok(rest), Some(home)) => home.as_std_path().join(rest).into_os_string(),
                _ => program.to_owned(),
            };
            search(&program, env, shims).ok_or_else(|| Error::NotAProgram {
                setting,
                program: program.display().to_string(),
            })
        };
        let program = match (env.get(vars::CLAUDE_SWITCH_CLAUDE), command.first()) {
            (Some(program), _) => named(vars::CLAUDE_SWITCH_CLAUDE, program)?,
            (None, Some(program)) => named("launcher.command", program.as_ref())?,
            (None, None) => search("claude".as_ref(), env, shims).ok_or(Error::NotOnPath)?,
        };
        Ok(Self { program, usual_args: command.iter().skip(1).map(OsString::from).collect() })
    }

    /// The program at `path`, with no searching.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { program: path.into(), usual_args: Vec::new() }
    }

    /// The program's path.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The options from `launcher.command`. They belong to conversations, not to subcommands.
    pub fn usual_args(&self) -> &[OsString] {
        &self.usual_args
    }

    /// A command that runs it with no arguments and exactly `env`.
    pub fn command(&self, env: &Env) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().envs(env.iter());
        let (pid, _) = parent_claude(env);
        command.env(vars::CLAUDE_SWITCH_DEPTH, format!("{pid}:{}", depth(env) + 1));
        command
    }
}

/// The Claude that this runs inside, and the count that the launcher above us left.
fn parent_claude(env: &Env) -> (&str, &str) {
    let text = |name| env.text(name).unwrap_or_default();
    (text(vars::CLAUDE_PID), text(vars::CLAUDE_SWITCH_DEPTH))
}

/// The count starts again once a real Claude has run, so honest nesting never reaches the limit.
fn depth(env: &Env) -> u32 {
    let (pid, mark) = parent_claude(env);
    let count = mark.split_once(':').filter(|&(then, _)| then == pid);
    count.and_then(|(_, count)| count.parse().ok()).unwrap_or(0)
}

fn search(program: &OsStr, env: &Env, shims: &Utf8Path) -> Option<PathBuf> {
    let same = |one: &Path, other: &Path| same_file::is_same_file(one, other).unwrap_or(false);
    let ourselves = [std::env::current_exe().unwrap_or_default(), shims.join("claude").into()];
    let is_ours = |found: &Path| {
        found.parent().is_some_and(|dir| same(dir, shims.as_std_path()))
            || ourselves.iter().any(|ours| same(found, ours))
    };
    // npm puts a shell script with no extension beside `claude.cmd`, and Windows cannot run it.
    let can_run = |found: &Path| !cfg!(windows) || found.extension().is_some();
    let cwd = std::env::current_dir().unwrap_or_default();
    let path = env.get(vars::PATH).unwrap_or(".".as_ref());
    which::which_in_all(program, Some(path), cwd).ok()?.find(|it| can_run(it) && !is_ours(it))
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
        assert_eq!(depth(&nesting), 0);
    }
}

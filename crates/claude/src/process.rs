//! Telling which Claude a process belongs to.

use std::ffi::OsString;
use std::process::Command;

use switch_process::{ancestors, variable};
use switch_types::{Env, vars};

/// The pid of the Claude that this process runs inside, if `env` names one and it is still above us.
///
/// The keeper of a command has left Claude's tree, and stands for it.
pub fn enclosing_claude(env: &Env) -> Option<u32> {
    let named = env.text(vars::CLAUDE_PID)?;
    let pid = named.parse().ok()?;
    let is_its_keeper = |parent| {
        variable(parent, vars::CLAUDE_SWITCH_KEEPER).is_some()
            && variable(parent, vars::CLAUDE_PID).is_some_and(|it| it == named)
    };
    let above = || ancestors(std::process::id());
    (above().any(|parent| parent == pid) || above().any(is_its_keeper)).then_some(pid)
}

/// As [`enclosing_claude`], if that is a `claude -p` and not a terminal's or an SDK's.
pub fn enclosing_script(env: &Env) -> Option<u32> {
    let is_script = env.text(vars::CLAUDE_CODE_ENTRYPOINT) == Some("sdk-cli")
        && env.text(vars::CLAUDE_CODE_SESSION_ATTENDED) == Some("0");
    is_script.then(|| enclosing_claude(env))?
}

/// The shell that Claude runs a statusline with, ready for the command as its last argument.
pub fn shell(env: &Env) -> Command {
    let git_bash = || {
        let beside_git = || {
            let git = which::which_in_global("git", env.get(vars::PATH)).ok()?.next()?;
            git.ancestors().map(|dir| dir.join(r"bin\bash.exe")).find(|bash| bash.is_file())
        };
        env.get(vars::CLAUDE_CODE_GIT_BASH_PATH).map(Into::into).or_else(beside_git)
    };
    let sh = if cfg!(windows) { git_bash() } else { Some("/bin/sh".into()) };
    let flags: &[_] = if sh.is_some() { &["-c"] } else { &["-NoProfile", "-Command"] };
    let mut shell = Command::new(sh.unwrap_or_else(|| "powershell".into()));
    shell.args(flags);
    shell
}

/// Whether a command line is that of Claude's background daemon, which serves other terminals too.
pub fn is_daemon(command_line: &[OsString]) -> bool {
    command_line.iter().skip(1).take(2).any(|word| word == "daemon")
}

#[cfg(unix)]
#[test]
fn a_parent_encloses_and_a_stranger_does_not() {
    let inside =
        |pid: u32| enclosing_claude(&Env::default().with(vars::CLAUDE_PID, pid.to_string()));
    let parent = std::os::unix::process::parent_id();
    assert_eq!(inside(parent), Some(parent));
    assert_eq!(inside(std::process::id()), None);
}

//! The launcher's own command line. It takes its role from the name that it is called by.

use std::ffi::OsString;
use std::path::Path;

use switch_claude::EXEC;
use switch_claude::args::SUBCOMMANDS;
use switch_protocol::job::START;
use switch_types::{Env, vars};

use crate::background::FOLLOW;
use crate::launch::Caller;
use crate::{Error, Launch};

/// Names the account of a launcher that is called `claude`. It is on the command line, so that a tool
/// which starts that line again, as tmux-resurrect does, gets the same account.
const ACCOUNT: &str = "--switchctl-account=";

impl Launch {
    /// Reads a whole command line, the program's name included:
    ///
    /// - `claude [--switchctl-account=NAME] ARGS...`
    /// - `claude-NAME ARGS...`
    /// - `process-wrapper [CLAUDE] ARGS...`, as editors call it
    /// - `launch --exec PROGRAM ARGS...`, in the place of a wrapper script's `exec`
    /// - `launch --start-for-job PID`, as the hooks of a background session call it
    /// - `launch [--account NAME] -- ARGS...`, under any other name
    pub fn from_command_line(words: impl IntoIterator<Item = OsString>) -> Result<Self, Error> {
        let mut words = words.into_iter().peekable();
        let program = words.next().unwrap_or_default();
        // Windows and macOS find a program in whatever case it was typed.
        let called = Path::new(&program).file_stem().unwrap_or_default().to_ascii_lowercase();
        let called = called.to_string_lossy();
        if called == "claude" {
            return Ok(Self::as_claude(words));
        }
        if let Some(name) = called.strip_prefix("claude-") {
            return Ok(Self::new(words).on(name));
        }
        if called == "process-wrapper" {
            let is_argument = |word: &OsString| {
                word.as_encoded_bytes().starts_with(b"-") || SUBCOMMANDS.iter().any(|it| word == it)
            };
            let claude = words.next_if(|word| !is_argument(word)).filter(|word| !word.is_empty());
            return Ok(Self { caller: Caller::Editor(claude.map(Into::into)), ..Self::new(words) });
        }
        if words.next_if(|word| word == EXEC).is_some() {
            let program = words.next().ok_or(Error::Usage)?;
            return Ok(Self { caller: Caller::Wrapper(program.into()), ..Self::new(words) });
        }
        if let Some(option) = words.next_if(|word| word == START || word == FOLLOW) {
            let pid = words.next().and_then(|it| it.to_str()?.parse().ok()).ok_or(Error::Usage)?;
            let caller = if option == START { Caller::JobsHook } else { Caller::JobsStarter };
            return Ok(Self { caller: caller(pid), ..Self::new(words) });
        }
        let name = match words.next_if(|word| word == "--account") {
            Some(_) => Some(words.next().ok_or(Error::Usage)?.to_string_lossy().into_owned()),
            None => None,
        };
        match (words.next(), name) {
            (Some(word), _) if word != "--" => Err(Error::Usage),
            (_, Some(name)) => Ok(Self::new(words).on(name)),
            (_, None) => Ok(Self::as_claude(words)),
        }
    }

    fn as_claude(words: impl Iterator<Item = OsString>) -> Self {
        let mut words = words.peekable();
        let name = words.peek().and_then(|it| Some(it.to_str()?.strip_prefix(ACCOUNT)?.to_owned()));
        match name {
            Some(name) => Self::new(words.skip(1)).on(name),
            None => Self::new(words),
        }
    }

    /// Starts this process again under the name `claude`, if it has another and is about to stay in a
    /// terminal. tmux, editors and other tools look for Claude by the name of a terminal's foreground
    /// process. It returns if there is no need, or no way.
    ///
    /// Only for a program whose `main` calls [`Launch::from_command_line`].
    pub fn take_claudes_name(&self) {
        #[cfg(unix)]
        let _ = self.renamed().as_mut().map(std::os::unix::process::CommandExt::exec);
    }

    #[cfg(unix)]
    fn renamed(&self) -> Option<std::process::Command> {
        use std::os::unix::process::CommandExt;

        let is_conversation =
            || switch_claude::args::Args::parse(self.args.clone()).is_conversation();
        (switch_terminal::is_attended() && self.caller == Caller::User && is_conversation())
            .then_some(())?;
        let us = camino::Utf8PathBuf::try_from(std::env::current_exe().ok()?).ok()?;
        let us = switch_files::resolve(&us).ok()?;
        // Linux goes by the first argument. macOS goes by the file, so setup makes a copy there.
        let copy =
            Some(us.with_file_name(switch_registry::NAMED_LAUNCHER)).filter(|it| it.is_file());
        if copy.is_none() && Path::new(&std::env::args_os().next()?).ends_with("claude") {
            return None;
        }
        let mut command = std::process::Command::new(copy.unwrap_or(us));
        let account = self.account.iter().map(|name| format!("{ACCOUNT}{name}"));
        command.arg0("claude").args(account).args(&self.args);
        Some(command)
    }
}

/// The environment of this process. The commands in `bin/` are copies of the launcher on Windows,
/// where no shell file need have run, so each belongs to the state dir that it is in.
pub fn own_env() -> Env {
    let env: Env = std::env::vars_os().collect();
    let moved_root = || {
        let us = cfg!(windows).then(std::env::current_exe)?.ok()?;
        let root = us.parent().filter(|dir| dir.ends_with("bin"))?.parent()?;
        let is_moved = *root != *env.home()?.join(".claude-switch");
        (is_moved && root.join("libexec/launch.exe").is_file()).then(|| root.to_owned())
    };
    match moved_root() {
        Some(root) => env.with(vars::CLAUDE_SWITCH_HOME, root),
        None => env,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<Launch> {
        Launch::from_command_line(line.split(' ').map(OsString::from)).ok()
    }

    #[test]
    fn the_name_decides_whose_arguments_they_are() {
        assert_eq!(read("/bin/claude --account x"), Some(Launch::new(["--account", "x"])));
        assert_eq!(read("claude-my-work --"), Some(Launch::new(["--"]).on("my-work")));
        assert_eq!(read("launch.exe --account x -- -- a"), Some(Launch::new(["--", "a"]).on("x")));
        for line in [
            "Claude-X.exe a",
            "claude --switchctl-account=x a",
            "launch -- --switchctl-account=x a",
        ] {
            assert_eq!(read(line), Some(Launch::new(["a"]).on("x")));
        }
        let callers = ["/claude -p", "-p", "auth status", " -p"].map(|words| {
            read(&format!("process-wrapper {words}")).map(|it| (it.caller, it.args.len()))
        });
        let editor =
            |claude: Option<&str>, count| Some((Caller::Editor(claude.map(Into::into)), count));
        assert_eq!(
            callers,
            [editor(Some("/claude"), 1), editor(None, 1), editor(None, 2), editor(None, 1)]
        );
        assert_eq!(read("launch -p"), None);
        assert_eq!(read("launch --account"), None);
    }
}

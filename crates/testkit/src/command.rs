//! A command to run in a scratch home.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use crate::process::exit_code;
use crate::wait::Watched;
use crate::{DEADLINE, Home, Must, Output, Screen};

/// A command with a [`Home`]'s environment, to start in its project dir.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cmd<'home> {
    home: &'home Home,
    program: OsString,
    args: Vec<OsString>,
    env: BTreeMap<OsString, OsString>,
    cwd: PathBuf,
    stdin: Option<Vec<u8>>,
}

#[derive(Default)]
struct Progress {
    streams: [Vec<u8>; 2],
    closed: usize,
    code: Option<i32>,
}

impl<'home> Cmd<'home> {
    pub(crate) fn new(home: &'home Home, program: &OsStr) -> Self {
        let (env, cwd) = (home.vars().clone(), home.project().into());
        Self { home, program: program.into(), args: Vec::new(), env, cwd, stdin: None }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Removes a variable.
    pub fn env_remove(mut self, name: &str) -> Self {
        self.env.remove(OsStr::new(name));
        self
    }

    /// Sets `CLAUDE_CONFIG_DIR` to `dir`, relative to the home.
    pub fn config_dir(self, dir: impl AsRef<Path>) -> Self {
        let dir = self.home.join(dir);
        self.env("CLAUDE_CONFIG_DIR", dir)
    }

    /// Starts in `dir`, relative to the home.
    pub fn cwd(self, dir: impl AsRef<Path>) -> Self {
        Self { cwd: self.home.join(dir).into(), ..self }
    }

    /// Pipes `input` to [`run`](Self::run), whose stdin is otherwise the null device.
    pub fn stdin(self, input: impl AsRef<[u8]>) -> Self {
        Self { stdin: Some(input.as_ref().into()), ..self }
    }

    /// The plain command, for a test that wires it up itself. The home still ends it when dropped.
    #[track_caller]
    pub fn into_std(self) -> Command {
        // Left to itself, `Command` can fall back on the PATH of the test process.
        let program = which::which_in(&self.program, self.env.get(OsStr::new("PATH")), &self.cwd);
        let program = program.map_err(|error| format!("{}: {error}", self.program.display()));
        let mut command = Command::new(program.must());
        command.args(self.args).env_clear().envs(self.env).current_dir(self.cwd);
        command
    }

    /// Starts it on a terminal of 120 columns and 40 rows.
    #[track_caller]
    pub fn screen(self) -> Screen {
        self.screen_sized(120, 40)
    }

    /// Starts it on a terminal of this size.
    #[track_caller]
    pub fn screen_sized(self, columns: u16, rows: u16) -> Screen {
        Screen::spawn(&self.into_std(), columns, rows)
    }

    /// Runs it to its end, with no terminal.
    #[track_caller]
    pub fn run(mut self) -> Output {
        let (home, input) = (self.home, self.stdin.take());
        let mut command = self.into_std();
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().must();
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            thread::spawn(move || pipe.write_all(&input));
        }
        let progress = Arc::new(Watched::default());
        collect(child.stdout.take().expect("stdout is piped"), 0, Arc::clone(&progress));
        collect(child.stderr.take().expect("stderr is piped"), 1, Arc::clone(&progress));
        let exit = Arc::clone(&progress);
        thread::spawn(move || {
            let code = child.wait().map(exit_code).ok();
            exit.change(|progress| progress.code = code);
        });
        let code = progress.wait(DEADLINE, |now| now.code.filter(|_| now.closed == 2));
        let [stdout, stderr] =
            progress.get().streams.each_ref().map(|bytes| String::from_utf8_lossy(bytes).into());
        let Some(code) = code else {
            let (program, args) = (command.get_program(), command.get_args().collect::<Vec<_>>());
            panic!("{program:?} {args:?} did not end, or left its output open\n{stdout}\n{stderr}")
        };
        Output { code, stdout, stderr, filters: home.filters() }
    }
}

fn collect(mut pipe: impl Read + Send + 'static, index: usize, progress: Arc<Watched<Progress>>) {
    thread::spawn(move || {
        let mut buffer = [0; 16 * 1024];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            progress.get().streams[index].extend(&buffer[..length]);
        }
        progress.change(|progress| progress.closed += 1);
    });
}

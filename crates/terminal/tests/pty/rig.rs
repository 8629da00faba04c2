//! The user's side: a terminal to type on and read, and the socket to the owner.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::{self, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{self, Action, Winsize};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// The shell command that starts the owner.
pub(crate) const OWNER: &str = r#""$TESTS" owner::play --exact --ignored --nocapture"#;
/// Starts a script that wants its input untouched.
pub(crate) const RAW: &str = "stty raw -echo; printf ready";

pub(crate) struct Rig {
    home: TempDir,
    listener: UnixListener,
    master: Option<File>,
    slave: OwnedFd,
    shell: Option<process::Child>,
    socket: Option<BufReader<UnixStream>>,
    events: VecDeque<String>,
    unread: Vec<u8>,
    pub(crate) owner: i32,
}

impl Rig {
    /// A terminal with nothing running on it.
    pub(crate) fn empty() -> Self {
        let home = TempDir::new().unwrap();
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        let listener = UnixListener::bind(home.path().join("socket")).unwrap();
        listener.set_nonblocking(true).unwrap();
        let rig = Self {
            home,
            listener,
            slave: ioctl_tiocgptpeer(&master, flags).unwrap(),
            master: Some(master.into()),
            shell: None,
            socket: None,
            events: VecDeque::new(),
            unread: Vec::new(),
            owner: 0,
        };
        rig.resize(24, 80);
        rig
    }

    /// The owner leads the terminal's session, as when a terminal emulator starts it.
    pub(crate) fn new() -> Self {
        Self::with(&format!("exec {OWNER}"))
    }

    pub(crate) fn inheriting() -> Self {
        Self::with(&format!("INHERIT=1 exec {OWNER}"))
    }

    pub(crate) fn with(script: &str) -> Self {
        let mut rig = Self::empty();
        rig.start(script);
        rig.meet_owner();
        rig
    }

    /// The owner is a job of an interactive bash.
    pub(crate) fn in_bash(line: &str) -> Self {
        let mut rig = Self::empty();
        rig.start("PS1='prompt> ' exec bash --norc -ib");
        rig.until("prompt> ");
        rig.press(format!("{line}\r"));
        rig.meet_owner();
        rig
    }

    pub(crate) fn start(&mut self, script: &str) {
        let stream = || self.slave.try_clone().unwrap();
        // Tests that run in the background of a script inherit an ignored SIGINT.
        let mut command = Command::new("env");
        command.args(["--default-signal", "setsid", "--ctty", "bash", "-c", script]);
        command.current_dir(self.home.path());
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", self.home.path());
        command.env("TESTS", env::current_exe().unwrap()).env("OWNER_SOCKET", self.path("socket"));
        self.shell =
            Some(command.stdin(stream()).stdout(stream()).stderr(stream()).spawn().unwrap());
    }

    pub(crate) fn meet_owner(&mut self) {
        let mut socket = None;
        eventually("the owner connects", || {
            socket = self.listener.accept().ok();
            socket.is_some()
        });
        let (socket, _) = socket.unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        self.socket = Some(BufReader::new(socket));
        self.owner = self.answer().parse().unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Gives an order that has no answer.
    pub(crate) fn tell(&mut self, order: &str) {
        writeln!(self.socket.as_mut().unwrap().get_mut(), "{order}").unwrap();
    }

    #[track_caller]
    pub(crate) fn ask(&mut self, order: &str) -> String {
        self.tell(order);
        self.answer()
    }

    /// Has the owner spawn a bash script, and returns its pid.
    #[track_caller]
    pub(crate) fn run(&mut self, script: &str) -> i32 {
        self.ask(&format!("run {script}")).parse().unwrap()
    }

    /// As [`Self::run`], but the script starts in raw mode, and has done so when this returns.
    #[track_caller]
    pub(crate) fn run_raw(&mut self, script: &str) -> i32 {
        let pid = self.run(&format!("{RAW}; {script}"));
        self.until("ready");
        pid
    }

    #[track_caller]
    fn answer(&mut self) -> String {
        loop {
            let line = self.line();
            match line.strip_prefix('=') {
                Some(answer) => return answer.to_owned(),
                None => self.events.push_back(line),
            }
        }
    }

    #[track_caller]
    fn line(&mut self) -> String {
        let mut line = String::new();
        let read = self.socket.as_mut().unwrap().read_line(&mut line);
        assert!(matches!(read, Ok(1..)), "the owner says no more: {read:?}");
        line.trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn event(&mut self) -> String {
        match self.events.pop_front() {
            Some(event) => event,
            None => self.line(),
        }
    }

    /// Asserts that these are the next events.
    #[track_caller]
    pub(crate) fn expect(&mut self, events: &[&str]) {
        for event in events {
            assert_eq!(self.event(), *event);
        }
    }

    /// Skips to the next exit, and returns its code.
    #[track_caller]
    pub(crate) fn exit_code(&mut self) -> i32 {
        loop {
            if let Some(code) = self.event().strip_prefix("Exited(") {
                return code.trim_end_matches(')').parse().unwrap();
            }
        }
    }

    pub(crate) fn press(&self, keys: impl AsRef<[u8]>) {
        self.keyboard().write_all(keys.as_ref()).unwrap();
    }

    pub(crate) fn keyboard(&self) -> File {
        self.master.as_ref().unwrap().try_clone().unwrap()
    }

    /// Reads the terminal through `marker`, and returns what came before it.
    #[track_caller]
    pub(crate) fn until(&mut self, marker: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        let mut from = 0;
        loop {
            if let Some(at) = memchr::memmem::find(&self.unread[from..], marker.as_bytes()) {
                let read: Vec<_> = self.unread.drain(..from + at + marker.len()).collect();
                return String::from_utf8_lossy(&read[..from + at]).into();
            }
            from = self.unread.len().saturating_sub(marker.len());
            let mut master = self.master.as_ref().unwrap();
            let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now()));
            let ready = poll(&mut [PollFd::new(master, PollFlags::IN)], left.ok().as_ref());
            let seen = || String::from_utf8_lossy(&self.unread[from.saturating_sub(2000)..]);
            assert!(ready != Ok(0) && Instant::now() < deadline, "no {marker:?} in {:?}", seen());
            let mut buffer = [0; 16384];
            let count = master.read(&mut buffer).unwrap();
            self.unread.extend(&buffer[..count]);
        }
    }

    /// Reads the terminal from now on. An exit is not reported while the child's output waits.
    pub(crate) fn discard_output(&self) {
        let mut screen = self.keyboard();
        thread::spawn(move || io::copy(&mut screen, &mut io::sink()));
    }

    /// Stops or restarts the terminal's output. How much it takes unread depends on timing.
    pub(crate) fn flow(&self, action: Action) {
        termios::tcflow(&self.slave, action).unwrap();
    }

    pub(crate) fn resize(&self, ws_row: u16, ws_col: u16) {
        let size = Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&self.slave, size).unwrap();
    }

    pub(crate) fn settings(&self) -> String {
        format!("{:?}", termios::tcgetattr(&self.slave).unwrap())
    }

    /// Waits until this much input is in the terminal, unread.
    pub(crate) fn await_queued(&self, count: usize) {
        let queued = || rustix::io::ioctl_fionread(&self.slave).unwrap() == count as u64;
        eventually("the input arrives", queued);
    }

    pub(crate) fn close_terminal(&mut self) {
        self.master = None;
    }

    /// The signal that ended the first process on the terminal.
    pub(crate) fn fatal_signal(&mut self) -> Option<i32> {
        let shell = self.shell.as_mut().unwrap();
        eventually("it exits", || shell.try_wait().unwrap().is_some());
        std::os::unix::process::ExitStatusExt::signal(&shell.wait().unwrap())
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.shell {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) fn signal(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}

/// A field of `/proc/PID/status`.
pub(crate) fn status(pid: i32, field: &str) -> Option<String> {
    let text = fs_err::read_to_string(format!("/proc/{pid}/status")).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().into()))
}

pub(crate) fn parent(pid: i32) -> i32 {
    status(pid, "PPid").unwrap().parse().unwrap()
}

pub(crate) fn is_alive(pid: i32) -> bool {
    status(pid, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

pub(crate) fn is_stopped(pid: i32) -> bool {
    status(pid, "State").is_some_and(|state| state.starts_with('T'))
}

#[track_caller]
pub(crate) fn await_end(pid: i32) {
    eventually("the process ends", || !is_alive(pid));
}

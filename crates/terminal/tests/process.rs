//! Starting and ending children on every platform, with no terminal to speak of.
//!
//! The children are this program again, in the part of a family of processes. Each member keeps
//! a connection to the test open, which thus knows who lives without asking by process id.
#![cfg(test)]

use std::cell::Cell;
use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use switch_terminal::{Child, Error, Event, Hosting, Terminal};

const PATIENCE: Duration = Duration::from_secs(60);

/// Connects, starts the next of the `--skip=ROLE`s that it was given, and obeys its connection.
#[test]
#[ignore = "a part played for the other tests"]
#[expect(clippy::zombie_processes, reason = "the tests end them")]
#[expect(clippy::exit, reason = "its exit code is part of the play")]
fn member() {
    let Ok(address) = env::var("FAMILY") else { return };
    let roles: Vec<_> =
        env::args().filter_map(|word| word.strip_prefix("--skip=").map(str::to_owned)).collect();
    let rest: Vec<_> = roles[1..].iter().map(String::as_str).collect();
    let _terminal = (roles[0] == "owner").then(|| {
        let terminal = Terminal::open(Hosting::Inherit, drop).unwrap();
        terminal.spawn(command(&address, &rest), None).unwrap();
        terminal
    });
    if roles[0] != "owner" && !rest.is_empty() {
        command(&address, &rest).spawn().unwrap();
    }
    let mut line = TcpStream::connect(address).unwrap();
    writeln!(line, "{} {}", roles[0], process::id()).unwrap();
    let mut code = [0];
    while line.read_exact(&mut code).is_ok() && code == [0] {
        line.write_all(&code).unwrap();
    }
    process::exit(code[0].into());
}

fn command(address: &str, roles: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["member", "--exact", "--ignored"]).env("FAMILY", address).stdout(Stdio::null());
    command.args(roles.iter().map(|role| format!("--skip={role}")));
    command
}

struct Member {
    role: String,
    pid: u32,
    line: TcpStream,
}

impl Member {
    fn answers(&mut self) -> bool {
        self.line.write_all(&[0]).and_then(|()| self.line.read_exact(&mut [0])).is_ok()
    }

    #[track_caller]
    fn ends(&mut self) {
        match self.line.read(&mut [0]) {
            Ok(0) => {}
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionReset => {}
            other => panic!("{} lives on: {other:?}", self.role),
        }
    }
}

fn family<T, const N: usize>(
    roles: [&str; N],
    start: impl FnOnce(Command) -> T,
) -> (T, [Member; N]) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let started = start(command(&listener.local_addr().unwrap().to_string(), &roles));
    let mut members = roles.map(|_| {
        let (line, _) = listener.accept().unwrap();
        line.set_read_timeout(Some(PATIENCE)).unwrap();
        let greeting = BufReader::new(&line).lines().next().unwrap().unwrap();
        let (role, pid) = greeting.split_once(' ').unwrap();
        Member { role: role.to_owned(), pid: pid.parse().unwrap(), line }
    });
    members.sort_by_key(|member| roles.iter().position(|role| *role == member.role));
    (started, members)
}

struct Owner {
    terminal: Terminal,
    events: Receiver<Event>,
    _only_one: MutexGuard<'static, ()>,
}

impl Owner {
    fn new() -> Self {
        static ONLY_ONE: Mutex<()> = Mutex::new(());
        let _only_one = ONLY_ONE.lock().unwrap_or_else(PoisonError::into_inner);
        let (sender, events) = mpsc::channel();
        let terminal = Terminal::open(Hosting::Inherit, move |e| drop(sender.send(e))).unwrap();
        Self { terminal, events, _only_one }
    }

    fn start<const N: usize>(&self, roles: [&str; N]) -> (Child, [Member; N]) {
        family(roles, |command| self.terminal.spawn(command, None).unwrap())
    }

    fn exit_code(&self) -> i32 {
        match self.events.recv_timeout(PATIENCE).unwrap() {
            Event::Exited(exit) => exit.code(),
            other => panic!("unexpected {other:?}"),
        }
    }
}

#[test]
fn children_run_one_at_a_time_and_report_their_codes() {
    let owner = Owner::new();
    for code in [7, 200] {
        let (child, [mut first]) = owner.start(["first"]);
        assert_eq!(child.pid(), first.pid);
        assert!(matches!(owner.terminal.spawn(Command::new("x"), None), Err(Error::Busy)));
        first.line.write_all(&[code]).unwrap();
        assert_eq!(owner.exit_code(), code.into());
    }
}

#[test]
fn a_missing_program_and_a_missing_folder_are_told_apart() {
    let owner = Owner::new();
    let error = owner.terminal.spawn(Command::new("no-such-program"), None).unwrap_err();
    assert_eq!(error.to_string(), r#"cannot start "no-such-program""#);
    let mut lost = command("", &[]);
    lost.current_dir("no-such-folder");
    let error = owner.terminal.spawn(lost, None).unwrap_err();
    assert_eq!(error.to_string(), r#"cannot enter the folder "no-such-folder""#);
}

#[test]
fn terminate_reaches_the_program_behind_a_wrapper() {
    let owner = Owner::new();
    let (child, [_wrapper, mut program]) = owner.start(["wrapper", "program"]);
    child.terminate();
    let interrupted = 0xC000_013A_u32.cast_signed();
    assert_eq!(owner.exit_code(), if cfg!(windows) { interrupted } else { 143 });
    program.ends();
}

#[test]
fn kill_tree_spares_a_whole_subtree() {
    let owner = Owner::new();
    let (child, [_top, mut shell, mut daemon, mut worker]) =
        owner.start(["top", "shell", "daemon", "worker"]);
    let asked = Cell::new(0);
    child.kill_tree(|words| {
        asked.set(asked.get() + 1);
        // Wine shows no command lines, so there the daemon is known by coming second.
        let by_place = cfg!(windows) && asked.get() == 2;
        words.get(4).map_or(by_place, |role| role == "--skip=daemon")
    });
    assert_eq!(owner.exit_code(), 137);
    shell.ends();
    drop(owner);
    assert!(daemon.answers() && worker.answers());
}

#[test]
fn what_a_child_leaves_behind_lives_on_and_its_old_handle_does_nothing() {
    let owner = Owner::new();
    let (old, [mut top, mut browser]) = owner.start(["top", "browser"]);
    top.line.write_all(&[1]).unwrap();
    assert_eq!(owner.exit_code(), 1);
    let (_, [mut next]) = owner.start(["next"]);
    old.terminate();
    old.kill_tree(|_| false);
    assert!(browser.answers() && next.answers());
}

#[test]
fn dropping_the_terminal_ends_the_child() {
    let owner = Owner::new();
    let (_, [mut child]) = owner.start(["child"]);
    drop(owner);
    child.ends();
}

#[test]
fn killing_the_owner_ends_the_child() {
    let (mut owner, [_owner, mut child]) =
        family(["owner", "child"], |mut command| command.spawn().unwrap());
    owner.kill().unwrap();
    owner.wait().unwrap();
    child.ends();
}

//! The owner under test: this program again, calling the API as lines on a socket tell it to.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{self, Command};
use std::{env, thread};

use switch_terminal::{Child, Event, Hosting, Terminal};

/// Writes a line for each event, and answers each order with a line that starts with `=`.
#[test]
#[ignore = "a part played for the other tests"]
fn play() {
    let Some(socket) = env::var_os("OWNER_SOCKET") else { return };
    let socket = UnixStream::connect(socket).unwrap();
    let events = socket.try_clone().unwrap();
    let hosting = if env::var_os("INHERIT").is_some() { Hosting::Inherit } else { Hosting::Pty };
    let terminal = Terminal::open(hosting, move |event| match event {
        Event::Exited(exit) => say(&events, &format!("Exited({})", exit.code())),
        other => say(&events, &format!("{other:?}")),
    })
    .unwrap();
    say(&socket, &format!("={}", process::id()));

    let mut child: Option<Child> = None;
    for line in BufReader::new(&socket).lines().map_while(Result::ok) {
        let (order, text) = line.split_once(' ').unwrap_or((&line, ""));
        let mut answer = String::new();
        match order {
            "run" | "run-titled" => {
                let mut command = Command::new("bash");
                command.args(["-c", text]);
                let prefix = (order == "run-titled").then_some("work: ");
                answer = child.insert(terminal.spawn(command, prefix).unwrap()).pid().to_string();
            }
            "fail" => answer = terminal.spawn(Command::new(text), None).unwrap_err().to_string(),
            "hosting" => answer = format!("{:?}", terminal.hosting()),
            "hold" => answer = terminal.hold_keys().to_string(),
            "release" => terminal.release_keys(),
            "print" => terminal.print(&text.replace('|', "\n")),
            "notify" => terminal.notify(text),
            "prefix" => terminal.set_title_prefix(text),
            "write" => child.as_ref().unwrap().write(text.as_bytes()),
            "terminate" => child.as_ref().unwrap().terminate(),
            "kill" => child.as_ref().unwrap().kill_tree(|words| words.iter().any(|it| it == text)),
            "drop" => {
                drop(terminal);
                say(&socket, "=");
                loop {
                    thread::park();
                }
            }
            "quit" => break,
            _ => panic!("told to {order}"),
        }
        say(&socket, &format!("={answer}"));
    }
}

fn say(mut socket: &UnixStream, line: &str) {
    let _ = socket.write_all(format!("{line}\n").as_bytes());
}

//! A server that the real Claude Code started, through many switches.

use std::io::Read;
use std::net::TcpStream;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde_json::json;
use switch_testkit::{DEADLINE, Signal, eventually, signal, tool};

use crate::rig::{Route, call, real, start, wait_on};
use crate::steps::amount;

/// It answers each connection with its pid.
const SERVER: &str = r#"use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 16) or die;
open my $file, ">", "port" or die; print $file $server->sockport, "\n"; close $file;
while (my $client = $server->accept) { print $client $$ }
"#;

const ASK_EVERY: Duration = Duration::from_millis(20);

#[test]
fn it_answers_throughout_and_leaves_no_process() {
    let (Some(home), Some(_)) = (real(Route::Mod, &["personal"]), tool("perl")) else { return };
    home.write("project/server.pl", SERVER);
    let screen = start(&home, "claude --allowed-tools Bash");
    call(&home, &screen, "Bash", json!({"command": "perl server.pl", "run_in_background": true}));
    eventually("the port", || {
        home.exists("project/port") && home.read("project/port").ends_with('\n')
    });
    let port: u16 = home.read("project/port").trim().parse().unwrap();
    let ask = move || {
        let (mut stream, mut pid) =
            (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream.read_to_string(&mut pid).unwrap();
        pid.parse::<u32>().unwrap()
    };
    let (pid, (switching, over)) = (ask(), mpsc::channel::<()>());
    let client = std::thread::spawn(move || {
        let turns = std::iter::repeat_with(|| over.recv_timeout(ASK_EVERY));
        let turns = turns.take_while(|it| *it == Err(RecvTimeoutError::Timeout));
        turns.map(|_| ask()).collect::<Vec<_>>()
    });
    let switches = amount(2, 100);
    for account in ["personal", "work"].into_iter().cycle().take(switches) {
        screen.type_line(&format!("/switch {account}"));
        wait_on(&home, &screen, account);
        screen.wait_for("still running: perl server.pl");
    }
    drop(switching);
    let answers = client.join().unwrap();
    assert!(answers.len() >= switches && answers.iter().all(|it| *it == pid), "{answers:?}");
    signal(screen.pid(), Signal::Term);
    eventually("no process to be left", || screen.processes().is_empty());
    println!("a server gave {} answers with one pid through {switches} switches", answers.len());
}

//! Clients that have no business on a launcher's socket.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use camino::Utf8PathBuf;
use fastrand::Rng;
use switch_testkit::{DEADLINE, Home, Screen, skip};

use crate::footprint::Footprint;
use crate::rig::{fake, starts};
use crate::steps::{amount, assert_switches, is_root, leave, rng, talking};

const REQUEST: &[u8] = br#"{"version":1,"body":{"control":{"origin":null,"control":"explain"}}}"#;

fn socket(home: &Home, screen: &Screen) -> Utf8PathBuf {
    home.join(format!(".claude-switch/requests/{}.sock", screen.pid()))
}

fn connect(home: &Home, screen: &Screen) -> UnixStream {
    let stream = UnixStream::connect(socket(home, screen)).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream
}

/// What the launcher says to `bytes`. It may hang up before it has them all.
fn answer_to(home: &Home, screen: &Screen, bytes: &[u8]) -> String {
    let (mut stream, mut answer) = (connect(home, screen), Vec::new());
    let _ = stream.write_all(bytes).and_then(|()| stream.shutdown(Shutdown::Write));
    let _ = stream.read_to_end(&mut answer);
    String::from_utf8(answer).unwrap()
}

fn garbage(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = REQUEST.to_vec();
    match rng.u8(..4) {
        0 => bytes.truncate(rng.usize(..REQUEST.len())),
        1 => bytes[rng.usize(..REQUEST.len())] = rng.u8(0x80..),
        2 => bytes = [br#"{"version":1,"body":"#, &*b"[".repeat(rng.usize(..100_000))].concat(),
        _ => bytes = (0..rng.usize(..4096)).map(|_| rng.u8(..)).collect(),
    }
    bytes
}

#[test]
fn garbage_is_refused_and_forgotten() {
    let (home, mut rng, clients) = (fake(&["personal"]), rng(), amount(200, 20_000));
    let screen = talking(&home);
    let before = Footprint::at_rest(screen.pid());
    assert!(answer_to(&home, &screen, REQUEST).contains("accepted"));
    for _ in 0..clients {
        let bytes = garbage(&mut rng);
        let answer = answer_to(&home, &screen, &bytes);
        assert!(answer.contains("refused"), "{answer} to {}", bytes.escape_ascii());
    }
    let newer = String::from_utf8_lossy(REQUEST).replace(":1,", ":2,");
    assert!(answer_to(&home, &screen, newer.as_bytes()).contains("another switchctl release"));
    assert!(answer_to(&home, &screen, &vec![b' '; 16 << 20]).contains("refused"));

    let after = before.assert_regained(1024);
    assert_switches(&screen);
    println!("{clients} clients sent garbage: from {before} to {after}");
}

#[test]
fn stalled_clients_hold_up_neither_a_switch_nor_the_exit_and_are_dropped() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    let before = Footprint::at_rest(screen.pid());
    // One says nothing, one stops half-way, and one neither reads its answer nor hangs up.
    let whole = [REQUEST, b"\n"].concat();
    let stall = || {
        Vec::from_iter([&[], &REQUEST[..20], &whole[..]].repeat(16).into_iter().map(|bytes| {
            let mut stream = connect(&home, &screen);
            stream.write_all(bytes).unwrap();
            stream
        }))
    };
    let stalled = stall();
    assert_switches(&screen);
    for mut stream in &stalled {
        stream.read_to_end(&mut Vec::new()).expect("the launcher hangs up");
    }
    before.assert_regained(2048);
    let _stalled = stall();
    leave(&screen);
}

#[test]
fn another_user_cannot_connect() {
    const NOBODY: u32 = 65534;
    let home = fake(&["personal"]);
    let screen = talking(&home);
    let socket = socket(&home, &screen);
    let modes = socket.ancestors().map(|it| it.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes.take(3)), [0o600, 0o700, 0o700]);
    if !is_root(&home) {
        skip("only root can run a program as another user");
    }

    // The client is our own hook, put where anybody can run it.
    let guard = home.root().join("cc-guard");
    home.command("cp").arg(home.join(".claude-switch/libexec/cc-guard")).arg(&guard).run().ok();
    [&guard, home.root(), home.path(), home.project()].iter().for_each(|it| home.chmod(it, 0o755));
    let input = home.write("input", r#"{"hook_event_name":"UserPromptSubmit","prompt":"/switch"}"#);
    let answer_for = |user| {
        let hook = home.command(&guard).env("CLAUDE_SWITCH_LAUNCHER", screen.pid().to_string());
        let mut hook = hook.env("CLAUDE_PID", std::process::id().to_string()).into_std();
        hook.uid(user).gid(user).stdin(fs_err::File::open(&input).unwrap().into_file());
        String::from_utf8(hook.output().unwrap().stdout).unwrap()
    };
    assert!(answer_for(0).contains("not the one that the launcher started"));
    // The socket's own mode is enough, should the folders have been opened up.
    for folders in [0o700, 0o755] {
        socket.ancestors().skip(1).take(2).for_each(|folder| home.chmod(folder, folders));
        let answer = answer_for(NOBODY);
        assert!(answer.contains("does not answer: Permission denied"), "{answer}");
    }
    assert_eq!(starts(&home).len(), 1);
}

//! Large and awkward inputs, which tests count the work of and the benchmark times.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::fake::{edit_json, uuid};
use crate::{Call, Cmd, Home, Must};

const STREAM: [&str; 3] =
    ["--input-format=stream-json", "--output-format=stream-json", "--verbose"];

/// Gives the config dir `dir` that many conversations of one line, in the project `folder`.
pub fn conversations(home: &Home, dir: &str, folder: &str, count: usize) {
    let (folder, mut random) =
        (home.mkdir(format!("{dir}/projects/{folder}")), fastrand::Rng::new());
    for _ in 0..count {
        let path = folder.join(format!("{}.jsonl", uuid(&mut random)));
        fs_err::write(path, "{\"type\":\"user\"}\n").must();
    }
}

/// Gives the config dir `dir` that many links, as a plugin's packages have.
pub fn links(home: &Home, dir: &str, count: usize) {
    let (folder, target) = (home.mkdir(format!("{dir}/tools/bin")), home.write("tool", ""));
    for number in 0..count {
        symlink::symlink_file(&target, folder.join(format!("tool-{number}"))).must();
    }
}

/// Makes what Claude last said of each login two days old.
pub fn age_logins(home: &Home) {
    let then = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(48);
    for file in home.join(".claude-switch/identity").read_dir_utf8().must().flatten() {
        if file.path().extension() == Some("json") {
            edit_json(file.path().as_ref(), |it| it["checked_at"] = json!(then)).must();
        }
    }
}

/// Has the fake on each of `dirs` take turns over pipes, and meet a limit on the first.
pub fn limit_on_the_first(home: &Home, dirs: &[String]) {
    for (index, dir) in dirs.iter().enumerate() {
        home.fake(dir, |fake| {
            fake.streams = true;
            fake.usage.reject = (index == 0).then(|| "five_hour".to_owned());
        });
    }
}

/// How many polls of usage, and how many questions about a login, are among `calls`.
pub fn questions(calls: &[Call]) -> [usize; 2] {
    ["--safe-mode", "auth"]
        .map(|word| calls.iter().filter(|call| call.args.iter().any(|arg| arg == word)).count())
}

/// Who writes a line that passes through the launcher.
#[derive(Clone, Copy, Debug)]
pub enum Writer {
    /// The program that drives Claude.
    Client,
    /// A script in Claude's place.
    Claude,
}

/// How many bytes the launcher's peak resident size grows by as `frame` passes. It needs Linux.
pub fn memory_for(home: &Home, writer: Writer, frame: &Value) -> usize {
    let line = format!("{frame}\n");
    let (sent, answer) = match writer {
        Writer::Client => (line.as_str(), "head -n 1 | wc -c"),
        Writer::Claude => {
            home.write("line", &line);
            ("go\n", "read -r go; cat ~/line")
        }
    };
    let script = home.script("stand-in", &format!("echo up; {answer}; cat"));
    let command = home.command(home.join(".claude-switch/libexec/process-wrapper"));
    let mut command = command.arg(script).args(STREAM).into_std();
    let mut launcher = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().must();
    let mut lines = BufReader::new(launcher.stdout.take().expect("stdout is piped")).lines();
    let status = format!("/proc/{}/status", launcher.id());
    let peak = || {
        let status = fs_err::read_to_string(&status).must();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        1024 * line.expect("a peak").trim_end_matches("kB").trim().parse::<usize>().must()
    };
    lines.next().expect("the first line").must();
    let before = peak();
    launcher.stdin.as_ref().expect("stdin is piped").write_all(sent.as_bytes()).must();
    let answer = lines.next().expect("an answer").must();
    let passed = answer.trim().parse().unwrap_or(answer.len() + 1);
    assert!(passed >= line.len(), "only {passed} bytes of {} have passed", line.len());
    let grown = peak() - before;
    launcher.wait().must();
    grown
}

/// The launcher as process 1, with the shell `script` in Claude's place. The test is skipped where
/// there can be no namespace.
pub fn as_first_process<'a>(home: &'a Home, script: &str) -> Option<Cmd<'a>> {
    let launcher = home.join(".claude-switch/libexec/process-wrapper");
    let command = home.with_own_mounts(r#"exec unshare --pid --fork --mount-proc "$@""#)?;
    Some(command.arg("sh").arg(launcher).arg(home.script("stand-in", script)).args(STREAM))
}

/// A script that leaves `count` orphans, and prints how many zombies there are once there is none,
/// or after `looks` tenths of a second.
pub fn orphans(count: usize, looks: usize) -> String {
    format!(
        r#"for n in $(seq {count}); do (sh -c 'while [ ! -e go ]; do sleep 0.05; done' &); done | {{ touch go; cat; }}
        for look in $(seq {looks}); do
            zombies=$(grep -ls '^State:.Z' /proc/[0-9]*/status | wc -l)
            [ "$zombies" = 0 ] && break
            sleep 0.1
        done
        echo "$zombies""#
    )
}

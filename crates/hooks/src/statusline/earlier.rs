//! The statusline that the user had before ours.

use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use switch_claude::entries::REFRESH_INTERVAL;
use switch_claude::process;
use switch_types::{Env, vars};

/// Claude waits for a slow statusline until it wants a newer one, so we wait until just before the
/// next refresh. Then at least our part is shown.
pub(super) const PATIENCE: Duration = Duration::from_secs(REFRESH_INTERVAL - 10);

/// After it has exited, a job that it left in the background may still hold its output open.
const LAST_WORDS: Duration = Duration::from_millis(100);

const LONGEST_OUTPUT: usize = 64 << 10;

/// A project's statusline may call the user's, which is ours around another.
const DEEPEST: usize = 3;

/// Whether we were started by a statusline that another `cc-statusline` is running.
pub(super) fn is_above(env: &Env) -> bool {
    env.get(vars::CLAUDE_SWITCH_STATUSLINE).is_some()
}

enum Event {
    Output(Vec<u8>),
    Closed,
    Exited { well: bool },
}

pub(super) struct Earlier {
    pid: u32,
    events: Receiver<Event>,
}

impl Earlier {
    /// Starts `command` as Claude would, unless it is what started us.
    pub(super) fn start(env: &Env, command: &str, input: &[u8]) -> Option<Self> {
        // The variable holds the depth and the command that is running.
        let (depth, above) = match env.text(vars::CLAUDE_SWITCH_STATUSLINE) {
            Some(value) => value.split_once(' ').and_then(|(n, it)| Some((n.parse().ok()?, it)))?,
            None => (0, ""),
        };
        if depth >= DEEPEST || above == command {
            return None;
        }
        let mut shell = process::shell(env);
        shell.arg(command).env_clear().envs(env.iter());
        shell.env(vars::CLAUDE_SWITCH_STATUSLINE, format!("{} {command}", depth + 1));
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = shell.spawn().ok()?;

        let (pid, mut stdin, mut stdout) = (child.id(), child.stdin.take()?, child.stdout.take()?);
        let (input, (sender, events)) = (input.to_vec(), mpsc::sync_channel(4));
        let exits = sender.clone();
        std::thread::spawn(move || {
            let mut block = [0; 4096];
            while let Ok(count @ 1..) = stdout.read(&mut block) {
                sender.send(Event::Output(block[..count].to_vec()))?;
            }
            sender.send(Event::Closed)
        });
        std::thread::spawn(move || {
            // It need not read its input.
            let _ = stdin.write_all(&input);
            drop(stdin);
            exits.send(Event::Exited { well: child.wait().is_ok_and(|status| status.success()) })
        });
        Some(Self { pid, events })
    }

    /// What it printed. As with Claude, that is nothing if it failed. If it takes too long or says
    /// too much, it is ended.
    pub(super) fn finish(self, patience: Duration) -> String {
        let mut deadline = Instant::now() + patience;
        let (mut output, mut closed, mut exited) = (Vec::new(), false, false);
        while !(closed && exited) && output.len() < LONGEST_OUTPUT {
            match self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Event::Output(bytes)) => output.extend(bytes),
                Ok(Event::Closed) => closed = true,
                Ok(Event::Exited { well: false }) => return String::new(),
                Ok(Event::Exited { well: true }) => {
                    (exited, deadline) = (true, Instant::now() + LAST_WORDS);
                }
                Err(_) => break,
            }
        }
        if !exited {
            switch_process::kill_tree(self.pid);
        }
        if output.len() >= LONGEST_OUTPUT {
            output.clear();
        }
        String::from_utf8_lossy(&output).trim_end_matches(['\r', '\n']).to_owned()
    }
}

#[cfg(target_os = "linux")]
#[test]
fn one_that_hangs_is_ended_with_its_children() {
    let env = Env::default().with(vars::PATH, "/usr/bin:/bin");
    let earlier = Earlier::start(&env, "sleep 1000 & echo $!; wait", b"").unwrap();
    let Ok(Event::Output(pid)) = earlier.events.recv() else { panic!("it printed nothing") };
    let pid = String::from_utf8(pid).unwrap();
    // Reading the output ends only when all that could write to it have gone.
    let mut output = fs_err::File::open(format!("/proc/{}/fd/1", pid.trim())).unwrap();
    assert_eq!(earlier.finish(Duration::ZERO), "");
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
}

//! The launcher between a program and Claude, beside a direct start.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use switch_testkit::Cmd;

use crate::Result;
use crate::claude::home;
use crate::measure::{Sampler, Target, in_turns, row, sum};

struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    fn start(command: Cmd<'_>) -> Result<(Self, Instant)> {
        let formats = ["--input-format=stream-json", "--output-format=stream-json"];
        let mut command =
            command.args(formats).args(["--verbose", "--include-partial-messages"]).into_std();
        let began = Instant::now();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("no output")?);
        Ok((Self { child, output }, began))
    }

    fn read_until(&mut self, text: &str) -> Result {
        let mut line = String::new();
        while !line.contains(text) {
            line.clear();
            if self.output.read_line(&mut line)? == 0 {
                return Err(format!("the output ended before `{text}`").into());
            }
        }
        Ok(())
    }

    /// How long a long reply takes, from its first word to its result.
    fn stream(&mut self) -> Result<Duration> {
        let message = json!({"type": "user", "message": {"role": "user", "content": "stream"}});
        writeln!(self.child.stdin.as_ref().ok_or("no input")?, "{message}")?;
        self.read_until("text_delta")?;
        let began = Instant::now();
        self.read_until(r#""type":"result""#)?;
        Ok(began.elapsed())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.child.wait();
    }
}

fn first_byte(command: Cmd<'_>) -> Sampler<'_> {
    Box::new(move |_| {
        let (mut client, began) = Client::start(command.clone())?;
        client.read_until("up")?;
        Ok(began.elapsed())
    })
}

pub(crate) fn run(bins: &Path) -> Result {
    let home = home(Some(bins))?;
    home.switchctl(["auto", "on"]).ok();
    // Claude's own start varies by far more than is to be measured.
    let quick = home.script("quick", "echo up; exec cat");
    let ours = home.command("claude").env("CLAUDE_SWITCH_CLAUDE", &quick);
    let [ours, direct] = in_turns(101, [first_byte(ours), first_byte(home.command(&quick))])?;
    let times = [format!("{ours:.2} ms"), format!("direct {direct:.2} ms")];
    let what = "Pipes: command to the first byte";
    row(what, [&times[0], &times[1]], ours - direct, " ms", Target::AtMost(3.0));

    let (mut relayed, _) = Client::start(home.command("claude"))?;
    let (mut plain, _) = Client::start(home.command(home.claude_path()))?;
    let [ours, direct] =
        in_turns(21, [Box::new(|_| relayed.stream()), Box::new(|_| plain.stream())])?;
    let times = [format!("{ours:.0} ms"), format!("direct {direct:.0} ms")];
    let what = "Pipes: throughput of a streamed reply";
    row(what, [&times[0], &times[1]], direct / ours, " x", Target::AtLeast(0.9));

    let status = fs_err::read_to_string(format!("/proc/{}/status", relayed.child.id()))?;
    let what = "Pipes: the launcher's peak resident size";
    row(what, ["", ""], sum(&status, "VmHWM:") / 1024.0, " MB", Target::AtMost(6.0));
    Ok(())
}

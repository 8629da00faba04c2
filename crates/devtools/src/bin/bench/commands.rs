//! The programs that run and end: the hooks, `list` and the shell file.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use switch_testkit::epoch;

use crate::Result;
use crate::measure::{Sampler, Target, in_turns, median, ratio, row};
use crate::scene::Scene;

const ROUNDS: usize = 500;

/// `program` with the environment that the measured terminal's Claude gives its hooks.
fn as_hook(scene: &Scene, program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(scene.home.command(program).into_std().get_program());
    command.current_dir(scene.home.project()).env_clear().envs(&scene.claude.env);
    command.env("CLAUDE_PID", scene.claude.pid.to_string()).env("COLUMNS", "120");
    command.env("CLAUDE_CODE_SESSION_ID", scene.about_conversation("session_id")?);
    command.envs(["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].map(|it| (it, scene.dead_end.url())));
    Ok(command)
}

/// Times `command` from its start to its exit. A run that does not print `expected` is an error.
fn timed<'a>(
    mut command: Command,
    expected: &'a str,
    input: impl Fn(usize) -> Value + 'a,
) -> Sampler<'a> {
    Box::new(move |round| {
        let (reader, mut writer) = std::io::pipe()?;
        std::io::Write::write_all(&mut writer, input(round).to_string().as_bytes())?;
        drop(writer);
        command.stdin(reader).stderr(Stdio::inherit());
        let began = Instant::now();
        let output = command.output()?;
        let took = began.elapsed();
        let printed = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() || !printed.contains(expected) {
            return Err(format!("{} printed {printed:?}", command.get_program().display()).into());
        }
        Ok(took)
    })
}

fn statusline_input(scene: &Scene) -> Result<Value> {
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/claude/statusline-after-reply.json");
    let mut input: Value = serde_json::from_slice(&fs_err::read(path)?)?;
    for key in ["session_id", "transcript_path", "cwd"] {
        input[key] = scene.about_conversation(key)?.into();
    }
    input["workspace"]["current_dir"] = input["cwd"].clone();
    input["rate_limits"] = json!({
        "five_hour": {"used_percentage": 42, "resets_at": epoch() + 3 * 3600},
        "seven_day": {"used_percentage": 18, "resets_at": epoch() + 5 * 86_400},
    });
    Ok(input)
}

pub(crate) fn hooks(scene: &Scene) -> Result {
    let idle = statusline_input(scene)?;
    let news = |round: usize| {
        let mut input = idle.clone();
        input["cost"]["total_api_duration_ms"] = (1000 + round).into();
        input
    };
    let mut near = idle.clone();
    near["rate_limits"]["five_hour"]["used_percentage"] = 80.into();
    let event = |name| {
        let mut input =
            json!({"hook_event_name": name, "prompt": "hello", "permission_mode": "default"});
        ["session_id", "transcript_path", "cwd"]
            .iter()
            .for_each(|&key| input[key] = idle[key].clone());
        input
    };
    let (statusline, guard) = (scene.binary("cc-statusline"), scene.binary("cc-guard"));

    // One at a time beside `cat`, since each leaves a state that the next would have to change.
    let cases: [(_, _, _, &dyn Fn(usize) -> Value); 5] = [
        ("`cc-guard`, a prompt", &guard, "", &|_| event("UserPromptSubmit")),
        ("`cc-guard`, a turn's end", &guard, "", &|_| event("Stop")),
        ("`cc-statusline`, no news", &statusline, "42%", &|_| idle.clone()),
        ("`cc-statusline`, new figures", &statusline, "42%", &news),
        ("`cc-statusline`, near a limit", &statusline, "→", &|_| near.clone()),
    ];
    for (what, program, expected, input) in cases {
        let cat = timed(as_hook(scene, "cat")?, "session_id", input);
        let [ours, cat] =
            in_turns(ROUNDS, [timed(as_hook(scene, program)?, expected, input), cat])?;
        ratio(what, ours, ("cat", cat), Target::AtMost(2.0));
    }
    let sessions = scene.home.switchctl(["sessions"]).ok();
    sessions.says("48%");

    let peer = timed(as_hook(scene, &scene.peer)?, "project", |_| idle.clone());
    let [peer, cat] = in_turns(20, [peer, timed(as_hook(scene, "cat")?, "", |_| idle.clone())])?;
    ratio("`ccline` 1.1.2, for comparison", peer, ("cat", cat), Target::None);

    for (name, input) in [("cc-guard", event("Stop")), ("cc-statusline", near)] {
        let mut time = as_hook(scene, "time")?;
        time.args(["-f", "%M"]).arg(scene.binary(name));
        time.stdin(fs_err::File::open(scene.home.write("input", input.to_string()))?.into_file());
        let peak: f64 = String::from_utf8(time.output()?.stderr)?.trim().parse()?;
        row(&format!("`{name}`, peak memory"), ["", ""], peak / 1024.0, " MB", Target::AtMost(4.0));
    }
    Ok(())
}

pub(crate) fn list(scene: &Scene) -> Result {
    let mut list = scene.home.command(scene.binary("switchctl")).arg("list").into_std();
    list.env("COLUMNS", "200");
    let mut cat = scene.home.command("cat").into_std();
    cat.arg(scene.home.join(".claude-switch/accounts.json"));
    let samplers = [timed(list, "session 10%", |_| Value::Null), timed(cat, "a0", |_| Value::Null)];
    let [ours, cat] = in_turns(ROUNDS, samplers)?;
    let target = if scene.size.accounts <= 8 { Target::AtMost(2.0) } else { Target::None };
    ratio(&format!("`list`, {} accounts", scene.size.accounts), ours, ("cat", cat), target);
    Ok(())
}

pub(crate) fn shell(scene: &Scene) -> Result {
    for (shell, prelude) in [("bash", ":"), ("zsh", "zmodload zsh/datetime")] {
        let script = format!(
            "{prelude}; a=$EPOCHREALTIME; . ~/.claude-switch/shell/init.{shell} && echo $a $EPOCHREALTIME"
        );
        let sample = |_| {
            let times = scene.home.command(shell).args(["-c", &script]).run().ok().stdout;
            let (began, ended) = times.trim().split_once(' ').ok_or("no times")?;
            Ok(Duration::from_secs_f64(ended.parse::<f64>()? - began.parse::<f64>()?))
        };
        let took = median((0..100).map(sample).collect::<Result<_>>()?);
        row(
            &format!("Sourcing the shell file, {shell}"),
            ["", ""],
            took,
            " ms",
            Target::AtMost(1.0),
        );
    }
    Ok(())
}

//! The real Claude Code under the launcher, beside the same in a home without switchctl.

use std::path::Path;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use switch_testkit::{
    DEADLINE, Home, Login, Place, Reply, Screen, Signal, eventually, key, signal,
};

use crate::Result;
use crate::measure::{Sampler, Target, in_turns, row, sum};

const ROUNDS: usize = 21;
const CHUNKS: usize = 3000;

/// A model streams about 50 chunks a second.
const PACE: Duration = Duration::from_millis(20);
const PACED_CHUNKS: usize = 400;

/// A home with the real Claude Code, set up with the binaries in `bins` if there are any.
pub(crate) fn home(bins: Option<&Path>) -> Result<Home> {
    home_with(bins, Login::new("work"))
}

fn home_with(bins: Option<&Path>, login: Login) -> Result<Home> {
    let home = Home::new(bins, Place::Plain).with_real_claude();
    let mut home = home.ok_or("this needs the real Claude Code")?;
    home.sign_in(".claude", login.clone());
    home.mock().account("work", |account| account.login = login);
    home.trust(".claude", home.project());
    home.mock().script(|request, _| {
        let words = |count| Reply::text("word ".repeat(count) + "\n\nthe end").word_by_word();
        match request.prompt()? {
            "stream" => Some(words(CHUNKS)),
            "paced" => Some(words(PACED_CHUNKS).paced(PACE)),
            _ => None,
        }
    });
    if bins.is_some() {
        home.switchctl(["setup", "work", "--yes"]).ok();
        home.switchctl(["add", "personal", "--no-login"]).ok();
        home.sign_in(".claude-personal", "personal");
        home.switchctl(["list", "--refresh"]).ok();
        home.prepend_path(".claude-switch/bin");
    }
    Ok(home)
}

/// Waits until a key that is pressed now shows in Claude's input box, and takes it out again.
fn await_usable(screen: &Screen, began: Instant) -> Duration {
    screen.send("~");
    screen.wait_until("the key", |view| view.at_prompt() && view.shows("❯ ~"));
    let took = began.elapsed();
    screen.send(key::BACKSPACE);
    screen.wait_gone("❯ ~");
    took
}

/// The Claude on `screen`, once it has finished what it was doing.
fn at_rest(home: &Home, screen: &Screen) -> Result<u32> {
    let real = fs_err::canonicalize(home.claude_path())?;
    let is_claude =
        |pid: &u32| fs_err::read_link(format!("/proc/{pid}/exe")).is_ok_and(|it| it == real);
    let pid = screen.processes().into_iter().filter(is_claude).min().ok_or("no Claude")?;
    let mut last = Duration::ZERO;
    eventually("Claude to rest", || {
        std::thread::sleep(Duration::from_millis(300));
        let now = cpu_time(pid);
        now - std::mem::replace(&mut last, now) < Duration::from_millis(10)
    });
    Ok(pid)
}

fn cpu_time(pid: u32) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs_err::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    TICK * fields.skip(11).take(2).filter_map(|ticks| ticks.parse::<u32>().ok()).sum()
}

fn talking(home: &Home) -> Screen {
    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("heard: hello");
    screen
}

fn leave(screen: &Screen) {
    screen.type_line("/exit");
    screen.wait_exit();
}

fn start(home: &Home) -> Sampler<'_> {
    Box::new(move |_| {
        let (command, began) = (home.command("claude"), Instant::now());
        let screen = command.screen();
        screen.wait_for_prompt();
        let took = await_usable(&screen, began);
        leave(&screen);
        Ok(took)
    })
}

/// Claude's CPU time for the reply to `prompt`.
fn stream<'a>(home: &'a Home, prompt: &'a str) -> Sampler<'a> {
    Box::new(move |_| {
        let screen = talking(home);
        let before = cpu_time(at_rest(home, &screen)?);
        screen.type_line(prompt);
        screen.wait_for("the end");
        let used = cpu_time(at_rest(home, &screen)?) - before;
        leave(&screen);
        Ok(used)
    })
}

/// Claude's resident size after one turn, in MB.
fn memory(home: &Home) -> Result<f64> {
    let screen = talking(home);
    let status = fs_err::read_to_string(format!("/proc/{}/status", at_rest(home, &screen)?))?;
    leave(&screen);
    Ok(sum(&status, "VmRSS:") / 1024.0)
}

/// Puts `line` in the box, and returns the time at which Enter was pressed on it.
fn enter(screen: &Screen, line: &str) -> Instant {
    screen.paste(line);
    screen.wait_for(&format!("❯ {line}"));
    let began = Instant::now();
    screen.send(key::ENTER);
    began
}

/// From Enter to the reply on the screen, with at least `bytes` in each request.
fn turn(home: &Home, bytes: usize) -> Sampler<'_> {
    let padding = home.write("padding.md", "word ".repeat(bytes / 5));
    let args = ["--model", "opus[1m]", "--append-system-prompt-file", padding.as_str()];
    let screen = home.command("claude").args(args).env("DISABLE_COMPACT", "1").screen();
    screen.wait_for_prompt();
    Box::new(move |round| {
        at_rest(home, &screen)?;
        let prompt = format!("turn {round}.");
        let began = enter(&screen, &prompt);
        screen.wait_for(&format!("heard: {prompt}"));
        Ok(began.elapsed())
    })
}

fn switch(home: &Home) -> Sampler<'_> {
    let screen = talking(home);
    let mut on = if screen.title().starts_with("work") { "work" } else { "personal" };
    Box::new(move |_| {
        at_rest(home, &screen)?;
        on = if on == "work" { "personal" } else { "work" };
        let began = enter(&screen, &format!("/switch {on}"));
        screen
            .wait_until("the next Claude", |view| view.title().starts_with(on) && view.at_prompt());
        Ok(await_usable(&screen, began))
    })
}

/// The transcript of the conversation that was last written to.
fn newest_transcript(home: &Home) -> Result<Utf8PathBuf> {
    let written = |it: &Utf8PathBuf| it.metadata().and_then(|it| it.modified()).ok();
    Ok(home.transcripts(".claude").into_iter().max_by_key(written).ok_or("no transcript")?)
}

fn resume(home: &Home, transcript: &Utf8Path) -> Screen {
    let id = transcript.file_stem().unwrap_or_default();
    let screen = home.command("claude").args(["--resume", id]).screen();
    screen.wait_for_prompt();
    screen
}

fn exit_and_resume(home: &Home) -> Result<Sampler<'_>> {
    let mut screen = talking(home);
    at_rest(home, &screen)?;
    let transcript = newest_transcript(home)?;
    Ok(Box::new(move |_| {
        at_rest(home, &screen)?;
        let began = enter(&screen, "/exit");
        screen.wait_exit();
        let next = resume(home, &transcript);
        let took = await_usable(&next, began);
        screen = next;
        Ok(took)
    }))
}

/// The steps of a switch that are Claude's. It runs a mod's command and writes its transcript out,
/// which shows what is queued. It is ended by a signal, at which it opens no dialog. The next one
/// gets no key until its hook has confirmed the conversation.
fn careful_resume(home: &Home) -> Result<Sampler<'_>> {
    let mut screen = talking(home);
    at_rest(home, &screen)?;
    let (transcript, confirmed) = (newest_transcript(home)?, home.join("confirmed"));
    Ok(Box::new(move |_| {
        let pid = at_rest(home, &screen)?;
        let marks = || home.read(&transcript).matches("idle.mark").count();
        let before = marks();
        fs_err::remove_file(&confirmed)?;
        let began = enter(&screen, "/mark");
        soon("the mark", || marks() > before)?;
        signal(pid, Signal::Term);
        screen.wait_exit();
        let next = resume(home, &transcript);
        soon("the hook", || confirmed.exists())?;
        let took = await_usable(&next, began);
        screen = next;
        Ok(took)
    }))
}

/// Waits until `holds`, and looks often enough not to add to a time.
fn soon(what: &str, holds: impl Fn() -> bool) -> Result {
    let began = Instant::now();
    while !holds() {
        if began.elapsed() > DEADLINE {
            return Err(format!("gave up waiting for {what}").into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

fn compare(what: &str, [ours, direct]: [f64; 2], unit: &str, target: Target) {
    let shown = [format!("{ours:.0} {unit}"), format!("direct {direct:.0} {unit}")];
    row(what, [&shown[0], &shown[1]], ours / direct, " x", target);
}

const IDLE_MOD: &str = "export const register = on => on('session.start', ($, e, next) => next(e))";

/// Its `/mark` adds a row to the transcript.
const MARKING_MOD: &str = "export const register = on => {
  on('session.start', async ($, e, next) => {
    await $.command.register({ name: 'mark', description: 'Adds a row' })
    return next(e)
  })
  on('command.run', { command: 'mark' }, async $ => {
    await $.session.append({ message: { type: 'system', name: 'idle.mark', content: [] } })
    return {}
  })
}";

/// A home with this mod and this SessionStart hook, and a statusline that does nothing.
fn floor(source: &str, hook: &str) -> Result<Home> {
    let idle = home(None)?;
    let write = |path: &str, text: &str| idle.write(format!(".claude/skills/idle/{path}"), text);
    write(".claude-plugin/plugin.json", r#"{"name": "idle", "version": "1.0.0"}"#);
    write("hooks/hooks.json", r#"{"modules": ["./register.ts"]}"#);
    write("hooks/register.ts", source);
    let [nothing, hook] = ["echo", hook].map(|it| json!({"type": "command", "command": it}));
    let settings = json!({"statusLine": nothing, "hooks": {"SessionStart": [{"hooks": [hook]}]}});
    idle.write(".claude/settings.json", settings.to_string());
    Ok(idle)
}

/// The start and the switch, beside the least that they could take.
pub(crate) fn beside_the_floor(bins: &Path) -> Result {
    let (ours, idle) = (home(Some(bins))?, floor(IDLE_MOD, "echo")?);
    let show = |what: &str, [ours, floor]: [f64; 2]| {
        let shown = [format!("{ours:.0} ms"), format!("floor {floor:.0} ms")];
        row(what, [&shown[0], &shown[1]], ours / floor, " x", Target::AtMost(1.15));
    };
    show("Command to a usable prompt", in_turns(ROUNDS, [start(&ours), start(&idle)])?);
    let times = in_turns(ROUNDS, [switch(&ours), exit_and_resume(&idle)?])?;
    show("Enter on `/switch` to a usable prompt, beside `/exit` and `--resume`", times);
    drop(idle);
    let careful = floor(MARKING_MOD, ": >~/confirmed")?;
    let times = in_turns(ROUNDS, [switch(&ours), careful_resume(&careful)?])?;
    show("The same, beside Claude's own part of a switch", times);
    Ok(())
}

/// What holding each request costs with `auto` on. A Team login hides requests from mods.
fn requests(bins: &Path, kind: &str, login: &Login) -> Result {
    let (ours, direct) = (home_with(Some(bins), login.clone())?, home_with(None, login.clone())?);
    ours.switchctl(["auto", "on"]).ok();
    let streams = [
        ("paced", "at a model's pace", Target::AtMost(1.2)),
        ("stream", "in a burst", Target::None),
    ];
    for (prompt, how, target) in streams {
        let times = in_turns(5, [stream(&ours, prompt), stream(&direct, prompt)])?;
        compare(&format!("{kind}: CPU for a reply {how}"), times, "ms", target);
    }
    for (size, bytes) in [("100 kB", 100_000), ("3 MB", 3_000_000)] {
        let [ours, direct] = in_turns(11, [turn(&ours, bytes), turn(&direct, bytes)])?;
        let shown = [format!("{ours:.0} ms"), format!("direct {direct:.0} ms")];
        let what = format!("{kind}: a turn with a request of {size}");
        row(&what, [&shown[0], &shown[1]], ours - direct, " ms more", Target::AtMost(30.0));
    }
    Ok(())
}

fn sizes(bins: &Path) -> Result {
    let (ours, direct) = (home(Some(bins))?, home(None)?);
    let mut sizes = [Vec::new(), Vec::new()];
    for _ in 0..5 {
        sizes[0].push(memory(&ours)?);
        sizes[1].push(memory(&direct)?);
    }
    let medians = sizes.map(|mut sizes| *sizes.select_nth_unstable_by(2, f64::total_cmp).1);
    compare("Claude's memory", medians, "MB", Target::AtMost(1.2));
    Ok(())
}

/// Each part has two homes of its own, since the test kit lets no more have a real Claude at once.
pub(crate) fn run(bins: &Path) -> Result {
    sizes(bins)?;
    requests(bins, "Individual", &Login::new("work"))?;
    requests(bins, "Team", &Login::new("work").org("Acme").plan("team"))
}

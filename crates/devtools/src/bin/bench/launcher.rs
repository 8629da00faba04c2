//! What the launcher adds to a start and a switch, and what it costs while idle.

use std::time::Duration;

use switch_testkit::{Call, now};

use crate::Result;
use crate::measure::{Sampler, Target, in_turns, median, row};
use crate::world::World;

pub(crate) fn start(world: &World) -> Result {
    let start = |program: camino::Utf8PathBuf| -> Sampler<'_> {
        Box::new(move |_| {
            world.forget_calls()?;
            let (command, began) = (world.home.command(&program), now());
            let screen = command.screen();
            screen.wait_for_prompt();
            let call = world.home.wait_for_call(|call| !call.hooks.is_empty());
            screen.type_line("/exit");
            screen.wait_exit();
            Ok(call.started - began)
        })
    };
    world.home.switchctl(["default", "a0"]).ok();
    let programs = [world.home.join(".claude-switch/bin/claude"), world.home.claude_path()];
    let [ours, direct] = in_turns(41, programs.map(start))?;
    let times = [format!("{ours:.2} ms"), format!("direct {direct:.2} ms")];
    row(
        "Command to Claude's start",
        [&times[0], &times[1]],
        ours - direct,
        " ms",
        Target::AtMost(5.0),
    );
    Ok(())
}

/// From the hook's exit to the first instruction of the next Claude, less the time between the
/// signal and the old one's exit.
pub(crate) fn switch(world: &World) -> Result {
    let sample = |round: usize| {
        let (to, old) = (format!("a{}", (round + 1) % 2), world.screen.pid().to_string());
        let is_ours = |call: &Call| call.var("CLAUDE_SWITCH_LAUNCHER") == Some(&old);
        let before = world.home.calls().iter().filter(|call| is_ours(call)).count();
        world.screen.type_line(&format!("/switch {to}"));
        world.screen.wait_until("the next Claude", |view| {
            view.title().starts_with(&format!("{to}: ")) && view.at_prompt() && view.shows("note:")
        });
        let calls: Vec<_> = world.home.calls().into_iter().filter(is_ours).collect();
        let [old, new] = &calls[before - 1..] else { return Err("not one new Claude".into()) };
        let accepted = old.hooks.iter().rfind(|hook| hook.event == "UserPromptSubmit");
        let accepted = accepted.ok_or("no hook")?.ended;
        let exit = old.exited.zip(old.terminated).map(|(exited, signalled)| exited - signalled);
        Ok((new.started - accepted).saturating_sub(exit.ok_or("no exit")?))
    };
    let took = median((0..22).map(sample).collect::<Result<_>>()?);
    row("`/switch` accepted to the new process", ["", ""], took, " ms", Target::AtMost(15.0));
    Ok(())
}

pub(crate) fn idle(world: &World) -> Result {
    // A launcher first looks at the poll schedule 20 s after its start.
    const SETTLED: Duration = Duration::from_secs(25);
    const WATCHED: Duration = Duration::from_secs(20);
    let launch = world.binary("launch");
    let mut ours = world.screen.processes();
    ours.retain(|pid| fs_err::read_link(format!("/proc/{pid}/exe")).is_ok_and(|it| it == launch));
    let wake_ups = || -> Result<f64> {
        let mut all = 0.0;
        for pid in &ours {
            for thread in fs_err::read_dir(format!("/proc/{pid}/task"))? {
                all +=
                    sum(&fs_err::read_to_string(thread?.path().join("status"))?, "ctxt_switches:");
            }
        }
        Ok(all)
    };
    std::thread::sleep(SETTLED.saturating_sub(world.opened.elapsed()).max(Duration::from_secs(2)));
    let before = wake_ups()?;
    std::thread::sleep(WATCHED);
    let woken = wake_ups()? - before;

    let pss = |pid| Ok(sum(&fs_err::read_to_string(format!("/proc/{pid}/smaps_rollup"))?, "Pss:"));
    let memory = ours.iter().map(pss).sum::<Result<f64>>()? / 1024.0;
    let what = format!("An idle launcher's {} processes, PSS", ours.len());
    row(&what, ["", ""], memory, " MB", Target::AtMost(6.0));
    row("Their wake-ups in 20 s", ["", ""], woken, "", Target::AtMost(0.0));
    Ok(())
}

/// The sum of the numbers in a `/proc` file whose names end in `key`, less those of swap.
fn sum(text: &str, key: &str) -> f64 {
    let number = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|name| name.ends_with(key) && !name.starts_with("Swap"))?;
        words.next()?.parse::<f64>().ok()
    };
    text.lines().filter_map(number).sum()
}

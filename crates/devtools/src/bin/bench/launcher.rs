//! What the launcher adds to a start and a switch, and what it costs while idle.

use std::time::Duration;

use switch_testkit::{Call, now};

use crate::Result;
use crate::measure::{Sampler, Target, in_turns, median, row, sum};
use crate::scene::Scene;

pub(crate) fn start(scene: &Scene) -> Result {
    let start = |program: camino::Utf8PathBuf| -> Sampler<'_> {
        Box::new(move |_| {
            scene.forget_calls()?;
            let (command, began) = (scene.home.command(&program), now());
            let screen = command.screen();
            screen.wait_for_prompt();
            let call = scene.home.wait_for_call(|call| !call.hooks.is_empty());
            screen.type_line("/exit");
            screen.wait_exit();
            Ok(call.started - began)
        })
    };
    scene.home.switchctl(["default", "a0"]).ok();
    let programs = [scene.home.join(".claude-switch/bin/claude"), scene.home.claude_path()];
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
pub(crate) fn switch(scene: &Scene) -> Result {
    let sample = |round: usize| {
        let (to, old) = (format!("a{}", (round + 1) % 2), scene.screen.pid().to_string());
        let is_ours = |call: &Call| call.var("CLAUDE_SWITCH_LAUNCHER") == Some(&old);
        let before = scene.home.calls().iter().filter(|call| is_ours(call)).count();
        scene.screen.type_line(&format!("/switch {to}"));
        scene.screen.wait_until("the next Claude", |view| {
            view.title().starts_with(&format!("{to}: "))
                && view.at_prompt()
                && view.shows(&format!("-> {to}"))
        });
        let calls: Vec<_> = scene.home.calls().into_iter().filter(is_ours).collect();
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

pub(crate) fn idle(scene: &Scene) -> Result {
    // A launcher first looks at the poll schedule 20 s after its start.
    const SETTLED: Duration = Duration::from_secs(25);
    const WATCHED: Duration = Duration::from_secs(20);
    let launch = scene.binary("launch");
    let mut ours = scene.screen.processes();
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
    std::thread::sleep(SETTLED.saturating_sub(scene.opened.elapsed()).max(Duration::from_secs(2)));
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

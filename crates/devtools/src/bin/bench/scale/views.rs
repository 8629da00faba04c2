//! What stays open: Claude's terminal, the panel, `watch` and the picker. These go by the clock.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use switch_devtools::history::{SHAPES, Writer};
use switch_testkit::{Home, Screen, key};

use super::table::{Door, Table};
use crate::Result;
use crate::scene::{Scene, claude_on};

pub(super) fn time_all(scene: &Scene, table: &mut Table) -> Result {
    for _ in 0..table.rounds() {
        start_and_switch(&scene.home, table);
        long_conversation(scene, table)?;
        panel(&scene.home, table);
        watch(&scene.home, table)?;
    }
    Ok(())
}

fn start_and_switch(home: &Home, table: &mut Table) {
    let (command, began) = (home.command("claude-a1"), Instant::now());
    let screen = command.screen();
    screen.wait_for_prompt();
    table.add("`claude-a1`, to the fake's prompt", Door::Shell, began.elapsed());
    screen.type_line("hello");
    screen.wait_for("heard: hello");
    screen.wait_for_prompt();
    for (door, to) in [(Door::Slash, "a2"), (Door::Shell, "a1")] {
        let began = Instant::now();
        match door {
            Door::Slash => screen.type_line(&format!("/switch {to}")),
            Door::Shell => {
                home.switchctl(["switch", to, "--launcher", &screen.pid().to_string()]).ok();
            }
        }
        await_move(&screen, to);
        table.add("`switch NAME`, to the next fake's prompt", door, began.elapsed());
    }
    screen.type_line("/exit");
    screen.wait_exit();
}

fn await_move(screen: &Screen, to: &str) {
    screen.wait_until("the next Claude", |view| {
        view.title().starts_with(&format!("{to}: "))
            && view.at_prompt()
            && view.shows(&format!("-> {to}"))
    });
}

/// The checks before a move read all that the running Claude has added to its transcript.
fn long_conversation(scene: &Scene, table: &mut Table) -> Result {
    let screen = scene.home.command("claude-a1").screen();
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("heard: hello");
    let transcript =
        claude_on(&scene.home, &screen).hooks.pop().ok_or("the fake ran no hook")?.input;
    let transcript = transcript["transcript_path"].as_str().ok_or("no transcript")?;
    Writer::new(&SHAPES[0]).go_on(transcript.into(), 5_000_000 * table.times() as u64)?;
    screen.wait_for_prompt();
    screen.type_line("again");
    screen.wait_for("heard: again");
    screen.wait_for_prompt();
    let began = Instant::now();
    screen.type_line("/switch a2");
    // The fake is slow to read so much.
    screen.wait_until("the next Claude", |view| view.title().starts_with("a2"));
    let what = "`switch NAME` after 5 and 50 MB of work, to the next Claude's start";
    table.add(what, Door::Slash, began.elapsed());
    await_move(&screen, "a2");
    screen.type_line("/exit");
    screen.wait_exit();
    Ok(fs_err::remove_file(transcript)?)
}

fn panel(home: &Home, table: &mut Table) {
    let (command, began) = (home.command("switchctl"), Instant::now());
    let screen = command.screen();
    screen.wait_for("10%");
    table.add("The panel, to its figures", Door::Shell, began.elapsed());
    screen.wait_gone("asking Claude");
    let (before, began) = (screen.text(), Instant::now());
    screen.send(key::DOWN);
    screen.wait_until("the next row", |view| view.text() != before);
    table.add("The panel, a key", Door::Shell, began.elapsed());
    screen.send("q");
    screen.wait_exit();
}

fn watch(home: &Home, table: &mut Table) -> Result {
    let mut command =
        home.command("switchctl").args(["watch", "--json", "--status-bar"]).into_std();
    let began = Instant::now();
    let mut watcher = command.stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(watcher.stdout.take().ok_or("no output")?).lines();
    let mut wait_for = |event: &str| {
        let found = lines.by_ref().map_while(std::result::Result::ok).find(|it| it.contains(event));
        found.ok_or_else(|| format!("`watch` ended before {event}"))
    };
    wait_for(r#""event":"status_bar""#)?;
    table.add("`watch`, to its snapshot", Door::Shell, began.elapsed());
    for [old, new] in [["a3", "renamed"], ["renamed", "a3"]] {
        let began = Instant::now();
        home.switchctl(["rename", old, new]).ok();
        wait_for(r#""event":"account_changed""#)?;
        table.add("`watch`, from starting `rename` to its event", Door::Shell, began.elapsed());
    }
    watcher.kill()?;
    watcher.wait()?;
    Ok(())
}

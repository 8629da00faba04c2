//! What only the real Claude Code has: the picker, which the mod draws, and background sessions.

use std::time::Instant;

use switch_testkit::{Home, eventually, key};

use super::table::{Door, Table};
use crate::Result;

pub(super) fn time_all(home: Home, table: &mut Table) -> Result {
    let home = home.with_real_claude().ok_or("this needs the real Claude Code")?;
    home.switchctl(["auto", "off"]).ok();
    home.switchctl(["config", "set", "launcher.picker_key", "alt+s"]).ok();
    picker(&home, table);
    job(&home, table)
}

fn picker(home: &Home, table: &mut Table) {
    const SHOWN: &str = "Enter moves this conversation";
    let screen = home.command("claude-a1").screen();
    screen.wait_for_prompt();
    eventually("the mod", || {
        home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0]["route"] == "mod"
    });
    screen.type_line("hello");
    screen.wait_for("heard: hello");
    for _ in 0..table.rounds() {
        screen.wait_for_prompt();
        let began = Instant::now();
        screen.send("\x1bs");
        screen.wait_for(SHOWN);
        table.add("The picker, in the real Claude Code", Door::Slash, began.elapsed());
        screen.send(key::ESC);
        screen.wait_gone(SHOWN);
    }
    screen.type_line("/exit");
    screen.wait_exit();
}

/// Stops the daemons, which would leave their sockets in `/tmp` if they were killed.
struct Daemons<'a>(&'a Home);

impl Drop for Daemons<'_> {
    fn drop(&mut self) {
        for program in ["claude-a1", "claude-a2"] {
            self.0.command(program).args(["daemon", "stop", "--any"]).run();
        }
    }
}

fn job(home: &Home, table: &mut Table) -> Result {
    let _daemons = Daemons(home);
    let await_idle_on = |account: &str| {
        eventually("the job", || {
            let job = &home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0];
            job["account"] == account && job["state"] == "idle"
        });
    };
    let said = home.command("claude-a1").args(["--bg", "the chore"]).run().ok().stdout;
    let id = said.split_once("backgrounded · ").and_then(|(_, rest)| rest.get(..8));
    let id = id.ok_or_else(|| format!("`claude --bg` printed {said:?}"))?;
    home.mock().wait_for_request(|it| it.is_turn() && it.mentions("the chore"));
    await_idle_on("a1");
    for to in ["a2", "a1", "a2"] {
        let began = Instant::now();
        home.switchctl(["switch", to, "--job", id, "--yes"]).ok();
        await_idle_on(to);
        let what = "`switch NAME --job`, until the real Claude Code is idle there";
        table.add(what, Door::Shell, began.elapsed());
    }
    Ok(())
}

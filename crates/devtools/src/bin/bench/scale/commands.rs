//! Every command that runs and ends, in a shell and as `/switch`.

use std::process::Command;
use std::time::Duration;

use switch_devtools::history::RARE_WORD;
use switch_testkit::fake::Record;
use switch_testkit::{Home, eventually, load};

use super::table::{Door, Table};
use crate::Result;
use crate::scene::Scene;

/// One round, which leaves the home as it found it.
const LINES: &str = "\
help
list
list --refresh
status
sessions
which
which --best
forecast
report
report --since 30d
report --since all --by conversation --csv
find walrus
find usage
log
add extra --no-login
login extra --accept
share extra config --yes
share extra all --yes
rename extra spare
theme spare light
colour spare red
pool spare other
default a0
bind spare
unbind
exec spare -- true
env spare
env --best
logout spare
remove spare --delete-dir --yes
auto on
auto explain
auto account a3 normal
auto off
budget $20
budget
budget off
context on
context off
config
config set auto.margin 7
completions bash
migrate --dry-run
setup --yes
doctor
doctor --fix";

const SHELL_ONLY: [&str; 3] = ["exec", "env", "completions"];

/// These are timed with the views.
const ELSEWHERE: [&str; 2] = ["switch", "watch"];

fn name(line: &str) -> &str {
    line.split(' ').next().unwrap_or_default()
}

pub(super) fn time_all(scene: &Scene, table: &mut Table) -> Result {
    for _ in 0..table.rounds() {
        for door in [Door::Shell, Door::Slash] {
            for line in LINES.lines() {
                if door == Door::Shell || !SHELL_ONLY.contains(&name(line)) {
                    time(scene, table, door, line)?;
                }
            }
        }
    }
    for line in ["logs 00000003", "agents"] {
        for _ in 0..table.rounds() {
            let command = scene.home.command("claude").args(line.split(' '));
            table.time(&format!("`claude {line}`, with the fake"), command.into_std())?;
        }
    }
    for line in ["list", "auto explain"] {
        load::age_logins(&scene.home);
        table.time(
            &format!("`{line}`, with logins checked two days ago"),
            in_a_shell(scene, line),
        )?;
    }
    for command in all_commands(&scene.home) {
        if !LINES.lines().map(name).chain(ELSEWHERE).any(|it| it == command) {
            table.remark(&format!("`{command}`"), "**not measured**".to_owned());
        }
    }
    Ok(())
}

fn time(scene: &Scene, table: &mut Table, door: Door, line: &str) -> Result {
    let home = &scene.home;
    let mut what = format!("`{line}`");
    match line {
        "login extra --accept" => home.sign_in(".claude-extra", "extra"),
        "report" => {
            what += ", the first time";
            let _ = fs_err::remove_dir_all(home.join(".claude-switch/ledger"));
        }
        _ => {}
    }
    let printed = match door {
        Door::Shell => table.time(&what, in_a_shell(scene, line))?,
        Door::Slash => {
            let (printed, took) = in_claude(scene, line)?;
            table.add(&what, door, took);
            printed
        }
    };
    let expected = match line {
        "find walrus" => RARE_WORD,
        "list" | "list --refresh" => "10%",
        "remove spare --delete-dir --yes" => "Removed",
        _ => "",
    };
    if !printed.contains(expected) || printed.contains("error:") {
        return Err(format!("`{line}` printed {printed:?}").into());
    }
    Ok(())
}

fn in_a_shell(scene: &Scene, line: &str) -> Command {
    let mut command = scene.home.command("switchctl").args(line.split(' ')).into_std();
    if name(line) == "budget" {
        command.args(["--launcher", &scene.screen.pid().to_string()]);
    }
    command
}

/// Types `/switch LINE` in the measured terminal, and gives the answer and how long its hook took.
fn in_claude(scene: &Scene, line: &str) -> Result<(String, Duration)> {
    scene.forget_calls()?;
    scene.screen.wait_for_prompt();
    scene.screen.type_line(&format!("/switch {line}"));
    let mut answer = None;
    eventually("the answer", || {
        let log = fs_err::read(scene.home.root().join("calls.jsonl")).unwrap_or_default();
        let records = serde_json::Deserializer::from_slice(&log).into_iter::<(u32, Record)>();
        answer = records.map_while(std::result::Result::ok).find_map(|(_, record)| match record {
            Record::Hook(run) if run.event == "UserPromptSubmit" => Some(run),
            _ => None,
        });
        answer.is_some()
    });
    let run = answer.ok_or("no answer")?;
    Ok((run.stdout, run.ended - run.began))
}

/// The commands that the help lists.
fn all_commands(home: &Home) -> Vec<String> {
    let help = home.switchctl(["--help"]).ok().stdout;
    let entries = help.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
    let is_a_name =
        |word: &&str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    entries.map(|(word, _)| word).filter(is_a_name).map(str::to_owned).collect()
}

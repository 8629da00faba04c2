//! Inputs that are large in one way each. A row names its usual size and the larger one.

use std::path::Path;
use std::time::Instant;

use serde_json::json;
use switch_testkit::load::{self, Writer};
use switch_testkit::{Home, Place};

use super::table::{Door, Table};
use crate::Result;
use crate::scene::dir;

pub(super) fn time_all(bins: &Path, times: usize, table: &mut Table) -> Result {
    let others: Vec<_> = (1..8).map(|number| format!("a{number}")).collect();
    let home = Home::new(Some(bins), Place::Plain);
    let home = home.set_up(&Vec::from_iter(others.iter().map(String::as_str)));
    for line in ["default work", "auto on", "list"] {
        home.switchctl(line.split(' ')).ok();
    }
    one_limit(&home, 3 * times, table)?;
    plans(&home, 1000 * times, table)?;
    past_the_limit(&home, times, table)?;

    let frame = json!({"type": "user", "message": {"content": "x".repeat(20_000_000 * times)}});
    let held = [Writer::Client, Writer::Claude].map(|it| load::memory_for(&home, it, &frame));
    let what = "A line of 20 and 200 MB over pipes, from the client or from Claude";
    table.remark(what, format!("{} MB held", held[0].max(held[1]) / 1_000_000));

    let script = load::orphans(10 * times, 10);
    let launcher = load::as_first_process(&home, &script).ok_or("a namespace needs root")?;
    let zombies = launcher.run().ok().stdout;
    table.remark("As process 1, 10 and 100 orphans", format!("{} zombies", zombies.trim()));
    Ok(())
}

fn plans(home: &Home, count: usize, table: &mut Table) -> Result {
    for name in ["own", "linked"] {
        home.add_account(name, &["--isolated"]);
    }
    load::conversations(home, ".claude", "project", 1);
    load::conversations(home, ".claude-own", "project", count);
    load::links(home, ".claude-linked", count);
    for (line, things) in
        [("share own all --merge", "conversations"), ("remove linked --delete-dir", "links")]
    {
        for (last, rounds) in [("--dry-run", table.rounds()), ("--yes", 1)] {
            let what = format!("`{line} {last}`, 1,000 and 10,000 {things}");
            for _ in 0..rounds {
                let command = home.command("switchctl").args(line.split(' ')).arg(last);
                table.time(&what, command.into_std())?;
            }
        }
    }
    Ok(())
}

fn past_the_limit(home: &Home, times: usize, table: &mut Table) -> Result {
    const PATH: &str = ".claude/settings.json";
    let before = home.read(PATH);
    fs_err::File::create(home.join(PATH))?.set_len(1_000_000_000 * times as u64)?;
    let began = Instant::now();
    home.switchctl(["setup", "--yes"]).exits(1).says("larger than 8 MiB");
    table.add("`setup` refuses a `settings.json` of 1 and 10 GB", Door::Shell, began.elapsed());
    home.write(PATH, before);
    Ok(())
}

fn one_limit(home: &Home, runs: usize, table: &mut Table) -> Result {
    let dirs: Vec<_> = (0..8).map(dir).collect();
    for dir in &dirs {
        home.fake(dir, |fake| fake.poll_seconds = 4);
    }
    let what = "3 and 30 `claude -p` meet one limit, with 7 other accounts and polls of 4 s";
    let [polls, _] = meet_a_limit(home, &dirs, runs, what, table)?;
    table.remark(what, format!("{polls} polls"));
    for dir in &dirs {
        home.fake(dir, |fake| fake.poll_seconds = 0);
    }
    Ok(())
}

/// A limit in the lived-in `home`, whose terminals have been closed.
pub(super) fn old_logins(home: &Home, times: usize, table: &mut Table) -> Result {
    for line in ["default a0", "auto on", "list --refresh"] {
        home.switchctl(line.split(' ')).ok();
    }
    load::age_logins(home);
    let what = "A `claude -p` meets a limit, with 8 and 80 logins that were checked two days ago";
    let [_, checks] = meet_a_limit(home, &Vec::from_iter((0..8 * times).map(dir)), 1, what, table)?;
    table.remark(what, format!("{checks} checks"));
    Ok(())
}

/// Times `runs` at once until all have moved and ended, and gives the questions that they asked.
fn meet_a_limit(
    home: &Home,
    dirs: &[String],
    runs: usize,
    what: &str,
    table: &mut Table,
) -> Result<[usize; 2]> {
    load::limit_on_the_first(home, dirs);
    fs_err::write(home.root().join("calls.jsonl"), "")?;
    let began = Instant::now();
    std::thread::scope(|threads| {
        for _ in 0..runs {
            threads.spawn(|| home.command("claude").args(["-p", "hello"]).run().ok().says("done"));
        }
    });
    table.add(what, Door::Shell, began.elapsed());
    Ok(load::questions(&home.calls()))
}

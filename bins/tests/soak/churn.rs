//! Many switches, in many terminals at once.

use std::thread;

use fastrand::Rng;
use serde_json::Value;
use switch_testkit::{Home, Screen, eventually, key};

use crate::footprint::{Footprint, measurable};
use crate::rig::{fake, session, starts};
use crate::steps::{amount, arrive, launcher_files, leave, rng, say, switch, talking};

const ACCOUNTS: [&str; 4] = ["work", "b", "c", "d"];

/// What the allocator may keep for a launcher's passing threads. It has that after some fifty
/// switches, and no more after a thousand.
pub(crate) const SLACK_KB: usize = 1024;

fn another(rng: &mut Rng, than: &str) -> &'static str {
    let others: Vec<_> = ACCOUNTS.into_iter().filter(|name| *name != than).collect();
    rng.choice(others).unwrap()
}

/// The model's side of a transcript.
fn replies(home: &Home, conversation: &str) -> Vec<String> {
    let mut transcripts = home.transcripts(".claude").into_iter();
    let text = home.read(transcripts.find(|it| it.file_stem() == Some(conversation)).unwrap());
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let replies = lines.filter(|line| line["type"] == "assistant");
    replies.filter_map(|it| it["message"]["content"][0]["text"].as_str().map(Into::into)).collect()
}

/// Takes away the draft that a launcher has saved, if it has.
fn take_draft(home: &Home, screen: &Screen) -> Option<String> {
    let mut files = home.join(".claude-switch/requests").read_dir_utf8().unwrap().flatten();
    let own = format!("{}.", screen.pid());
    let file = files
        .find(|it| it.file_name().starts_with(&own) && it.file_name().ends_with(".draft.md"))?;
    let text = home.read(file.path());
    fs_err::remove_file(file.path()).unwrap();
    Some(text)
}

/// Moves to `to` in one of the ways that a user can, and says `text` there.
fn move_and_say(home: &Home, screen: &Screen, rng: &mut Rng, to: &str, text: &str) {
    match rng.u8(..3) {
        0 => switch(screen, to),
        1 => {
            home.switchctl(["switch", to, "--launcher", &screen.pid().to_string()]).ok();
            arrive(screen, to);
        }
        _ => {
            screen.type_line(&format!("/switch {to}"));
            screen.send(text);
            arrive(screen, to);
            // Keys that beat the request went to the old Claude, and so into a saved draft.
            let saved = take_draft(home, screen).unwrap_or_default();
            let rest = text.strip_prefix(&saved).unwrap_or_else(|| panic!("{saved:?} was saved"));
            screen.wait_until(&format!("{rest:?} in the box"), |view| {
                view.text().trim_end().ends_with(format!("❯ {rest}").trim_end())
            });
            screen.send(key::CTRL_U);
            screen.wait_until("an empty box", |view| view.text().trim_end().ends_with('❯'));
        }
    }
    say(screen, to, text);
}

/// One terminal's share of the switches. Returns its launcher's footprint at the start and the end.
fn churn(home: &Home, terminal: usize, switches: usize, mut rng: Rng) -> [Footprint; 2] {
    let screen = talking(home);
    let conversation = session(home, &screen)["conversation"].as_str().unwrap().to_owned();
    let first = Footprint::at_rest(screen.pid());
    let (mut route, mut heard) = (vec!["work"], vec!["[work] heard: hello".to_owned()]);
    for number in 0..switches {
        let to = another(&mut rng, route[number]);
        let text = format!("message {number} of terminal {terminal}.");
        move_and_say(home, &screen, &mut rng, to, &text);
        route.push(to);
        heard.push(format!("[{to}] heard: {text}"));
    }
    let last = first.assert_regained(SLACK_KB);
    eventually("only the launcher, its session leader and Claude run", || {
        screen.processes().len() == 3
    });
    leave(&screen);

    assert_eq!(replies(home, &conversation), heard);
    let (mut own, pid) = (starts(home), screen.pid().to_string());
    own.retain(|call| call.var("CLAUDE_SWITCH_LAUNCHER") == Some(&pid));
    let accounts = own.iter().map(|call| call.var("CLAUDE_SWITCH_ACCOUNT").unwrap());
    assert_eq!(Vec::from_iter(accounts), route);
    assert!(own[1..].iter().all(|call| call.option("--resume") == Some(&conversation)));
    [first, last]
}

#[test]
fn sixteen_terminals_cross_nothing_lose_nothing_and_leak_nothing() {
    const TERMINALS: usize = 16;
    let (home, mut rng, total) = (&measurable(fake(&ACCOUNTS[1..])), rng(), amount(48, 1000));
    let footprints = thread::scope(|scope| {
        let terminals = Vec::from_iter((0..TERMINALS).map(|terminal| {
            let (share, rng) = ((terminal..total).step_by(TERMINALS).count(), rng.fork());
            scope.spawn(move || churn(home, terminal, share, rng))
        }));
        Vec::from_iter(terminals.into_iter().map(|terminal| terminal.join().unwrap()))
    });
    assert_eq!(starts(home).len(), TERMINALS + total);
    assert_eq!(home.transcripts(".claude").len(), TERMINALS);
    assert_eq!(launcher_files(home), [""; 0]);
    let growth = |[first, last]: &[Footprint; 2]| last.memory_kb.saturating_sub(first.memory_kb);
    let [first, last] = footprints.into_iter().max_by_key(growth).unwrap();
    println!("{total} switches in {TERMINALS} terminals; most growth: from {first} to {last}");
}

/// A small leak at each switch shows only in a launcher that makes very many.
#[test]
fn one_launcher_stops_growing() {
    let (home, mut rng, half) = (fake(&ACCOUNTS[1..]), rng(), amount(10, 500));
    let (screen, mut on) = (talking(&home), "work");
    let mut go_half_way = || {
        for _ in 0..half {
            on = another(&mut rng, on);
            switch(&screen, on);
        }
    };
    go_half_way();
    let middle = Footprint::at_rest(screen.pid());
    go_half_way();
    let end = middle.assert_regained(amount(SLACK_KB, 128));
    println!("one launcher: {middle} after {half} switches, {end} after {}", 2 * half);
}

//! A Claude that misbehaves.

use switch_testkit::{Signal, eventually, is_running, key, signal};

use crate::footprint::{Footprint, measurable};
use crate::rig::{dir, fake, log, session, starts};
use crate::steps::{
    amount, arrive, assert_ends, assert_switches, launcher_files, leave, say, talking,
};

#[test]
fn one_that_ignores_sigterm_is_killed_with_its_commands_and_the_switch_goes_on() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    say(&screen, "work", "@run nohup sleep 600 >/dev/null 2>&1 & echo $! >~/command");
    home.fake(dir("work"), |fake| fake.ignore_sigterm = true);
    screen.type_line("/switch personal");
    home.wait_for_call(|call| call.terminated.is_some());
    screen.send("typed meanwhile");
    arrive(&screen, "personal");
    screen.wait_for("[work] heard: hello");
    screen.wait_for("❯ typed meanwhile");

    let old = &starts(&home)[0];
    assert_eq!((is_running(old.pid), old.exited), (false, None));
    assert!(!is_running(home.read("command").trim().parse().unwrap()));
    assert!(log(&home).contains("did not end when told to, and was killed"));
    screen.send(key::CTRL_U);
    leave(&screen);
}

#[test]
fn one_that_dies_at_the_first_start_is_not_started_again() {
    let home = fake(&["personal"]);
    home.fake(dir("work"), |fake| fake.die_at_start = Some(3));
    let screen = home.command("claude").screen();
    assert_ends(&screen, 3);
    screen.wait_for("fake claude died at start");
    assert_eq!((starts(&home).len(), launcher_files(&home)), (1, vec![]));
}

#[test]
fn a_target_that_dies_at_every_start_costs_nothing_however_often() {
    let home = measurable(fake(&["personal"]));
    let screen = talking(&home);
    let before = Footprint::at_rest(screen.pid());
    home.fake(dir("personal"), |fake| fake.die_at_start = Some(3));
    let attempts = amount(3, 100);
    for attempt in 1..=attempts {
        screen.type_line("/switch personal");
        screen.wait_until("the way back", |view| {
            let deaths = String::from_utf8_lossy(view.raw()).matches("died at start").count();
            deaths == attempt && view.at_prompt() && view.shows("back on work")
        });
    }
    before.assert_regained(1024);
    home.fake(dir("personal"), |fake| fake.die_at_start = None);
    assert_switches(&screen);
    println!("{attempts} switches to a Claude that dies at start came back");
}

#[test]
fn a_flood_passes_whole_and_is_not_kept() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    let (before, bytes) = (Footprint::at_rest(screen.pid()), amount(2, 30) << 20);
    screen.type_line(&format!("@flood {bytes}"));
    assert_eq!(session(&home, &screen)["account"], "work");
    screen.wait_until("the end of the flood", |view| view.at_prompt() && view.shows("flood over"));
    let line = format!("\x1b[32mflood\x1b[0m {}\r", "x".repeat(111));
    let lines = screen.view(|view| String::from_utf8_lossy(view.raw()).matches(&line).count());
    assert_eq!(lines, bytes / (line.len() + 1));
    let after = before.assert_regained(256);
    assert_switches(&screen);
    println!("a flood of {} MB: from {before} to {after}", bytes >> 20);
}

#[test]
fn a_launcher_can_be_ended_in_the_middle_of_a_flood() {
    let home = fake(&[]);
    let screen = talking(&home);
    screen.type_line(&format!("@flood {}", 1 << 30));
    screen.wait_for("flood xxx");
    signal(screen.pid(), Signal::Term);
    assert_ends(&screen, 143);
    assert!(!screen.view(|view| view.printed("flood over")));
    assert_eq!(launcher_files(&home), [""; 0]);
}

#[test]
fn one_that_stops_reading_leaves_the_launcher_answering_and_small() {
    let home = fake(&["personal"]);
    let screen = talking(&home);
    let (before, pid) = (Footprint::at_rest(screen.pid()), screen.pid().to_string());
    screen.type_line("@stop-reading");
    screen.wait_for("not reading");
    let bytes = amount(8, 64) << 20;
    screen.paste(&"x".repeat(bytes));
    // It has taken what it is going to once it reads nothing between two answers.
    let mut held = Vec::new();
    eventually("the launcher has stopped taking the paste", || {
        home.switchctl(["switch", "personal", "--launcher", &pid]).ok().says("waiting for");
        held.push(Footprint::at_rest(screen.pid()).memory_kb);
        matches!(held[..], [.., one, two, three] if one == three && two == three)
    });
    let after = before.assert_regained(4 << 10);
    signal(screen.pid(), Signal::Term);
    assert_ends(&screen, 143);
    println!("a paste of {} MB that Claude does not read: from {before} to {after}", bytes >> 20);
}

//! A wall clock that jumps. libfaketime moves it for the processes of one home, and for no others.
//!
//! Each test leaves Claude in good order, since libfaketime clears up `/dev/shm` only then.

use serde_json::json;
use switch_testkit::{Home, epoch, tool};

use crate::rig::{configure, dir, fake, starts, wait_log};
use crate::steps::{amount, arrive, leave, rng, say, switch, talking};

const HOUR: i64 = 3600;
const YEAR: i64 = 365 * 24 * HOUR;

fn with_own_clock(mut home: Home) -> Option<Home> {
    let library = home.command(tool("faketime")?).args(["-m", "now", "printenv", "LD_PRELOAD"]);
    let library = library.run().ok().stdout;
    home.set_env("LD_PRELOAD", library.trim());
    home.set_env("FAKETIME_TIMESTAMP_FILE", home.write("clock", "+0"));
    home.set_env("FAKETIME_NO_CACHE", "1");
    home.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
    // Files keep the times that they have, as they do when a real clock is set.
    home.set_env("NO_FAKE_STAT", "1");
    Some(home)
}

/// Puts the home's clock `seconds` ahead of the machine's.
fn set_clock(home: &Home, seconds: i64) {
    fs_err::rename(home.write("clock.new", format!("{seconds:+}")), home.join("clock")).unwrap();
    let before = epoch();
    let shown: i64 = home.command("date").arg("+%s").run().ok().stdout.trim().parse().unwrap();
    assert!((before..=epoch()).contains(&(shown - seconds)), "the clock did not move");
}

#[test]
fn switches_go_on_and_no_claude_is_killed_early() {
    let Some(home) = with_own_clock(fake(&["personal"])) else { return };
    let (screen, mut rng, jumps) = (talking(&home), rng(), amount(4, 200));
    for (number, to) in ["personal", "work"].into_iter().cycle().take(jumps).enumerate() {
        let reach = rng.choice([60, HOUR, 48 * HOUR, 10 * YEAR]).unwrap();
        let seconds = rng.i64(-reach..reach);
        if number % 2 == 0 {
            set_clock(&home, seconds);
            switch(&screen, to);
        } else {
            screen.type_line(&format!("/switch {to}"));
            set_clock(&home, seconds);
            arrive(&screen, to);
        }
        say(&screen, to, &format!("message {number}."));
    }
    leave(&screen);
    assert!(starts(&home).iter().all(|call| call.exited.is_some()));
    println!("the clock jumped {jumps} times");
}

#[test]
fn a_limit_is_seen_although_the_clock_jumped_in_the_turn() {
    for seconds in [HOUR, -HOUR] {
        let Some(home) = with_own_clock(fake(&["personal"])) else { return };
        configure(&home, json!({"auto": {"enabled": true}}));
        let screen = talking(&home);
        // This hook runs between the start of the turn and its failure.
        let jump = format!("echo {seconds:+} >~/next && mv ~/next ~/clock");
        let hooks = json!({"StopFailure": [{"hooks": [{"type": "command", "command": jump}]}]});
        home.write("project/.claude/settings.json", json!({"hooks": hooks}).to_string());
        switch(&screen, "personal");
        screen.type_line("@limit");
        screen.wait_for("[work] heard: Continue from where");
        leave(&screen);
    }
}

#[test]
fn a_clock_that_was_set_back_does_not_stretch_the_cooldown() {
    let Some(home) = with_own_clock(fake(&["personal"])) else { return };
    configure(&home, json!({"auto": {"enabled": true}}));
    set_clock(&home, HOUR);
    let screen = talking(&home);
    switch(&screen, "personal");
    set_clock(&home, 0);
    home.fake(dir("personal"), |fake| fake.usage.five_hour = Some(97.0));
    screen.type_line("nearly spent");
    arrive(&screen, "work");
    leave(&screen);
}

#[test]
fn a_pause_ends_when_the_clock_jumps_past_the_reset() {
    let Some(home) = with_own_clock(fake(&[])) else { return };
    configure(&home, json!({"auto": {"enabled": true}}));
    let screen = talking(&home);
    screen.type_line("@limit");
    wait_log(&home, "paused", 1);
    home.fake(dir("work"), |fake| fake.usage.five_hour_reset += 5 * HOUR);
    set_clock(&home, 3 * HOUR);
    // Left alone it looks at the clock twice a minute. Any request makes it look now.
    home.switchctl(["auto", "on"]).ok();
    screen.wait_for("[work] heard: Continue from where");
    assert_eq!(starts(&home).len(), 2);
    leave(&screen);
}

//! A process that is suspended in the middle of a usage poll holds up nobody.

use std::process::{Child, Stdio};

use jiff::{SignedDuration, Timestamp};
use switch_accounts::poll::poll_due;
use switch_testkit::{Home, Signal, eventually, signal};

use crate::rig::*;

fn polls(home: &Home) -> usize {
    home.calls().iter().filter(|call| call.option("--input-format").is_some()).count()
}

/// A `list --refresh` that is stopped while it polls both accounts.
struct Suspended(Child);

impl Suspended {
    fn in_a_poll(home: &Home) -> Self {
        home.switchctl(["list"]).ok();
        let stall = |on| [WORK, PERSONAL].map(|dir| home.fake(dir, |it| it.stall_queries = on));
        stall(true);
        let mut list = command(home, "switchctl list --refresh").into_std();
        let child = list.stdout(Stdio::null()).spawn().unwrap();
        let identities = state(home).identities();
        eventually("both polls to be under way", || {
            let files = identities.read_dir_utf8().unwrap().flatten();
            files.filter(|file| file.path().extension() == Some("running")).count() == 2
                && polls(home) == 2
        });
        signal(child.id(), Signal::Stop);
        stall(false);
        Self(child)
    }
}

impl Drop for Suspended {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn list_and_doctor_get_their_answers() {
    let home = fake();
    let _suspended = Suspended::in_a_poll(&home);
    home.switchctl(["doctor"]).ok().says("Nothing is wrong");
    let list = home.switchctl(["list", "--refresh"]).ok().says("session 10%");
    assert_eq!(list.stderr, "");
}

#[test]
fn another_terminal_leaves_its_limit() {
    let home = fake();
    home.switchctl(["config", "set", "auto.enabled", "true"]).ok();
    let _suspended = Suspended::in_a_poll(&home);
    let screen = start(&home, command(&home, "claude-work"));
    talk(&home, &screen, "work", "hello");
    screen.type_line("@limit");
    screen.wait_for("[personal] heard:");
}

#[test]
fn routine_polls_go_on_past_a_round_that_makes_no_progress() {
    let home = fake();
    let round = fs_err::File::create(home.write(".claude-switch/usage/round.lock", "")).unwrap();
    round.file().lock().unwrap();
    let polls_after = |minutes| {
        poll_due(&state(&home), &env(&home), Timestamp::now() + SignedDuration::from_mins(minutes));
        polls(&home)
    };
    assert_eq!([polls_after(0), polls_after(6)], [0, 2]);
}

#[test]
fn a_change_gives_up_on_a_lock_that_is_never_released() {
    let home = fake();
    let state = state(&home);
    let _held = state.lock_registry().unwrap();
    let refused = home.switchctl(["default", "personal"]).exits(1);
    refused.says("accounts.json.lock").says("if that one is suspended, resume or end it");
}

use jiff::{SignedDuration, Timestamp};
use switch_accounts::poll::{last_failure, poll_due};
use switch_testkit::{Home, eventually};

use crate::rig::*;

fn polls(home: &Home) -> usize {
    home.calls().iter().filter(|call| call.option("--input-format").is_some()).count()
}

/// Polls what is due some minutes from now, and gives the next time.
fn poll_after(home: &Home, minutes: i64) -> Option<Timestamp> {
    poll_due(&state(home), &env(home), Timestamp::now() + SignedDuration::from_mins(minutes))
}

#[test]
fn twenty_launchers_poll_no_more_than_one() {
    let home = home_with(&["work", "personal", "out"]);
    home.sign_out(dir("out"));
    home.switchctl(["list"]).ok();
    let began = Timestamp::now();
    std::thread::scope(|threads| {
        for _ in 0..20 {
            threads.spawn(|| {
                assert!(poll_after(&home, 0).unwrap() >= began + SignedDuration::from_mins(5))
            });
        }
    });
    assert_eq!((polls(&home), five_hour(&home, "personal")), (2, Some(10.0)));
    poll_after(&home, 5);
    assert_eq!(polls(&home), 2);
    poll_after(&home, 10);
    assert_eq!(polls(&home), 4);
}

#[test]
fn the_setting_stops_it_but_not_a_refresh_that_is_asked_for() {
    let home = home_with(&["work"]);
    set(&home, "usage.poll", "false");
    assert_eq!((poll_after(&home, 0), polls(&home)), (None, 0));
    home.switchctl(["list", "--refresh"]).ok().says("session 10%");
}

#[test]
fn a_refresh_asks_all_accounts_at_the_same_time() {
    let names = ["work", "personal", "third"];
    let home = home_with(&names);
    let stall = |on| names.map(|name| home.fake(dir(name), |fake| fake.stall_queries = on));
    stall(true);
    std::thread::scope(|threads| {
        threads.spawn(|| home.switchctl(["list", "--refresh"]).ok());
        eventually("three polls to be under way", || polls(&home) == 3);
        stall(false);
    });
    assert_eq!(names.map(|name| five_hour(&home, name)), [Some(10.0); 3]);
}

#[cfg(unix)]
#[test]
fn a_refresh_shows_its_progress_and_then_clears_it() {
    let home = home_with(&["work", "personal"]);
    let screen = home.command("switchctl").args(["list", "--refresh"]).screen();
    assert_eq!(screen.wait_exit(), 0);
    assert!(screen.view(|view| view.printed("usage: 1 of 2") && !view.shows("asking")));
}

#[test]
fn a_failed_poll_keeps_the_figures_and_its_cause() {
    let home = home_with(&["work"]);
    let refresh = || home.command("switchctl").args(["list", "--refresh"]);
    refresh().run().ok();
    let good = fixture("control-get_usage").replace('\n', "");
    for (answer, cause) in [
        ("not JSON".to_owned(), "no response"),
        (good.replace("\"rate_limits\"", "\"quotas\""), "could not reach the usage service"),
        (
            good.replace("five_hour", "a").replace("seven_day", "b").replace("model_scoped", "c"),
            "no limit that we know",
        ),
        (good.replace("utilization", "used"), "no limit that we know"),
    ] {
        home.fake(".claude", |fake| fake.usage_answer = Some(answer));
        refresh().run().ok().says("no fresh figures for work").says(cause).says("session 10%");
        assert!(last_failure(&state(&home), &id(&home, "work")).unwrap().contains(cause));
    }
    let off = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC";
    refresh().env(off, "1").run().ok().says(off).says("session 10%");

    home.fake(".claude", |fake| fake.usage_answer = Some(good));
    refresh().run().ok().says("Fable");
    assert_eq!(last_failure(&state(&home), &id(&home, "work")), None);
}

#[test]
fn figures_go_with_the_login_and_an_open_terminal_does_not_bring_them_back() {
    let home = home_with(&["work"]);
    let idle = input("idle", 1, 80.0, 18.0);
    line(statusline(&home, "work", &idle));
    home.sign_in(".claude", "somebody-else");
    assert_eq!(five_hour(&home, "work"), None);
    assert_eq!(line(statusline(&home, "work", &idle)), "work  session -  week -");
}

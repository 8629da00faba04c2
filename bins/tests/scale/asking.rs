//! How often Claude is asked about logins and usage when conversations meet a limit.

use std::time::{Duration, SystemTime};

use switch_testkit::{Call, Home, eventually, load};

use crate::{dirs, with_accounts};

fn print(home: &Home) -> String {
    home.command("claude").args(["-p", "hello"]).run().ok().stdout
}

#[test]
fn runs_that_meet_one_limit_share_each_question_however_slow_its_answer() {
    const RUNS: usize = 10;
    let (home, dirs) = (with_accounts(3), dirs(3));
    load::limit_on_the_first(&home, &dirs);
    load::age_logins(&home);
    let stall = |on| dirs[1..].iter().for_each(|dir| home.fake(dir, |it| it.stall_queries = on));
    stall(true);
    let before = home.calls().len();
    // Whether a process has held the lock for a poll for longer than a suspended one is waited for.
    let (usage, began) = (home.mkdir(".claude-switch/usage"), SystemTime::now());
    let has_polled_for_long = || {
        let files = usage.read_dir_utf8().unwrap().flatten();
        let mut locks = files.filter(|it| it.path().extension() == Some("poll"));
        locks.any(|it| it.metadata().unwrap().modified().unwrap() > began + Duration::from_secs(5))
    };
    std::thread::scope(|threads| {
        let runs: Vec<_> = (0..RUNS).map(|_| threads.spawn(|| print(&home))).collect();
        eventually("a slow poll", has_polled_for_long);
        stall(false);
        for run in runs {
            let answer = run.join().unwrap();
            assert!(["[a1] done\n", "[a2] done\n"].contains(&answer.as_str()), "{answer}");
        }
    });
    assert_eq!(load::questions(&home.calls()[before..]), [2, 3]);
}

#[test]
fn of_many_logins_that_were_checked_long_ago_only_the_two_of_the_move_are_checked_again() {
    let home = with_accounts(12);
    home.fake(".claude-a7", |fake| fake.usage.five_hour = Some(1.0));
    home.switchctl(["list", "--refresh"]).ok();
    load::limit_on_the_first(&home, &dirs(12));
    load::age_logins(&home);
    let before = home.calls().len();
    assert_eq!(print(&home), "[a7] done\n");
    assert_eq!(load::questions(&home.calls()[before..]), [0, 2]);
}

#[test]
fn a_chosen_account_that_turns_out_to_be_signed_out_gives_way_to_the_next() {
    let home = with_accounts(3);
    home.fake(".claude-a2", |fake| fake.usage.five_hour = Some(50.0));
    home.switchctl(["list", "--refresh"]).ok();
    load::limit_on_the_first(&home, &dirs(3));
    home.sign_out(".claude-a1");
    assert_eq!(print(&home), "[a2] done\n");
}

#[test]
fn an_account_that_was_signed_in_since_the_last_look_comes_before_a_reserve() {
    let home = with_accounts(3);
    home.switchctl(["auto", "account", "a2", "reserve"]).ok();
    home.sign_out(".claude-a1");
    home.switchctl(["list"]).ok();
    home.sign_in(".claude-a1", "a1");
    load::limit_on_the_first(&home, &dirs(3));
    assert_eq!(print(&home), "[a1] done\n");
}

#[test]
fn an_account_that_was_signed_in_since_the_last_look_is_polled_before_it_is_chosen() {
    let home = with_accounts(3);
    home.switchctl(["auto", "account", "a2", "reserve"]).ok();
    home.sign_out(".claude-a1");
    home.switchctl(["list"]).ok();
    home.sign_in(".claude-a1", "a1");
    load::limit_on_the_first(&home, &dirs(3));
    // With extra usage on, a request there would be answered, and billed.
    home.fake(".claude-a1", |fake| fake.usage.five_hour = Some(100.0));
    assert_eq!(print(&home), "[a2] done\n");
}

/// The most Claudes that ran at one time while `line` did, with Claude slow to answer.
fn most_at_once(home: &Home, count: usize, line: &str) -> usize {
    let stall = |on| dirs(count).iter().for_each(|dir| home.fake(dir, |it| it.stall_queries = on));
    stall(true);
    let before = home.calls().len();
    let screen = home.command("switchctl").args(line.split(' ')).screen();
    eventually("several questions", || home.calls().len() >= before + 8);
    screen.wait_for("Working... ");
    stall(false);
    assert_eq!(screen.wait_exit(), 0);
    assert!(!screen.text().contains("Working"), "{}", screen.text());
    let calls = &home.calls()[before..];
    let is_running_at = |call: &Call, at| call.started <= at && call.exited > Some(at);
    let beside = |one: &Call| calls.iter().filter(|it| is_running_at(it, one.started)).count();
    calls.iter().map(beside).max().unwrap()
}

#[test]
fn old_logins_are_checked_eight_at_a_time_and_the_terminal_shows_that_it_goes_on() {
    let home = with_accounts(12);
    load::age_logins(&home);
    assert_eq!(most_at_once(&home, 12, "auto explain"), 8);
}

#[test]
fn a_command_in_the_background_or_before_a_pipe_leaves_the_terminals_line_alone() {
    let home = with_accounts(2);
    home.fake(".claude-a1", |fake| fake.poll_seconds = 2);
    for line in ["switchctl list --refresh | wc -l", "set -m; switchctl list --refresh & wait"] {
        let screen =
            home.command("bash").args(["-c", &format!("printf 'mine: '; {line}")]).screen();
        assert_eq!(screen.wait_exit(), 0);
        assert!(screen.text().contains("mine: "), "{line}: {}", screen.text());
    }
}

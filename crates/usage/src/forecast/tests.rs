use switch_registry::{ConfigDir, Registry, Role, Standing};

use super::*;
use crate::Candidate;
use crate::LimitKind::{FiveHour, SevenDay};

fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).unwrap()
}

/// From the minutes and figures of a limit that resets at the minute `reset`.
fn usage(kind: &LimitKind, reset: i64, figures: &[(i64, u8)]) -> Usage {
    figures.iter().fold(Usage::default(), |usage, &(minute, used)| {
        usage.with(kind, Window::new(Percent::whole(used), Some(at(reset))), at(minute))
    })
}

fn session(figures: &[(i64, u8)], now: i64) -> (Option<Timestamp>, Basis) {
    let forecast = usage(&FiveHour, 300, figures).forecast(&FiveHour, at(now)).unwrap();
    (forecast.runs_out_at(), forecast.basis)
}

#[test]
fn with_no_history_the_pace_is_the_windows() {
    assert_eq!(session(&[(120, 50)], 120), (Some(at(240)), Basis::Window));
    assert_eq!(session(&[(180, 50)], 180), (None, Basis::Window));
    assert_eq!(session(&[(180, 100)], 180).0, Some(at(180)));
}

#[test]
fn a_burst_or_a_rest_in_the_last_hour_outweighs_the_window() {
    assert_eq!(session(&[(100, 10), (180, 55)], 180), (Some(at(240)), Basis::Recent));
    assert_eq!(session(&[(10, 20), (50, 80)], 120), (None, Basis::Recent));
}

#[test]
fn the_window_before_is_no_history() {
    let window = Window::new(Percent::whole(50), Some(at(600)));
    let usage = usage(&FiveHour, 300, &[(290, 90)]).with(&FiveHour, window, at(360));
    assert_eq!(usage.forecast(&FiveHour, at(360)).unwrap().runs_out_at(), Some(at(420)));
}

#[test]
fn what_a_week_will_not_use_expires_and_one_morning_does_not_spend_it() {
    let unused = |minute, used| {
        let forecast = usage(&SevenDay, 10_080, &[(minute, used)]).forecast(&SevenDay, at(minute));
        forecast.unwrap().expires_unused().unwrap().get().round()
    };
    assert_eq!([unused(5040, 20), unused(5040, 60), unused(120, 5)], [60.0, 0.0, 60.0]);
}

#[test]
fn a_pool_lasts_as_long_as_all_its_room_and_each_reset_adds_to_it() {
    let member = |reset, used, size| {
        let mut registry = Registry::default();
        let account = registry.add("a".parse().unwrap(), ConfigDir::Default).unwrap().clone();
        let usage = usage(&FiveHour, reset, &[(60, used)]);
        Candidate { size, ..Candidate::new(account, Standing::SignedIn, usage) }
    };
    let out = |pool: &[Candidate]| pool_runs_out_at(pool, at(60));
    assert_eq!(out(&[member(300, 50, 1.0)]), Some(at(120)));
    assert_eq!(out(&[member(300, 50, 1.0), member(300, 0, 1.0)]), Some(at(240)));
    assert_eq!(out(&[member(300, 50, 1.0), member(300, 0, 5.0)]), None);
    assert_eq!(out(&[member(300, 50, 1.0), member(200, 0, 1.0)]), None);
    assert_eq!(out(&[member(300, 100, 1.0), member(200, 100, 1.0)]), Some(at(60)));
    let mut never = member(300, 0, 5.0);
    never.account.auto.role = Role::Never;
    assert_eq!(out(&[member(300, 50, 1.0), never]), Some(at(120)));
}

//! Shares of a limit, on a made-up service that rounds its figures down as the real one does.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use switch_testkit::Home;
use switch_usage::{Resend, Situation};
use test_case::test_case;

use crate::rig::*;

/// The account `work`, whose limits switchctl is not told.
struct Service<'a> {
    home: &'a Home,
    start: Timestamp,
    at: Timestamp,
    /// Of input, output, cache reads and cache writes.
    weights: [f64; 4],
    /// In input tokens. A session is a tenth of it, if there is one.
    week: f64,
    has_session: bool,
    /// The percentages of the session and the week, with their resets.
    used: [(f64, Timestamp); 2],
    /// What each project has truly taken of the week.
    projects: [(Transcript, f64); 2],
    random: fastrand::Rng,
}

impl<'a> Service<'a> {
    fn new(home: &'a Home, weights: [f64; 4], week: f64, has_session: bool) -> Self {
        let at = ago(100);
        let project = |number, folder| {
            let mut one = Transcript::in_folder(home, (".claude", folder), number, at);
            one.on("work");
            (one, 0.0)
        };
        let (used, projects) =
            ([(0.0, at), (3.4, ago(-24))], [project(1, "acme"), project(2, "blog")]);
        Self {
            home,
            start: at,
            at,
            weights,
            week,
            has_session,
            used,
            projects,
            random: fastrand::Rng::with_seed(7),
        }
    }

    /// Some time goes by in which this much of the week is used, and then the figures are heard.
    fn spend(&mut self, percent: f64) {
        if self.used[0].1 <= self.at {
            self.used[0] = (0.0, self.at + SignedDuration::from_hours(5));
        }
        self.used[0].0 += percent * 10.0;
        self.used[1].0 += percent;
        let limit = |(used, reset): (f64, Timestamp)| json!({"used_percentage": used.floor().min(100.0), "resets_at": reset.as_second()});
        let limits = json!({"five_hour": self.has_session.then(|| limit(self.used[0])), "seven_day": limit(self.used[1])});
        let at = self.at + SignedDuration::from_millis(self.random.i64(-50..400));
        switch_usage::record_figures(
            &state(self.home),
            &account_id(self.home, "work"),
            "c",
            Default::default(),
            serde_json::from_str(&limits.to_string()).unwrap(),
            at,
        );
        self.at += SignedDuration::from_mins(12);
    }

    /// `acme` has long conversations on Opus. `blog` has short ones, half of them on Haiku.
    fn work(&mut self, requests: usize) {
        for _ in 0..requests {
            let index = usize::from(self.at.duration_since(self.start).as_hours() % 6 < 2);
            let most = [[50, 2000, 400_000, 20_000], [3000, 6000, 30_000, 40_000]][index];
            let tokens = most.map(|most| self.random.u64(1..most));
            let (model, factor) =
                if index == 1 && self.random.bool() { (HAIKU, 0.3) } else { (OPUS, 1.0) };
            let weight: f64 =
                tokens.iter().zip(self.weights).map(|(it, weight)| *it as f64 * weight).sum();
            let percent = 100.0 * weight * factor / self.week;
            let (transcript, taken) = &mut self.projects[index];
            transcript.at = self.at - SignedDuration::from_secs(1);
            transcript.model = model;
            transcript.using(tokens);
            *taken += percent;
            self.spend(percent);
        }
    }

    #[track_caller]
    fn assert_learnt(&self) {
        let shares = by(self.home, "project", "week_percent");
        for (name, (_, truth)) in ["~/acme", "~/blog"].into_iter().zip(&self.projects) {
            let told = shares[name].as_f64().unwrap_or_default();
            assert!((told / truth - 1.0).abs() < 0.1, "{name} took {truth}, not {shares}");
        }
    }
}

#[test_case([1.0, 5.0, 0.1, 2.0], 3e7, true)]
#[test_case([1.0, 5.0, 0.0, 1.25], 2e7, true)]
#[test_case([1.0, 1.0, 0.5, 1.0], 6e7, true)]
#[test_case([1.0, 5.0, 0.1, 2.0], 2e7, false)]
fn nothing_is_shown_until_the_error_is_under_a_tenth(
    weights: [f64; 4],
    week: f64,
    has_session: bool,
) {
    let home = two_accounts();
    let mut service = Service::new(&home, weights, week, has_session);
    service.work(10);
    assert_eq!(
        by(&home, "project", "week_percent").as_object().unwrap().values().find(|it| !it.is_null()),
        None
    );
    service.work(290);
    service.assert_learnt();
    assert_eq!(report(&home, "")["elsewhere"], json!({}));
    home.switchctl(["report"]).ok().says("% of work's week");
}

#[test]
fn what_the_tokens_do_not_explain_was_used_elsewhere() {
    let home = two_accounts();
    let mut service = Service::new(&home, [1.0, 5.0, 0.1, 2.0], 4e7, true);
    for _ in 0..3 {
        service.work(80);
        service.spend(3.0);
        for _ in 0..10 {
            service.spend(0.2);
        }
    }
    service.assert_learnt();
    let elsewhere = report(&home, "")["elsewhere"]["work"].as_f64().unwrap();
    assert!((elsewhere - 15.0).abs() < 1.5, "{elsewhere}");
    home.switchctl(["report"]).ok().says("% elsewhere");
}

#[test]
fn what_credits_paid_for_at_a_limit_is_no_share_of_the_week() {
    let home = two_accounts();
    let mut service = Service::new(&home, [1.0, 5.0, 0.1, 2.0], 3e7, true);
    service.work(250);
    service.used[1].0 = 100.0;
    service.spend(0.0);
    service.projects[0].0.at = service.at;
    service.projects[0].0.reply(20_000_000);
    service.assert_learnt();
}

#[test]
fn once_learnt_it_prices_a_move() {
    let home = two_accounts();
    let percent_of_a_session = || {
        let (state, now) = (state(&home), Timestamp::now());
        let personal = account_id(&home, "personal");
        let mut situation =
            Situation::load(&state, &state.registry().unwrap(), &personal, now).unwrap();
        situation.model = Some(format!("{OPUS}[1m]"));
        situation.resend = Some(Resend::new(150_000, false));
        let cost = switch_usage::decide(&situation, &state.config().auto, now).cost.unwrap();
        cost.split_once("about ").unwrap().1.split_once('%').unwrap().0.parse::<f64>().unwrap()
    };
    Service::new(&home, [1.0, 5.0, 0.1, 2.0], 3e7, true).work(250);
    assert_eq!(percent_of_a_session(), 2.4);
    report(&home, "");
    assert!((percent_of_a_session() - 10.0).abs() < 1.0, "{}", percent_of_a_session());
}

//! `forecast`, and the forecast in the statusline.

use serde_json::Value;
use switch_testkit::epoch;

use crate::rig::*;

fn minutes_until(time: &Value) -> Option<i64> {
    Some((time.as_str()?.parse::<jiff::Timestamp>().unwrap().as_second() - epoch()) / 60)
}

#[test]
fn with_no_history_it_goes_by_the_window_and_says_so() {
    let home = home_with(&["work", "personal", "new"]);
    // 2h46m of the session and 65 hours of the week are gone.
    assert!(report(&home, "work", 80.0, 20.0).contains("left · out in 4"));
    assert!(!report(&home, "personal", 10.0, 10.0).contains("out in"));

    let json = home.switchctl(["forecast", "--json"]).ok().json();
    let [work, personal, new] = [0, 1, 2].map(|index| &json["accounts"][index]);
    assert_eq!((&json["version"], &work["name"]), (&1.into(), &"work".into()));
    assert!((35..=42).contains(&minutes_until(&work["five_hour"]["runs_out_at"]).unwrap()));
    assert_eq!(work["seven_day"]["expires_unused"], 48);
    for lasts in [&work["seven_day"], &personal["five_hour"], &new["five_hour"], &json["pools"][0]]
    {
        assert_eq!(lasts.get("runs_out_at"), Some(&Value::Null));
    }
    let text = home.switchctl(["forecast"]).ok().says("session 80% runs out in 4").says("│▂");
    text.says("leaves 48% unused*").says("lasts until its accounts reset").says("* No history yet");

    report(&home, "personal", 90.0, 10.0);
    let json = home.switchctl(["forecast", "--json"]).ok().json();
    assert_eq!(json["pools"][0]["pool"], "individual");
    assert!((24..=30).contains(&minutes_until(&json["pools"][0]["runs_out_at"]).unwrap()));
}

#[test]
fn the_statuslines_figures_become_the_history_that_gives_the_recent_pace() {
    let home = home_with(&["work"]);
    report(&home, "work", 78.0, 20.0);
    let file = format!(".claude-switch/usage/{}.json", id(&home, "work"));
    let mut cache = home.read_json(&file);
    cache["usage"]["history"][0][0] = (epoch() - 3700).into();
    home.write(&file, cache.to_string());
    assert!(!report(&home, "work", 80.0, 20.0).contains("out in"));
    let json = home.switchctl(["forecast", "--json"]).ok().json();
    assert_eq!(json["accounts"][0]["five_hour"]["basis"], "recent");
}

#[test]
fn an_account_may_be_called_forecast() {
    let slash = |names| {
        let run = home_with(names).switchctl(["slash", "--", "forecast"]).ok();
        run.json()["switch"].is_null()
    };
    assert_eq!([slash(&["work"]), slash(&["work", "forecast"])], [true, false]);
}

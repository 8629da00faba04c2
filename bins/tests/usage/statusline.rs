use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use switch_testkit::epoch;

use crate::rig::*;

const STANDARD: &str = "work  session 42% · 2h13m left  week 18% · 4d6h left";

#[test]
fn it_shows_both_limits_and_a_dash_until_they_are_known() {
    let home = home_with(&["work"]);
    let fresh = serde_json::from_str(&fixture("statusline-before-first-reply")).unwrap();
    assert_eq!(line(statusline(&home, "work", &fresh)), "work  session -  week -");
    assert_eq!(report(&home, "work", 42.0, 18.0), STANDARD);
    assert_eq!(line(statusline(&home, "work", &fresh)), STANDARD);
    assert_eq!(home.switchctl(["status"]).ok().stdout.trim_end(), STANDARD);
}

#[test]
fn near_a_limit_figures_change_colour_and_the_roomiest_account_is_named() {
    let home = home_with(&["work", "busy", "calm", "apart"]);
    home.switchctl(["pool", "apart", "elsewhere"]).ok();
    for (name, five_hour, week) in [("busy", 5.0, 60.0), ("calm", 30.0, 10.0), ("apart", 0.0, 0.0)]
    {
        report(&home, name, five_hour, week);
    }
    assert_eq!(report(&home, "work", 42.0, 18.0), STANDARD);
    let near = input("a", 1, 91.0, 80.0);
    assert!(line(statusline(&home, "work", &near)).ends_with("  → calm 30%"));
    let painted = line(statusline(&home, "work", &near).env_remove("NO_COLOR"));
    for part in ["\x1b[36mwork\x1b[0m", "\x1b[31m91%\x1b[0m", "\x1b[33m80%\x1b[0m"] {
        assert!(painted.contains(part), "{painted:?}");
    }
}

#[test]
fn it_shortens_to_fit() {
    let home = home_with(&["work"]);
    let within = |columns| {
        line(statusline(&home, "work", &input("a", 1, 42.0, 18.0)).env("COLUMNS", columns))
    };
    let shorter = [
        "work  session 42% 2h13m  week 18% 4d6h",
        "work  session 42%  week 18%",
        "work 42% 18%",
        "work 4…",
    ];
    assert_eq!(["50", "35", "20", "11"].map(within), shorter);
    assert_eq!(["80", "0", "wide"].map(within), [STANDARD; 3]);
}

#[test]
fn an_idle_terminal_neither_writes_nor_undoes_a_poll() {
    let home = home_with(&["work"]);
    let idle = input("idle", 1, 60.0, 18.0);
    line(statusline(&home, "work", &idle));
    home.fake(".claude", |fake| {
        fake.usage.five_hour = Some(40.0);
        fake.usage.five_hour_reset =
            idle["rate_limits"]["five_hour"]["resets_at"].as_i64().unwrap();
    });
    home.switchctl(["list", "--refresh"]).ok();
    let before = home.tree();
    assert!(line(statusline(&home, "work", &idle)).contains("session 40%"));
    home.assert_unchanged(&before);
    assert!(line(statusline(&home, "work", &input("idle", 2, 61.0, 18.0))).contains("session 61%"));
}

#[test]
fn old_figures_under_a_new_id_lift_no_limit_and_a_reply_does() {
    let home = home_with(&["work"]);
    let resets_at = epoch() + 3600;
    let session = |conversation, replies, used| {
        let mut input = input(conversation, replies, used, 18.0);
        input["rate_limits"]["five_hour"]["resets_at"] = resets_at.into();
        line(statusline(&home, "work", &input));
        five_hour(&home, "work")
    };
    session("idle", 1, 10.0);
    assert_eq!(session("busy", 1, 100.0), Some(100.0));
    assert_eq!(session("cleared", 0, 10.0), Some(100.0));
    assert_eq!(session("cleared", 0, 10.0), Some(100.0));
    assert_eq!(session("cleared", 1, 2.0), Some(2.0));
    assert_eq!(session("cleared", 2, 100.0), Some(100.0));
}

#[test]
fn a_figure_whose_request_is_older_than_the_limit_does_not_lift_it() {
    let home = home_with(&["work"]);
    line(statusline(&home, "work", &input("busy", 1, 100.0, 18.0)));
    for (seconds_ago, used, shown) in [(60, 28.0, 100.0), (-5, 2.0, 2.0)] {
        let mut late = input("asking", 1, used, 18.0);
        let expires_at = Timestamp::now().as_second() + 3600 - seconds_ago;
        late["prompt_cache"] = json!({"ttl": "1h", "expires_at": expires_at});
        line(statusline(&home, "work", &late));
        assert_eq!(five_hour(&home, "work"), Some(shown));
    }
}

#[test]
fn reports_from_many_terminals_at_once_all_count() {
    let home = &home_with(&["work"]);
    std::thread::scope(|threads| {
        for n in 1..=20 {
            threads.spawn(move || report(home, "work", f64::from(n), f64::from(21 - n)));
        }
    });
    let usage = &listed(home, "work")["usage"];
    assert_eq!([&usage["five_hour"]["percent"], &usage["seven_day"]["percent"]], [20.0; 2]);
}

#[test]
fn absurd_figures_are_discarded_and_an_absurd_reset_pins_nothing() {
    let home = home_with(&["work"]);
    assert_eq!(report(&home, "work", 1_798_222_212.0, -3.0), "work  session -  week -");
    let mut far = input("a", 1, 99.0, 18.0);
    far["rate_limits"]["five_hour"]["resets_at"] = (epoch() + 400 * 86_400).into();
    line(statusline(&home, "work", &far));
    assert_eq!(report(&home, "work", 42.0, 18.0), STANDARD);
}

#[test]
fn old_figures_show_their_age_and_a_window_past_its_reset_is_zero() {
    let home = home_with(&["work"]);
    let mut old = input("a", 1, 80.0, 18.0);
    old["rate_limits"]["five_hour"]["resets_at"] = (epoch() - 60).into();
    let then = Timestamp::now() - SignedDuration::from_mins(190);
    let old = serde_json::from_str(&old.to_string()).unwrap();
    switch_usage::record_report(&state(&home), &id(&home, "work"), &old, then);
    let shown = line(statusline(&home, "work", &json!({})));
    assert_eq!(shown, "work  session 0%  week 18% · 4d6h left  (3h ago)");
    home.switchctl(["list"]).ok().says("seen 3h ago");
}

#[test]
fn figures_from_before_the_clock_was_set_back_give_way() {
    let home = home_with(&["work"]);
    let ahead = serde_json::from_str(&input("a", 1, 80.0, 80.0).to_string()).unwrap();
    let then = Timestamp::now() + SignedDuration::from_hours(1);
    switch_usage::record_report(&state(&home), &id(&home, "work"), &ahead, then);
    assert_eq!(report(&home, "work", 42.0, 18.0), STANDARD);
}

#[test]
fn a_token_in_the_environment_is_not_the_accounts_login() {
    let home = home_with(&["work"]);
    line(statusline(&home, "work", &input("a", 1, 42.0, 18.0)).env("CLAUDE_CODE_OAUTH_TOKEN", "x"));
    assert_eq!(five_hour(&home, "work"), None);
}

#[test]
fn every_placeholder_is_filled() {
    let home = home_with(&["work", "personal"]);
    home.fake(".claude", |fake| {
        (fake.usage.five_hour, fake.usage.seven_day) = (None, None);
        fake.usage.seven_day_reset += 1800;
        fake.usage.scoped.insert("Fable".into(), 77.0);
    });
    home.switchctl(["list", "--refresh"]).ok();
    let format = "{account}|{email}|{plan}|{fiveHour}|{weekly}|{fiveHourReset}|{weeklyReset}|{context}|\
        {best}|{auto}|{age}|{fable}|{fableReset}|{opus}|#{pane_id}|{fiveHourResetAt}|{weeklyResetAt}";
    set(&home, "statusline.format", format);
    let input = input("a", 1, 42.0, 18.0);
    let local = |limit: &str, pattern| {
        let at = input["rate_limits"][limit]["resets_at"].as_i64().unwrap() + 9 * 3600;
        Timestamp::from_second(at).unwrap().strftime(pattern).to_string()
    };
    assert_eq!(
        line(statusline(&home, "work", &input).env("TZ", "JST-9")),
        format!(
            "work|work@example.com|max|42%|18%|2h13m|4d6h|48%|personal|||77%|4d|-|#{{pane_id}}|{}|{}",
            local("five_hour", "%H:%M"),
            local("seven_day", "%a %H:%M"),
        )
    );
    set(&home, "statusline.countdown_units", "1");
    let status = home.switchctl(["status", "--format", "{fiveHourReset} {context} {acount}"]).ok();
    assert_eq!(status.says("did you mean `{account}`?").stdout, "2h - {acount}\n");
}

#[test]
fn status_as_json_has_the_figures_and_the_line() {
    let home = home_with(&["work", "personal"]);
    report(&home, "work", 42.0, 18.0);
    let status = home.switchctl(["status", "--json"]).ok().json();
    let expected = json!({
        "version": 1, "account": "work", "colour": "cyan", "email": "work@example.com", "plan": "max",
        "usage": listed(&home, "work")["usage"], "context": null, "best": "personal", "auto": null,
        "text": STANDARD,
    });
    assert_eq!(status, expected);
    let stranger = home.command("switchctl").arg("status").config_dir(".elsewhere").run();
    stranger.exits(1).says("is not one of the accounts");
}

#[test]
fn no_input_and_no_damage_makes_it_fail() {
    let home = home_with(&["work"]);
    let whole = input("a", 1, 42.0, 18.0).to_string();
    let inputs = [&b""[..], &whole.as_bytes()[..200], b"\xff\xfe", b"[1]", &vec![b'['; 20 << 20]];
    for input in inputs {
        let shown = line(run_by_claude(&home, "cc-statusline", "work").stdin(input));
        assert_eq!(shown, "work  session -  week -");
    }
    home.write(format!(".claude-switch/usage/{}.json", id(&home, "work")), "{\"usage\": 7");
    home.write(".claude-switch/accounts.json", "{");
    home.write(".claude-switch/config.json", "nonsense");
    assert_eq!(report(&home, "work", 42.0, 18.0), format!("config.json is broken  {STANDARD}"));
    fs_err::remove_dir_all(home.join(".claude-switch/usage")).unwrap();
    home.write(".claude-switch/usage", "a file, so nothing can be saved");
    assert!(report(&home, "work", 42.0, 18.0).ends_with(STANDARD));
    assert_eq!(report(&home, "stranger", 42.0, 18.0), "");
}

#[test]
fn a_format_from_vs_code_has_one_percent_sign_and_no_icon_in_claude() {
    let home = home_with(&["work"]);
    set(&home, "statusline.format", "$(robot) {account} {fiveHour}% {opus}% $5 $(a b) 100%");
    assert_eq!(report(&home, "work", 42.0, 18.0), "work 42% - $5 $(a b) 100%");
    assert_eq!(home.switchctl(["status"]).ok().stdout, "$(robot) work 42% - $5 $(a b) 100%\n");
}

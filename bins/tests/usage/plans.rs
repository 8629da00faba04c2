//! Plans as they are: the limits that each reports, what it bills, and when its login ends.

use serde_json::json;
use switch_testkit::{Home, Login, Plan, epoch, home};

use crate::rig::*;

#[test]
fn a_limit_of_a_new_kind_is_shown_and_a_missing_one_is_not_unknown() {
    let home = home_with(&["work", "personal"]);
    let mut news = input("a", 1, 0.0, 0.0);
    let resets_at = epoch() + 20 * 86_400 + 600;
    news["rate_limits"] = json!({"spend_limit": {"used_percentage": 140, "resets_at": resets_at}});
    assert_eq!(
        line(statusline(&home, "work", &news)),
        "work  week -  spend limit 100% · 20d left  → personal"
    );
    home.switchctl(["list"]).ok().says("session none");
    // The usage service does not know a gateway's limit, and so cannot lift it.
    home.switchctl(["list", "--refresh"]).ok().says("spend limit 100%");
    assert_eq!(listed(&home, "work")["usage"]["others"][0]["name"], "spend limit");
    assert_eq!(home.switchctl(["which", "--best", "--json"]).ok().json()["name"], "personal");
}

#[test]
fn no_automatic_start_goes_where_it_would_be_billed() {
    let home = home!();
    register(&home, &["work", "small"]);
    home.sign_in(dir("small"), Login::new("small").plan("pro"));
    home.switchctl(["list"]).ok();
    home.switchctl(["default", "work"]).ok();
    set(&home, "auto.enabled", "true");
    report(&home, "work", 95.0, 10.0);
    report(&home, "small", 0.0, 0.0);
    let start = || home.command("switchctl").args(["which", "--json"]);
    assert_eq!(start().run().ok().json()["name"], "small");
    assert_eq!(start().env("ANTHROPIC_MODEL", "fable").run().ok().json()["name"], "work");
    for setting in [json!({"model": "fable"}), json!({"fastMode": true})] {
        home.write("project/.claude/settings.json", setting.to_string());
        assert_eq!(start().run().ok().json()["name"], "work", "{setting}");
    }
}

/// Claude keeps its last answer for a minute.
pub(crate) fn refresh(home: &Home, names: &[&str]) -> switch_testkit::Output {
    for name in names {
        home.edit_state(dir(name), |state| state["cachedUsageUtilization"] = json!(null));
    }
    home.switchctl(["list", "--refresh"]).ok()
}

#[test]
fn ultra_is_the_best_and_a_poll_lifts_a_limit_before_its_reset() {
    let Some(home) = home!().with_real_claude() else { return };
    let names = ["work", "ultra"];
    register(&home, &names);
    home.mock().account("work", |account| {
        account.subscribe(Plan::max());
        account.usage.five_hour = Some(80.0);
    });
    home.mock().account("ultra", |account| account.subscribe(Plan::ultra()));
    refresh(&home, &names).says("session none");
    let best = || home.switchctl(["which", "--best", "--json"]).ok().json()["name"].clone();
    assert_eq!(best(), "ultra");

    let limit = switch_usage::Limit { kind: switch_usage::LimitKind::SevenDay, resets_at: None };
    switch_usage::record_limit(&state(&home), &id(&home, "ultra"), &limit, jiff::Timestamp::now())
        .unwrap();
    assert_eq!(best(), "work");
    refresh(&home, &names);
    assert_eq!(best(), "ultra");
}

#[test]
fn a_login_that_ends_within_three_days_is_named_everywhere() {
    let Some(home) = home!().with_real_claude() else { return };
    register(&home, &["work", "personal"]);
    for (name, hours) in [("work", 50), ("personal", 73)] {
        let path = format!("{}/.credentials.json", dir(name));
        let mut login = home.read_json(&path);
        let ends = (epoch() + hours * 3600 + 1800) * 1000;
        login["claudeAiOauth"]["refreshTokenExpiresAt"] = ends.into();
        login["claudeAiOauth"]["expiresAt"] = ((epoch() + 3600) * 1000).into();
        home.write(&path, login.to_string());
    }
    let list = home.switchctl(["list"]).ok().says("the login of `work` expires in 2d2h");
    assert!(!list.stderr.contains("personal"), "{list}");
    assert!(report(&home, "work", 1.0, 1.0).ends_with("login expires in 2d2h"));
    assert!(!report(&home, "personal", 1.0, 1.0).contains("login"));
    home.command("switchctl").screen().wait_for("login expires in 2d2h");
}

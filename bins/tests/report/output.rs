//! The screen, the tables, JSON and CSV.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use switch_registry::journal::Event;
use switch_testkit::{Color, Home};

use crate::rig::*;

/// Seven days from `start`, with a move, a pause and a handoff.
fn week(start: Timestamp) -> Home {
    let home = two_accounts();
    let (state, on) = (state(&home), account_id(&home, "personal"));
    let titles = [
        "Fix the walrus parser",
        "=cmd|' /c calc'!A1, \"quoted\"",
        "\u{1b}[2J日本語の題名はとても長くて一行には収まりません",
    ];
    for number in 0..7 {
        let folder = ["src/acme", "src/blog", "notes", "src/tiny"][number as usize % 4];
        let at = start + SignedDuration::from_hours(24 * i64::from(number) + 1);
        let (mut one, size) = (
            Transcript::in_folder(&home, (".claude", folder), number, at),
            u64::from(number % 5 + 1),
        );
        one.title(titles[number as usize % 3]).on("work").reply(size * 1_000_000).on("personal");
        if number == 6 {
            let later = |minutes| one.at + SignedDuration::from_mins(minutes);
            state.note(one.at, &one.id, Event::Moved { to: on.clone(), by_hand: false });
            state.note(
                later(1),
                &one.id,
                Event::Paused { on: on.clone(), until: Some(later(600)) },
            );
            state.note(later(96), &one.id, Event::Unpaused);
            state.note(later(97), &one.id, Event::HandedOff { to: id(7), on: on.clone() });
        }
        one.reply(500_000).exit(&[(OPUS, size * 1_000_000 + 500_000, size as f64 * 4.0 + 2.0)]);
    }
    home
}

const NOVEMBER: [&str; 5] = ["report", "--since", "2026-11-02", "--until", "2026-11-08"];

fn november() -> Home {
    let mut home = week("2026-11-02T08:00:00Z".parse().unwrap());
    home.set_env("TZ", "UTC");
    home
}

#[test]
fn the_screen_the_table_and_the_csv_are_as_promised() {
    let home = november();
    let run = |options: &str| {
        let output = home.switchctl(NOVEMBER.into_iter().chain(options.split_whitespace())).ok();
        output.stdout.replace(home.path().as_str(), "~")
    };
    let all = ["", "--by project,account", "--by conversation --csv"].map(run);
    insta::assert_snapshot!(all.join("\n"));
}

#[test]
fn the_json_is_as_promised() {
    let home = november();
    let json =
        home.switchctl([&NOVEMBER[..], &["--by", "conversation", "--json"]].concat()).ok().json();
    let row = json!({
        "conversation": id(4), "title": "=cmd|' /c calc'!A1, \"quoted\"",
        "requests": 2, "input_tokens": 5_500_000, "output_tokens": 0, "cache_read_tokens": 0,
        "cache_write_tokens": 0, "cost_usd": 22.0, "week_percent": null,
        "unlisted_tokens": 0, "unpriced_requests": 0, "weeks": {},
    });
    assert_eq!(
        [&json["version"], &json["rows"][0], &json["total"]["cost_usd"]],
        [&json!(1), &row, &json!(86.0)]
    );
    let managers = json!({
        "moves": 1, "moves_by_hand": 0, "paused_seconds": 95 * 60, "handoffs": 1,
        "resent_tokens": 500_000, "resent_usd": 2.0,
    });
    assert_eq!(json["managers"], managers);
}

#[test]
fn with_no_option_it_is_one_screen_in_the_accounts_colours_and_the_panel_has_it_too() {
    let home = week(ago(150));
    for args in [&["report"][..], &[]] {
        let screen = home.command("switchctl").args(args).screen_sized(80, 24);
        if args.is_empty() {
            screen.wait_for("p report");
            screen.send("p");
        }
        screen.wait_for("not a bill");
        screen.view(|view| {
            assert!(
                view.shows("Last 7 days: $86.00") && view.shows("1 move, paused 1h35m, 1 handoff"),
                "{}",
                view.text()
            );
            assert_eq!(
                ["█", "▓"].map(|it| view.colour_of(it)),
                [6, 5].map(|it| Some(Color::Idx(it)))
            );
        });
        if args.is_empty() {
            screen.send("p");
            screen.wait_for("Managers");
        }
    }
    let morning =
        home.switchctl(["report", "--since", "12h"]).ok().says("Last 12h: $10.00").says("1 move");
    assert!(morning.stdout.contains(":00 "), "{morning}");
}

#[test]
fn bad_options_say_what_is_wrong_and_an_empty_report_is_no_error() {
    let home = two_accounts();
    home.switchctl(["report", "--since", "lately"]).exits(2).says("7d");
    home.switchctl(["report", "--by", "colour"]).exits(2).says("project");
    home.switchctl(["report", "--json", "--csv"]).exits(2);
    home.switchctl(["report", "--since", "1d", "--until", "2d"]).exits(2).says("hint:");
    home.switchctl(["report", "--account", "wrok"]).exits(1).says("work");
    home.switchctl(["report"]).ok().says("Last 7 days: no requests");
    assert_eq!(report(&home, "")["rows"], json!([]));
}

#[test]
fn a_tool_call_of_claudes_is_shown_only_its_own_pool() {
    let home = two_accounts();
    add_client(&home);
    Transcript::new(&home, 1, ago(3)).title("Ours").prompt("walrus").on("personal").reply(1);
    let mut theirs = Transcript::in_folder(&home, (".claude-client", "merger"), 2, ago(3));
    theirs.title("merger").prompt("walrus merger").on("client").reply(1);
    for line in [
        "report",
        "report --by conversation,project --json",
        "find walrus",
        "report --account client",
    ] {
        home.switchctl(line.split(' ')).ok().says("merger");
        let output = under_a_tool_call(&home).args(line.split(' ')).run().ok().says("other pools");
        assert!(!output.stdout.contains("merger"), "{output}");
        assert_eq!(output.stdout.contains("Ours"), !line.contains("client"), "{output}");
    }
}

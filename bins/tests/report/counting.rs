//! Each request counts once, in the right row.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use switch_registry::journal::Event;

use crate::rig::*;

#[test]
fn a_reply_in_several_lines_counts_once_with_its_last_figures_wherever_a_report_falls() {
    let home = two_accounts();
    // The ledger has a file for each week, which begins on a Thursday.
    let mut one = Transcript::new(&home, 1, "2026-11-04T23:59:58Z".parse().unwrap());
    let mut line = one.reply_line([100, 1, 20, 30]);
    one.note(line.clone());
    assert_eq!(total(&home, "output_tokens"), 1);
    line["message"]["usage"]["output_tokens"] = json!(55);
    one.prompt("between").line(line);
    let figures =
        ["requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];
    assert_eq!(figures.map(|it| total(&home, it)), [1, 100, 55, 20, 30]);
    assert_eq!(report(&home, "--since 2026-11-05T00:00:00Z")["total"]["requests"], 0);
}

#[test]
fn copies_count_for_the_original_even_when_it_is_gone_and_subagents_for_their_conversation() {
    let home = two_accounts();
    let mut original = Transcript::new(&home, 1, ago(3));
    original.on("work").reply(1).reply(0);
    original.beside("agent-a.jsonl").on("work").reply(20);
    original.beside("workflows/w/agent-b.jsonl").on("work").reply(300);
    let mut fork = original.fork(2);
    fork.reply(4000).fork(3).reply(50_000);
    fs_err::create_dir_all(fork.beside("").path).unwrap();
    fs_err::copy(original.beside("agent-a.jsonl").path, fork.beside("agent-a.jsonl").path).unwrap();
    fs_err::remove_file(&original.path).unwrap();
    assert_eq!(input_by(&home, "conversation"), json!({id(1): 321, id(2): 4000, id(3): 50_000}));
    assert_eq!(total(&home, "requests"), 5);
}

#[test]
fn a_compaction_counts_once_with_its_own_record_or_from_claudes_totals() {
    let home = two_accounts();
    for (number, has_record) in [(1, true), (2, false)] {
        let mut one =
            Transcript::new(&home, number, ago(3) + SignedDuration::from_mins(number.into()));
        one.on("work").reply(10).on("personal").reply(200);
        if has_record {
            let mut calls = one.beside("model-calls/calls.jsonl.record");
            let sent = json!({"type": "model_call", "source": "compact", "sent": {"model": OPUS}});
            let came = json!({"requestId": "req_c", "usage": usage([3000, 0, 0, 0])});
            let came = json!({"type": "model_call", "source": "compact", "came": came});
            calls.line(json!({"type": "attachment", "attachment": sent}));
            calls.line(json!({"type": "attachment", "attachment": came}));
        }
        one.line(json!({"type": "system", "subtype": "compact_boundary"}))
            .exit(&[(OPUS, 3210, 3.21)]);
    }
    assert_eq!(input_by(&home, "account"), json!({"work": 20, "personal": 6400}));
    assert_eq!(by(&home, "conversation", "requests"), json!({id(1): 3, id(2): 3}));
}

#[test]
fn a_work_tree_and_a_subfolder_belong_to_their_project() {
    let home = two_accounts();
    home.write("acme/.git/worktrees/side/commondir", "../..\n");
    home.write("side/.git", format!("gitdir: {}\n", home.join("acme/.git/worktrees/side")));
    home.mkdir("acme/src");
    for (number, folder) in (1..).zip(["acme/src", "side", "acme/.claude/worktrees/gone", "notes"])
    {
        let mut one = Transcript::in_folder(&home, (".claude", folder), number, ago(3));
        one.reply(10_u64.pow(number));
        one.cwd.push("deeper");
        one.reply(1);
    }
    assert_eq!(input_by(&home, "project"), json!({"~/acme": 1113, "~/notes": 10_001}));
}

#[test]
fn handoffs_add_up_and_a_budget_can_ask_for_them() {
    let home = two_accounts();
    let (state, work) = (state(&home), account_id(&home, "work"));
    let mut chain =
        [1, 2, 3, 4].map(|number| Transcript::new(&home, number, ago(50 - 10 * i64::from(number))));
    for (input, one) in [1, 20, 300, 4000].into_iter().zip(&mut chain) {
        one.on("work").reply(input).exit(&[(OPUS, input, input as f64)]);
    }
    chain[1].title("The parser");
    for from in [1, 2] {
        state.note(ago(20), &id(from), Event::HandedOff { to: id(from + 1), on: work.clone() });
    }
    assert_eq!(by(&home, "conversation", "title"), json!({id(1): "The parser", id(4): null}));
    assert_eq!(input_by(&home, "conversation"), json!({id(1): 321, id(4): 4000}));

    // Only the conversation that is named is read, by whichever way an account has to it.
    chain[2].prompt("more").beside("agent-a.jsonl").reply(50_000);
    chain[3].prompt("more").reply(600_000);
    let ledger = switch_report::Ledger::open(&state).unwrap();
    let through_a_link = chain[2].path.as_str().replace("/.claude/", "/.claude-personal/");
    ledger.update_conversation(through_a_link.as_str().into()).unwrap();
    let spent = ledger.conversation_since(&id(3), ago(35)).unwrap();
    assert_eq!(spent.cost_usd.map(f64::round), Some(50_320.0));
    let evening = (chain[3].at + SignedDuration::from_mins(1))
        .to_zoned_datetime(zone_with_noon_at(chain[3].at));
    let today =
        |name| ledger.account_today(&account_id(&home, name), &evening).unwrap().input_tokens;
    assert_eq!([today("work"), today("personal")], [54_300, 0]);
}

fn zone_with_noon_at(at: Timestamp) -> jiff::tz::TimeZone {
    let seconds = 12 * 3600 - at.as_second().rem_euclid(86_400);
    jiff::tz::TimeZone::fixed(jiff::tz::Offset::from_seconds(seconds as i32).unwrap())
}

#[test]
fn days_are_local_and_a_period_takes_in_the_whole_of_its_last_day() {
    let mut home = two_accounts();
    home.set_env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    // The first of November has 25 hours there.
    for (number, at) in (1..).zip([
        "2026-11-01T03:59:00Z",
        "2026-11-01T04:00:00Z",
        "2026-11-02T04:30:00Z",
        "2026-11-02T05:00:00Z",
    ]) {
        Transcript::new(&home, number, at.parse().unwrap()).reply(10_u64.pow(number));
    }
    assert_eq!(
        input_by(&home, "day"),
        json!({"2026-10-31": 10, "2026-11-01": 1100, "2026-11-02": 10_000})
    );
    assert_eq!(
        report(&home, "--since 2026-11-01 --until 2026-11-01")["total"]["input_tokens"],
        1100
    );
}

#[test]
fn the_usual_period_is_seven_days_and_keys_combine() {
    let home = two_accounts();
    for (number, hours) in (1..).zip([170, 160, 13, 11]) {
        Transcript::new(&home, number, ago(hours)).on("work").reply(10_u64.pow(number));
    }
    let mut last = Transcript::new(&home, 5, ago(1));
    last.model = "claude-haiku-5-5-20261001";
    last.on("personal").reply(1);
    let input = |options| report(&home, options)["total"]["input_tokens"].clone();
    assert_eq!(
        ["", "--since 12h", "--until 12h", "--account personal"].map(input),
        [11_101, 10_001, 1110, 1]
    );
    let rows = report(&home, "--by pool,model --by account")["rows"].clone();
    let keys = |row: usize| ["pool", "model", "account"].map(|key| rows[row][key].clone());
    assert_eq!(
        [keys(0), keys(1)],
        [["individual", OPUS, "work"], ["individual", HAIKU, "personal"]]
    );
}

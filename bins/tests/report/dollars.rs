//! Dollars come from Claude's own totals.

use serde_json::json;

use crate::rig::*;

#[test]
fn each_run_adds_what_claudes_totals_have_gained_whatever_the_model_and_its_price() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    one.model = "claude-unheard-of";
    one.on("work").reply(100).reply(300).exit(&[("claude-unheard-of[1m]", 400, 4.0)]);
    // The price has doubled, and a title was asked for.
    one.prompt("on")
        .on("personal")
        .reply(100)
        .exit(&[("claude-unheard-of", 500, 6.0), (HAIKU, 50, 0.5)]);
    assert_eq!(by(&home, "account", "cost_usd"), json!({"work": 4.0, "personal": 2.5}));
    assert_eq!(
        ["input_tokens", "unlisted_tokens", "requests"].map(|it| total(&home, it)),
        [500, 50, 3]
    );
    home.switchctl(["report"]).ok().says("$6.50").says("API prices, not a bill");
}

#[test]
fn a_fork_does_not_pay_again_for_the_totals_that_it_began_with() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    one.reply(100).exit(&[(OPUS, 100, 1.0), (HAIKU, 10, 0.25)]);
    one.fork(4).exit(&[(OPUS, 100, 1.0), (HAIKU, 10, 0.25)]);
    let mut fork = one.fork(2);
    fork.prompt("fork").reply(300).exit(&[(OPUS, 400, 4.0), (HAIKU, 10, 0.25)]);
    one.prompt("again").reply(200).exit(&[(OPUS, 300, 3.0), (HAIKU, 10, 0.25)]);
    // This one's original was deleted before any report.
    let mut lost = Transcript::new(&home, 9, ago(2));
    lost.reply(100).fork(3).reply(500).exit(&[(OPUS, 90_000, 900.0)]);
    fs_err::remove_file(lost.path).unwrap();
    assert_eq!(
        by(&home, "conversation", "cost_usd"),
        json!({id(1): 3.25, id(2): 3.0, id(3): 5.0, id(9): 1.0})
    );
}

#[test]
fn a_conversation_that_is_still_open_is_priced_as_others_were_or_said_to_have_no_price() {
    let home = two_accounts();
    let mut open = Transcript::new(&home, 1, ago(3));
    open.on("work").reply(300);
    assert_eq!(
        [total(&home, "cost_usd"), total(&home, "unpriced_requests")],
        [json!(null), json!(1)]
    );
    Transcript::new(&home, 2, ago(900)).reply(100).exit(&[(OPUS, 100, 1.0)]);
    assert_eq!(report(&home, "")["total"]["cost_usd"], 3.0);
    open.model = HAIKU;
    open.reply(5);
    home.switchctl(["report", "--by", "account"])
        .ok()
        .says("$3.00+")
        .says("yet to price 1 request");
}

#[test]
fn a_period_that_cuts_a_run_has_only_its_own_part_and_a_subagent_that_ends_last_counts_once() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(400));
    one.reply(900).at = ago(3);
    one.reply(60).beside("agent-a.jsonl").reply(40);
    one.exit(&[(OPUS, 1000, 10.0)]).at = ago(2);
    one.prompt("resumed, and killed").reply(100);
    assert_eq!(report(&home, "")["total"]["cost_usd"], 2.0);
    assert_eq!(
        [total(&home, "cost_usd"), total(&home, "unlisted_tokens")],
        [json!(11.0), json!(0)]
    );
}

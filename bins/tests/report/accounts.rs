//! Each request counts for the account that sent it.

use serde_json::json;
use switch_registry::journal::Event;
use switch_testkit::{Home, Login, home};

use crate::rig::*;

#[test]
fn a_conversation_is_split_where_its_organisation_changes_and_a_stranger_is_unknown() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    one.on("work").reply(1).on("personal").reply(20);
    assert_eq!(input_by(&home, "account"), json!({"work": 1, "personal": 20}));
    one.reply(300).on("stranger").reply(4000);
    assert_eq!(input_by(&home, "account"), json!({"work": 1, "personal": 320, "null": 4000}));
    home.switchctl(["report"]).ok().says("(unknown)");
}

#[test]
fn history_with_no_organisation_is_of_the_only_account_that_can_have_written_it() {
    let home = two_accounts();
    add_client(&home);
    Transcript::new(&home, 1, ago(500)).reply(1);
    Transcript::in_folder(&home, (".claude-client", "project"), 2, ago(500)).reply(20);
    Transcript::new(&home, 3, ago(0)).reply(300);
    assert_eq!(input_by(&home, "account"), json!({"work": 1, "client": 20, "null": 300}));
}

#[test]
fn history_from_before_setup_is_counted_and_finds_its_account_afterwards() {
    let home = home!();
    Transcript::new(&home, 1, ago(3)).on("work").reply(7);
    assert_eq!(input_by(&home, "account"), json!({"null": 7}));
    assert_eq!(input_by(&home.set_up(&[]), "account"), json!({"work": 7}));
}

fn seat(name: &str) -> Login {
    Login::new(name).org("Acme").plan("team")
}

/// `work` and `other`, which share their history.
pub(crate) fn two_seats(home: Home) -> Home {
    home.sign_in(".claude", seat("work"));
    let home = home.set_up(&[]);
    home.add_account("other", &["--share", "all"]);
    home.sign_in(".claude-other", seat("other"));
    home.switchctl(["list"]).ok();
    home
}

#[test]
fn two_seats_of_one_organisation_are_told_apart_or_said_to_be_unknown() {
    let home = two_seats(home!());
    let (state, [work, other]) = (state(&home), ["work", "other"].map(|it| account_id(&home, it)));
    let begin = |number, owner, input| {
        let mut one = Transcript::new(&home, number, ago(-1));
        one.owner(&seat(owner)).on(seat(owner)).reply(input);
        one
    };
    let mut moved = begin(1, "work", 1);
    state.note(
        ago(0),
        &id(1),
        Event::On { account: work.clone(), before: None, overridden: false },
    );
    let at = moved.prompt("/switch other").at;
    state.note(
        at,
        &id(1),
        Event::On { account: other.clone(), before: Some(work), overridden: false },
    );
    moved.reply(20);
    begin(2, "other", 300);
    // Version 0.2.0 has moved this one, and kept no time for that.
    begin(3, "work", 4000);
    home.write(format!(".claude-switch/conversations/{}", id(3)), other.as_str());
    assert_eq!(input_by(&home, "account"), json!({"work": 1, "other": 320, "null": 4000}));
}

#[test]
fn the_transcript_outranks_a_journal_that_missed_a_resume_unless_a_key_paid() {
    let home = two_accounts();
    for (number, overridden) in [(1, false), (2, true)] {
        let event = Event::On { account: account_id(&home, "work"), before: None, overridden };
        state(&home).note(ago(4), &id(number), event);
        Transcript::new(&home, number, ago(3)).on("personal").reply(number.into());
    }
    assert_eq!(input_by(&home, "account"), json!({"personal": 1, "work": 2}));
}

#[test]
fn figures_follow_a_rename_a_new_login_and_a_dir_that_comes_back() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    one.on("personal").reply(1);
    assert_eq!(input_by(&home, "account"), json!({"personal": 1}));
    home.switchctl(["remove", "personal"]).ok();
    assert_eq!(input_by(&home, "account"), json!({"personal (removed)": 1}));
    home.switchctl(["add", "back", "--no-login", "--dir", home.join(".claude-personal").as_str()])
        .ok();
    assert_eq!(input_by(&home, "account"), json!({"back": 1}));
    home.switchctl(["rename", "back", "home"]).ok();
    home.sign_in(".claude-personal", "second");
    home.switchctl(["list"]).ok();
    one.on("second").reply(20);
    assert_eq!(input_by(&home, "account"), json!({"home": 21}));
}

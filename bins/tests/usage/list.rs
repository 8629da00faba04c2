use jiff::Timestamp;
use serde_json::json;
use switch_testkit::{Home, Login, home};

use crate::rig::*;

fn three_accounts() -> Home {
    let home = home!();
    register(&home, &["work", "acme", "old"]);
    home.sign_in(dir("acme"), Login::new("acme").org("Acme").plan("team"));
    home.sign_out(dir("old"));
    home.fake(".claude", |fake| {
        (fake.usage.five_hour, fake.usage.seven_day) = (None, None);
        fake.usage.seven_day_reset += 1800;
        fake.usage.scoped.insert("Fable".into(), 77.0);
    });
    home.switchctl(["list"]).ok();
    switch_accounts::poll::refresh(&state(&home), &env(&home), &[id(&home, "work")], |_| {});
    home.switchctl(["default", "work"]).ok();
    report(&home, "work", 42.0, 18.0);
    home
}

#[test]
fn it_takes_one_line_for_each_account_or_two_when_narrow() {
    let home = three_accounts();
    let within = |columns| {
        home.normalise(&line(home.command("switchctl").arg("list").env("COLUMNS", columns)))
    };
    insta::assert_snapshot!(["200", "110", "80", "60"].map(within).join("\n\n"));
}

#[test]
fn its_json_is_as_promised() {
    insta::assert_snapshot!(three_accounts().switchctl(["list", "--json"]));
}

#[test]
fn it_starts_claude_only_for_a_login_that_may_have_changed() {
    let home = home_with(&["work", "personal"]);
    assert_eq!(home.calls().len(), 2);
    let before = home.tree();
    home.switchctl(["list"]).ok();
    home.assert_unchanged(&before);
    assert_eq!(home.calls().len(), 2);
    home.sign_out(dir("personal"));
    assert_eq!(listed(&home, "personal")["logged_in"], false);
    assert_eq!(home.calls().len(), 3);
}

#[test]
fn a_dead_or_changed_login_is_never_shown_as_good() {
    let home = home_with(&["work", "personal"]);
    let registry = state(&home).registry().unwrap();
    let work = registry.named("work").unwrap();
    switch_accounts::identity::note_rejected(&state(&home), work, Timestamp::now()).unwrap();
    home.sign_in(dir("personal"), "somebody-else");
    let list = home.switchctl(["list"]).ok().says("login expired").says("login changed");
    assert!(!list.says("switchctl login work").stdout.contains("signed in"));
    assert_eq!(listed(&home, "work")["logged_in"], false);
    assert_eq!(listed(&home, "personal")["login"], "changed");
}

#[test]
fn without_claude_it_lists_what_it_knows_and_says_why_once() {
    let home = home!().without_claude();
    home.switchctl(["list"]).ok().says("no accounts yet; run `switchctl setup`");
    register(&home, &["work", "personal"]);
    let list = home.switchctl(["list"]).ok().says("login unknown");
    assert_eq!(
        list.stderr,
        "warning: cannot check the login of personal, work: there is no `claude` on PATH\n"
    );
    assert_eq!(listed(&home, "work")["logged_in"], json!(null));
}

#[test]
fn what_claude_says_cannot_steer_the_terminal() {
    let home = home!();
    register(&home, &["work"]);
    home.sign_in(".claude", Login::new("work").email("a\x1b]0;x\x07@example.com"));
    home.fake(".claude", |fake| fake.usage.scoped = [("Fable\x1b[2J".into(), 1.0)].into());
    for words in [&["list", "--refresh"][..], &["status", "--format", "{email}\x1b[2J"]] {
        let shown = home.command("switchctl").args(words).env("CLICOLOR_FORCE", "1").run().ok();
        let shown = shown.says(r"a\u{1b}]0;x").says(r"\u{1b}[2J").stdout;
        assert!(!shown.contains("\x1b]") && !shown.contains("\x1b[2J"), "{shown:?}");
    }
}

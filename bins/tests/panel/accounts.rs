//! The keys that change accounts and settings.

use switch_testkit::{home, key};

use crate::{listed, panel, two_accounts};

#[test]
fn d_sets_the_default_and_clears_it() {
    let home = two_accounts();
    let screen = panel(&home);
    screen.send("jd");
    screen.wait_for("★ default");
    assert_eq!(listed(&home, "personal").unwrap()["default"], true);
    screen.send("d");
    screen.wait_gone("★ default");
}

#[test]
fn r_renames_and_says_which_files_changed() {
    let home = two_accounts();
    let screen = panel(&home);
    screen.send("jrwork");
    screen.wait_for("work is taken");
    screen.send(format!("{}Mine\r", key::CTRL_U));
    screen.wait_for("▌ mine");
    screen.send("m");
    screen.wait_for("~/.claude-switch/bin/claude-mine");
    assert!(home.exists(".claude-switch/bin/claude-mine") && listed(&home, "personal").is_none());
}

#[test]
fn x_changes_nothing_until_y_and_keeps_the_dir() {
    let home = two_accounts();
    let screen = panel(&home);
    let before = home.tree();
    screen.send("jx");
    screen.wait_for("y remove");
    screen.send("n");
    screen.wait_gone("Remove personal?");
    home.assert_unchanged(&before);

    screen.send("x");
    screen.wait_for("y remove");
    screen.send("y");
    screen.wait_for("Removed `personal`");
    assert!(listed(&home, "personal").is_none() && home.login(".claude-personal").is_some());
}

#[test]
fn x_can_sign_out_and_delete_the_dir_but_not_the_shared_history() {
    let home = two_accounts();
    home.write(".claude/projects/a/kept.jsonl", "history");
    let screen = panel(&home);
    screen.send("jx ");
    screen.wait_until("the plan", |view| view.shows("[x]") && view.shows("y remove"));
    screen.send("y");
    screen.wait_for("Removed `personal`");
    assert!(!home.exists(".claude-personal"));
    assert!(home.calls().iter().any(|call| call.args == ["auth", "logout"]));
    assert_eq!(home.read(".claude/projects/a/kept.jsonl"), "history");
}

#[test]
fn the_last_row_adds_an_account_and_signs_it_in_outside_the_panel() {
    let home = two_accounts();
    let screen = panel(&home);
    screen.send(format!("{}\rthird\r", key::UP));
    screen.wait_for("Paste code here");
    screen.view(|view| assert!(view.modes().is_empty(), "{:?} {view:?}", view.modes()));
    screen.type_line("third");
    screen.wait_for(&format!("▌ third {}", switch_testkit::Login::new("third").email));
}

#[test]
fn what_a_sign_in_warns_of_is_not_hidden_by_the_panel() {
    let home = two_accounts();
    let screen = panel(&home);
    screen.send("nthird\r");
    screen.wait_for("Paste code here");
    screen.type_line("work");
    screen.wait_until("the warning", |view| view.shows("Added `third`") && view.shows("same"));

    screen.send("l");
    screen
        .wait_until("a sign-in", |view| !view.alternate_screen() && view.count("Paste code") == 2);
    screen.type_line("");
    screen.wait_until("its failure", |view| view.shows("Accounts") && view.shows("hint:"));
}

#[test]
fn a_and_c_turn_the_managers_on_and_u_asks_for_fresh_figures() {
    let home = two_accounts();
    let screen = panel(&home);
    home.fake(".claude", |fake| fake.usage.five_hour = Some(55.0));
    screen.send("acu");
    screen.wait_until("all three", |view| view.count("● on") == 2 && view.shows("55%"));
    let config = home.read_json(".claude-switch/config.json");
    assert_eq!([&config["auto"]["enabled"], &config["context"]["enabled"]], [true, true]);
}

#[test]
fn with_no_account_it_offers_setup() {
    let home = home!();
    home.sign_in(".claude", "work");
    let screen = home.command("switchctl").screen_sized(80, 24);
    screen.wait_for("+ Set up");
    screen.send(key::ENTER);
    screen.wait_for("Go ahead? [y/N]");
    screen.type_line("y");
    screen.wait_for(&format!("main {}", home.login(".claude").unwrap().email));
}

//! A start or a move never takes work to the wrong account, and never drops any.

use serde_json::json;
use switch_testkit::{Home, Login, Signal, eventually, key, signal};
use test_case::test_matrix;

use crate::rig::Route::*;
use crate::rig::*;

fn plain_account(home: &Home) -> serde_json::Value {
    home.command("claude").arg("-p").run().ok().json()["account"].clone()
}

#[test]
fn an_isolated_account_a_bound_folder_and_an_exported_dir_leave_the_last_used_alone() {
    let home = fake(&["personal"]);
    add(&home, "client", &["--isolated"]);
    let acme = home.mkdir("acme");
    home.switchctl(["bind", "work", acme.as_str()]).ok();
    let starts = [
        home.command("claude-client"),
        home.command("claude-personal").cwd(&acme),
        home.command("claude").config_dir(dir("personal")),
    ];
    for command in starts {
        let screen = command.screen();
        wait_idle(&home, &screen);
        screen.type_line("/exit");
        screen.wait_exit();
        assert_eq!(plain_account(&home), "work");
    }
    for (folder, target) in [(home.project(), "client"), (&acme, "personal")] {
        let screen = home.command("claude").cwd(folder).screen();
        wait_idle(&home, &screen);
        screen.type_line(&format!("/switch {target}"));
        wait_on(&home, &screen, target);
        screen.type_line("/exit");
        screen.wait_exit();
        assert_eq!(plain_account(&home), "work");
    }
    home.switchctl(["switch", "client", "--all"]).ok();
    assert_eq!(plain_account(&home), "work");
    home.switchctl(["switch", "personal", "--all"]).ok();
    assert_eq!(plain_account(&home), "personal");
}

#[test_matrix([Mod, Keys])]
fn a_bound_folders_conversation_leaves_its_pool_only_on_a_yes(route: Route) {
    let Some(home) = real(route, &[]) else { return };
    add(&home, "acme", &["--from", "work"]);
    let team = Login::new("acme").org("Acme Ltd").plan("team");
    home.sign_in(dir("acme"), team.clone());
    home.mock().account("acme", |account| account.login = team);
    home.switchctl(["bind", "work"]).ok();
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    screen.type_line("/switch acme");
    screen.wait_for("the whole conversation would go to Acme Ltd");
    home.switchctl(["switch", "acme"]).exits(1).says("add `--yes` to go ahead");
    assert_eq!(session(&home, &screen)["account"], "work");
    screen.type_line("/switch acme yes");
    wait_on(&home, &screen, "acme");
}

#[test]
fn from_outside_that_yes_is_an_option() {
    let home = fake(&[]);
    add(&home, "alone", &["--isolated"]);
    home.switchctl(["bind", "work"]).ok();
    let screen = start(&home, "claude");
    home.switchctl(["switch", "alone"]).exits(1).says("alone@example.com");
    home.switchctl(["switch", "alone", "--yes"]).ok();
    wait_on(&home, &screen, "alone");
}

#[test_matrix([Mod, Keys])]
fn turns_that_a_full_disk_kept_from_the_transcript_refuse_the_switch(route: Route) {
    let Some(home) = real(route, &["personal"]) else { return };
    let script = "mount -t tmpfs -o size=2m small ~/.claude/projects; exec claude";
    let Some(claude) = home.with_own_mounts(script) else { return };
    let screen = claude.screen_sized(160, 50);
    wait_idle(&home, &screen);
    talk(&home, &screen, "work", "on disk");
    let history = format!("/proc/{}/root{}", screen.pid(), home.join(".claude/projects"));
    let is_saved = format!("grep -rq 'heard: on disk' '{history}'");
    eventually("the first turn", || home.command("sh").args(["-c", &is_saved]).run().code == 0);
    fs_err::write(format!("{history}/filler"), vec![0; 2 << 20]).unwrap_err();
    // Longer than what is left of the file's last page.
    screen.paste(&"not on disk ".repeat(500));
    screen.wait_for("[Pasted text");
    screen.send(key::ENTER);
    screen.wait_until("the reply", |view| {
        view.count("[work] heard:") == 2 || view.shows("writes are failing")
    });
    wait_idle(&home, &screen);
    screen.type_line("/switch personal");
    screen.wait_for("the last turns of this conversation are not on disk");
    assert_eq!(session(&home, &screen)["account"], "work");
}

#[test]
fn claude_starts_and_switches_when_no_pty_can_be_opened() {
    let home = fake(&["personal"]);
    let script = "mount --bind /dev/null /dev/ptmx; exec claude";
    let Some(claude) = home.with_own_mounts(script) else { return };
    let screen = claude.screen();
    wait_idle(&home, &screen);
    talk(&home, &screen, "work", "hello");
    screen.type_line("/switch");
    wait_on(&home, &screen, "personal");
    assert_eq!(screen.title(), "claude: personal");
}

#[test]
fn a_suspended_launcher_is_called_so_and_is_not_waited_for() {
    let home = fake(&["personal"]);
    let [awake, asleep] = ["claude"; 2].map(|line| start(&home, line));
    // A start notes its account on another thread, under a lock that must not be stopped with it.
    talk(&home, &asleep, "work", "hello");
    home.switchctl(["default", "work"]).ok();
    signal(asleep.pid(), Signal::Stop);
    wait_session(&home, &asleep, "its state", |it| it["state"] == "suspended");
    home.switchctl(["switch", "personal", "--all"]).exits(1).says("left on work: it is suspended");
    wait_on(&home, &awake, "personal");
    signal(asleep.pid(), Signal::Continue);
    talk(&home, &asleep, "work", "still here");
}

#[test]
fn ctrl_c_while_the_next_claude_starts_says_how_to_resume_and_where_the_draft_is() {
    let home = fake(&["personal"]);
    configure(&home, json!({"auto": {"enabled": true, "draft_seconds": 0}}));
    home.fake(dir("personal"), |fake| fake.die_at_start = Some(130));
    let screen = start(&home, "claude");
    talk(&home, &screen, "work", "hello");
    screen.send("my draft");
    screen.wait_for("❯ my draft");
    home.switchctl(["switch", "personal"]).ok();
    assert_eq!(screen.wait_exit(), 130);
    screen.wait_for("claude-personal --resume");
    screen.wait_for("what you had typed is saved in");
    assert_eq!((drafts(&home), starts(&home).len()), (vec!["my draft".to_owned()], 2));
}

#[test]
fn explain_does_not_take_a_waiting_order_for_the_manager() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude");
    screen.type_line("@hold");
    screen.wait_for("working");
    home.switchctl(["switch", "personal"]).ok().says("waiting for the turn");
    let explain = home.command("switchctl").args(["auto", "explain"]);
    explain.env("CLAUDE_SWITCH_LAUNCHER", screen.pid().to_string()).run().ok().says("is off");
}

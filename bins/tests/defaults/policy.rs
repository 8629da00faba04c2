//! An account whose policy forbids our hooks takes no conversation, and needs no launcher.

use serde_json::json;
use switch_testkit::{Home, Login};

use crate::rig::*;

const CAUSE: &str = "remote-settings.json sets `allowManagedHooksOnly`";

/// `personal` is an Enterprise seat, whose policy Claude has not fetched yet.
fn with_server_policy() -> Option<Home> {
    let mut home = real()?;
    // Claude asks for a policy only when it talks to Anthropic itself.
    home.set_env("ANTHROPIC_BASE_URL", "");
    home.sign_in(PERSONAL, Login::new("personal").org("Acme").plan("enterprise"));
    let policy = json!({"uuid": "u", "checksum": "c", "settings": {"allowManagedHooksOnly": true}});
    home.mock().account("personal", |account| {
        account.routes.insert("/api/claude_code/settings".into(), (200, policy));
    });
    // That makes the seat known, and may have fetched the policy in passing.
    home.switchctl(["review", "personal"]).ok();
    home.trust(PERSONAL, home.project());
    for file in ["remote-settings.json", "remote-settings.json.synced-at"] {
        let _ = fs_err::remove_file(home.join(PERSONAL).join(file));
    }
    Some(home)
}

#[test]
fn a_server_side_policy_refuses_the_move_and_doctor_names_it() {
    let Some(home) = with_server_policy() else { return };
    let screen = start(&home, command(&home, "claude-work"));
    talk(&home, &screen, "work", "hello");
    screen.type_line("/switch personal");
    screen.wait_for(CAUSE);
    talk(&home, &screen, "work", "still here");
    assert!(home.mock().turns().iter().all(|turn| turn.account == "work"));
    home.switchctl(["doctor"]).exits(1).says(CAUSE);
}

#[test]
fn a_start_there_leaves_no_launcher_waiting() {
    let Some(home) = with_server_policy() else { return };
    let screen = command(&home, "claude-personal").screen_sized(250, 50);
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("[personal] heard: hello");
    assert!(screen.view(|view| view.printed(CAUSE)));
    assert_eq!(sessions(&home).len(), 0);
}

#[test]
fn the_machines_files_count_too() {
    let home = fake();
    for file in ["managed-settings.json", "managed-settings.d/10-hooks.json"] {
        let path = home.write(format!("etc/claude-code/{file}"), r#"{"disableAllHooks": true}"#);
        let cause = format!("/etc/claude-code/{file} sets `disableAllHooks`");
        let run = |line| home.with_own_mounts(&format!("mount --bind ~/etc /etc; exec {line}"));
        let Some((doctor, claude)) = run("switchctl doctor").zip(run("claude")) else { return };
        doctor.run().exits(1).says(&cause);
        let screen = claude.screen_sized(250, 50);
        screen.wait_for_prompt();
        assert!(screen.view(|view| view.printed(&cause)));
        fs_err::remove_file(path).unwrap();
    }
}

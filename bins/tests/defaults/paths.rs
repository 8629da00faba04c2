//! Paths in `--settings` mean under the launcher what they mean without it.

use camino::Utf8Path;
use serde_json::json;
use switch_testkit::{Home, Screen};

use crate::rig::*;

const RULES: &str = r#"{"permissions": {"allow": ["Read"], "deny": ["Read(/secrets/**)"]}}"#;

/// Whether the model gets the file when it asks to read it.
fn can_read(home: &Home, screen: &Screen, file: &Utf8Path) -> bool {
    let (before, content) = (home.mock().turns().len(), format!("inside {}", fastrand::u64(..)));
    home.write(file, &content);
    screen.type_line(&format!("@tool Read {}", json!({"file_path": file})));
    let result = || home.mock().turns()[before..].iter().find_map(|turn| turn.tool_result());
    switch_testkit::eventually("the tool's result", || result().is_some());
    wait_idle(home, screen);
    result().unwrap().contains(&content)
}

#[test]
fn a_rule_stays_anchored_at_the_real_file_through_a_switch_and_a_printed_resume() {
    let Some(home) = real() else { return };
    let dir = home.mkdir("conf [1] (é*");
    home.symlink(home.write(dir.join("locked.json"), RULES), "project/locked.json");
    let (secret, other) = (dir.join("secrets/key"), home.project().join("secrets/key"));
    let screen = start(&home, command(&home, "claude --settings locked.json"));
    assert!(!can_read(&home, &screen, &secret));
    assert!(can_read(&home, &screen, &other));
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    wait_idle(&home, &screen);
    assert!(!can_read(&home, &screen, &secret));
    screen.type_line("/exit");
    screen.wait_exit();

    let folders = home.join(".claude-switch/handed").read_dir_utf8().unwrap().flatten();
    let ours = folders.map(|it| it.path().join("settings.json")).find(|it| it.exists()).unwrap();
    let screen = start(&home, command(&home, "claude --settings").arg(ours));
    assert!(!can_read(&home, &screen, &secret));
}

#[test]
fn inline_rules_are_anchored_where_claude_anchors_them() {
    let Some(home) = real() else { return };
    let temporary = home.mkdir("temporary");
    let uid = std::os::unix::fs::MetadataExt::uid(&temporary.metadata().unwrap());
    let secret = temporary.join(format!("claude-{uid}/secrets/key"));
    let run = |program: &str| {
        home.command(program).args(["--settings", RULES]).env("CLAUDE_CODE_TMPDIR", &temporary)
    };
    let screen = start(&home, run("claude"));
    assert!(!can_read(&home, &screen, &secret));
    let ask = format!("@tool Read {}", json!({"file_path": secret}));
    run(home.claude_path().as_str()).args(["-p", &ask]).run().ok();
    assert!(home.mock().turns().last().unwrap().tool_result().unwrap().contains("denied"));
}

#[test]
fn sandbox_paths_are_anchored_at_the_file() {
    let home = fake();
    let sandbox = json!({"sandbox": {"filesystem": {"denyRead": ["./secrets", "~/.ssh"]}}});
    home.write("conf/locked.json", sandbox.to_string());
    let _screen = start(&home, command(&home, "claude --settings ../conf/locked.json"));
    let call = home.wait_for_call(|call| call.option("--settings").is_some());
    let settings = home.read_json(call.option("--settings").unwrap());
    let denied = json!([home.join("conf/secrets"), "~/.ssh"]);
    assert_eq!(settings["sandbox"]["filesystem"]["denyRead"], denied);
}

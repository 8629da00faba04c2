//! A mistake in `config.json` changes no setting.

use switch_testkit::Home;

use crate::rig::{command, fake};

const FILE: &str = ".claude-switch/config.json";

fn statusline(home: &Home) -> String {
    home.command("cc-statusline").env("NO_COLOR", "1").stdin("{}").run().ok().stdout
}

fn auto(home: &Home) -> String {
    home.switchctl(["config", "get", "auto.enabled"]).ok().stdout
}

#[test]
fn a_broken_file_keeps_the_last_good_settings_and_says_so() {
    let home = fake();
    let good = r#"{"auto": {"enabled": true}, "statusline.format": "on {account}"}"#;
    home.write(FILE, good);
    assert_eq!(statusline(&home), "on work\n");
    for broken in [&good.as_bytes()[..good.len() - 1], b"[]", b"\xff\xfe{\0"] {
        home.write(FILE, broken);
        command(&home, "claude -p").run().ok().says("the last good settings apply");
        assert_eq!(statusline(&home), "config.json is broken  on work\n");
        assert_eq!(auto(&home), "true\n");
    }
    command(&home, "claude").screen_sized(250, 50).wait_for("the last good settings apply");

    home.write(FILE, "{}");
    assert_eq!(command(&home, "claude -p").run().ok().stderr, "");
    home.write(FILE, "{");
    assert_eq!(auto(&home), "false\n");
}

#[test]
fn a_wrong_value_keeps_its_last_good_one_and_says_so() {
    let home = fake();
    home.switchctl(["config", "set", "auto.enabled", "true"]).ok();
    home.write(FILE, r#"{"auto.enabled": "yes"}"#);
    command(&home, "claude -p").run().ok().says("`auto.enabled` must be true or false");
    assert_eq!(auto(&home), "true\n");
}

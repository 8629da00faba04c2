//! Taking over from the Python `/switch` skill.

use serde_json::json;
use switch_testkit::{Tree, tool};

use crate::python_home::{SCRIPT, installed, own_statusline};
use crate::{REGISTRY, SETTINGS, SKILL, column, earlier_statusline, setup, uninstall};

#[test]
fn nothing_is_lost_and_nothing_of_the_old_skill_is_left_to_run() {
    for command in ["setup", "migrate"] {
        let home = installed();
        let (old_registry, clone) = (home.read(REGISTRY), Tree::of(home.join("clone")));
        home.switchctl([command, "--yes"])
            .ok()
            .says("becomes `my-auto`")
            .says("close every Claude");

        assert_eq!(column(&home, "name"), json!(["work", "my-auto"]));
        assert_eq!(column(&home, "config_dir"), json!([null, home.join(".claude-auto")]));
        assert_eq!(column(&home, "colour"), json!(["green", "red"]));
        assert_eq!(column(&home, "theme"), json!([null, "light"]));
        assert_eq!(column(&home, "last_used"), json!([null, "2026-10-17T09:12:00.123456Z"]));
        assert_eq!(earlier_statusline(&home, SETTINGS).unwrap(), "echo mine");
        assert_eq!(column(&home, "sharing")[1]["level"], "config");
        assert_eq!(home.read(".claude-switch/backups/python/accounts.json"), old_registry);
        for file in [SETTINGS, SKILL, "rc/zsh"] {
            assert!(!home.read(file).contains("claude_switch.py"), "{file}");
        }
        assert_eq!(Tree::of(home.join("clone")), clone);

        let taken_over = home.tree();
        home.switchctl([command, "--yes"]).ok();
        home.assert_unchanged(&taken_over);

        uninstall(&home);
        let hooks =
            json!({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "mine"}]}]});
        assert_eq!(
            home.read_json(SETTINGS),
            json!({"statusLine": own_statusline(), "hooks": hooks})
        );
        assert_eq!(home.read("rc/zsh"), "before\nafter\n");
    }
}

#[test]
fn the_older_form_of_the_recorded_statusline_is_kept_too() {
    let home = installed();
    let mut registry = home.read_json(REGISTRY);
    registry["settings"] = json!({"installed": true, "statusline_original": own_statusline()});
    home.write(REGISTRY, registry.to_string());
    setup(&home, &[]).ok();
    assert_eq!(earlier_statusline(&home, SETTINGS).unwrap(), "echo mine");
}

#[test]
fn the_old_script_goes_to_the_backups_and_a_new_shell_is_asked_for() {
    for linked in [false, true] {
        let home = installed();
        let script = home.read(SCRIPT);
        if linked {
            fs_err::rename(home.join(SCRIPT), home.join("clone/script.py")).unwrap();
            home.symlink("clone/script.py", SCRIPT);
        }
        setup(&home, &[]).ok().says("open a new shell");
        assert!(!home.exists(SCRIPT));
        assert_eq!(home.read(".claude-switch/backups/python/claude_switch.py"), script);
        assert_eq!(home.exists("clone/script.py"), linked);
    }
}

#[test]
fn a_hook_that_cannot_be_taken_out_blocks_no_prompt() {
    let Some(python) = tool("python3") else { return };
    let home = installed();
    home.chmod(SETTINGS, 0o444);
    setup(&home, &[]).ok();
    let hook = home.command(python).arg(home.join(SCRIPT)).args(["--claude-switch", "hook"]);
    assert_eq!(hook.run().ok().stdout, "");

    home.chmod(SETTINGS, 0o644);
    setup(&home, &[]).ok();
    assert!(!home.exists(SCRIPT));
    assert!(home.read(".claude-switch/backups/python/claude_switch.py").contains("old script"));
}

#[test]
fn usage_figures_come_along() {
    let home = installed();
    home.write(".claude-switch/usage/work.json", "{");
    setup(&home, &[]).ok();
    let usage = &home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["usage"];
    assert_eq!([&usage["five_hour"]["percent"], &usage["seven_day"]["percent"]], [42.0, 7.5]);
    for old in ["auto.json", "auto.warned.json", "work.json"] {
        assert!(!home.exists(format!(".claude-switch/usage/{old}")), "{old}");
    }
}

#[test]
fn an_old_launcher_that_overwrites_the_registry_loses_no_later_account() {
    let home = installed();
    let old = home.read(REGISTRY);
    setup(&home, &["--account", "later=~/later"]).ok();
    let ids = column(&home, "id");
    home.write(REGISTRY, old);
    setup(&home, &[]).ok();
    assert_eq!(column(&home, "id"), ids);
}

#[test]
fn old_entries_in_settings_that_are_left_alone_are_pointed_out() {
    for (mode, args) in [(0o444, &[][..]), (0o644, &["--no-settings"])] {
        let home = installed();
        home.chmod(SETTINGS, mode);
        let before = home.read(SETTINGS);
        setup(&home, args).ok().says("settings.json still has the Python skill's entries");
        assert_eq!(home.read(SETTINGS), before);
    }
}

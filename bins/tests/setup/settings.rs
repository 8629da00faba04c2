//! Our entries in settings files as people really keep them.

use proptest::prelude::*;
use serde_json::{Value, json};
use switch_testkit::{Entry, home};

use crate::{SETTINGS, SKILL, assert_refused, earlier_statusline, setup, uninstall, users_files};

const OWN_STATUSLINE: &str = r#"{"statusLine": {"type": "command", "command": "echo 'it'"}}"#;

fn any_settings() -> impl Strategy<Value = String> {
    let statusline = prop::sample::select(
        &[
            "null",
            "{·}",
            r#"{"type":·"command",·"command":·"echo \u00e9 \/ 'a' \"$b\""·}"#,
            r#"{·"command":·"x",·"refreshInterval":·60,·"padding":·0.0,·"type":·"command"}"#,
        ][..],
    );
    let hooks = prop::sample::select(
        &[
            "null",
            "{·}",
            r#"{·"UserPromptSubmit":·[·]·}"#,
            r#"{"Stop":·[],·"UserPromptSubmit":·[·{"hooks":·[{"command":·"mine"}]}·]}"#,
        ][..],
    );
    let member = prop_oneof![
        statusline.prop_map(|it| format!("\"statusLine\":·{it}")),
        hooks.prop_map(|it| format!("\"hooks\"·:{it}")),
        any::<String>().prop_map(|it| format!("{}:·[1.50,·1e3]", json!(it.replace('·', "")))),
    ];
    let gaps = prop::collection::vec("(| |\n  |\r\n\t|\n\n|\r)", 1..4);
    let object = ("\u{feff}?", prop::collection::vec(member, 0..4), gaps).prop_map(
        |(bom, members, gaps)| {
            let text = format!("{bom}·{{·{}·}}·", members.join(",·"));
            text.split('·').zip(gaps.iter().cycle()).flat_map(|(piece, gap)| [piece, gap]).collect()
        },
    );
    prop_oneof![9 => object, 1 => "\u{feff}?[ \n]{0,2}"]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, max_shrink_iters: 0, ..Default::default() })]

    /// One account for each file, so that one run covers many.
    #[test]
    fn install_then_uninstall_is_the_identity(files in prop::collection::vec(any_settings(), 5)) {
        let home = home!();
        let mut args = Vec::new();
        for (n, text) in files.iter().enumerate() {
            home.write(format!("a{n}/settings.json"), text);
            args.push(format!("--account=a{n}=~/a{n}"));
        }
        let before = users_files(&home);
        setup(&home, &args.iter().map(String::as_str).collect::<Vec<_>>()).ok();
        for (n, text) in files.iter().enumerate() {
            let installed = switch_claude::settings::Settings::read(&home.join(format!("a{n}/settings.json")));
            assert!(installed.unwrap().has_our_guard(), "{text:?}");
        }
        uninstall(&home);
        for (n, text) in files.iter().enumerate() {
            assert_eq!(&home.read(format!("a{n}/settings.json")), text);
        }
        assert_eq!(users_files(&home), before);
    }
}

#[test]
fn bytes_outside_our_entries_and_links_and_modes_stay() {
    let home = home!();
    let (head, tail) = ("\u{feff}{\r\n\t\"z\" : 1.50,\r\n\r\n\t\"a\": \"\\u00e9\"", "\r\n}");
    home.chmod(home.write("dotfiles/settings.json", format!("{head}{tail}")), 0o640);
    home.symlink(home.join("dotfiles/settings.json"), SETTINGS);
    home.symlink(home.join(SETTINGS), "work/settings.json");
    let output = setup(&home, &["main", "--account", "work=~/work", "--verbose"]).ok();
    assert_eq!(output.stdout.lines().filter(|it| it.starts_with("edit")).count(), 1, "{output}");

    let tree = home.tree().0;
    assert!(matches!(tree[SETTINGS], Entry::Link(_)));
    assert!(matches!(tree["dotfiles/settings.json"], Entry::File(0o640, _)));
    let text = home.read(SETTINGS);
    assert!(
        text.starts_with(head) && text.ends_with(tail) && text.contains("\r\n\t\t\"type\""),
        "{text}"
    );
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

#[test]
fn a_hard_linked_file_stays_one_file() {
    let home = home!();
    home.write(SETTINGS, OWN_STATUSLINE);
    fs_err::hard_link(home.join(SETTINGS), home.mkdir("work").join("settings.json")).unwrap();
    setup(&home, &["main", "--account", "work=~/work"]).ok();
    assert_eq!(earlier_statusline(&home, "work/settings.json").unwrap(), "echo 'it'");
    uninstall(&home);
    assert_eq!([SETTINGS, "work/settings.json"].map(|it| home.read(it)), [OWN_STATUSLINE; 2]);
}

#[test]
fn after_an_edit_uninstall_removes_just_our_entries() {
    let home = home!();
    home.write(SETTINGS, OWN_STATUSLINE);
    setup(&home, &[]).ok();
    let mut settings = home.read_json(SETTINGS);
    assert_eq!(settings["statusLine"]["refreshInterval"], 60);
    let theirs = json!({"hooks": [{"type": "command", "command": "mine"}]});
    settings["hooks"]["UserPromptSubmit"].as_array_mut().unwrap().push(theirs.clone());
    home.write(SETTINGS, format!("{settings:#}"));

    uninstall(&home);
    let mut expected: Value = serde_json::from_str(OWN_STATUSLINE).unwrap();
    expected["hooks"] = json!({"UserPromptSubmit": [theirs]});
    assert_eq!(home.read(SETTINGS), format!("{expected:#}"));
}

#[test]
fn settings_that_came_from_another_machine_are_not_wrapped_twice() {
    let (first, second) = (home!(), home!(awkward));
    first.write(SETTINGS, OWN_STATUSLINE);
    setup(&first, &[]).ok();
    second.write(SETTINGS, first.read(SETTINGS));
    setup(&second, &[]).ok();
    assert_eq!(second.read(SETTINGS), first.read(SETTINGS));
    uninstall(&second);
    assert_eq!(second.read(SETTINGS), OWN_STATUSLINE);
}

#[test]
fn unparsable_is_never_taken_for_empty() {
    let home = home!();
    for (text, cause) in [
        (&b"{\n  \"hooks\": {"[..], "line 2 column 12"),
        (b"{\"a\": 1,}", "trailing comma at line 1 column 9"),
        (b"{\n  \"a\": 1 // why\n}", "a comment at line 2 column 10"),
        (b"/* mine */ {}", "a comment at line 1 column 1"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (b"{\"statusLine\": \"x\"}", "`statusLine` is not an object"),
    ] {
        home.write(SETTINGS, text);
        assert_refused(&home, &[], cause);
    }
}

#[test]
fn read_only_settings_and_no_settings_leave_the_dir_alone() {
    for (mode, args) in [(0o444, &[][..]), (0o644, &["--no-settings"])] {
        let home = home!();
        home.chmod(home.write(SETTINGS, "{}"), mode);
        setup(&home, args).ok().says("at each start");
        assert_eq!(home.read(SETTINGS), "{}");
        assert!(!home.exists(".claude/skills") && home.exists(".claude-switch/bin/claude"));
    }
}

#[test]
fn someone_else_s_skill_is_neither_replaced_nor_removed() {
    let home = home!();
    home.write(SKILL, "Switches git branches.");
    assert_refused(&home, &[], "someone else's skill");
    setup(&home, &["--no-settings"]).ok();
    uninstall(&home);
    assert_eq!(home.read(SKILL), "Switches git branches.");
}

#[test]
fn control_characters_are_shown_as_text() {
    let home = home!();
    home.write(".bashrc", "echo \x1b]0;title\x07\n");
    let output = home.switchctl(["setup", "--dry-run", "--account", "a=~/\x1b[2J"]).ok();
    assert!(!format!("{}{}", output.stdout, output.stderr).contains(['\x1b', '\x07']));
    output.says(r"echo \u{1b}]0;title\u{7}").says(r"\u{1b}[2J");
}

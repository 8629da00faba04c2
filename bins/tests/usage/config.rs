use switch_registry::Config;
use switch_registry::config::KEYS;
use switch_testkit::home;

use crate::rig::*;

const FILE: &str = ".claude-switch/config.json";

#[test]
fn a_setting_can_be_set_read_listed_and_reset() {
    let home = home!();
    let get = || line(home.command("switchctl").args(["config", "get", "auto.margin"]));
    home.switchctl(["config", "set", "auto.margin", "7.5"]).ok().says("config.json");
    assert_eq!(get(), "7.5");
    let all = home.switchctl(["config"]).ok().says("7.5  (default: 5)").stdout;
    let (everyday, rare) = all.split_once("\nRarely needed:\n").unwrap();
    assert!(everyday.contains("auto.enabled") && rare.contains("auto.margin"), "{all}");
    let lines = everyday.lines().chain(rare.lines());
    let mut names: Vec<_> = lines.filter_map(|line| line.split(' ').next()).collect();
    let mut keys: Vec<_> = KEYS.iter().map(|key| key.name()).collect();
    names.sort_unstable();
    keys.sort_unstable();
    assert_eq!(names, keys);
    set(&home, "auto.margin", "null");
    assert_eq!(get(), "5");
}

#[test]
fn a_wrong_key_or_value_is_refused_and_changes_nothing() {
    let home = home!();
    set(&home, "usage.poll", "false");
    let before = home.tree();
    home.switchctl(["config", "get", "usage.pol"]).exits(1).says("did you mean `usage.poll`?");
    home.switchctl(["config", "set", "auto.margin", "-1"]).exits(1).says("a number from 0 to 100");
    home.assert_unchanged(&before);
}

#[test]
fn a_hand_edited_file_applies_as_far_as_it_is_right() {
    let home = home_with(&["work"]);
    let text = "\u{feff}{\r\n\t// mine\r\n\t\"auto\": {\"margin\": \"wide\"},\r\n\t\"colour\": 1,\r\n\
        \t\"statusline\": {\"format\": \"on {account}\",},\r\n}";
    home.write(FILE, text);
    assert_eq!(report(&home, "work", 1.0, 1.0), "on work");
    let all = home.switchctl(["config"]).ok().says("line 3: `auto.margin` must be");
    all.says("line 4: there is no setting `colour`");
    set(&home, "auto.margin", "9");
    assert_eq!(home.read(FILE), text.replace("\"wide\"", "9"));
}

#[cfg(unix)]
#[test]
fn edit_opens_the_editor_and_then_names_what_is_wrong() {
    let home = home!(awkward);
    home.script("my editor", r#"[ "$1" = --wait ] && echo '{"auto.enabled": 3}' > "$2""#);
    let edit =
        |editor| home.command("switchctl").args(["config", "edit"]).env("EDITOR", editor).run();
    assert!(!edit("true").ok().says("created").stderr.contains("warning"));
    edit("~/'my editor' --wait").ok().says("line 1: `auto.enabled` must be true or false");
    edit("no-such-editor").exits(1).says("set EDITOR");
}

#[test]
fn the_manual_has_every_setting_as_the_code_has_it() {
    const HEAD: &str = "| Key | Default | Meaning |\n|---|---|---|\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/config.md");
    let row = |key: &switch_registry::config::Key| {
        format!("| `{}` | `{}` | {} |\n", key.name(), key.value(&Config::default()), key.about())
    };
    let page = fs_err::read_to_string(path).unwrap().replace('\r', "");
    let (prose, _) = page.split_once(HEAD).unwrap();
    let expected = format!("{prose}{HEAD}{}", KEYS.iter().map(row).collect::<String>());
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        return fs_err::write(path, expected).unwrap();
    }
    assert_eq!(page, expected, "run this test with INSTA_UPDATE=always");
}

#[test]
fn path_creates_a_missing_file_and_leaves_any_other_alone() {
    let home = home_with(&["work"]);
    let path = format!("{}\n", home.join(".claude-switch").join("config.json"));
    assert_eq!(home.switchctl(["config", "path"]).ok().says("created").stdout, path);
    home.write(".claude-switch/config.json", "{ broken");
    assert_eq!(home.switchctl(["config", "path"]).ok().stdout, path);
    assert_eq!(home.read(".claude-switch/config.json"), "{ broken");
}

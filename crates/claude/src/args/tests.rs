use proptest::prelude::*;

use super::*;

fn parse(line: &str) -> Args {
    Args::parse(line.split_whitespace().map(OsString::from))
}

fn joined(words: &[OsString]) -> String {
    words.join(OsStr::new(" ")).into_string().unwrap()
}

fn resumed(line: &str, changes: &Changes) -> String {
    joined(&parse(line).for_resume(changes, Some("hello"), "S".as_ref()))
        .replace("--settings S", "")
        .trim()
        .into()
}

fn in_mode(mode: &str) -> Changes {
    Changes { mode: Mode::Reported(mode.into()), ..Changes::default() }
}

#[test]
fn only_conversations_are_supervised() {
    for line in ["", "fix-it", "--model mcp", "-c", "-- -p", "--add-dir a mcp", "hello mcp"] {
        assert!(parse(line).is_conversation(), "{line}");
    }
    for line in
        ["-p hi", "-cp", "--version", "mcp list", "--verbose mcp list", "--bare", "--tmux=classic"]
    {
        assert!(!parse(line).is_conversation(), "{line}");
    }
}

#[test]
fn selectors_and_the_prompt_are_dropped() {
    let line = "hello -r abc --add-dir a b --novel=1 -w --mcp-config=m -cd --name n --debug=-x";
    assert_eq!(
        resumed(line, &Changes::default()),
        "--novel=1 --add-dir a b --mcp-config=m --debug --debug=-x"
    );
    assert_eq!(parse("-rabc").value("--resume").unwrap(), "abc");
}

#[test]
fn an_unknown_option_keeps_its_values_but_not_the_prompt() {
    let kept = |line| resumed(line, &Changes::default());
    assert_eq!(kept("--novel a b --verbose c"), "--novel a b --verbose");
    assert_eq!(kept("--novel hello"), "--novel");
    assert_eq!(kept("--novel a hello"), "--novel a");
    assert_eq!(kept("--novel=a b"), "--novel=a");
    assert_eq!(kept("--novel -- a"), "--novel");
}

#[test]
fn what_the_user_changed_stays_changed() {
    let changes = Changes { model: Some("new".into()), ..in_mode("default") };
    assert_eq!(
        resumed("--model old --effort low --permission-mode plan", &changes),
        "--effort low --model new --permission-mode manual"
    );
    assert_eq!(
        resumed("--permission-mode plan", &Changes { mode: Mode::Changed, ..Changes::default() }),
        ""
    );
}

#[test]
fn bypass_is_passed_only_if_the_user_passed_it_and_has_not_left_it() {
    let skip = "--dangerously-skip-permissions";
    let allow = "--allow-dangerously-skip-permissions --permission-mode";
    assert_eq!(resumed("", &in_mode("bypassPermissions")), "");
    assert_eq!(resumed(skip, &Changes::default()), skip);
    assert_eq!(resumed(skip, &in_mode("bypassPermissions")), format!("{allow} bypassPermissions"));
    assert_eq!(resumed(skip, &in_mode("plan")), format!("{allow} plan"));
}

#[test]
fn our_settings_take_the_place_of_the_users() {
    let first = |line| joined(&parse(line).for_first_start("S".as_ref()));
    assert_eq!(first("--add-dir a --settings=mine hello"), "--add-dir a --settings S hello");
    assert_eq!(first("-- --settings"), "--settings S -- --settings");
}

#[test]
fn another_conversation_takes_the_place_of_the_selector() {
    let words = |line| joined(&parse(line).resuming("T".as_ref()).words());
    assert_eq!(words("-cp hello"), "--resume T --print hello");
    assert_eq!(words("--tools=a hello -r id"), "--tools=a hello --resume T");
}

proptest! {
    #[test]
    fn a_first_start_gets_every_word_as_it_was(
        words in prop::collection::vec("--|-[cdnprwé]{0,3}|--(add-dir|model|debug|novel)(=.?)?|.{0,4}", 0..8),
    ) {
        let words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
        let args = Args::parse(words.clone());
        assert_eq!(args.for_first_start("S".as_ref())[2..], words);
        assert_eq!(args.for_resume(&Changes::default(), None, "S".as_ref()).last().unwrap(), "S");
    }
}

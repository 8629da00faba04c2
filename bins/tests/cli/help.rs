//! The help, and what is said of a wrong command line.

use switch_testkit::{Home, home};

/// The commands that `--help` lists.
pub(crate) fn commands(home: &Home) -> Vec<String> {
    let help = home.switchctl(["--help"]).ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Everyday:");
    let listed = listed.take_while(|line| *line != "Options:").filter(|it| it.starts_with("  "));
    let names = listed.filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_has_help_with_examples_and_writes_nothing() {
    let home = home!();
    let before = home.tree();
    let commands = commands(&home);
    assert!(commands.len() > 20, "{commands:?}");
    for command in commands {
        let help = home.switchctl([&command, "--help"]).ok();
        assert!(help.stdout.contains(&format!("Examples:\n  switchctl {command}")), "{help}");
        assert_eq!(help.stderr, "");
        assert_eq!(home.switchctl(["help", &command]).ok().stdout, help.stdout);
    }
    home.assert_unchanged(&before);
}

#[test]
fn the_version_is_the_packages() {
    let version = home!().switchctl(["--version"]).ok().stdout;
    assert_eq!(version, concat!("switchctl ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn wrong_usage_exits_2_with_a_hint_on_stderr() {
    let home = home!();
    for (line, hint) in [
        ("lsit", "'list'"),
        ("list --jsno", "'--json'"),
        ("rename work", "<NEW>"),
        ("colour work cyna", "did you mean `cyan`"),
        ("auto of", "off"),
        ("context --launcher %x", "a tmux pane such as %3"),
        ("switch --cancel --all", "cannot be used with"),
        ("exec work ls", "Examples:\n  switchctl exec work -- "),
        ("add a --isolated --share all", "cannot be used with"),
    ] {
        assert_eq!(home.switchctl(line.split(' ')).exits(2).says(hint).stdout, "");
    }
}

#[test]
fn an_account_in_place_of_a_command_is_told_both_ways_to_use_it() {
    let home = home!().set_up_unlinked();
    home.switchctl(["Work"]).exits(2).says("`claude-work`").says("`switchctl switch work`");
    assert!(!home.switchctl(["help", "work"]).exits(2).stderr.contains("is an account"));
}

#[test]
fn bare_commands_show_their_state_and_change_nothing() {
    let home = home!().set_up(&["personal"]);
    let says = |command, text| drop(home.switchctl([command]).ok().says(text));
    let before = home.tree();
    says("auto", "The usage manager is off. `switchctl auto on` turns it on.");
    says("context", "The context manager is off.");
    says("default", "There is no default");
    says("bind", "This folder is not bound.");
    home.assert_unchanged(&before);

    for line in ["auto on", "auto account personal reserve", "default personal", "bind personal"] {
        home.switchctl(line.split(' ')).ok();
    }
    says("auto", "The usage manager is on.");
    says("auto", "  personal: reserve");
    says("default", "The default is personal");
    says("bind", "This folder is bound to personal.");
}

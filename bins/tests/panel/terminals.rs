//! Starting Claude, and moving a running one.

use serde_json::Value;
use switch_testkit::{Home, Screen, eventually, key, tool};

use crate::{panel, two_accounts};

#[test]
fn enter_starts_claude_on_the_account_and_ends_with_it() {
    let home = two_accounts();
    let screen = panel(&home);
    screen.send("j\r");
    screen.wait_for_prompt();
    screen.type_line("hello");
    screen.wait_for("[personal] heard: hello");
    home.switchctl(["sessions"]).ok().says("personal");
    screen.type_line("@exit 3");
    assert_eq!(screen.wait_exit(), 3);
}

#[test]
fn a_terminal_appears_moves_and_goes() {
    let home = two_accounts();
    let screen = panel(&home);
    let claude = home.command("launch").args(["--account", "work", "--"]).screen();
    claude.wait_for_prompt();
    claude.type_line("quince");
    claude.wait_for("[work] heard: quince");
    screen.wait_for("work ~/project idle");
    screen.wait_for("● in use");

    screen.send([key::DOWN, key::DOWN, key::ENTER].concat());
    screen.wait_for("Move the terminal in ~/project to which account?");
    screen.send(key::ENTER);
    screen.wait_for("personal ~/project idle");
    claude.wait_for_prompt();
    claude.type_line("again");
    claude.wait_for("[personal] heard: again");

    claude.type_line("/exit");
    screen.wait_for("none is running");
}

/// A Claude on `work`, with something said, while `personal` is in a pool of its own.
fn in_another_pool(home: &Home) -> Screen {
    home.switchctl(["pool", "work", "acme"]).ok();
    let claude = home.command("launch").args(["--account", "work", "--"]).screen();
    claude.wait_for_prompt();
    claude.type_line("quince");
    claude.wait_for("[work] heard: quince");
    claude
}

fn account_of_terminal(home: &Home) -> Value {
    home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0]["account"].clone()
}

#[test]
fn a_pick_that_leaves_the_pool_names_the_receiver_and_enter_cancels() {
    let home = two_accounts();
    let _claude = in_another_pool(&home);
    let screen = panel(&home);
    screen.wait_for("work ~/project idle");
    screen.send([key::DOWN, key::DOWN].concat());
    let pick = || {
        screen.send([key::ENTER, key::ENTER].concat());
        screen.wait_for("Move to personal?");
        screen.wait_for("go to");
        screen.wait_for("personal@example.com");
    };
    pick();
    screen.send(key::ENTER);
    screen.wait_until("no question", |view| !view.shows("Move to personal?"));
    assert_eq!(account_of_terminal(&home), "work");
    pick();
    screen.send("y");
    screen.wait_for("personal ~/project idle");
}

#[test]
fn the_other_doors_ask_the_same() {
    const QUESTION: &str = "the whole conversation would go to personal@example.com";
    let home = two_accounts();
    let claude = in_another_pool(&home);
    for (asked, line) in ["/switch", "/switch personal --picked"].into_iter().enumerate() {
        claude.type_line(line);
        claude.wait_until("the question", |view| view.count("`/switch personal yes`") > asked);
    }
    home.switchctl(["switch"]).exits(1).says(QUESTION).says("add `--yes`");
    home.switchctl(["switch", "personal", "--picked"]).exits(3).says(QUESTION);
    home.switchctl(["add", "spare", "--no-login"]).ok();
    for order in [&["switch", "spare", "--yes"][..], &["switch", "spare", "--all"]] {
        home.switchctl(order).exits(1).says("spare is signed out: sign in first");
    }
    home.switchctl(["remove", "spare", "--yes"]).ok();

    let answer = |line| {
        let shell = home.command("switchctl").arg("switch").screen();
        shell.wait_for("Move to personal? [y/N]");
        shell.send(line);
        shell.wait_exit()
    };
    assert_eq!((answer("\r"), account_of_terminal(&home)), (1, "work".into()));
    assert_eq!(answer("y\r"), 0);
    eventually("the move", || account_of_terminal(&home) == "personal");
}

#[test]
fn a_tmux_pane_names_a_terminal_and_the_panel_goes_there() {
    let Some(tmux) = tool("tmux") else { return };
    let home = two_accounts();
    let windows = "-f /dev/null new-session launch --account work -- ; new-window switchctl";
    let screen = home.command(&tmux).args(windows.split(' ')).screen_sized(80, 25);
    screen.wait_for("work ~/project idle");
    home.switchctl(["switch", "personal", "--launcher", "%1"]).exits(1).says("tmux pane %1");
    let elsewhere = "-L other -f /dev/null new-session".split(' ');
    let line = "switchctl switch personal --launcher %0; cat";
    let other = home.command(&tmux).args(elsewhere).arg(line).screen_sized(80, 25);
    other.wait_for("no launcher is running in the tmux pane %0 of this server");
    other.send("\x04");
    home.switchctl(["context", "--launcher", "%0"]).ok().says("context on --launcher ");
    home.switchctl(["switch", "personal", "--launcher", "%0"]).ok();
    screen.wait_for("personal ~/project idle");
    screen.send(["\x1b[F", "kkk"].concat());
    screen.wait_for("g go there");
    screen.send("g");
    screen.wait_for("Claude Code (fake) on personal");
}

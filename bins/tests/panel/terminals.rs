//! Starting Claude, and moving a running one.

use switch_testkit::key;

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

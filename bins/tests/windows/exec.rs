//! `switchctl exec`, which Windows cannot replace with its child.

use switch_testkit::{home, key};

use crate::set_up;

#[test]
fn ctrl_c_is_left_to_the_child() {
    let home = set_up(home!());
    let screen = home.command("switchctl").args(["exec", "personal", "--", "cmd", "/d"]).screen();
    screen.wait_for("project>");
    screen.send(key::CTRL_C);
    screen.wait_until("a new prompt", |view| {
        view.count("project>") > 1 || view.exit_code().is_some()
    });
    screen.send("exit 7\r");
    assert_eq!(screen.wait_exit(), 7);
}

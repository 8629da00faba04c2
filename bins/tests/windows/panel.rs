//! The panel on a console.

use switch_testkit::{View, eventually, home, is_wine};

/// Wine's console prints escape sequences as text, so there each frame scribbles over the last.
fn was_written(view: &View, word: &str) -> bool {
    let written = anstream::adapter::strip_bytes(view.raw()).into_vec();
    String::from_utf8_lossy(&written).replace(['\r', '\n'], "").contains(word)
}

#[test]
fn it_draws_takes_each_key_once_and_quits() {
    let home = home!().set_up_unlinked();
    let is_default =
        || home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["default"] == true;
    let screen = home.command("switchctl").screen();
    if is_wine() {
        screen.wait_until("the accounts", |view| was_written(view, "personal"));
        screen.send("jd");
        eventually("the second account is the default", is_default);
    } else {
        screen.wait_for(&home.login(".claude-personal").unwrap().email);
        screen.send("jd");
        screen.wait_for("★ default");
    }
    screen.send("q");
    assert_eq!(screen.wait_exit(), 0);
    assert!(is_default());
}

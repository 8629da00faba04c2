//! The panel on a console.

use switch_testkit::{View, eventually, home, is_wine};

use crate::set_up;

/// Wine's console prints escape sequences as text, so there each frame scribbles over the last.
fn has_drawn(view: &View, word: &str) -> bool {
    if !is_wine() {
        return view.shows(word);
    }
    let written = anstream::adapter::strip_bytes(view.raw()).into_vec();
    String::from_utf8_lossy(&written).replace(['\r', '\n'], "").contains(word)
}

#[test]
fn it_draws_takes_each_key_once_and_quits() {
    let home = set_up(home!());
    let screen = home.command("switchctl").screen();
    screen.wait_until("the accounts", |view| has_drawn(view, "personal"));
    screen.send("jd");
    eventually("the second account is the default", || {
        home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["default"] == true
    });
    screen.send("q");
    assert_eq!(screen.wait_exit(), 0);
}

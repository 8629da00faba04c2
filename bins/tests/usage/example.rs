//! The example that the manual tells people to run.

use switch_testkit::{build, home};

use crate::rig::*;

#[test]
fn most_room_starts_claude_on_the_roomiest_account_of_the_pool() {
    let example = build("switch-accounts", "--example=most_room");
    let mut home = home!();
    register(&home, &["work", "personal", "acme"]);
    home.switchctl(["setup", "--yes"]).ok();
    home.switchctl(["default", "personal"]).ok();
    home.switchctl(["pool", "acme", "client"]).ok();
    home.prepend_path(".claude-switch/bin");
    for (name, used) in [("work", 20.0), ("personal", 60.0), ("acme", 1.0)] {
        home.fake(dir(name), |fake| fake.usage.five_hour = Some(used));
    }

    // `work` is `~/.claude`, which no variable selects, and the launcher must not choose again.
    let run = home.command(&example).args(["claude", "-p", "hello"]).run();
    assert_eq!(run.ok().says("starting on work").json()["account"], "work");
    home.command(&example).args(["sh", "-c", "exit 7"]).run().exits(7);
}

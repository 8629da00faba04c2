//! The panel on a console.

use switch_testkit::home;

use crate::set_up;

#[test]
fn it_draws_takes_each_key_once_and_quits() {
    let home = set_up(home!());
    let screen = home.command("switchctl").screen();
    screen.wait_for(&home.login(".claude-personal").unwrap().email);
    screen.send("jd");
    screen.wait_for("★ default");
    screen.send("q");
    assert_eq!(screen.wait_exit(), 0);
    assert_eq!(home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["default"], true);
}

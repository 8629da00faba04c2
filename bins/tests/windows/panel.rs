//! The panel on a console.

use switch_testkit::home;

#[test]
fn it_draws_takes_each_key_once_and_quits() {
    let home = home!().set_up_unlinked();
    let is_default =
        || home.switchctl(["list", "--json"]).ok().json()["accounts"][1]["default"] == true;
    let screen = home.command("switchctl").screen();
    screen.wait_for(&home.login(".claude-personal").unwrap().email);
    screen.send("jd");
    screen.wait_for("★ default");
    screen.send("q");
    assert_eq!(screen.wait_exit(), 0);
    assert!(is_default());
}

//! Upgrading under a running launcher.

mod newer;

use switch_testkit::home;

#[test]
fn a_running_launcher_outlives_an_upgrade_and_still_switches_and_signs_in() {
    let mut home = home!().set_up_unlinked();
    home.prepend_path(".claude-switch/bin");
    let screen = home.command("claude-work").screen();
    screen.wait_for_prompt();
    screen.type_line("quince");
    screen.wait_for("[work] heard: quince");

    let newer = newer::install_newer(&home);
    home.command(&newer).arg("sessions").run().ok().says("work").says("doctor --fix");
    home.command(&newer).args(["setup", "--yes"]).run().ok();
    newer::assert_installed(&home);
    assert_eq!(home.command(&newer).arg("sessions").run().ok().stderr, "");

    // The launcher's own file is gone by now, and each of these starts a program of ours.
    screen.type_line("/switch personal");
    screen.wait_until("personal", |view| view.title().contains("personal") && view.at_prompt());
    screen.type_line("again");
    screen.wait_for("[personal] heard: again");
    screen.type_line("/switch login work --keep-browser");
    screen.wait_for("Paste code here");
    screen.type_line("work");
    screen.wait_for_prompt();
    screen.type_line("@exit 3");
    assert_eq!(screen.wait_exit(), 3);
}

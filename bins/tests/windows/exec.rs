//! `switchctl exec`, which Windows cannot replace with its child.

use std::sync::atomic::{AtomicBool, Ordering};

use switch_testkit::{eventually, home, is_wine, key, skip};

#[test]
fn ctrl_c_is_left_to_the_child() {
    if is_wine() {
        skip("under wine even a program that handles Ctrl+C is ended by it");
    }
    let home = home!().set_up_unlinked();
    let exec = home.command("switchctl").args(["exec", "personal", "--"]);
    let part = ["--ignored", "--nocapture", "exec::child"];
    let screen = exec.arg(std::env::current_exe().unwrap()).args(part).screen();
    screen.wait_for("listening");
    screen.send(key::CTRL_C);
    assert_eq!(screen.wait_exit(), 7);
}

#[test]
#[ignore = "a part played for the other test"]
#[expect(clippy::exit, reason = "the code is what the other test looks for")]
fn child() {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    signal_hook::flag::register(signal_hook::consts::SIGINT, &INTERRUPTED).unwrap();
    println!("listening");
    eventually("Ctrl+C", || INTERRUPTED.load(Ordering::SeqCst));
    std::process::exit(7);
}

//! A launcher that gets SIGKILL in the middle of a switch.

use switch_testkit::{Signal, eventually, signal};

use crate::rig::{fake, session, start};
use crate::steps::{amount, launcher_files, leave, rng, say, talking};

#[test]
fn wherever_a_switch_is_cut_off_nothing_lives_on_and_the_conversation_resumes() {
    let (home, mut rng, kills) = (fake(&["personal"]), rng(), amount(6, 100));
    let mut screen = talking(&home);
    let conversation = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    // What the terminal is sent as a switch goes by, in order.
    let stages = ["> /switch", "⎿", "\x1b[?1049l", "personal: ", "(fake) on", "⎿"];
    let first = rng.usize(..stages.len());
    for (number, stage) in stages.iter().cycle().skip(first).take(kills).enumerate() {
        say(&screen, "work", &format!("message {number}."));
        let seen = screen.view(|view| view.raw().len());
        screen.type_line("/switch personal");
        screen
            .wait_until(stage, |view| String::from_utf8_lossy(&view.raw()[seen..]).contains(stage));
        signal(screen.pid(), Signal::Kill);
        home.write(format!(".claude-switch/requests/.{}.note.md.9.tmp", screen.pid()), "half");
        assert_eq!(screen.wait_exit(), 137);
        eventually("every process of the terminal has ended", || screen.processes().is_empty());
        assert!(session(&home, &screen).is_null());

        screen = start(&home, &format!("claude-work --resume {conversation}"));
        screen.wait_for(&format!("[work] heard: message {number}."));
    }
    leave(&screen);
    assert_eq!(launcher_files(&home), [""; 0]);
    assert_eq!(home.transcripts(".claude").len(), 1);
    home.switchctl(["list"]).ok().says("personal");
    println!("{kills} launchers were killed in the middle of a switch");
}

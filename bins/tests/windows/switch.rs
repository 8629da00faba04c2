//! A whole switch with the fake `claude`.

use switch_testkit::{Home, Screen, eventually, home, is_running};

/// A conversation on `work` that has had one reply.
fn conversation(home: &Home) -> Screen {
    let launch = home.join(".claude-switch/libexec/launch.exe");
    let screen = home.command(launch).args(["--account", "work", "--"]).screen();
    say(&screen, "quince");
    screen.wait_for("[work] heard: quince");
    home.wait_for_call(|call| call.hooks.iter().any(|hook| hook.event == "Stop"));
    screen
}

fn say(screen: &Screen, line: &str) {
    screen.wait_until("an empty prompt", |view| view.text().trim_end().ends_with('❯'));
    screen.send(format!("{line}\r"));
}

fn wait_for_resume(home: &Home) {
    home.wait_for_call(|call| {
        call.option("--resume").is_some() && call.hooks.iter().any(|it| it.event == "SessionStart")
    });
}

#[test]
fn a_conversation_moves_and_the_old_claude_ends() {
    let home = home!().set_up_unlinked();
    let screen = conversation(&home);
    let first = home.wait_for_call(|call| !call.hooks.is_empty());
    say(&screen, "/switch personal");
    wait_for_resume(&home);
    eventually("the first Claude has ended", || !is_running(first.pid));

    say(&screen, "again");
    screen.wait_for("[personal] heard: again");
    let [transcript] = &home.transcripts(".claude")[..] else { panic!("one conversation") };
    let transcript = home.read(transcript);
    assert!(transcript.contains("[work] heard") && transcript.contains("[personal] heard"));

    say(&screen, "@exit 3");
    assert_eq!(screen.wait_exit(), 3);
}

/// Windows cannot ask Claude to write out what it has, so ending it early would lose the reply.
#[test]
fn claude_is_not_ended_until_its_last_reply_is_on_disk() {
    let home = home!().set_up_unlinked();
    let screen = conversation(&home);
    let first = home.wait_for_call(|call| !call.hooks.is_empty());
    let path = home.transcripts(".claude").remove(0);
    let whole = home.read(&path);
    let lagging = whole.split_inclusive('\n').filter(|line| !line.contains("[work] heard"));
    home.write(&path, lagging.collect::<String>());

    say(&screen, "/switch personal");
    screen.wait_for("not on disk");
    assert!(is_running(first.pid));

    home.write(&path, whole);
    say(&screen, "/switch personal");
    wait_for_resume(&home);
}

/// Windows lets a running program be renamed, but not replaced.
#[test]
fn setup_replaces_the_binaries_under_a_running_launcher() {
    let home = home!().set_up_unlinked();
    let screen = conversation(&home);
    let upgraded = crate::upgrade::install_newer(&home);
    home.command(upgraded).args(["setup", "--yes", "--profile", &crate::profile(&home)]).run().ok();
    crate::upgrade::assert_installed(&home);
    say(&screen, "/switch personal");
    wait_for_resume(&home);
}

/// The launcher reads this file whenever it changes, so every test here depends on it.
#[test]
fn the_fake_waits_for_a_reader_of_its_status_file() {
    let home = home!().set_up_unlinked();
    let screen = conversation(&home);
    let (pid, dir) = (home.wait_for_call(|call| !call.hooks.is_empty()).pid, ".claude/sessions");
    let status = format!("{dir}/{pid}.json");
    eventually("the turn's end", || home.read(&status).contains("idle"));
    let reader = fs_err::File::open(home.join(status)).unwrap();
    say(&screen, "again");
    eventually("a new status, or the reply", || {
        home.join(dir).read_dir().unwrap().count() > 1 || screen.text().contains("heard: again")
    });
    drop(reader);
    screen.wait_for("[work] heard: again");
}

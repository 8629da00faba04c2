//! The steps of a conversation, watched on the screen alone: they must work when the state does not.

use fastrand::Rng;
use switch_testkit::{Home, Screen, eventually, is_soak, seed};

use crate::rig::start;

/// How much of something to try.
pub(crate) fn amount(quick: usize, full: usize) -> usize {
    if is_soak() { full } else { quick }
}

pub(crate) fn rng() -> Rng {
    Rng::with_seed(seed())
}

/// A launcher on `work`, whose conversation has begun with `hello`.
#[track_caller]
pub(crate) fn talking(home: &Home) -> Screen {
    let screen = start(home, "claude-work");
    say(&screen, "work", "hello");
    screen
}

#[track_caller]
pub(crate) fn say(screen: &Screen, account: &str, text: &str) {
    screen.wait_for_prompt();
    screen.type_line(text);
    screen.wait_for(&format!("[{account}] heard: {text}"));
    screen.wait_for_prompt();
}

/// Waits for the prompt of a Claude on `account`, which the terminal was not on before.
#[track_caller]
pub(crate) fn arrive(screen: &Screen, account: &str) {
    screen.wait_until(&format!("a prompt on {account}"), |view| {
        view.title().starts_with(&format!("{account}: ")) && view.at_prompt()
    });
}

#[track_caller]
pub(crate) fn switch(screen: &Screen, account: &str) {
    screen.type_line(&format!("/switch {account}"));
    arrive(screen, account);
}

/// Switches to `personal`, and finds there the conversation that [`talking`] began.
#[track_caller]
pub(crate) fn assert_switches(screen: &Screen) {
    switch(screen, "personal");
    screen.wait_for("[work] heard: hello");
    say(screen, "personal", "again");
}

#[track_caller]
pub(crate) fn leave(screen: &Screen) {
    screen.wait_for_prompt();
    screen.type_line("/exit");
    assert_ends(screen, 0);
}

/// The launcher exits with `code`, and leaves no process and a terminal that a shell can use.
#[track_caller]
pub(crate) fn assert_ends(screen: &Screen, code: i32) {
    assert_eq!(screen.wait_exit(), code, "{screen:?}");
    eventually("every process of the terminal has ended", || screen.processes().is_empty());
    assert_eq!(Vec::from_iter(screen.view(|view| view.modes())), [""; 0]);
    assert!(!screen.is_raw());
}

/// The names of the launchers' files. Saved drafts are the user's.
pub(crate) fn launcher_files(home: &Home) -> Vec<String> {
    let files = home.join(".claude-switch/requests").read_dir_utf8().into_iter().flatten();
    let names = files.flatten().map(|file| file.file_name().to_owned());
    names.filter(|name| !name.ends_with(".draft.md")).collect()
}

/// Whether the tests run as root, whom no file's mode binds.
pub(crate) fn is_root(home: &Home) -> bool {
    std::os::unix::fs::MetadataExt::uid(&home.path().metadata().unwrap()) == 0
}

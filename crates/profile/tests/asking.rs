//! Asking a shell whose profile misbehaves.
#![cfg(test)]
#![cfg(unix)]

use std::time::Duration;

use switch_profile::Shell;
use switch_profile::ask::{Answer, Mode, NoAnswer, ask};
use switch_testkit::{DEADLINE, Home, eventually};

fn ask_bash(home: &Home, profile: &[u8], deadline: Duration) -> Result<Answer, NoAnswer> {
    let profile = home.write(".bashrc", profile);
    ask(Shell::Bash, &profile, Mode::Interactive, &home.vars().iter().collect(), deadline)
}

#[test]
fn a_profile_that_never_ends_is_killed_at_the_deadline() {
    let home = Home::bare();
    let answer = ask_bash(&home, b"tail -f /dev/null", Duration::from_millis(300));
    assert!(matches!(answer, Err(NoAnswer::TimedOut)), "{answer:?}");
    eventually("the shell and its child have gone", || home.processes().is_empty());
}

#[test]
fn noise_and_a_job_that_keeps_the_output_open_do_not_spoil_the_answer() {
    let home = Home::bare();
    let profile =
        b"printf 'caf\xe9\\0'; tail -f /dev/null & alias claude='KEY=hunter2 claude' claudette=x";
    let answer = ask_bash(&home, profile, DEADLINE).unwrap();
    assert_eq!(format!("{:?}", answer.definitions), "[alias claude]");
    assert!(answer.definitions[0].calls_claude());
}

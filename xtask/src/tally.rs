//! Counting the tests of a run. The test harness has no word for one that finds out that it cannot
//! run, so the test kit makes that a failure, with a line by which it is told from the others here.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

#[derive(Debug, Default, PartialEq, Eq)]
struct Tally {
    /// The test binaries that have begun, and those that have said how they ended.
    begun: usize,
    ended: usize,
    passed: usize,
    /// With the skipped ones.
    failed: usize,
    skipped: Vec<String>,
}

impl Tally {
    fn read(&mut self, line: &str) {
        if let Some(test) = line.strip_prefix("SKIPPED ") {
            self.skipped.push(test.to_owned());
        } else if let Some(result) = line.strip_prefix("test result: ") {
            let words: Vec<_> = result.split([' ', ';']).collect();
            let count = |what| words.windows(2).find(|it| it[1] == what)?[0].parse().ok();
            self.ended += 1;
            self.passed += count("passed").unwrap_or(0);
            self.failed += count("failed").unwrap_or(0);
        } else if line.starts_with("running ") && line.trim_end_matches('s').ends_with(" test") {
            self.begun += 1;
        }
    }

    /// Whether skipped tests alone account for cargo's having failed.
    fn has_only_skips(&self) -> bool {
        self.failed > 0 && self.failed == self.skipped.len() && self.begun == self.ended
    }
}

/// Runs `cargo test --no-fail-fast`, and says how many tests passed and which were skipped.
pub(crate) fn run(test: &mut Command) -> Result<()> {
    let mut child = test.stdout(Stdio::piped()).spawn()?;
    let mut tally = Tally::default();
    for line in BufReader::new(child.stdout.take().context("no output")?).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim_end().to_owned();
        println!("{line}");
        tally.read(&line);
    }
    let is_fine = child.wait()?.success() || tally.has_only_skips();
    let Tally { passed, failed, skipped, .. } = tally;
    for test in &skipped {
        println!("skipped: {test}");
    }
    let failed = failed.saturating_sub(skipped.len());
    println!("In all {passed} passed, {failed} failed and {} were skipped.", skipped.len());
    ensure!(is_fine, "the tests failed");
    Ok(())
}

#[test]
fn a_skip_is_no_pass_and_hides_no_failure_or_crash() {
    let tally = |output: &str| {
        let mut tally = Tally::default();
        output.lines().for_each(|line| tally.read(line));
        tally
    };
    let skip =
        "running 3 tests\nSKIPPED a: no zsh\ntest result: FAILED. 2 passed; 1 failed; 0 ignored\n";
    let failure = "running 1 test\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n";
    assert_eq!((tally(skip).passed, tally(skip).has_only_skips()), (2, true));
    for output in [&format!("{skip}{failure}"), &format!("{skip}running 1 test\n"), ""] {
        assert!(!tally(output).has_only_skips(), "{output}");
    }
}

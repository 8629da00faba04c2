//! A move must make no difference. Each script runs on the real Claude Code with no switchctl, and
//! again under the launcher with a move put in, and all that the two runs did is compared.
//!
//! The tests try a few moves, and the soak tries them all. `SWITCHCTL_CASES=TEXT,TEXT` tries those
//! whose name has one of these texts.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod case;
mod coverage;
mod differences;
mod hosts;
mod lived_in;
mod model;
mod record;
mod script;
mod scripts;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};

use switch_testkit::{CLAUDE_VERSION, is_soak, real_version, seed, tool};
use test_case::test_case;

use crate::case::Case;
use crate::hosts::Host::{self, Print, Sdk, Terminal};
use crate::script::Script;

/// How many of a host's scripts get a move outside the soak.
const FEW: usize = 3;

/// Each script of `host`, with all its moves and their names.
fn matrix(host: Host) -> Vec<(Script, Vec<(String, Case)>)> {
    let scripts = scripts::all().into_iter().filter(|(_, hosts)| hosts.contains(&host));
    let with_cases = |(script, _): (Script, _)| {
        let named = |case| (format!("{}-{host:?}-{case}", script.name).to_lowercase(), case);
        let cases = Case::all(&script, host).into_iter().map(named).collect();
        (script, cases)
    };
    scripts.map(with_cases).collect()
}

/// Runs each script that has a move, and fails if any of them makes a difference.
fn compare(host: Host, matrix: &[(Script, Vec<(String, Case)>)]) {
    let mut failed = Vec::new();
    for (script, cases) in matrix.iter().filter(|(_, cases)| !cases.is_empty()) {
        let direct = hosts::run(script, host, None);
        coverage::assert_reached(script, host, &direct);
        for (name, case) in cases {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let left = differences::unaccounted(&direct, &hosts::run(script, host, Some(case)));
                assert!(left.is_empty(), "{}", left.join("\n"));
            }));
            println!("{name}: {}", if outcome.is_ok() { "same" } else { "DIFFERS" });
            if outcome.is_err() {
                failed.push(name);
            }
        }
    }
    assert!(failed.is_empty(), "these moves made a difference: {failed:?}");
}

#[test_case(Terminal)]
#[test_case(Print)]
#[test_case(Sdk)]
fn a_move_makes_no_difference(host: Host) {
    let Some(_) = tool("claude") else { return };
    let mut matrix = matrix(host);
    let count = |matrix: &[(_, Vec<_>)]| matrix.iter().map(|it| it.1.len()).sum::<usize>();
    let total = count(&matrix);
    let mut random = fastrand::Rng::with_seed(seed());
    random.shuffle(&mut matrix);
    let wanted = std::env::var("SWITCHCTL_CASES").ok();
    for (number, (_, cases)) in matrix.iter_mut().enumerate() {
        random.shuffle(cases);
        if let Some(wanted) = &wanted {
            cases.retain(|(name, _)| wanted.split(',').any(|text| name.contains(text)));
        } else if !is_soak() {
            // Another version may differ in any script.
            cases.truncate(usize::from(number < FEW || real_version() != CLAUDE_VERSION));
        }
    }
    println!("{host:?}: {} of {total} moves", count(&matrix));
    compare(host, &matrix);
}

#[test_case(Terminal, "forked-terminal-switch-before-1-config"; "a worktree with no shared history")]
#[test_case(Terminal, "options-terminal-limit-at-use-0-config"; "the trust in an added folder")]
#[test_case(Terminal, "commands-terminal-switch-during-stop-0-all"; "no news that kept commands died")]
#[test_case(Terminal, "modes-terminal-switch-during-act-1-all"; "a transcript that a tool is moving")]
#[test_case(Sdk, "rewinding-sdk-limit-at-spoil-1-all"; "a rewind past the turn that was carried on")]
#[test_case(Sdk, "waking-sdk-switch-before-1-all"; "the next round of a loop")]
#[test_case(Print, "modes-print-limit-at-everything-5-config"; "the worktree of a script")]
#[test_case(Print, "files-print-limit-at-everything-4-all"; "what a hook has allowed a script")]
#[test_case(Sdk, "forked-sdk-switch-before-0-config"; "a fork before its first turn")]
#[test_case(Sdk, "modes-sdk-limit-at-think-1-all"; "a plan that has yet to be written")]
#[test_case(Sdk, "requests-sdk-limit-at-second-3-all"; "a registered repository")]
#[test_case(Sdk, "storing-sdk-switch-before-1-all"; "settings that come over the pipe")]
fn a_move_keeps(host: Host, name: &str) {
    let mut matrix = matrix(host);
    matrix.iter_mut().for_each(|(_, cases)| cases.retain(|(it, _)| it == name));
    assert!(matrix.iter().any(|(_, cases)| !cases.is_empty()), "there is no {name}");
    compare(host, &matrix);
}

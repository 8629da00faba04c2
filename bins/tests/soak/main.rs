//! The launcher under long use and under faults. `cargo xtask soak` runs these at full length.
//!
//! `docs/reliability.md` lists every fault, with those that `launcher` and `switch-terminal` test.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod billing;
mod churn;
mod claude;
mod clock;
mod footprint;
#[path = "../launcher/job_rig.rs"]
#[allow(dead_code, reason = "the launcher's tests use the rest")]
mod job_rig;
mod jobs;
mod killed;
mod places;
#[path = "../launcher/rig.rs"]
#[allow(dead_code, reason = "the launcher's tests use the rest")]
mod rig;
mod server;
mod socket;
mod steps;
mod words;

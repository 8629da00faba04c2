//! The commands that add, sign in, change, choose and remove accounts.

#![cfg(test)]

// The others need links and `sh`, which wine does not have.
mod portable;

#[cfg(unix)]
mod add;
#[cfg(unix)]
mod billed;
#[cfg(unix)]
mod bind;
#[cfg(unix)]
mod catch_up;
#[cfg(unix)]
mod copies;
#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod history;
#[cfg(unix)]
mod leaks;
#[cfg(unix)]
mod lifecycle;
#[cfg(unix)]
mod login;
#[cfg(unix)]
mod manage;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(unix)]
mod parity;
#[cfg(unix)]
mod piped;
#[cfg(unix)]
mod pools;
#[cfg(unix)]
mod remove;
#[cfg(unix)]
mod restrictions;
#[cfg(unix)]
mod share;
#[cfg(unix)]
mod slash;
#[cfg(unix)]
mod starts;
#[cfg(unix)]
mod support;
#[cfg(unix)]
mod twins;

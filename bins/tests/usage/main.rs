//! Usage figures: the statusline, warnings, polls, `list`, `status` and `config`.

#![cfg(test)]

mod config;
#[cfg(unix)]
mod earlier;
#[cfg(unix)]
mod example;
#[cfg(unix)]
mod figures;
mod forecast;
mod list;
#[cfg(unix)]
mod moves;
#[cfg(unix)]
mod plans;
mod polling;
mod rig;
mod statusline;
mod warnings;

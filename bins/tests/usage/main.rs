//! Usage figures: the statusline, warnings, polls, `list`, `status` and `config`.

#![cfg(test)]

mod config;
#[cfg(unix)]
mod earlier;
#[cfg(unix)]
mod example;
mod forecast;
mod list;
mod polling;
#[cfg(unix)]
mod real;
mod rig;
mod statusline;
mod warnings;

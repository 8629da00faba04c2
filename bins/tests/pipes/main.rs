//! The launcher with no terminal: `claude -p`, programs that speak `stream-json`, and real clients.
#![cfg(test)]
#![cfg(unix)]

mod clients;
mod passing;
mod print;
mod restrictions;
mod rig;
mod stream;

//! The launcher with no terminal: `claude -p`, programs that speak `stream-json`, and real clients.
#![cfg(test)]
#![cfg(unix)]

mod background;
mod ceilings;
mod clients;
mod hooks;
mod output;
mod passing;
mod print;
mod restrictions;
mod rig;
mod spares;
mod spending;
mod stores;
mod stream;

//! The launcher with no terminal: `claude -p`, programs that speak `stream-json`, and real clients.
#![cfg(test)]
#![cfg(unix)]

mod clients_real;
mod passing;
mod print_real;
mod restrictions_real;
mod rig;
mod stream_real;

//! The launcher from end to end: starting Claude, `/switch`, and both managers.
#![cfg(test)]
#![cfg(unix)]

mod auto;
mod auto_real;
mod background_commands;
mod carrying_real;
mod context_real;
mod drafts_real;
mod following_real;
mod limits_real;
mod mod_checks_real;
mod mod_real;
mod rig;
mod room;
mod room_real;
mod safety;
mod starting;
mod switching;
mod switching_real;
mod terminals;

//! The launcher from end to end: starting Claude, `/switch`, and both managers.
#![cfg(test)]
#![cfg(unix)]

mod agents;
mod auto;
mod auto_rules;
mod background_commands;
mod carrying;
mod choices;
mod compactions;
mod drafts;
mod draining;
mod handoffs;
mod job_keeps;
mod job_moves;
mod job_rig;
mod jobs;
mod limits;
mod mod_source;
mod paid_requests;
mod prices;
mod rig;
mod room;
mod safety;
mod slash_and_picker;
mod spending;
mod starting;
mod surroundings;
mod switch_failures;
mod switching;
mod terminals;

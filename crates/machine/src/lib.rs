//! Every decision about a conversation: when it moves, where to, and when it is handed off.
//!
//! ```text
//! Claude <-> host <-> Observation -> Machine -> Command -> host, jobs
//!                                            -> Notice  -> log, title, statusline, `watch`
//! ```
//!
//! The machine does no I/O and reads no clock. It knows no key, hook, terminal or socket: a host
//! turns those into [`Observation`]s, and says what it is able to do in [`Abilities`].
//!
//! This crate is internal. A type here is stable only where the API of another crate exposes it.

mod abilities;
mod auto;
mod budget;
mod checkpoints;
mod command;
mod drain;
mod handoff;
mod input;
mod limit;
mod machine;
mod notice;
mod observation;
mod refusal;
mod requests;
mod restore;
mod running;
mod status;
mod step;
mod switch;
pub mod target;
mod turn;
mod values;
mod watch;

pub use abilities::Abilities;
pub use auto::Terms;
pub use command::{Answer, Command, GoOn, Obeyed, PreflightRequest, RuleInput, Start};
pub use machine::Machine;
pub use notice::{Notice, StopReason};
pub use observation::{
    Activity, Checkpoint, ContextSize, InputBox, Observation, Order, Queue, Snapshot, Source, Tasks,
};
pub use refusal::Refusal;
pub use status::{AutoStatus, Doing, HandoffStatus, Status};
pub use step::Output;
pub use switch::{SignIn, Switch};
pub use values::{
    Brief, CallOff, Cause, Caveat, HandoffFailure, Inability, JobId, Line, MOST_HANDOFF_FAILURES,
    Move, NoHandoff, Obstacle, RequestId, Resume, RollbackReason,
};

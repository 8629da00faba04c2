//! The one place where the machine's notices, answers and status become English.
//!
//! Every text is safe to print. This crate is internal.

mod answer;
mod moves;
mod notice;
mod status;

pub use answer::{refusal, waiting_for};
pub use moves::{arrival, caveats, headline, warning};
pub use notice::{is_alert, notice};
pub use status::{doing, handoff_mark, marks, moves_mark, pause};

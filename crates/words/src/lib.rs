//! The one place where the machine's notices, answers and status become English.
//!
//! Every text is safe to print. This crate is internal.

mod answer;
mod moves;
mod notice;
mod refusal;
mod status;

pub use answer::waiting_for;
pub use moves::{arrival, caveats, headline, warning};
pub use notice::{is_alert, notice};
pub use refusal::{question, refusal};
pub use status::{doing, handoff_mark, marks, moves_mark, pause};

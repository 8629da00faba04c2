//! The `stream-json` protocol: a line of JSON for each frame, between Claude and its client.
//!
//! The protocol is undocumented and changes, so a line that is not understood is `Other`, never an
//! error, and an edit leaves every field that it does not name as it was.

mod claim;
mod from_claude;
mod from_client;
pub mod lines;
mod object;
mod permissions;
mod render;
mod setting;
mod store;
mod tally;
pub mod write;

pub use claim::{Claim, SPARE};
pub use from_claude::{Figures, FromClaude, Outcome, Stage};
pub use from_client::{Command, FromClient};
pub use object::{
    as_failure, totals, with_flag, with_last_seen, with_messages, with_request_id, with_settings,
    with_uuid, without_plugin,
};
pub use permissions::{SessionPermissions, Unrepeatable};
pub use render::Renderer;
pub use setting::Setting;
pub use store::{taken_from_store, with_mirror_in};
pub use tally::{Tally, with_result_index, with_turn_limit};

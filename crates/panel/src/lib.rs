//! Internal to switchctl: the interactive view.
//!
//! The panel knows nothing of files or of Claude. It shows a [`Snapshot`], and turns keys into an
//! [`Intent`] that its [`Host`] carries out, or into [`Foreground`] work that needs the terminal.
//! `model` and `view` are pure; `panel` is the loop, and `screen` the terminal.

mod intent;
mod model;
mod page;
mod panel;
mod screen;
mod snapshot;
#[cfg(test)]
mod tests;
mod view;

pub use intent::{Foreground, Host, Intent, Outcome, Response};
pub use page::{Ink, Page, Piece};
pub use panel::Panel;
pub use snapshot::{Account, Limit, Login, Snapshot, Terminal};
pub use view::text::{clip, clip_start};

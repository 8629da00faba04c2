//! Internal to switchctl: the interactive view.
//!
//! The panel knows nothing of files or of Claude. It shows a [`Snapshot`], and turns keys into an
//! [`Intent`] that its [`Host`] carries out, or into [`Foreground`] work that needs the terminal.
//! `model` and `view` are pure; `panel` is the loop, and `screen` the terminal.

mod intent;
mod model;
mod panel;
mod screen;
mod snapshot;
#[cfg(test)]
mod tests;
mod view;

pub use intent::{Foreground, Host, Intent, Outcome, Response};
pub use panel::Panel;
pub use snapshot::{Account, Limit, Login, Snapshot, Terminal};

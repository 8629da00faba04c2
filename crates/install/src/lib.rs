//! What setup puts in shells, settings and the state dir, as steps of a plan.
//!
//! This crate is internal. Other programs install switchctl through `switch-accounts`.

pub mod commands;
pub mod entries;
pub mod manifest;
pub mod profiles;
pub mod programs;
pub mod python;
pub mod survey;
pub mod user_path;
pub mod vscode;
pub mod vscode_settings;
pub mod wrapper;

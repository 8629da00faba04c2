//! Asking Claude about accounts' logins and usage. No login is ever opened.
//!
//! This crate is internal. Other programs reach [`identity`] and [`poll`] through `switch-accounts`.

pub mod best;
mod credential;
pub mod gate;
pub mod identity;
pub mod owner;
pub mod parallel;
pub mod poll;
mod shared;
pub mod trust;

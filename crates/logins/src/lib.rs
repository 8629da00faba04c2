//! Signing accounts in, and asking Claude about their logins and usage. No login is ever opened.
//!
//! This crate is internal. Other programs reach [`identity`], [`login`] and [`poll`] through
//! `switch-accounts`.

pub mod best;
mod credential;
pub mod gate;
pub mod identity;
pub mod login;
pub mod poll;
pub mod trust;

//! What the statusline shows and what the guard answers.
//!
//! This crate is internal.

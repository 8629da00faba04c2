//! `warning`.

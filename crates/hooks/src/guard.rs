//! `guard`.

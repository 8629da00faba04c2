//! `share`.

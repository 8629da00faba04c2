//! `entries`.

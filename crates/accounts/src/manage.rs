//! `manage`.

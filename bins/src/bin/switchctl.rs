//! `switchctl`.
fn main() {}

//! `cc-guard`.
fn main() {}

//! `cc-statusline`.
fn main() {}

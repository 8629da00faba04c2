//! `launch`.
fn main() {}

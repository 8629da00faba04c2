//! Tests of the test kit itself, since every other test trusts it.

#![cfg(test)]

#[cfg(unix)]
mod fake;
mod home;
#[cfg(unix)]
mod mock;
#[cfg(unix)]
mod plans;
#[cfg(unix)]
mod screen;

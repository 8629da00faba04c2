//! The crate as its users meet it: an owner process on a real terminal, with real children.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod endings;
mod input;
mod job_control;
mod output;
mod owner;
mod rig;
mod starting;

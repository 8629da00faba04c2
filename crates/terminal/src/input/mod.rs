//! From the terminal to the child. Nothing here does I/O.

mod decoder;
mod gate;
mod keys;

pub(crate) use gate::Gate;

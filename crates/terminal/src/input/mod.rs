//! From the terminal to the child. Nothing here does I/O.

mod decoder;
mod gate;
mod keys;
#[cfg(test)]
mod tests;

pub(crate) use gate::Gate;

//! What the terminal host and the pipes host both do for the machine.

pub(crate) mod jobs;

//! What the terminal host and the pipes host both do for the machine.

pub(crate) mod answers;
pub(crate) mod jobs;
pub(crate) mod notices;
pub(crate) mod poll;
pub(crate) mod preflight;

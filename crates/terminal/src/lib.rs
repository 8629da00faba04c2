//! Host a program on a pseudo-terminal as if it had been started directly.

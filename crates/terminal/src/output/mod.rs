//! From the child to the terminal. Nothing here does I/O.

mod modes;
mod scanner;

pub(crate) use scanner::Scanner;

//! From the child to the terminal. Nothing here does I/O.

mod modes;
mod scanner;
#[cfg(test)]
mod tests;

pub(crate) use scanner::Scanner;

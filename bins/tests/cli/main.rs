//! What holds for every command: help, colour, pipes, exit codes and completions.

#![cfg(test)]

#[cfg(unix)]
mod completions;
mod help;
mod slash;
#[cfg(unix)]
mod streams;
#[cfg(unix)]
mod upgrade;
#[cfg(unix)]
mod watch;

//! What a move has to carry, held against the real Claude Code.
#![cfg(test)]
#![cfg(target_os = "linux")]

mod table;

//! The machine, judged from outside: by a simulated Claude and host that keep their own truth.

#![cfg(test)]

mod handoffs;
mod limits;
mod moves;
mod random;
mod simulation;
mod target;

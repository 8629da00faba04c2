//! The machine against a model of Claude, which checks every action as it is taken.

mod cases;
mod orders;
mod simulation;

//! Changes as a value that can be shown, confirmed and then applied.
//!
//! A command describes its work in a function that changes nothing. [`Plan`] runs
//! that function once to show the work, and again under the registry's lock to do it. So what is
//! shown and what is done come from the same code, and concurrent commands see each other's results.
//!
//! This crate is internal. Other programs reach [`Plan`] through `switch-accounts`.

mod builder;
mod error;
mod plan;
mod refusal;
mod step;

pub use builder::PlanBuilder;
pub use error::PlanError;
pub use plan::{Applied, Plan};
pub use refusal::Refusal;
pub use step::Change;

//! Choose, add, sign in and repair Claude Code accounts.
//!
//! To run a program on an account, [`choose`](choose::choose) one and build its
//! [`Environment`](environment::Environment):
//!
//! ```
//! use switch_accounts::choose::{Wanted, choose};
//! use switch_accounts::environment::Environment;
//! use switch_registry::{ConfigDir, Env, StateDir};
//!
//! # let home = tempfile::tempdir()?;
//! let env: Env = std::env::vars_os().collect();
//! # let env = Env::default().with("HOME", home.path()).with("USERPROFILE", home.path());
//! let state = StateDir::locate(&env)?;
//! # let name = "work".parse()?;
//! # state.update(|it| it.add(name, ConfigDir::Explicit("/accounts/work".into())).map(drop))?;
//! let registry = state.registry()?;
//! let choice = choose(&state, &env, &registry, Wanted::new(Some("work"), None, &[]))?;
//! let on_work = Environment::of_choice(&state, &env, &registry, &choice).env;
//! assert_eq!(on_work.text("CLAUDE_CONFIG_DIR"), Some("/accounts/work"));
//!
//! let mut host = std::process::Command::new("my-agent-host");
//! host.env_clear().envs(on_work.iter());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Whatever changes the user's files comes as a [`plan`], which can be shown before it is applied.
//! Nothing here prints, exits or reads the process's environment.

pub mod add;
pub mod choose;
pub mod doctor;
pub mod entries;
pub mod environment;
pub mod identity;
pub mod login;
pub mod manage;
pub mod migrate;
pub mod plan;
pub mod poll;
mod refusal;
pub mod remove;
pub mod setup;
pub mod share;
#[doc(hidden)]
pub mod trust;

pub use refusal::Refusal;

//! switchctl's state dir: the accounts that it knows, and the settings that people edit.
//!
//! Start from [`StateDir`]. Reading takes no lock; a change holds one from its read to its write,
//! so concurrent programs lose no update.
//!
//! ```
//! use switch_registry::{ConfigDir, Env, Error, StateDir};
//!
//! # let home = tempfile::tempdir()?;
//! let env: Env = std::env::vars_os().collect();
//! # let env = Env::default().with("HOME", home.path()).with("USERPROFILE", home.path());
//! let state = StateDir::locate(&env)?;
//! let name = "work".parse()?;
//! state.update(|registry| registry.add(name, ConfigDir::Default).map(drop))?;
//!
//! let registry = state.registry()?;
//! assert_eq!(registry.named("Work")?.colour.name(), "cyan");
//! assert!(matches!(registry.named("wrok"), Err(Error::UnknownAccount { .. })));
//! assert!(!state.config().auto.enabled);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To add an account that shares history and has the `/switch` skill, use `switch-accounts`.

mod account;
mod auto_rule;
pub mod config;
mod conversations;
mod error;
mod identity;
pub mod journal;
mod log;
mod login;
mod pool;
mod problem;
mod registry;
mod state_dir;
mod store;

pub use account::{Account, Basis, ShareLevel, Sharing};
pub use auto_rule::{AutoRule, Role};
pub use config::Config;
pub use conversations::Recipient;
pub use error::Error;
pub use identity::{Identity, Standing};
pub use login::Login;
pub use pool::Pool;
pub use registry::{Binding, Registry};
pub use state_dir::{NAMED_LAUNCHER, StateDir};
pub use store::RegistryLock;
pub use switch_types::{
    AccountId, AccountName, Amount, Colour, ConfigDir, Dollars, Env, Hint, Percent,
};

/// The keys of a stored object that this release does not know, kept for the release that does.
type UnknownKeys = serde_json::Map<String, serde_json::Value>;

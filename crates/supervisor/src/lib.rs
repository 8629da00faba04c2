//! Run Claude Code so that its conversation can move between accounts.
//!
//! [`Launch::run`] is all of the `claude` command that switchctl installs. It chooses the account
//! and starts Claude. If that opens a conversation in a terminal, it stays to answer `/switch` and
//! to run the usage and context managers. It stays too behind a program that speaks `stream-json`,
//! and for `claude -p` while the usage manager is on. Anything else is handed straight over.
//!
//! ```no_run
//! use switch_supervisor::Launch;
//!
//! let env = std::env::vars_os().collect();
//! let launch = Launch::new(["--permission-mode", "plan"]).on("work");
//! let code = launch.run(&env, |notice| eprintln!("{notice}"))?;
//! std::process::exit(code);
//! # Ok::<(), switch_supervisor::Error>(())
//! ```
//!
//! [`Launch::run_with_events`] also reports each [`Notice`], such as a switch or a pause.
//!
//! It needs `cc-guard`, `cc-statusline` and `switchctl`, either where `switchctl setup` put them or
//! beside the running program. It takes over the terminal and its signals, so run one at a time.

mod background;
mod checkpoints;
mod context;
mod drafts;
mod error;
mod host;
mod invocation;
mod jobs;
mod launch;
mod launcher;
mod paid_requests;
mod pipes;
mod review;
mod shell_folder;
mod spending;
mod target;
mod terminal;

pub use error::Error;
pub use invocation::own_env;
pub use launch::Launch;
pub use switch_machine::{
    CallOff, Cause, HandoffFailure, Notice, Obstacle, Refusal, RollbackReason, StopReason,
};
pub use switch_terminal::serve_as_first_process;
pub use switch_types::{Env, Hint};

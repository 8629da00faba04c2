//! Choose, add, sign in and repair Claude Code accounts.
//!
//! An account is a Claude Code config dir with a name and a login of its own. This crate is what
//! the `switchctl` commands are made of. It reads no environment but the [`Env`] that it is given,
//! and neither prints nor exits; only [`login::sign_in`] uses the terminal.
//!
//! | To | Use |
//! |---|---|
//! | Run a program on an account | [`choose`], then [`environment`] |
//! | Know who is signed in, and how much is used | [`identity`], [`poll`] |
//! | Sign in or out | [`login`] |
//! | Change the accounts | [`add`], [`share`], [`manage`], [`remove`] |
//! | Install, import or repair | [`setup`], [`migrate`], [`doctor`] |
//!
//! Whatever changes the user's files comes as a [`Plan`](plan::Plan), which can be shown before it
//! is applied. Each error knows its hint, through [`Hint`].
//!
//! This adds an account, binds a folder to it, and prepares a program to run on whichever account
//! `claude` would start on in that folder:
//!
//! ```
//! use switch_accounts::choose::{Rule, Wanted, choose};
//! use switch_accounts::environment::Environment;
//! use switch_accounts::{Env, StateDir, add, manage};
//!
//! # if cfg!(windows) { return Ok(()) } // Wine has no links.
//! # let scratch = tempfile::tempdir()?;
//! # let home = switch_files::resolve(camino::Utf8Path::from_path(scratch.path()).ok_or("not UTF-8")?)?;
//! let env: Env = std::env::vars_os().collect();
//! # let env = Env::default().with("HOME", &home);
//! let state = StateDir::locate(&env)?;
//! let project = state.home().join("acme");
//! # std::fs::create_dir(&project)?;
//! # let main = "main".parse()?;
//! # state.update(|it| it.add(main, switch_registry::ConfigDir::Default).map(drop))?;
//!
//! let plan = add::plan(&state, &env, add::Request::new("work".parse()?, project.clone()))?;
//! print!("{}", plan.preview());
//! plan.apply(|change| println!("{change}"))?;
//! manage::bind(&state, "work", ".".into(), &project)?.apply(|_| {})?;
//!
//! let registry = state.registry()?;
//! let choice = choose(&state, &env, &registry, Wanted::new(None, Some(&project), &[]))?;
//! assert_eq!(choice.rule, Rule::Bound(project));
//! let on_work = Environment::of_choice(&state, &env, &registry, &choice).env;
//! assert!(on_work.text("CLAUDE_CONFIG_DIR").is_some_and(|dir| dir.ends_with(".claude-work")));
//!
//! let mut host = std::process::Command::new("my-agent-host");
//! host.env_clear().envs(on_work.iter());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod add;
pub mod doctor;
mod free_name;
mod import;
mod in_use;
mod installation;
pub mod login;
pub mod manage;
pub mod migrate;
mod register;
pub mod remove;
pub mod setup;
pub mod share;

/// Changes as a value that can be shown, confirmed and then applied.
pub mod plan {
    pub use switch_plan::{Applied, Change, Plan, PlanError};
}

pub use switch_logins::{identity, poll};
pub use switch_plan::Refusal;
pub use switch_registry::{Env, Hint, StateDir};
pub use switch_select::{choose, environment};

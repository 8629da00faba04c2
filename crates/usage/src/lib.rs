//! How much of its limits each Claude Code account has used, and which account to use next.
//!
//! switchctl merges the figures from statuslines, from Claude's `get_usage` request and from limit
//! errors into one cache for each account.
//!
//! | To | Use |
//! |---|---|
//! | Read an account's figures | [`Usage`] |
//! | Pick an account for new work | [`most_room`] |
//! | Know whether a running conversation should move, as the usage manager does | [`decide`] |
//! | Get newer figures | `switch_accounts::poll`, when the [`Schedule`] allows it |
//!
//! Here a turn on `work` has just ended at its five-hour limit:
//!
//! ```
//! use jiff::Timestamp;
//! use switch_registry::{Env, StateDir};
//! use switch_usage::{Situation, Usage, Verdict, decide, most_room};
//!
//! # use switch_registry::{ConfigDir, Identity, Login};
//! # use switch_usage::{Limit, LimitKind, record_limit};
//! # let home = tempfile::tempdir()?;
//! let env: Env = std::env::vars_os().collect();
//! # let env = Env::default().with("HOME", home.path()).with("USERPROFILE", home.path());
//! let (state, now) = (StateDir::locate(&env)?, Timestamp::now());
//! # for name in ["work", "personal"] {
//! #     let login = Login::new(Some(format!("{name}@example.com")), None, None, None);
//! #     state.update(|registry| {
//! #         let account = registry.add(name.parse().unwrap(), ConfigDir::Explicit(name.into()))?;
//! #         account.owner = Some(login.clone());
//! #         state.save_identity(&account.id, &Identity::new(Some(login), now))
//! #     })?;
//! # }
//! let registry = state.registry()?;
//! let (work, personal) = (registry.named("work")?, registry.named("personal")?);
//! # record_limit(&state, &work.id, &Limit { kind: LimitKind::FiveHour, resets_at: None }, now)?;
//!
//! let session = Usage::load(&state, &work.id).five_hour(now).ok_or("never heard of")?;
//! assert_eq!(session.percent.to_string(), "100%");
//!
//! let room = most_room(&state, registry.accounts(), None, now).ok_or("all are spent")?;
//! assert_eq!(room.account.name, personal.name);
//!
//! let mut situation = Situation::load(&state, &registry, &work.id, now).ok_or("no account")?;
//! situation.at_limit = true;
//! situation.refreshed = true;
//! let decision = decide(&situation, &state.config().auto, now);
//! assert!(matches!(&decision.verdict, Verdict::Move { to, .. } if *to == personal.id));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here starts a process or asks the time of day. What these pages do not show is for
//! switchctl's own crates, and can change with any release.

mod cache;
mod record;
mod room;
mod rule;
mod schedule;
mod situation;
mod track;
mod usage;
mod window;

pub use room::{Room, most_room, most_room_beside};
pub use rule::{Decision, Urgency, Verdict, decide};
pub use schedule::Schedule;
pub use situation::Situation;
pub use usage::Usage;
pub use window::Window;
// Writing the cache takes Claude's own shapes, which change as Claude does.
#[doc(hidden)]
pub use {
    cache::forget,
    record::{
        claim_warning, imported, record_figures, record_limit, record_poll, record_report,
        start_afresh,
    },
    switch_claude::transcript::{Limit, LimitKind},
};

//! How much of its limits each Claude Code account has used, and which account to use next.
//!
//! Figures come from statuslines, from Claude's `get_usage` request and from limit errors, and are
//! merged into one cache for each account. [`Usage`] reads it. [`decide`] is the rule by which the
//! usage manager moves a conversation; it is a pure function of a [`Situation`].
//!
//! ```
//! use jiff::{SignedDuration, Timestamp};
//! use switch_registry::{ConfigDir, Env, Identity, Login, StateDir};
//! use switch_usage::{Limit, LimitKind, Situation, Usage, Verdict, decide, record_limit};
//!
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
//!
//! // A turn on `work` has ended at its five-hour limit.
//! let resets_at = Some(now + SignedDuration::from_hours(2));
//! record_limit(&state, &work.id, &Limit { kind: LimitKind::FiveHour, resets_at }, now)?;
//! assert!(Usage::load(&state, &work.id).is_spent(now));
//!
//! let mut situation = Situation::load(&state, &registry, &work.id, now).ok_or("no account")?;
//! situation.at_limit = true;
//! situation.refreshed = true;
//! let decision = decide(&situation, &state.config().auto, now);
//! assert!(matches!(&decision.verdict, Verdict::Move { to, .. } if *to == personal.id));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here starts a process or reads the clock. `switch_accounts::poll` asks Claude.

mod cache;
mod record;
mod room;
mod rule;
mod schedule;
mod situation;
mod track;
mod usage;
mod window;

pub use cache::forget;
pub use record::{claim_warning, imported, record_limit, record_poll, record_report, start_afresh};
pub use room::{Room, most_room, most_room_beside};
pub use rule::{Decision, Urgency, Verdict, decide};
pub use schedule::Schedule;
pub use situation::Situation;
pub use switch_claude::transcript::{Limit, LimitKind};
pub use usage::Usage;
pub use window::Window;

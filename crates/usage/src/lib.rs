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
//! | Pick the account for a new conversation, as it does | [`best`] |
//! | Count the conversations on each account first | [`Crowd`] |
//! | Know when a limit runs out | [`Usage::forecast`], [`pool_runs_out_at`] |
//! | Get newer figures | `switch_accounts::poll`, when the [`Schedule`] allows it |
//! | Add what Claude has told you to the cache | [`record_report`], [`record_poll`], [`record_limit`] |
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
//! The rule needs no state dir. Here it is given plain values:
//!
//! ```
//! use jiff::Timestamp;
//! use switch_registry::{Config, ConfigDir, Login, Percent, Registry, Standing};
//! use switch_usage::{Candidate, LimitKind, Situation, Urgency, Usage, Verdict, Window, decide};
//!
//! let (mut registry, now) = (Registry::default(), Timestamp::now());
//! let mut candidate = |name: &str, used| -> Result<_, Box<dyn std::error::Error>> {
//!     let account = registry.add(name.parse()?, ConfigDir::Explicit(name.into()))?;
//!     account.owner = Some(Login::new(Some(format!("{name}@example.com")), None, None, None));
//!     let window = Window::new(Percent::whole(used), None);
//!     let usage = Usage::default().with(&LimitKind::FiveHour, window, now);
//!     Ok(Candidate::new(account.clone(), Standing::SignedIn, usage))
//! };
//! let (work, personal) = (candidate("work", 93)?, candidate("personal", 20)?);
//!
//! let to = personal.account.id.clone();
//! let decision = decide(&Situation::new(work, vec![personal]), &Config::default().auto, now);
//! assert_eq!(decision.verdict, Verdict::Move { to, urgency: Urgency::Threshold });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing here starts a process or asks the time of day. The `record_` functions take Claude's own
//! shapes, which gain fields as Claude does: deserialize them from its JSON.

mod billing;
mod budget;
mod cache;
mod crowd;
mod dollars;
mod forecast;
mod history;
mod marks;
mod rate;
mod record;
mod room;
mod rule;
mod schedule;
mod situation;
mod track;
mod usage;
mod window;

pub use billing::is_fable;
pub use budget::Budget;
pub use cache::{forget, record_rates};
pub use crowd::Crowd;
pub use forecast::{Basis, Forecast, pool_runs_out_at};
pub use marks::Mark;
pub use rate::Rate;
pub use record::{
    LastReply, add_dollars, claim_warning, imported, raise_dollars, record_figures, record_limit,
    record_model_figure, record_poll, record_report, start_afresh,
};
pub use room::{Room, most_room, most_room_beside};
pub use rule::{Decision, ModelChange, Urgency, Verdict, best, decide};
pub use schedule::Schedule;
pub use situation::{Candidate, Resend, Situation};
pub use switch_claude::transcript::{Limit, LimitKind};
pub use usage::Usage;
pub use window::Window;

//! What Claude Code accounts have used: tokens, dollars and shares of a weekly limit, by account,
//! project, conversation, model and day.
//!
//! The [`Ledger`] counts each request in Claude's transcripts once, for the account that sent it,
//! and keeps the counts after Claude has deleted the transcripts. It keeps no message's text.
//!
//! | To | Use |
//! |---|---|
//! | Count what is new | [`Ledger::update`], or [`Ledger::update_conversation`] for one alone |
//! | Add it up | [`Ledger::report`] |
//! | Know what one conversation, or one account today, has used | [`Ledger::conversation_since`], [`Ledger::account_today`] |
//! | Search titles and prompts | [`Ledger::find`] |
//!
//! ```
//! use jiff::Timestamp;
//! use switch_registry::{Env, StateDir};
//! use switch_report::{Key, Ledger, Query};
//!
//! # let home = tempfile::tempdir()?;
//! let env: Env = std::env::vars_os().collect();
//! # let env = Env::default().with("HOME", home.path()).with("USERPROFILE", home.path());
//! # let folder = home.path().join(".claude/projects/-src-acme");
//! # fs_err::create_dir_all(&folder)?;
//! # fs_err::write(folder.join("c.jsonl"), r#"{"type":"assistant","timestamp":"2026-11-01T09:00:00Z","cwd":"/src/acme","message":{"id":"m","model":"opus","usage":{"output_tokens":7}}}"#)?;
//! let ledger = Ledger::open(&StateDir::locate(&env)?)?;
//! ledger.update(|_| {})?;
//!
//! let report = ledger.report(&Query::new(Timestamp::UNIX_EPOCH..Timestamp::now()).by(&[Key::Project]))?;
//! let largest = &report.tables[0][0];
//! assert_eq!(largest.project.as_deref(), Some("/src/acme".into()));
//! assert_eq!((largest.figures.requests, largest.figures.output_tokens), (1, 7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod charges;
mod error;
mod find;
mod forget;
mod ledger;
mod managers;
mod prices;
mod query;
mod runs;
mod scan;
mod seats;
mod senders;
mod shares;
mod solve;
mod store;
mod tally;
mod threads;
mod update;

pub use error::Error;
pub use find::Hit;
pub use ledger::{Ledger, count_billed};
pub use managers::Managers;
pub use query::{Conversation, Figures, Key, Query, Report, Row};
pub use seats::Sender;
pub use update::Progress;

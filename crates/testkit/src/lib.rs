//! What switchctl's tests stand on: scratch homes, a fake `claude`, a mock API for the real one,
//! and a terminal to run them in. Internal, and never published.
//!
//! Everything here panics when it cannot do its job, with what the test needs to see. Nothing
//! sleeps for effect: each wait ends on its event or at [`DEADLINE`].
//!
//! # A command
//!
//! In `bins/tests`, [`home!`] gives a [`Home`] with our binaries and the fake `claude` on its PATH.
//! `home!(awkward)` has spaces, quotes and accents in its path, and `home!(long)` is too long for a
//! socket name. Paths given to a `Home` are relative to it. An [`Output`] displays as its code,
//! stdout and stderr with paths, ids, pids and times normalised, ready for `insta`.
//!
//! ```no_run
//! # let home = switch_testkit::Home::bare();
//! use switch_testkit::Login;
//!
//! home.sign_in(".claude", "work");
//! home.sign_in(".claude-acme", Login::new("acme").org("Acme").plan("team"));
//! let before = home.tree();
//! let plan = home.switchctl(["setup", "--dry-run"]).ok().to_string();
//! home.assert_unchanged(&before);
//! home.command("switchctl").arg("list").env("NO_COLOR", "1").stdin("").run().ok();
//! ```
//!
//! Most tests begin with `home!().set_up(&["personal"])`: see [`Home::set_up`].
//!
//! # The fake `claude`
//!
//! ```
//! # #[cfg(unix)] {
//! # let home = switch_testkit::Home::bare();
//! home.sign_in(".claude", "work");
//! let screen = home.command("claude").screen();
//! screen.wait_for_prompt();
//! screen.type_line("hello");
//! screen.wait_for("[work] heard: hello");
//! home.fake(".claude", |fake| fake.usage.reject = Some("five_hour".into()));
//! screen.type_line("more");
//! screen.wait_for("You've hit your 5-hour limit");
//! # }
//! ```
//!
//! Cargo builds it on first use. It runs the hooks and statusline of its settings, keeps a
//! transcript and a session file, resumes, and answers `--version`, `auth` and `get_usage`. To sign
//! in, paste [`Login::code`] or a bare name. With `-p`, a pipe or another subcommand it prints
//! `{"account", "args", "cwd", "env", "pid", "stdin"}`. [`Home::calls`] lists every run, with the
//! hooks that it ran. [`Fake`] sets its behaviour per config dir, and so do these lines:
//!
//! | Line | Effect |
//! |---|---|
//! | `/clear`, `/compact`, `/color C`, `/model M`, `/effort E`, `/exit` | As in Claude Code. Any other command needs a skill. |
//! | `@run COMMAND` | A Bash tool call, then PostToolBatch |
//! | `@hold` | Busy until Enter ends the turn or Esc interrupts it |
//! | `@limit [CLAIM]` | A limit. All but `five_hour` open a menu, which prints `limit menu answered` on Enter or a digit. |
//! | `@429`, `@auth-fail` | A temporary 429; a dead login |
//! | `@mode MODE`, `@title TEXT` | Sets the permission mode; the tab title |
//! | `@exit CODE` | Exits in good order. As an argument it sets the code of `-p`. |
//! | `@flood [BYTES]` | Prints that much and `flood over`, or for ever |
//! | `@ignore-sigterm`, `@stop-reading` | Prints `ignoring SIGTERM`; `not reading` |
//! | `@die-mid-escape` | Is killed inside an escape sequence, with all its modes on |
//!
//! # The real Claude Code
//!
//! [`Home::with_real_claude`] puts the pinned Claude Code on PATH and points it at a [`Mock`], which
//! answers `[NAME] heard: TEXT` as the fake does.
//!
//! ```no_run
//! # let home = switch_testkit::Home::bare();
//! let Some(home) = home.with_real_claude() else { return };
//! home.sign_in(".claude", "work");
//! home.trust(".claude", home.project());
//! home.mock().account("work", |account| account.usage.five_hour = Some(91.0));
//! let screen = home.command("claude").screen();
//! screen.wait_for_prompt();
//! screen.type_line(r#"@tool Bash {"command": "echo hi"}"#);
//! screen.wait_for("[work] tool finished");
//! home.mock().wait_for_request(|request| request.is_turn() && request.mentions("echo hi"));
//! ```
//!
//! `cargo xtask contract` takes every test that asks for the real Claude Code before it starts any
//! other program, so ask first.
//!
//! # Plans
//!
//! An account's figures stay as a test sets them, until it [subscribes](Account::subscribe) to a
//! [`Plan`]. Then they move with its tokens, by [`Weights`] that only the test knows.
//!
//! ```no_run
//! # let Some(home) = switch_testkit::Home::bare().with_real_claude() else { return };
//! use switch_testkit::Plan;
//!
//! home.mock().account("work", |account| {
//!     account.subscribe(Plan { session: Some(200_000.0), ..Plan::max() });
//!     account.extra_usage = true;
//! });
//! home.command("claude").args(["-p", "hello"]).run().ok();
//! assert!(home.mock().billed().is_empty());
//! ```
//!
//! | On a plan | See |
//! |---|---|
//! | Each account has a prompt cache, which is read and written where Claude marks it | [`Account::charges`] |
//! | A session starts at its first use, and Ultra has none | [`Account::pass`], [`Plan::ultra`] |
//! | At 100% a request is refused, unless it wraps up a turn or there are credits | [`Plan::wrap_up`], [`Account::extra_usage`] |
//! | Credits also pay for fast mode, and for Fable on Pro | [`Mock::billed`] |
//! | A limit can be lifted early | [`Account::reset_early`] |
//! | A refresh token works once | [`Login::expired`] |
//!
//! What Claude calls the subscription is the login's: `Login::new("small").plan("pro")`.
//!
//! # Tools
//!
//! [`tool`] finds shells and the like. They and Claude Code are looked for in `$SWITCHCTL_TOOLS`,
//! else `target/tools`, where `cargo xtask test` puts Claude Code. Several checkouts can share one
//! such dir. A missing tool ends the test with [`skip`], or as a failure when `CI=true`.
//!
//! A login shell's `/etc/profile` replaces PATH with the machine's own, so a test that runs `claude`
//! in one sets PATH again first.

mod command;
mod contract;
pub mod fake;
mod home;
#[cfg(unix)]
pub mod load;
mod mock;
mod output;
mod process;
mod screen;
mod soak;
mod tools;
pub mod transcript;
mod tree;
mod wait;

pub use command::Cmd;
pub use contract::real_version;
pub use fake::{CLAUDE_VERSION, Call, Fake, HookRun, Login, Usage, epoch, now, project_name};
pub use home::{Home, Place};
pub use mock::{Account, Charge, Gate, Mock, Payer, Plan, Reply, Request, Tokens, Weights};
pub use output::Output;
pub use process::{is_running, signal};
pub use screen::{Screen, View, key};
pub use soak::{is_soak, seed};
pub use sysinfo::Signal;
pub use tools::{build, client, fake_claude, is_wine, skip, tool};
pub use tree::{Entry, Tree};
pub use vt100::Color;
pub use wait::{DEADLINE, eventually};

/// A [`Home`] with the binaries of the package under test: `home!()`, `home!(awkward)` or
/// `home!(long)`.
#[macro_export]
macro_rules! home {
    () => { $crate::home!(@ Plain) };
    (awkward) => { $crate::home!(@ Awkward) };
    (long) => { $crate::home!(@ Long) };
    (@ $place:ident) => {
        $crate::Home::new(
            ::std::path::Path::new(env!("CARGO_BIN_EXE_switchctl")).parent(),
            $crate::Place::$place,
        )
    };
}

/// Unwraps with the error's own words, at the test's line.
trait Must<T> {
    fn must(self) -> T;
}

impl<T, E: std::fmt::Display> Must<T> for Result<T, E> {
    #[track_caller]
    fn must(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{error:#}"),
        }
    }
}

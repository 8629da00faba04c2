//! A scratch home of some size, with launchers running in it.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use camino::Utf8PathBuf;
use serde_json::json;
use switch_testkit::{Call, Home, Mock, Place, Screen};

use crate::{Result, wear};

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(crate) name: &'static str,
    pub(crate) accounts: usize,
    terminals: usize,
    conversations: usize,
    transcript_mb: usize,
    state_file_mb: usize,
    /// How many times the usual [`wear`] it has.
    wear: usize,
}

pub(crate) const USUAL: Size = Size {
    name: "usual",
    accounts: 8,
    terminals: 1,
    conversations: 10,
    transcript_mb: 0,
    state_file_mb: 0,
    wear: 0,
};

pub(crate) const LARGE: Size = Size {
    name: "large",
    accounts: 50,
    terminals: 20,
    conversations: 10_000,
    transcript_mb: 200,
    state_file_mb: 20,
    wear: 0,
};

impl Size {
    /// A home that has been in use for months, with everything multiplied by `times`.
    pub(crate) fn lived_in(times: usize) -> Self {
        Self { accounts: 8 * times, terminals: 3 * times, conversations: 0, wear: times, ..USUAL }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, accounts, terminals, conversations, .. } = self;
        write!(
            f,
            "{name}: accounts {accounts}, terminals {terminals}, conversations {conversations}"
        )?;
        write!(
            f,
            ", transcript {} MB, `.claude.json` {} MB",
            self.transcript_mb, self.state_file_mb
        )
    }
}

pub(crate) struct Scene {
    /// The terminal that is measured. It starts on `a0`, and has had one turn.
    pub(crate) screen: Screen,
    pub(crate) claude: Call,
    pub(crate) opened: Instant,
    other_terminals: Vec<Screen>,
    pub(crate) home: Home,
    pub(crate) size: Size,
    pub(crate) peer: PathBuf,
    /// The peer's proxy, which forwards nothing.
    pub(crate) dead_end: Mock,
}

pub(crate) fn dir(account: usize) -> String {
    if account == 0 { ".claude".to_owned() } else { format!(".claude-a{account}") }
}

/// The first run of the fake on `screen`.
pub(crate) fn claude_on(home: &Home, screen: &Screen) -> Call {
    let launcher = screen.pid().to_string();
    home.wait_for_call(|call| call.var("CLAUDE_SWITCH_LAUNCHER") == Some(&launcher))
}

impl Scene {
    pub(crate) fn new(bins: &Path, peer: PathBuf, size: Size) -> Result<Self> {
        let mut home = Home::new(Some(bins), Place::Plain);
        if size.wear > 0 {
            wear::configure(&home, size.wear);
        }
        add_accounts(&home, size)?;
        if size.wear > 0 {
            wear::add_history(&home, size.wear)?;
            home.prepend_path(".claude-switch/bin");
        }
        add_conversations(&home, size)?;
        let open = |account: usize| {
            let screen = home
                .command(format!("{}/.claude-switch/bin/claude-a{account}", home.path()))
                .screen();
            screen.wait_for_prompt();
            screen.type_line("hello");
            screen.wait_for("heard: hello");
            screen.wait_for("session 10%");
            screen
        };
        let others = (1..size.terminals).map(|n| open(2 + n % (size.accounts - 2))).collect();
        let (screen, opened) = (open(0), Instant::now());
        let claude = claude_on(&home, &screen);
        let scene = Self {
            screen,
            claude,
            opened,
            other_terminals: others,
            home,
            size,
            peer,
            dead_end: Mock::start(),
        };
        scene.grow_transcript()?;
        Ok(scene)
    }

    /// The home, with its terminals closed.
    pub(crate) fn into_home(self) -> Home {
        for screen in self.other_terminals.iter().chain([&self.screen]) {
            screen.type_line("/exit");
            screen.wait_exit();
        }
        self.home
    }

    /// Setup's copy of a binary.
    pub(crate) fn binary(&self, name: &str) -> Utf8PathBuf {
        self.home.join(".claude-switch/libexec").join(name)
    }

    /// What the fake gave its last hook, with the conversation's id and transcript.
    pub(crate) fn about_conversation(&self, key: &str) -> Result<String> {
        let value = self.claude.hooks.last().and_then(|hook| hook.input[key].as_str());
        Ok(value.ok_or("the fake ran no hook")?.to_owned())
    }

    /// Empties the fake's log, which is read whole at each look.
    pub(crate) fn forget_calls(&self) -> Result {
        Ok(fs_err::write(self.home.root().join("calls.jsonl"), "")?)
    }

    fn grow_transcript(&self) -> Result {
        let path = self.about_conversation("transcript_path")?;
        let text = fs_err::read_to_string(&path)?;
        let filler = json!({"type": "attachment", "content": "x".repeat(1 << 16)});
        let (mut file, filler) = (BufWriter::new(fs_err::File::create(&path)?), filler.to_string());
        (0..self.size.transcript_mb * 16).try_for_each(|_| writeln!(file, "{filler}"))?;
        file.write_all(text.as_bytes())?;
        Ok(file.into_inner()?.sync_all()?)
    }
}

/// Every account is signed in and has figures. The two that are switched between are the large ones.
fn add_accounts(home: &Home, size: Size) -> Result {
    home.write(".bashrc", "");
    home.write(".zshrc", "");
    home.sign_in(dir(0), "a0");
    home.trust(dir(0), home.project());
    home.switchctl(["setup", "a0", "--yes"]).ok();
    for account in 1..size.accounts {
        home.switchctl(["add", &format!("a{account}"), "--no-login"]).ok();
        home.sign_in(dir(account), format!("a{account}").as_str());
    }
    home.switchctl(["list", "--refresh"]).ok();
    for account in 0..2 {
        home.edit_state(dir(account), |state| {
            for project in 0..size.state_file_mb * 256 {
                state["projects"][format!("/src/{project}")] =
                    json!({"history": vec!["x".repeat(500); 8]});
            }
        });
    }
    Ok(())
}

fn add_conversations(home: &Home, size: Size) -> Result {
    let list = home.switchctl(["list", "--json"]).ok().json();
    let account = list["accounts"][0]["id"].as_str().ok_or("no account")?;
    let project = switch_testkit::project_name(home.project().as_str());
    for n in 0..size.conversations {
        let id = format!("00000000-0000-4000-8000-{n:012}");
        let line =
            json!({"type": "user", "sessionId": id, "message": {"role": "user", "content": "hi"}});
        home.write(format!(".claude/projects/{project}/{id}.jsonl"), format!("{line}\n"));
        home.write(format!(".claude-switch/conversations/{id}"), account);
    }
    Ok(())
}

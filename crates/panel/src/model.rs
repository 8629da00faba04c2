//! The panel's state, and how snapshots and results update it.

mod keys;

use switch_types::{AccountName, InvalidName};

pub(crate) use self::keys::Key;
use crate::{Foreground, Intent, Outcome, Page, Snapshot};

/// A place for the cursor. It names its subject, so that it stays put while rows come and go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Row {
    Account(AccountName),
    Terminal(u32),
    Auto,
    Context,
    Add,
}

/// What the keys are for at the moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Browse,
    /// Choosing the account for this terminal.
    Move(u32),
    /// Deciding on a move that needs a yes to `question`.
    ConfirmMove {
        pid: u32,
        to: AccountName,
        question: String,
    },
    /// Typing a name for the account `old`, or for a new one.
    Name {
        old: Option<AccountName>,
        typed: String,
    },
    /// Deciding on a removal. `plan` is what it would do, once that is known.
    Remove {
        name: AccountName,
        delete_dir: bool,
        plan: Option<Outcome>,
    },
    /// Reading the second page.
    Report,
    Help,
    /// Reading the whole of the message.
    Message,
}

#[derive(Debug)]
pub(crate) struct Model {
    pub(crate) snapshot: Snapshot,
    /// Why `snapshot` is no longer being renewed.
    pub(crate) problem: Option<String>,
    pub(crate) cursor: Row,
    pub(crate) mode: Mode,
    /// How far a dialog's text is scrolled.
    pub(crate) scroll: usize,
    /// The second page, as it was last written.
    pub(crate) page: Option<Page>,
    /// The width that it was last asked for in, unless it is due again.
    page_width: Option<usize>,
    /// How the last piece of work went.
    pub(crate) message: Option<Outcome>,
    /// The work that has been asked for and has not ended.
    pub(crate) pending: Vec<Intent>,
    unstarted: Vec<Intent>,
    foreground: Option<Foreground>,
}

impl Model {
    pub(crate) fn new(snapshot: Snapshot) -> Self {
        let first = snapshot.accounts.iter().min_by_key(|account| !account.is_current);
        Self {
            cursor: first.map_or(Row::Add, |account| Row::Account(account.name.clone())),
            snapshot,
            problem: None,
            mode: Mode::Browse,
            scroll: 0,
            page: None,
            page_width: None,
            message: None,
            pending: Vec::new(),
            unstarted: Vec::new(),
            foreground: None,
        }
    }

    /// Where the cursor can go, from the top.
    fn rows(&self) -> Vec<Row> {
        let accounts = self.snapshot.accounts.iter().map(|it| Row::Account(it.name.clone()));
        let terminals = self.snapshot.terminals.iter().map(|it| Row::Terminal(it.pid));
        match self.mode {
            _ if self.snapshot.accounts.is_empty() => vec![Row::Add],
            Mode::Move(_) => accounts.collect(),
            _ => accounts.chain(terminals).chain([Row::Auto, Row::Context, Row::Add]).collect(),
        }
    }

    fn position(&self) -> usize {
        self.rows().iter().position(|row| *row == self.cursor).unwrap_or_default()
    }

    /// Replaces the snapshot, or records why there is none.
    pub(crate) fn see(&mut self, seen: Result<Snapshot, String>) {
        let position = self.position();
        match seen {
            Ok(snapshot) => (self.snapshot, self.problem) = (snapshot, None),
            Err(problem) => self.problem = Some(problem),
        }
        let lost = match &self.mode {
            Mode::Move(pid) | Mode::ConfirmMove { pid, .. }
                if self.snapshot.terminal(*pid).is_none() =>
            {
                Some("That terminal has ended.".to_owned())
            }
            Mode::Name { old: Some(name), .. } | Mode::Remove { name, .. } => {
                self.snapshot.account(name).is_none().then(|| format!("{name} is gone."))
            }
            _ => None,
        };
        if let Some(lost) = lost {
            (self.mode, self.message) = (Mode::Browse, Some(Err(lost)));
        }
        let mut rows = self.rows();
        if !rows.contains(&self.cursor) {
            self.cursor = rows.swap_remove(position.min(rows.len() - 1));
        }
    }

    /// Asks for work, unless the same is under way.
    pub(crate) fn ask(&mut self, intent: Intent) {
        if !self.pending.contains(&intent) {
            self.pending.push(intent.clone());
            self.unstarted.push(intent);
        }
    }

    /// Asks for the second page if it is open, and is due or was written for another width.
    pub(crate) fn fit_page(&mut self, width: usize) {
        let is_coming = self.pending.iter().any(|it| matches!(it, Intent::Report { .. }));
        if self.mode == Mode::Report && !is_coming && self.page_width.replace(width) != Some(width)
        {
            self.ask(Intent::Report { width });
        }
    }

    /// Has the second page written again when it is next on the screen.
    pub(crate) fn outdate_page(&mut self) {
        self.page_width = None;
    }

    pub(crate) fn hear_page(&mut self, intent: &Intent, page: Page) {
        self.pending.retain(|pending| pending != intent);
        self.page = Some(page);
    }

    /// The work to start now.
    pub(crate) fn take_intents(&mut self) -> Vec<Intent> {
        std::mem::take(&mut self.unstarted)
    }

    /// Records the outcome of a piece of work.
    pub(crate) fn hear(&mut self, intent: &Intent, outcome: Outcome) {
        self.pending.retain(|pending| pending != intent);
        match (intent, &mut self.mode) {
            (
                Intent::Remove { name, delete_dir, dry_run: true },
                Mode::Remove { name: shown, delete_dir: ticked, plan },
            ) if name == shown && delete_dir == ticked => *plan = Some(outcome),
            (Intent::Report { .. }, mode @ Mode::Report) => {
                *mode = Mode::Browse;
                self.say(outcome);
            }
            (Intent::Poll | Intent::Remove { dry_run: true, .. }, _) => {}
            _ => {
                // A failure must be seen, even by a user who is on the way out.
                self.foreground.take_if(|_| outcome.is_err() && !intent.is_query());
                self.say(outcome);
            }
        }
    }

    /// Puts a move's question to the user, unless their keys are meant for something else by now.
    pub(crate) fn hear_question(&mut self, intent: &Intent, question: String) {
        match intent {
            Intent::Move { pid, to, .. } if self.mode == Mode::Browse && !self.is_leaving() => {
                self.pending.retain(|pending| pending != intent);
                self.scroll = 0;
                self.mode = Mode::ConfirmMove { pid: *pid, to: to.clone(), question };
            }
            _ => self.hear(intent, Err(format!("Not moved: {question}"))),
        }
    }

    pub(crate) fn say(&mut self, outcome: Outcome) {
        self.message = Some(outcome).filter(|it| it.as_ref().map_or(true, |text| !text.is_empty()));
    }

    /// Whether the panel is only waiting for a change to end before it leaves.
    pub(crate) fn is_leaving(&self) -> bool {
        self.foreground.is_some()
    }

    /// Why to give the terminal back, once no change is under way.
    pub(crate) fn take_foreground(&mut self) -> Option<Foreground> {
        self.foreground.take_if(|_| self.pending.iter().all(Intent::is_query))
    }

    /// The name that `typed` stands for, or what is wrong with it.
    pub(crate) fn free_name(&self, typed: &str) -> Result<AccountName, String> {
        match typed.parse::<AccountName>() {
            Ok(name) if self.snapshot.account(&name).is_some() => Err(format!("{name} is taken")),
            Ok(name) => Ok(name),
            Err(InvalidName::Reserved(word)) => Err(format!("{word} is a command")),
            Err(_) => Err(format!("how about {}?", AccountName::nearest_valid(typed))),
        }
    }
}

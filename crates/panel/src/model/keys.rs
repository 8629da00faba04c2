//! What each key does.

use super::{Mode, Model, Row};
use crate::{Foreground, Intent};

/// Room for the longest name, and for a typo to be seen and fixed.
const LONGEST_TYPED: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Char(char),
    /// Pasted text, which must never be taken for commands.
    Paste(String),
    Up,
    Down,
    Home,
    End,
    Enter,
    Esc,
    Backspace,
    /// Ctrl+U.
    Clear,
    /// Ctrl+C.
    Interrupt,
}

impl Model {
    pub(crate) fn press(&mut self, key: Key) {
        match (self.mode.clone(), key) {
            (_, Key::Interrupt) => self.interrupt(),
            _ if self.is_leaving() => {}
            (Mode::Name { .. }, Key::Esc) => self.mode = Mode::Browse,
            (Mode::Name { .. }, key) => self.type_name(key),
            (Mode::Browse, key) => self.browse(key),
            (Mode::Move(pid), key) => self.choose_target(pid, &key),
            (_, Key::Up | Key::Char('k')) => self.scroll = self.scroll.saturating_sub(1),
            (_, Key::Down | Key::Char('j')) => self.scroll = self.scroll.saturating_add(1),
            (Mode::Report, key) => self.read_page(&key),
            (Mode::Remove { .. }, key) => self.decide_removal(&key),
            (Mode::ConfirmMove { pid, to, .. }, Key::Char('y' | 'Y')) => {
                self.ask(Intent::Move { pid, to, confirmed: true });
                self.mode = Mode::Browse;
            }
            (Mode::Help | Mode::Message | Mode::ConfirmMove { .. }, _) => self.mode = Mode::Browse,
        }
    }

    /// A second Ctrl+C does not wait for a change: each is safe to stop and run again.
    fn interrupt(&mut self) {
        if self.foreground.replace(Foreground::Quit).is_some() {
            self.pending.clear();
        }
    }

    fn open(&mut self, mode: Mode) {
        // A plan ends with what would be lost for good.
        self.scroll = if matches!(mode, Mode::Remove { .. }) { usize::MAX } else { 0 };
        self.mode = mode;
    }

    /// Moves the cursor, if `key` is one that does.
    fn step(&mut self, key: &Key) {
        let (mut rows, at) = (self.rows(), self.position());
        let last = rows.len() - 1;
        self.cursor = rows.swap_remove(match key {
            Key::Up | Key::Char('k') => at.checked_sub(1).unwrap_or(last),
            Key::Down | Key::Char('j') if at < last => at + 1,
            Key::Down | Key::Char('j') | Key::Home => 0,
            Key::End => last,
            _ => at,
        });
    }

    fn browse(&mut self, key: Key) {
        if key == Key::Char('m') && self.message.is_some() {
            return self.open(Mode::Message);
        }
        let had_message = self.message.take().is_some();
        match key {
            Key::Esc if had_message => {}
            Key::Esc | Key::Char('q') => self.foreground = Some(Foreground::Quit),
            Key::Char('?') => self.open(Mode::Help),
            Key::Enter => self.enter(),
            Key::Char('n') => self.add(),
            _ if self.snapshot.accounts.is_empty() => {}
            Key::Char('p') => {
                self.outdate_page();
                self.open(Mode::Report);
            }
            Key::Char('g') => match self.cursor {
                Row::Terminal(pid) => self.ask(Intent::GoTo { pid }),
                _ => self.message = Some(Ok("`g` is for a terminal: choose one first.".to_owned())),
            },
            Key::Char('u') => self.ask(Intent::Refresh),
            Key::Char('a') => self.ask(Intent::Auto(!self.snapshot.auto)),
            Key::Char('c') => self.ask(Intent::Context(!self.snapshot.context)),
            Key::Char(letter @ ('d' | 'r' | 'x' | 'l')) => self.change_account(letter),
            key => self.step(&key),
        }
    }

    fn read_page(&mut self, key: &Key) {
        match key {
            Key::Char('q') => self.foreground = Some(Foreground::Quit),
            Key::Char('p') | Key::Esc => self.mode = Mode::Browse,
            Key::Char('u') => self.outdate_page(),
            Key::Home => self.scroll = 0,
            Key::End => self.scroll = usize::MAX,
            _ => {}
        }
    }

    fn enter(&mut self) {
        match self.cursor.clone() {
            Row::Account(name) => {
                let signed_out = self.snapshot.account(&name).is_some_and(|it| it.needs_sign_in());
                self.foreground = Some(if signed_out {
                    Foreground::SignIn(name)
                } else {
                    Foreground::Start(name)
                });
            }
            Row::Terminal(pid) => {
                let own = self.snapshot.terminal(pid).and_then(|it| it.account.as_ref());
                let pool = own.and_then(|own| self.snapshot.account(own)?.pool.as_ref());
                let likely = self.snapshot.accounts.iter().min_by_key(|it| {
                    (Some(&it.name) == own, it.needs_sign_in(), it.pool.as_ref() != pool)
                });
                if let Some(likely) = likely {
                    (self.cursor, self.mode) = (Row::Account(likely.name.clone()), Mode::Move(pid));
                }
            }
            Row::Auto => self.browse(Key::Char('a')),
            Row::Context => self.browse(Key::Char('c')),
            Row::Add => self.add(),
        }
    }

    fn add(&mut self) {
        if self.snapshot.accounts.is_empty() {
            self.foreground = Some(Foreground::SetUp);
        } else {
            self.mode = Mode::Name { old: None, typed: String::new() };
        }
    }

    fn change_account(&mut self, letter: char) {
        let Row::Account(name) = self.cursor.clone() else {
            self.message = Some(Ok(format!("`{letter}` is for an account: choose one first.")));
            return;
        };
        match letter {
            'd' => {
                let is_default = self.snapshot.account(&name).is_some_and(|it| it.is_default);
                self.ask(Intent::Default((!is_default).then_some(name)));
            }
            'r' => self.mode = Mode::Name { old: Some(name), typed: String::new() },
            'x' => {
                self.ask(Intent::Remove { name: name.clone(), delete_dir: false, dry_run: true });
                self.open(Mode::Remove { name, delete_dir: false, plan: None });
            }
            _ => self.foreground = Some(Foreground::SignIn(name)),
        }
    }

    fn choose_target(&mut self, pid: u32, key: &Key) {
        match (key, self.cursor.clone()) {
            (Key::Enter, Row::Account(to)) => self.ask(Intent::Move { pid, to, confirmed: false }),
            (Key::Esc | Key::Char('q'), _) => {}
            _ => return self.step(key),
        }
        (self.cursor, self.mode) = (Row::Terminal(pid), Mode::Browse);
    }

    fn type_name(&mut self, key: Key) {
        let Mode::Name { old, typed } = &mut self.mode else { return };
        match key {
            Key::Char(letter) => typed.push(letter),
            Key::Paste(text) => typed.push_str(text.trim()),
            Key::Backspace => drop(typed.pop()),
            Key::Clear => typed.clear(),
            Key::Enter => {
                let (old, typed) = (old.clone(), typed.clone());
                let Ok(new) = self.free_name(&typed) else { return };
                match old {
                    Some(old) => self.ask(Intent::Rename { old, new }),
                    None => self.foreground = Some(Foreground::Add(new)),
                }
                self.mode = Mode::Browse;
                return;
            }
            _ => {}
        }
        typed.truncate(typed.floor_char_boundary(LONGEST_TYPED));
    }

    /// Only a `y` removes, and only once the plan for the very same removal is on the screen.
    fn decide_removal(&mut self, key: &Key) {
        let Mode::Remove { name, delete_dir, plan } = self.mode.clone() else { return };
        match key {
            Key::Char(' ') => {
                let delete_dir = !delete_dir;
                self.ask(Intent::Remove { name: name.clone(), delete_dir, dry_run: true });
                self.open(Mode::Remove { name, delete_dir, plan: None });
            }
            Key::Char('y' | 'Y') if matches!(plan, Some(Ok(_))) => {
                self.ask(Intent::Remove { name, delete_dir, dry_run: false });
                self.mode = Mode::Browse;
            }
            Key::Esc | Key::Char('n' | 'N' | 'q') => self.mode = Mode::Browse,
            _ => {}
        }
    }
}

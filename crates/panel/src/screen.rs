//! The terminal, while the panel has it.

use std::io::{self, Stdout};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::crossterm::{cursor, execute, terminal};
use ratatui::{Frame, Terminal};

use crate::model::Key;

/// Whether the terminal is ours. A panic hook can be given nothing, so this is a global.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// The alternate screen in raw mode, until this is dropped or any thread panics.
pub(crate) struct Screen(Terminal<CrosstermBackend<Stdout>>);

impl Screen {
    pub(crate) fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            // First, or the report would vanish with the alternate screen.
            std::panic::set_hook(Box::new(move |panic| {
                give_back();
                report(panic);
            }));
        });
        let screen = Self(Terminal::new(CrosstermBackend::new(io::stdout()))?);
        enter()?;
        Ok(screen)
    }

    pub(crate) fn draw(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        // Held so that another thread's panic cannot give the terminal back in the middle.
        let _drawing = io::stdout().lock();
        if TAKEN.load(Ordering::SeqCst) {
            self.0.draw(view)?;
        }
        Ok(())
    }

    /// Waits for a key, but no longer than `patience`, and not past a resize.
    pub(crate) fn key(&mut self, patience: Duration) -> io::Result<Option<Key>> {
        if !event::poll(patience)? {
            return Ok(None);
        }
        let KeyEvent { code, modifiers, .. } = match event::read()? {
            Event::Paste(text) => return Ok(Some(Key::Paste(text))),
            // Windows reports releases too.
            Event::Key(key) if key.kind != KeyEventKind::Release => key,
            _ => return Ok(None),
        };
        if modifiers == KeyModifiers::CONTROL {
            return self.control_key(code);
        }
        Ok(match code {
            KeyCode::Char(letter) if modifiers != KeyModifiers::ALT => Some(Key::Char(letter)),
            KeyCode::Up | KeyCode::BackTab => Some(Key::Up),
            KeyCode::Down | KeyCode::Tab => Some(Key::Down),
            KeyCode::Home | KeyCode::PageUp => Some(Key::Home),
            KeyCode::End | KeyCode::PageDown => Some(Key::End),
            KeyCode::Enter => Some(Key::Enter),
            KeyCode::Esc => Some(Key::Esc),
            KeyCode::Backspace => Some(Key::Backspace),
            _ => None,
        })
    }

    fn control_key(&mut self, code: KeyCode) -> io::Result<Option<Key>> {
        Ok(match code.as_char() {
            Some('c' | 'd') => Some(Key::Interrupt),
            Some('h') => Some(Key::Backspace),
            Some('u' | 'w') => Some(Key::Clear),
            Some('l') => self.redraw().map(|()| None)?,
            #[cfg(unix)]
            Some('z') => {
                give_back();
                signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                enter()?;
                self.redraw().map(|()| None)?
            }
            _ => None,
        })
    }

    /// Forgets what is on the screen.
    fn redraw(&mut self) -> io::Result<()> {
        let size = self.0.size()?;
        self.0.resize(size.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(
        io::stdout(),
        terminal::EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All)
    )?;
    // crossterm reads no pastes on Windows.
    #[cfg(unix)]
    execute!(io::stdout(), event::EnableBracketedPaste)?;
    Ok(())
}

/// Where this fails, the terminal is gone.
fn give_back() {
    let _not_drawing = io::stdout().lock();
    if TAKEN.swap(false, Ordering::SeqCst) {
        #[cfg(unix)]
        let _ = execute!(io::stdout(), event::DisableBracketedPaste);
        let _ = execute!(io::stdout(), terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

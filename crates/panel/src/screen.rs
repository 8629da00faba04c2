//! The terminal, while the panel has it.

use std::io::{self, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::crossterm::{cursor, execute, terminal};
use ratatui::{Frame, Terminal};

use crate::model::Key;

/// Whether the terminal is ours. It is a global, as the panic hook is.
static TAKEN: AtomicBool = AtomicBool::new(false);

/// The alternate screen in raw mode, until this is dropped or any thread panics.
pub(crate) struct Screen<'a> {
    terminal: Terminal<CrosstermBackend<&'a Stdout>>,
    output: &'a Stdout,
}

impl<'a> Screen<'a> {
    pub(crate) fn take(output: &'a Arc<Stdout>) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let (report, output) = (std::panic::take_hook(), Arc::clone(output));
            // First, or the report would vanish with the alternate screen.
            std::panic::set_hook(Box::new(move |panic| {
                give_back(&output);
                report(panic);
            }));
        });
        let screen = Self { terminal: Terminal::new(CrosstermBackend::new(&**output))?, output };
        enter(output)?;
        Ok(screen)
    }

    pub(crate) fn draw(&mut self, view: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        // Held so that another thread's panic cannot give the terminal back in the middle.
        let _drawing = self.output.lock();
        if TAKEN.load(Ordering::SeqCst) {
            self.terminal.draw(view)?;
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
                give_back(self.output);
                signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
                enter(self.output)?;
                self.redraw().map(|()| None)?
            }
            _ => None,
        })
    }

    /// Forgets what is on the screen.
    fn redraw(&mut self) -> io::Result<()> {
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        give_back(self.output);
    }
}

fn enter(mut output: &Stdout) -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(output, terminal::EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
    // crossterm reads no pastes on Windows.
    #[cfg(unix)]
    execute!(output, event::EnableBracketedPaste)?;
    Ok(())
}

/// Where this fails, the terminal is gone.
fn give_back(mut output: &Stdout) {
    let _not_drawing = output.lock();
    if TAKEN.swap(false, Ordering::SeqCst) {
        #[cfg(unix)]
        let _ = execute!(output, event::DisableBracketedPaste);
        let _ = execute!(output, terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

//! The fake's terminal: its modes, and its keys and signals as one stream of events.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::keys::{self, Key};

const MODES_ON: &str = "\x1b[?1049h\x1b[H\x1b[?1000h\x1b[?1002h\x1b[?1003h\x1b[?1006h\x1b[?1004h\
    \x1b[?2031h\x1b[>1u\x1b[>4;2m\x1b[?2004h";
const MODES_OFF: &str = "\x1b[?2004l\x1b[>4m\x1b[<u\x1b[?2031l\x1b[?1004l\x1b[?1006l\x1b[?1003l\
    \x1b[?1002l\x1b[?1000l\x1b[?1049l";

#[derive(Debug)]
#[cfg_attr(not(unix), expect(dead_code, reason = "some come only from signals"))]
pub(crate) enum Event {
    Key(Key),
    Resized,
    /// A signal asks for an exit with this code.
    End(u8),
    Closed,
}

#[derive(Debug)]
pub(crate) struct Terminal {
    events: Receiver<Result<Vec<u8>, Event>>,
    /// Input is read only on request, so that the fake can stop reading.
    read_more: Sender<()>,
    unread: Vec<u8>,
    asked: bool,
    pub(crate) reading: bool,
}

pub(crate) fn attached() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Columns and rows.
pub(crate) fn size() -> (u16, u16) {
    crossterm::terminal::size().unwrap_or((80, 24))
}

pub(crate) fn write(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

pub(crate) fn enter() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()?;
    #[cfg(windows)]
    crossterm::ansi_support::supports_ansi();
    write(MODES_ON)
}

pub(crate) fn leave() -> io::Result<()> {
    write(MODES_OFF)?;
    crossterm::terminal::disable_raw_mode()
}

/// What Claude does on Ctrl+Z: it stops its whole process group.
pub(crate) fn suspend() -> io::Result<()> {
    leave()?;
    #[cfg(unix)]
    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
    enter()
}

impl Terminal {
    pub(crate) fn open() -> io::Result<Self> {
        let (send, events) = mpsc::channel();
        #[cfg(unix)]
        forward_signals(send.clone())?;
        let (read_more, requests) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            for () in requests {
                _ = send.send(match io::stdin().read(&mut buffer) {
                    Ok(0) | Err(_) => Err(Event::Closed),
                    Ok(length) => Ok(buffer[..length].to_vec()),
                });
            }
        });
        Ok(Self { events, read_more, unread: Vec::new(), asked: false, reading: true })
    }

    pub(crate) fn wait(&mut self) -> Event {
        loop {
            if let Some((key, length)) = keys::next(&self.unread).filter(|_| self.reading) {
                self.unread.drain(..length);
                return Event::Key(key);
            }
            if self.reading && !self.asked {
                self.asked = self.read_more.send(()).is_ok();
            }
            match self.events.recv().unwrap_or(Err(Event::Closed)) {
                Ok(bytes) => self.unread.extend(bytes),
                Err(event) => return event,
            }
            self.asked = false;
        }
    }

    /// A signal that is waiting, if any.
    pub(crate) fn poll(&mut self) -> Option<Event> {
        let bytes = match self.events.try_recv().ok()? {
            Ok(bytes) => bytes,
            Err(event) => return Some(event),
        };
        self.unread.extend(bytes);
        self.asked = false;
        None
    }
}

#[cfg(unix)]
fn forward_signals(send: Sender<Result<Vec<u8>, Event>>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};
    use switch_testkit::fake::{Record, now};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM, SIGWINCH])?;
    thread::spawn(move || {
        for signal in &mut signals {
            if signal == SIGTERM {
                crate::log(&Record::Terminated(now()));
            }
            let ending = Event::End(128 + signal as u8);
            _ = send.send(Err(if signal == SIGWINCH { Event::Resized } else { ending }));
        }
    });
    Ok(())
}

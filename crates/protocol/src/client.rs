//! Asking a launcher.

use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use switch_registry::StateDir;
use switch_types::Hint;

use crate::{LauncherRecord, Order, Origin, Reply, Report, Request, address, message};

/// A launcher did not answer.
#[derive(Debug, thiserror::Error)]
#[error("the launcher with pid {pid} does not answer")]
pub struct Error {
    pid: u32,
    source: io::Error,
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        Some("it has ended or is suspended; `switchctl sessions` lists the live ones".to_owned())
    }
}

/// An answered request. The launcher learns when this is dropped, which is how a hook tells it
/// that its answer to Claude is complete.
#[derive(Debug)]
pub struct Connection {
    /// What the launcher said.
    pub reply: Reply,
    _stream: Stream,
}

/// Sends `request` to the launcher `pid` and waits for its reply.
pub fn ask(state: &StateDir, pid: u32, request: &Request) -> Result<Connection, Error> {
    let patience = Duration::from_millis(match request {
        // It may have to ask Claude about the target's login first.
        Request::Switch { .. } => 25_000,
        // It may keep Claude waiting while it prepares a move.
        Request::Hook { .. } => 40_000,
        Request::Report(_) | Request::Control { control: Order::Refresh, .. } => 500,
        _ => 10_000,
    });
    let exchange = || {
        let stream = address::with_name(state, pid, Stream::connect)?;
        address::set_patience(&stream, Some(patience));
        message::send(&stream, request)?;
        Ok(Connection { reply: message::receive(BufReader::new(&stream))?, _stream: stream })
    };
    exchange().map_err(|source| Error { pid, source })
}

/// Connects the mod of the Claude `origin` to the launcher `pid`, until either of them hangs up.
pub fn relay(
    state: &StateDir,
    pid: u32,
    origin: Origin,
    mut from_mod: impl Read + Send + 'static,
    mut to_mod: impl Write + Send + 'static,
) -> io::Result<()> {
    let stream = Arc::new(address::with_name(state, pid, Stream::connect)?);
    message::send(&*stream, &Request::Link { origin })?;
    let (ended, end) = std::sync::mpsc::channel();
    let (upwards, also_ended) = (Arc::clone(&stream), ended.clone());
    std::thread::spawn(move || also_ended.send(io::copy(&mut from_mod, &mut &*upwards)));
    std::thread::spawn(move || {
        let mut lines = BufReader::new(&*stream);
        ended.send(message::receive(&mut lines).and_then(|reply| match reply {
            Reply::Done => io::copy(&mut lines, &mut to_mod),
            _ => Ok(0),
        }))
    });
    end.recv().map_or(Ok(()), |copied| copied.map(drop))
}

/// Gives the statusline's news to the launcher `pid`, and gets its record with that taken in.
pub fn report(state: &StateDir, pid: u32, report: Report) -> Option<LauncherRecord> {
    match ask(state, pid, &Request::Report(report)).ok()?.reply {
        Reply::Record(record) => Some(*record),
        _ => None,
    }
}

/// Tells every launcher that the config or the accounts changed. One that misses it finds out at
/// its next event.
pub fn refresh_all(state: &StateDir) {
    for launcher in LauncherRecord::all(state).iter().filter(|it| !it.is_suspended()) {
        let _ =
            ask(state, launcher.pid, &Request::Control { origin: None, control: Order::Refresh });
    }
}

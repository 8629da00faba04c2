//! The launcher's end of the connection to the mod.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;

use interprocess::local_socket::Stream;
use switch_claude::claude_mod::{FromMod, ToMod};

/// Room for the longest draft.
const LONGEST: u64 = 16 << 20;

/// An open connection to the mod. Sending never waits for Claude.
#[derive(Clone, Debug)]
pub struct Link(mpsc::Sender<ToMod>);

impl Link {
    pub(crate) fn new() -> (Self, mpsc::Receiver<ToMod>) {
        let (sender, outgoing) = mpsc::channel();
        (Self(sender), outgoing)
    }

    /// Sends a message. One for a Claude that has gone is dropped.
    pub fn send(&self, message: ToMod) {
        let _ = self.0.send(message);
    }
}

/// Passes messages both ways until the mod hangs up, which `on_message` hears as `None`.
pub(crate) fn run(
    stream: &Arc<Stream>,
    mut lines: BufReader<&Stream>,
    outgoing: mpsc::Receiver<ToMod>,
    on_message: impl Fn(Option<FromMod>),
) {
    let writer = Arc::clone(stream);
    let writing = thread::Builder::new().spawn(move || {
        outgoing.into_iter().try_for_each(|message| {
            let line = serde_json::to_string(&message)? + "\n";
            (&*writer).write_all(line.as_bytes())
        })
    });
    let mut line = Vec::new();
    while writing.is_ok()
        && matches!((&mut lines).take(LONGEST).read_until(b'\n', &mut line), Ok(1..))
    {
        on_message(Some(FromMod::parse(&line)));
        line.clear();
    }
    on_message(None);
}

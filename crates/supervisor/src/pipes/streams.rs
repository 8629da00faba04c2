//! The threads that read and write, so that the host's loop waits for neither side.
//!
//! A reader reads on only when what it last read has been written, so a slow side holds the other
//! back as a pipe would.

use std::io::{ErrorKind, Read, Write};
use std::sync::mpsc;
use std::thread;

/// Its reader waits for as long as it lives.
pub(super) struct Permit {
    _alive: mpsc::Sender<()>,
}

/// Whole lines, but for the last of a stream, which may lack its end.
pub(crate) struct Batch {
    pub(super) bytes: Vec<u8>,
    pub(super) permit: Permit,
}

/// Gives `deliver` each batch, and `None` at the end. If it returns false, `source` is closed.
pub(super) fn read(
    mut source: impl Read + Send + 'static,
    deliver: impl Fn(Option<Batch>) -> bool + Send + 'static,
) {
    thread::spawn(move || {
        let hand_over = |bytes| {
            let (_alive, dropped) = mpsc::channel();
            deliver(Some(Batch { bytes, permit: Permit { _alive } })) && dropped.recv().is_err()
        };
        let (mut buffer, mut begun) = (vec![0; 64 << 10], Vec::new());
        loop {
            let read = match source.read(&mut buffer) {
                Ok(length @ 1..) => &buffer[..length],
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => break,
            };
            let (whole, rest) = read.split_at(memchr::memrchr(b'\n', read).map_or(0, |at| at + 1));
            begun.extend_from_slice(whole);
            if !whole.is_empty() && !hand_over(std::mem::take(&mut begun)) {
                break;
            }
            begun.extend_from_slice(rest);
        }
        drop(source);
        if !begun.is_empty() {
            hand_over(begun);
        }
        deliver(None);
    });
}

/// Dropping it closes the stream, once everything has been written.
pub(super) struct Writer(mpsc::Sender<(Vec<u8>, Option<Permit>)>);

impl Writer {
    /// `on_end` is called when all has been written, or the other side has closed the stream.
    pub(super) fn new(
        mut sink: impl Write + Send + 'static,
        on_end: impl FnOnce() + Send + 'static,
    ) -> Self {
        let (sender, queue) = mpsc::channel::<(Vec<u8>, Option<Permit>)>();
        thread::spawn(move || {
            let _ = queue.iter().try_for_each(|(bytes, _permit)| {
                let written = sink.write_all(&bytes).and_then(|()| sink.flush());
                // Before the permit, or the next long line would be read while this one is held.
                drop(bytes);
                written
            });
            on_end();
        });
        Self(sender)
    }

    pub(super) fn send(&self, bytes: Vec<u8>, permit: Option<Permit>) {
        if !bytes.is_empty() {
            let _ = self.0.send((bytes, permit));
        }
    }
}

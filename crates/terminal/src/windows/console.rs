//! The console's modes, and its Ctrl+C and close events.
#![expect(unsafe_code)]

use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle};
use std::sync::Mutex;
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GenerateConsoleCtrlEvent,
    GetConsoleMode, SetConsoleCtrlHandler, SetConsoleMode,
};

use crate::lock;

/// As long as Windows waits for a process whose console is closing.
const CLOSING: Duration = Duration::from_secs(5);

/// What reached all the processes on the console.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notice {
    /// Ctrl+C or Ctrl+Break.
    Interrupt,
    /// The console is closing.
    Close,
}

type Listener = Box<dyn Fn(Notice) + Send>;

/// A console's handler takes no argument of ours.
static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

/// Dropping it restores the modes that it was found with. A stream that is no console has none.
pub(super) struct Console {
    input: Option<u32>,
    output: Option<u32>,
}

/// Sends Ctrl+Break to the process group that `leader` was started to lead. Windows has no other
/// way to ask one program on a console to end.
pub(super) fn send_break(leader: u32) {
    // SAFETY: a call without pointers.
    unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, leader) };
}

/// From now on Ctrl+C does not end this process, and `listener` is told of it.
pub(super) fn catch(listener: Listener) -> io::Result<()> {
    // Children would inherit ignoring Ctrl+C, but they do not inherit a handler.
    // SAFETY: the handler is a function that is valid for ever.
    if unsafe { SetConsoleCtrlHandler(Some(handle), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    *lock(&LISTENER) = Some(listener);
    Ok(())
}

impl Console {
    pub(super) fn open(listener: Listener) -> io::Result<Self> {
        catch(listener)?;
        let (input, output) = (mode(io::stdin().as_handle()), mode(io::stdout().as_handle()));
        let console = Self { input, output };
        console.reset();
        Ok(console)
    }

    pub(super) fn takes_sequences(&self) -> bool {
        let now = mode(io::stdout().as_handle());
        now.is_none_or(|mode| mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING != 0)
    }

    /// Undoes a child's changes, and lets escape sequences work.
    pub(super) fn reset(&self) {
        self.restore();
        let output = self.output.map(|mode| mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        set_mode(io::stdout().as_handle(), output);
    }

    fn restore(&self) {
        set_mode(io::stdin().as_handle(), self.input);
        set_mode(io::stdout().as_handle(), self.output);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.restore();
        *lock(&LISTENER) = None;
        // SAFETY: removes the handler that `open` added.
        unsafe { SetConsoleCtrlHandler(Some(handle), 0) };
    }
}

extern "system" fn handle(event: u32) -> i32 {
    let is_key = matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT);
    if let Some(listener) = &*lock(&LISTENER) {
        listener(if is_key { Notice::Interrupt } else { Notice::Close });
    }
    if !is_key {
        // The process ends when this returns, so this is the owner's time to tidy up and exit.
        thread::sleep(CLOSING);
    }
    1
}

fn mode(stream: BorrowedHandle<'_>) -> Option<u32> {
    let mut mode = 0;
    // SAFETY: `mode` is a valid place to write to. The call fails for any handle but a console's.
    (unsafe { GetConsoleMode(stream.as_raw_handle(), &mut mode) } != 0).then_some(mode)
}

fn set_mode(stream: BorrowedHandle<'_>, mode: Option<u32>) {
    if let Some(mode) = mode {
        // SAFETY: the handle is open.
        unsafe { SetConsoleMode(stream.as_raw_handle(), mode) };
    }
}

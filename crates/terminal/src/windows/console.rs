//! The console's modes, and its Ctrl+C and close events.
#![expect(unsafe_code)]

use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle};
use std::sync::Mutex;
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
    SetConsoleCtrlHandler, SetConsoleMode,
};

use crate::lock;

/// As long as Windows waits for a process whose console is closing.
const CLOSING: Duration = Duration::from_secs(5);

/// A console's handler takes no argument of ours.
static ON_CLOSE: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

pub(super) static ON_INTERRUPT: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

/// Dropping it restores the modes that it was found with. A stream that is no console has none.
pub(super) struct Console {
    input: Option<u32>,
    output: Option<u32>,
}

/// Leaves Ctrl+C to the child, and calls `on_close` when the console closes.
pub(super) fn catch(on_close: Box<dyn Fn() + Send>) -> io::Result<()> {
    // Children would inherit ignoring Ctrl+C, but they do not inherit a handler.
    // SAFETY: the handler is a function that is valid for ever.
    if unsafe { SetConsoleCtrlHandler(Some(handle), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    *lock(&ON_CLOSE) = Some(on_close);
    Ok(())
}

impl Console {
    pub(super) fn open(on_close: Box<dyn Fn() + Send>) -> io::Result<Self> {
        catch(on_close)?;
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
        *lock(&ON_CLOSE) = None;
        // SAFETY: removes the handler that `open` added.
        unsafe { SetConsoleCtrlHandler(Some(handle), 0) };
    }
}

extern "system" fn handle(event: u32) -> i32 {
    // The child gets Ctrl+C too, and decides what it means.
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        lock(&ON_CLOSE).iter().for_each(|on_close| on_close());
        // The process ends when this returns, so this is the owner's time to tidy up and exit.
        thread::sleep(CLOSING);
    } else {
        lock(&ON_INTERRUPT).iter().for_each(|on_interrupt| on_interrupt());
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

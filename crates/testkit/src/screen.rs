//! A program on a terminal that the test reads and types into.

mod tap;
mod view;
mod wire;

use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, thread};

use portable_pty::{Child, ChildKiller, CommandBuilder, MasterPty, PtySize};

pub use self::view::View;
use crate::process::{Brand, exit_code};
use crate::wait::Watched;
use crate::{DEADLINE, Must, tools};

/// Keys to [`send`](Screen::send).
#[expect(missing_docs, reason = "the names say it all")]
pub mod key {
    pub const ENTER: &str = "\r";
    pub const TAB: &str = "\t";
    pub const SHIFT_TAB: &str = "\x1b[Z";
    pub const BACKSPACE: &str = "\x7f";
    pub const ESC: &str = "\x1b";
    pub const UP: &str = "\x1b[A";
    pub const DOWN: &str = "\x1b[B";
    pub const RIGHT: &str = "\x1b[C";
    pub const LEFT: &str = "\x1b[D";
    pub const CTRL_C: &str = "\x03";
    pub const CTRL_D: &str = "\x04";
    pub const CTRL_U: &str = "\x15";
    pub const CTRL_Z: &str = "\x1a";
}

/// A running program and its terminal, which answers queries as a real one does.
///
/// A test that fails shows the screen. Dropping it ends the program and all that it started.
pub struct Screen {
    view: Arc<Watched<View>>,
    input: Sender<Vec<u8>>,
    master: Mutex<Box<dyn MasterPty + Send>>,
    killer: Box<dyn ChildKiller + Send + Sync>,
    pid: u32,
    brand: Brand,
}

impl Screen {
    /// Starts `command` with only the variables that were set on it. [`Cmd::screen`] calls this.
    ///
    /// [`Cmd::screen`]: crate::Cmd::screen
    #[track_caller]
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Self {
        let brand = Brand::new("TESTKIT_SCREEN");
        let mut builder = CommandBuilder::from_argv(
            (tools::wine_helpers().map(|dir| dir.join("on-console.exe").into()).into_iter())
                .chain([command.get_program().to_owned()])
                .collect(),
        );
        builder.args(command.get_args());
        builder.env_clear();
        builder.env(brand.name, &brand.value);
        for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
            builder.env(name, value);
        }
        builder.cwd(command.get_current_dir().expect("the command has a working dir"));
        let view = Arc::new(Watched::new(View::new(columns, rows)));
        let temporary = builder.get_env("TEMP").filter(|_| tools::is_wine());
        if let Some(file) = temporary.map(|dir| Path::new(dir).join(&brand.value)) {
            tap::follow(&file, Arc::downgrade(&view));
            builder.env(tap::VARIABLE, file);
        }
        let pty = portable_pty::native_pty_system().openpty(size(columns, rows)).must();
        let child = pty.slave.spawn_command(builder).must();
        let (input, typed) = mpsc::channel::<Vec<u8>>();
        let screen = Self {
            view,
            killer: child.clone_killer(),
            pid: child.process_id().expect("a new child has a pid"),
            master: Mutex::new(pty.master),
            input,
            brand,
        };
        // Typing has its own thread, so a program that does not read blocks nobody.
        let mut writer = screen.master.lock().must().take_writer().must();
        thread::spawn(move || typed.iter().try_for_each(|bytes| writer.write_all(&bytes)));
        screen.watch_output();
        screen.watch_exit(child);
        screen
    }

    fn watch_output(&self) {
        let mut reader = self.master.lock().must().try_clone_reader().must();
        let (view, input) = (Arc::clone(&self.view), self.input.clone());
        thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                // Under wine the tap has what was written.
                if !tools::is_wine() {
                    _ = input.send(view.change(|view| view.feed(&buffer[..length])));
                }
            }
            view.change(|view| view.closed = true);
        });
    }

    fn watch_exit(&self, mut child: Box<dyn Child>) {
        let view = Arc::clone(&self.view);
        thread::spawn(move || {
            // portable-pty's own status turns every signal into 1.
            let code = match child.downcast_mut::<std::process::Child>() {
                Some(child) => child.wait().map(exit_code),
                None => child.wait().map(|status| status.exit_code().cast_signed()),
            };
            view.change(|view| view.code = Some(code.unwrap_or(-1)));
        });
    }

    /// The program's process. Under wine, that of its parent.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// The live processes that were started on this terminal, orphans included.
    pub fn processes(&self) -> Vec<u32> {
        self.brand.pids()
    }

    /// Looks at the terminal as it is now.
    pub fn view<T>(&self, look: impl FnOnce(&View) -> T) -> T {
        look(&self.view.get())
    }

    /// The text on the screen.
    pub fn text(&self) -> String {
        self.view(View::text)
    }

    /// The tab's title.
    pub fn title(&self) -> String {
        self.view(|view| view.title().into())
    }

    /// Whether the terminal is in raw mode.
    #[cfg(unix)]
    pub fn is_raw(&self) -> bool {
        let termios = self.master.lock().must().get_termios().expect("a PTY has settings");
        !termios.local_flags.iter_names().any(|(name, _)| name == "ICANON")
    }

    /// Waits until `holds`, which is asked again after each piece of output.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut(&View) -> bool) {
        let held = self.view.wait(DEADLINE, |view| {
            let held = holds(view);
            (held || view.closed && view.code.is_some()).then_some(held)
        });
        assert!(held.is_some(), "gave up waiting for {what}");
        assert!(held == Some(true), "the program ended before {what}");
    }

    /// Waits until the screen [`shows`](View::shows) `text`.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(&format!("{text:?}"), |view| view.shows(text));
    }

    /// Waits until the screen does not show `text`.
    #[track_caller]
    pub fn wait_gone(&self, text: &str) {
        self.wait_until(&format!("{text:?} to go"), |view| !view.shows(text));
    }

    /// Waits until Claude, fake or real, is [`at_prompt`](View::at_prompt).
    #[track_caller]
    pub fn wait_for_prompt(&self) {
        self.wait_until("Claude's prompt", View::at_prompt);
    }

    /// Waits for the program's end and its last output. Death by signal N is 128 + N.
    #[track_caller]
    pub fn wait_exit(&self) -> i32 {
        let Some(code) = self.view.wait(DEADLINE, |view| view.code) else {
            panic!("gave up waiting for the program to exit")
        };
        // The output never ends while an orphan holds the terminal, nor on Windows.
        self.view.wait(Duration::from_secs(2), |view| view.closed.then_some(()));
        code
    }

    /// Sends bytes as if they were typed. [`key`] names some.
    pub fn send(&self, bytes: impl AsRef<[u8]>) {
        _ = self.input.send(bytes.as_ref().into());
    }

    /// Pastes `text`, in brackets if the program asked for them.
    pub fn paste(&self, text: &str) {
        if self.view(|view| view.mode(view::BRACKETED_PASTE)) {
            self.send(format!("\x1b[200~{text}\x1b[201~"));
        } else {
            self.send(text);
        }
    }

    /// Enters a line at a prompt that is already showing.
    ///
    /// Claude takes text and Enter that arrive together for one paste. So where pastes are
    /// bracketed this pastes the line, and presses Enter once the program has drawn it.
    #[track_caller]
    pub fn type_line(&self, line: &str) {
        let bracketed = self.view(|view| view.mode(view::BRACKETED_PASTE));
        self.paste(line);
        if bracketed && !line.trim().is_empty() {
            let tail = &line[line.floor_char_boundary(line.len().saturating_sub(24))..];
            self.wait_until(&format!("the echo of {line:?}"), |view| {
                view.cursor_follows(tail) || view.cursor_follows_a_long_paste()
            });
        }
        self.send(key::ENTER);
    }

    /// Resizes the terminal.
    #[track_caller]
    pub fn resize(&self, columns: u16, rows: u16) {
        self.view.change(|view| view.resize(columns, rows));
        self.master.lock().must().resize(size(columns, rows)).must();
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.get().fmt(f)
    }
}

impl Drop for Screen {
    #[expect(clippy::print_stderr, reason = "it goes with the failed test's output")]
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{self:?}");
        }
        self.brand.end_all();
        // The program may have dropped its environment, and the brand with it.
        if self.view.get().code.is_none() {
            _ = self.killer.kill();
        }
    }
}

//! Runs any command as if it had been started directly, and starts it again if it is killed.
//!
//! ```text
//! cargo run -p switch-terminal --example supervise -- vim notes.txt
//! ```

use std::env;
use std::error::Error;
use std::process::{Command, ExitCode};
use std::sync::mpsc;

use switch_terminal::{Event, Hosting, Terminal};

const SIGKILL: i32 = 9;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let (program, arguments) = words.split_first().ok_or("usage: supervise COMMAND...")?;

    let (sender, events) = mpsc::channel();
    let terminal = Terminal::open(Hosting::Pty, move |event| drop(sender.send(event)))?;

    let mut run = 1;
    let mut keys = 0;
    let mut closing = false;
    loop {
        let mut command = Command::new(program);
        command.args(arguments);
        let child = terminal.spawn(command, Some(&format!("run {run}: ")))?;
        let exit = loop {
            match events.recv()? {
                Event::Exited(exit) => break exit,
                Event::Key(_) => keys += 1,
                // The first request to end is passed on, and the second enforced.
                Event::Closed(_) if closing => child.kill_tree(|_| false),
                Event::Closed(_) => {
                    closing = true;
                    child.terminate();
                }
                _ => {}
            }
        };
        if closing || exit.signal() != Some(SIGKILL) {
            terminal.print(&format!("exit code {} after {keys} keys", exit.code()));
            return Ok(u8::try_from(exit.code()).map_or(ExitCode::FAILURE, ExitCode::from));
        }
        terminal.print("killed; starting it again");
        run += 1;
    }
}

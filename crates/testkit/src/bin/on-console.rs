//! `on-console PROGRAM ARGS...` gives a program its console as stdin, stdout and stderr.
//!
//! Windows does that for the child of a pseudo console. Wine leaves it with no standard handles.

use std::error::Error;
use std::process::{Command, ExitCode, Stdio};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let open = |name| std::fs::File::options().read(true).write(true).open(name).map(Stdio::from);
    let mut args = std::env::args_os().skip(1);
    let mut command = Command::new(args.next().ok_or("no program given")?);
    command.args(args).stdin(open("CONIN$")?).stdout(open("CONOUT$")?).stderr(open("CONOUT$")?);
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(code.unwrap_or(u8::MAX).into())
}

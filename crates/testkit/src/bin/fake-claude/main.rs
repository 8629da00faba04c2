//! A stand-in for Claude Code. The front page of `switch-testkit` lists what it does.

mod args;
mod auth;
mod hooks;
mod interactive;
mod keys;
mod print;
mod session;
mod stream;
mod terminal;
mod turn;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, process};

use switch_testkit::fake::{CLAUDE_VERSION, Call, Config, Fake, LOG_VAR, Record, now};

use crate::args::Args;

fn main() -> ExitCode {
    let started = now();
    let text = |os: OsString| os.to_string_lossy().into_owned();
    let call = Call {
        pid: process::id(),
        args: env::args_os().skip(1).map(text).collect(),
        env: env::vars_os().map(|(name, value)| (text(name), text(value))).collect(),
        cwd: text(env::current_dir().unwrap_or_default().into()),
        started,
        ..Call::default()
    };
    log(&Record::Start(call.clone()));
    let code = run(&call).unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "{error}");
        1
    });
    log(&Record::Exit(now(), code));
    code.into()
}

fn run(call: &Call) -> io::Result<u8> {
    let home = call.var(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    let home = home.ok_or_else(|| io::Error::other("the environment names no home"))?;
    let config = Config::new(Path::new(home), call.var("CLAUDE_CONFIG_DIR").map(PathBuf::from));
    let args = Args::parse(&call.args);
    if args.has(&["--version", "-v"]) {
        let version = Fake::load(&config.dir).version;
        writeln!(io::stdout(), "{} (Claude Code)", version.as_deref().unwrap_or(CLAUDE_VERSION))?;
        return Ok(0);
    }
    let headless = args.has(&["-p", "--print"]) || !terminal::attached();
    let takes_turns = args.value(&["--output-format"]) == Some("stream-json")
        && !args.has(&["--safe-mode"])
        && Fake::load(&config.dir).streams;
    match args.subcommand() {
        Some("auth") => auth::run(&config, &args),
        Some(_) => print::report(call, &config, None),
        None if args.has(&["--help", "-h"]) => print::report(call, &config, None),
        None if takes_turns => stream::run(config, &args, &call.cwd),
        None if args.value(&["--input-format"]) == Some("stream-json") => print::control(&config),
        None if headless => {
            let piped = (!io::stdin().is_terminal()).then(|| io::read_to_string(io::stdin()));
            print::report(call, &config, piped.transpose()?)
        }
        None => interactive::run(config, &args, &call.cwd),
    }
}

fn log(record: &Record) {
    if let Some(path) = env::var_os(LOG_VAR) {
        // The scratch home may be gone already.
        _ = record.append(Path::new(&path));
    }
}

/// Holds a query back for as long as the test wants.
fn stall(config: &Config) {
    while Fake::load(&config.dir).stall_queries {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

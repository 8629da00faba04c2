//! Repository tasks, run as `cargo xtask TASK`.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a command-line tool")]

mod archive;
mod bench;
mod contract;
mod cross;
mod demo;
mod dist;
mod install;
mod installers;
mod loopback;
mod module;
mod npm;
mod options;
mod packages;
mod pictures;
mod release;
mod soak;
mod tally;
mod test;
mod tools;
mod vscode;
mod wine;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;

struct Task {
    name: &'static str,
    args: &'static str,
    about: &'static str,
    run: fn(&[String]) -> Result<()>,
}

const TASKS: &[Task] = &[
    Task {
        name: "install",
        args: "[--root DIR] [SETUP ARGS]",
        about: "Build and install the binaries, then run `switchctl setup`",
        run: install::run,
    },
    Task {
        name: "test",
        args: "[CARGO TEST ARGS]",
        about: "Fetch the pinned Claude Code and run every test",
        run: test::run,
    },
    Task {
        name: "contract",
        args: "VERSION [FILTER]...",
        about: "Say which of our assumptions that Claude Code breaks",
        run: contract::run,
    },
    Task {
        name: "mod",
        args: "",
        about: "Run the type checker and the linter on the mod",
        run: module::run,
    },
    Task {
        name: "vscode",
        args: "",
        about: "Build the VS Code extension, and run the type checker and the linter on it",
        run: vscode::run,
    },
    Task {
        name: "soak",
        args: "[CARGO TEST ARGS]",
        about: "Run the fault tests at full length",
        run: soak::run,
    },
    Task {
        name: "bench",
        args: "[SIZE] [PART]... | scale | report | policy",
        about: "Measure release builds beside their baselines, or simulate the rule",
        run: bench::run,
    },
    Task {
        name: "demo",
        args: "[--check]",
        about: "Try /switch in the real Claude Code, on made-up accounts",
        run: demo::run,
    },
    Task {
        name: "pictures",
        args: "",
        about: "Draw the manual's pictures from a real switch, the panel and VS Code",
        run: pictures::run,
    },
    Task {
        name: "dist",
        args: "[--binaries DIR] [--vsix FILE]",
        about: "Build the release archive",
        run: dist::run,
    },
    Task {
        name: "installers",
        args: "--repository URL ...",
        about: "Write installers for the archives; also takes --npm NAME and --tag TAG",
        run: installers::run,
    },
    Task {
        name: "packages",
        args: "[--binaries DIR]",
        about: "Check `cargo package` and every way to install the last commit",
        run: packages::run,
    },
    Task {
        name: "cross",
        args: "[CARGO CLIPPY ARGS]",
        about: "Run clippy for Windows and macOS",
        run: cross::run,
    },
    Task {
        name: "wine",
        args: "[CARGO TEST ARGS]",
        about: "Run the Windows tests under wine, with the real Claude Code",
        run: wine::run,
    },
];

fn usage() -> String {
    let line =
        |task: &Task| format!("\n  {:<37}{}", format!("{} {}", task.name, task.args), task.about);
    format!("Usage: cargo xtask TASK\n{}", TASKS.iter().map(line).collect::<String>())
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let name = args.first().map_or("help", String::as_str);
    if name == "help" || args.iter().take(2).any(|arg| arg == "--help" || arg == "-h") {
        println!("{}", usage());
        return ExitCode::SUCCESS;
    }
    let Some(task) = TASKS.iter().find(|task| task.name == name) else {
        eprintln!("error: there is no task `{name}`\n\n{}", usage());
        return ExitCode::from(2);
    };
    match (task.run)(&args[1..]) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

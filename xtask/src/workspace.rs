//! The checkout, and running programs in it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub(crate) fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `cargo SUBCOMMAND`, at the top of the checkout.
pub(crate) fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg(subcommand).current_dir(root());
    // These describe xtask. Build scripts watch them, and would run again after a plain cargo.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// `args` for cargo, on the whole workspace unless they name a package.
pub(crate) fn selection(args: &[String]) -> impl Iterator<Item = &str> {
    let named = args.iter().any(|arg| arg.starts_with("-p") || arg.starts_with("--package"));
    (!named).then_some("--workspace").into_iter().chain(args.iter().map(String::as_str))
}

/// What `rustc --print` says.
pub(crate) fn rustc_print(args: &[&str]) -> Result<String> {
    Command::new("rustc").arg("--print").args(args).read()
}

/// Whether `program` can be started.
pub(crate) fn installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

/// Running a command to its end. Any exit code but 0 is an error that names the command.
pub(crate) trait Run {
    fn run(&mut self) -> Result<()>;

    /// Returns its stdout, without the last line break.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("could not start {}", show(self)))?;
        ensure!(status.success(), "{} ended with {status}", show(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("could not start {}", show(self)))?;
        ensure!(output.status.success(), "{} ended with {}", show(self), output.status);
        Ok(String::from_utf8(output.stdout)?.trim_end().into())
    }
}

fn show(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words = program.into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    format!("`{}`", words.collect::<Vec<_>>().join(" "))
}

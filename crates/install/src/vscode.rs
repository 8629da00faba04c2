//! The VS Code extension, which the editor's own command installs from a file.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use camino::Utf8Path;
use switch_plan::{PlanBuilder, PlanError, Refusal};
use switch_types::{Env, vars};

/// The extension's file, which is kept beside the programs.
pub const PACKAGE: &str = "switchctl.vsix";

/// Its publisher and name.
const ID: &str = "switchctl.switchctl";

/// The commands of VS Code and its relatives. On macOS it puts none on PATH unless it is asked to.
pub const EDITORS: [&str; 6] = [
    "code",
    "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code",
    "code-insiders",
    "codium",
    "code-server",
    "cursor",
];

/// In WSL the first run fetches a server.
const PATIENCE: Duration = Duration::from_secs(180);

/// An editor's command, and what it has of ours.
#[derive(Clone, Debug)]
pub struct Editor {
    /// As it was looked up. Over Remote-SSH its path changes with each version of VS Code.
    name: String,
    program: PathBuf,
    env: Env,
    installed: Option<String>,
}

impl Editor {
    /// Finds the command `name`, or else the first editor there is, and asks for its extensions.
    /// That takes a second, so do it before any lock is taken.
    pub fn find(env: &Env, name: Option<&str>, cwd: &Utf8Path) -> Result<Self, Refusal> {
        let look_up = |name: &str| {
            let program = which::which_in(name, env.get(vars::PATH), cwd).ok()?;
            let is_path = name.contains(std::path::is_separator);
            let name = if is_path { program.to_str()? } else { name }.to_owned();
            Some(Self { name, program, env: env.clone(), installed: None })
        };
        let found = name.map_or_else(|| EDITORS.into_iter().find_map(look_up), look_up);
        let name = name.unwrap_or(EDITORS[0]).to_owned();
        let mut editor = found.ok_or(Refusal::NoEditor { name })?;
        let listed = editor.run(&["--list-extensions", "--show-versions"]);
        let listed = listed.map_err(|cause| Refusal::Editor { cause: cause.to_string() })?;
        let version =
            |line: &str| Some(line.trim().strip_prefix(ID)?.strip_prefix('@')?.to_owned());
        editor.installed = listed.lines().find_map(version);
        Ok(editor)
    }

    /// What finds it again.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has the extension, in any version.
    pub fn has_extension(&self) -> bool {
        self.installed.is_some()
    }

    /// Gives it this version of the extension, from the copy in the state dir.
    pub fn install(&self, builder: &mut PlanBuilder) -> Result<(), PlanError> {
        // Two builds from source may have one version.
        let is_new = builder.changes().any(|it| it.verb == "install" && it.path.ends_with(PACKAGE));
        if !is_new && self.installed.as_deref() == Some(env!("CARGO_PKG_VERSION")) {
            return Ok(());
        }
        let (editor, package) = (self.clone(), builder.state().libexec().join(PACKAGE));
        if builder.entry(&package)? == switch_linker::Entry::Missing {
            return Err(Refusal::NoExtension.into());
        }
        let path = package.clone();
        builder.run_last(
            "add",
            &path,
            format!("to the extensions of `{}`", self.name),
            move || editor.run(&["--install-extension", package.as_str(), "--force"]).map(drop),
        );
        Ok(())
    }

    /// Undoes [`Editor::install`].
    pub fn uninstall(&self, builder: &mut PlanBuilder) {
        if self.has_extension() {
            let (editor, detail) =
                (self.clone(), format!("from the extensions of `{}`", self.name));
            builder.run_last("remove", ID.as_ref(), detail, move || {
                editor.run(&["--uninstall-extension", ID]).map(drop)
            });
        }
    }

    /// What it prints for `args`.
    fn run(&self, args: &[&str]) -> io::Result<String> {
        let failed = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("`{} {}` failed: {why}", self.name, args[0]))
        };
        let mut command = Command::new(&self.program);
        command.args(args).env_clear().envs(self.env.iter());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(|why| failed(&why))?;
        let (pid, (sender, ended)) = (child.id(), mpsc::channel());
        std::thread::spawn(move || sender.send(child.wait_with_output()));
        let output = ended.recv_timeout(PATIENCE).map_err(|_| {
            switch_process::kill_tree(pid);
            failed(&"it did not answer")
        })??;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(if said.is_empty() {
                failed(&output.status)
            } else {
                failed(&said.trim())
            });
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

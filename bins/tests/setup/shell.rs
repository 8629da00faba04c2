//! Running the real shells on the files that setup left.

use serde_json::Value;
use switch_testkit::{Home, Output, tool};

/// The first line of every login file here. `/etc/profile` sets the machine's own PATH, and this puts
/// back the home's, on which there is no `claude` but the fake.
pub(crate) fn reset_path(home: &Home) -> String {
    let path = home.vars()[std::ffi::OsStr::new("PATH")].to_str().unwrap();
    let dirs: Vec<_> =
        path.split(':').filter(|dir| !dir.starts_with(home.path().as_str())).collect();
    format!("export PATH='{}'\n", dirs.join(":"))
}

/// Runs `line` in `shell`, unless that is not installed.
pub(crate) fn run(home: &Home, shell: &str, flags: &str, line: &str) -> Option<Output> {
    let flags = if shell == "pwsh" { "-Command" } else { flags };
    // An interactive shell would take the terminal of whoever runs the tests.
    let no_job_control = (shell != "fish" && flags.contains('i')).then_some("+m");
    Some(home.command(tool(shell)?).args(no_job_control).args([flags, line]).run().ok())
}

/// The `claude` that a script finds when `shell` starts it.
pub(crate) fn first_claude(home: &Home, shell: &str, flags: &str) -> Option<String> {
    let output = run(home, shell, flags, "/bin/sh -c 'command -v claude'")?;
    Some(output.stdout.lines().last().unwrap_or_default().to_owned())
}

/// What the fake `claude` reports when `line` starts it.
pub(crate) fn report(home: &Home, shell: &str, flags: &str, line: &str) -> Option<Value> {
    let output = run(home, shell, flags, line)?;
    let json = &output.stdout[output.stdout.find('{').unwrap_or_else(|| panic!("{output}"))..];
    Some(serde_json::from_str(json.lines().next().unwrap()).unwrap())
}

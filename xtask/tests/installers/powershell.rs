//! `install.ps1`, in a PowerShell that is told that it is on Windows.

use std::path::Path;

use switch_testkit::{Cmd, tool};

use crate::release::{Release, WINDOWS};

/// PowerShell takes brackets for a pattern.
const APP_DATA: &str = "App [Data]";
const DIR: &str = "App [Data]/Programs/switchctl";
const FILES: [&str; 5] =
    ["cc-guard.exe", "cc-statusline.exe", "launch.exe", "switchctl.exe", "switchctl.vsix"];

fn on_windows<'a>(release: &'a Release, pwsh: &Path, code: &str) -> Cmd<'a> {
    let pwsh = release.home.command(pwsh).args(["-NoProfile", "-Command", code]);
    let pwsh = pwsh.env("OS", "Windows_NT").env("PROCESSOR_ARCHITECTURE", "AMD64");
    pwsh.env("LOCALAPPDATA", release.home.join(APP_DATA))
}

/// The way to give it arguments.
fn script(release: &Release) -> String {
    format!("& ([scriptblock]::Create((irm {})))", release.download("install.ps1"))
}

#[test]
fn piped_into_iex_it_installs_and_asks_and_leaves_the_session_as_it_was() {
    let Some(pwsh) = tool("pwsh") else { return };
    let release = Release::published(&[WINDOWS]);
    let notes = release.home.read(release.dist("notes.md"));
    let line = notes.lines().find(|line| line.starts_with("irm")).unwrap();
    let code = format!("{line}; \"then: $ErrorActionPreference [$dir]\"");
    let screen = on_windows(&release, &pwsh, &code).screen();
    screen.wait_for("Go ahead?");
    assert!(screen.text().lines().any(|it| it.trim_end().ends_with("ran: <setup>")), "{screen:?}");
    screen.type_line("y");
    screen.wait_for("then: Continue []");
    assert_eq!(release.list(DIR), FILES);
}

#[test]
fn with_no_terminal_it_gives_a_line_to_paste_and_upgrades_with_yes() {
    let Some(pwsh) = tool("pwsh") else { return };
    let release = Release::published(&[WINDOWS]);
    let install = script(&release);
    let code = format!(
        "$said = {install} \"o'k x\" 6>&1; \"$said\"; iex \"$($said[-1]) --yes\"; {install} -y --yes"
    );
    let output = on_windows(&release, &pwsh, &code).run().ok().says("there is no terminal");
    output.says("ran: <setup> <o'k x> <--yes>").says("ran: <setup> <-y> <--yes>");
    assert_eq!(release.list(DIR), FILES);
}

#[test]
fn each_failure_names_its_cause_and_the_session_goes_on() {
    let Some(pwsh) = tool("pwsh") else { return };
    let release = Release::of(&[]);
    release.pack(WINDOWS, "exit 3");
    let release = release.publish(&[]);
    release.home.write("project/file", "");
    let cases = [
        ("$env:SWITCHCTL_INSTALL_DIR = 'here'", "Setup did not finish"),
        ("$env:SWITCHCTL_INSTALL_DIR = 'file'", "Cannot write to"),
        (&format!("$env:SWITCHCTL_DOWNLOAD_URL = '{}'", release.url), "Could not download"),
        ("$env:PROCESSOR_ARCHITECTURE = 'x86'", "no build for Windows on x86"),
        ("$env:OS = ''", "install.sh | sh"),
    ];
    let attempt = format!("try {{ {} --yes }} catch {{ \"failed: $_\" }}", script(&release));
    let code = cases.map(|(change, _)| format!("{change}; {attempt}")).join("; ");
    let output = on_windows(&release, &pwsh, &code).run();
    let failures: Vec<_> = output.stdout.lines().filter(|it| it.starts_with("failed: ")).collect();
    assert_eq!(failures.len(), cases.len(), "{output}");
    assert!(failures.iter().zip(cases).all(|(line, (_, why))| line.contains(why)), "{output}");
}

#[test]
fn a_changed_archive_or_a_script_cut_short_installs_nothing() {
    let Some(pwsh) = tool("pwsh") else { return };
    let release = Release::published(&[WINDOWS]);
    let cut = format!(
        "$text = (irm {}).TrimEnd(); 1..40 | % {{ try {{ iex $text.Remove($text.Length - $_) }} catch {{}} }}",
        release.download("install.ps1")
    );
    release.pack(WINDOWS, "exit 0");
    let code = format!("$ErrorView = 'NormalView'; {cut}; {} --yes", script(&release));
    let output = on_windows(&release, &pwsh, &code).run().exits(1).says("has the checksum");
    assert_eq!(output.stdout.matches("Downloading").count(), 1, "{output}");
    assert!(!release.home.exists(APP_DATA));
}

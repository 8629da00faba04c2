//! `install.sh`

use switch_testkit::{Cmd, tool};

use crate::release::{LINUX, Release, SWITCHCTL, TARGETS, archive};

const DIR: &str = ".local/share/switchctl";
const FILES: [&str; 5] = ["cc-guard", "cc-statusline", "launch", "switchctl", "switchctl.vsix"];

fn pretend(release: &Release, system: &str, machine: &str) {
    let script = format!("case $1 in -s) echo {system} ;; -m) echo {machine} ;; esac");
    release.home.script(release.home.root().join("bin/uname"), &script);
}

fn on_linux() -> Release {
    let release = Release::published(&[LINUX]);
    pretend(&release, "Linux", "x86_64");
    release
}

/// The line from the release notes, with these arguments.
fn install<'a>(release: &'a Release, args: &str) -> Cmd<'a> {
    let notes = release.home.read(release.dist("notes.md"));
    let line = notes.lines().find(|line| line.starts_with("curl")).unwrap();
    release.home.command("sh").args(["-c", &format!("{line} -s -- {args}")])
}

/// The script on a PATH that has only `tools` and the commands of every system.
fn install_with<'a>(release: &'a Release, tools: &[&str]) -> Option<Cmd<'a>> {
    let bin = tempfile::tempdir_in(release.home.root()).unwrap().keep();
    release.home.symlink(release.home.root().join("bin/uname"), bin.join("uname"));
    for name in ["cut", "mkdir", "mktemp", "mv", "rm", "rmdir", "sed", "tar"].iter().chain(tools) {
        release.home.symlink(tool(name)?, bin.join(name));
    }
    let script = release.home.command("/bin/sh").arg(release.dist("install.sh"));
    Some(script.arg("--yes").env("PATH", bin))
}

#[test]
fn piped_into_a_shell_it_installs_and_setup_asks_on_the_terminal() {
    let release = on_linux();
    let screen = install(&release, "work --vscode 'two words'").screen();
    screen.wait_for("ran: <setup> <work> <--vscode> <two words>");
    screen.wait_for("Go ahead?");
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 0);
    assert_eq!(release.list(DIR), FILES);
    assert_eq!(release.list(".local"), ["share"], "only setup may put something on PATH");
}

#[test]
fn a_no_to_setup_is_its_exit_code() {
    let release = on_linux();
    let screen = install(&release, "").screen();
    screen.wait_for("Go ahead?");
    screen.type_line("n");
    assert_eq!(screen.wait_exit(), 1);
    screen.wait_for("Setup did not finish");
}

#[test]
fn with_no_terminal_it_needs_yes_or_gives_a_line_to_paste() {
    let release = on_linux();
    install(&release, "--yes").run().ok().says("ran: <setup> <--yes>");

    let output = install(&release, "\"o'k x\"").run().ok().says("there is no terminal");
    assert_eq!(output.stdout, "");
    let line = format!("{} --yes", output.stderr.lines().last().unwrap());
    release.home.command("sh").args(["-c", &line]).run().ok().says("<setup> <o'k x> <--yes>");
}

#[test]
fn each_platform_gets_its_archive_or_is_refused() {
    let release = Release::published(&TARGETS);
    for (system, machine, why) in [
        ("Linux", "armv7l", "no build for Linux on armv7l"),
        ("FreeBSD", "amd64", "no build for FreeBSD on amd64"),
        ("MINGW64_NT-10.0", "x86_64", "install.ps1 | iex"),
    ] {
        pretend(&release, system, machine);
        install(&release, "--yes").run().exits(1).says(why);
        assert!(!release.home.exists(".local"));
    }
    let machines =
        [("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "x86_64"), ("Darwin", "arm64")];
    for ((system, machine), target) in machines.into_iter().zip(TARGETS) {
        pretend(&release, system, machine);
        install(&release, "--yes").run().ok().says(&format!("{target} ran: <setup>"));
    }
}

#[test]
fn an_archive_changed_along_with_its_checksum_file_replaces_nothing() {
    let release = on_linux();
    install(&release, "--yes").run().ok();
    let before = release.home.tree();
    release.pack(LINUX, "touch ~/ran");
    install(&release, "--yes")
        .run()
        .exits(1)
        .says("has the checksum")
        .says("nothing was installed");
    release.home.assert_unchanged(&before);
}

#[test]
fn a_failure_names_its_cause_and_leaves_no_dir() {
    let release = Release::of(&[]);
    release.pack(LINUX, "exit 126");
    let release = release.publish(&[]);
    pretend(&release, "Linux", "x86_64");
    let file = release.home.write("file", "");
    for (command, why) in [
        (install(&release, "--yes"), "does not run in"),
        (install(&release, "--yes").env("SWITCHCTL_INSTALL_DIR", file), "cannot write to"),
        (install(&release, "--yes").env("SWITCHCTL_DOWNLOAD_URL", &release.url), "not download"),
        (install(&release, "--yes").env_remove("HOME"), "HOME is not set"),
    ] {
        command.run().exits(1).says(why).says("hint: ");
        assert!(!release.home.exists(DIR));
    }
}

#[test]
fn a_script_cut_short_runs_nothing() {
    let release = on_linux();
    let script = release.home.read(release.dist("install.sh"));
    let script = script.trim_end();
    let (before, last_lines) = (release.home.tree(), script.len() - 60);
    for length in (0..last_lines).step_by(250).chain(last_lines..script.len()) {
        let output = release.home.command("sh").args(["-s", "--", "--yes"]);
        let output = output.stdin(&script[..length]).run();
        assert!(!output.stderr.contains("Downloading"), "cut at {length}\n{output}");
    }
    release.home.assert_unchanged(&before);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS may kill a copy of one of its own programs")]
fn an_upgrade_replaces_a_program_that_is_running() {
    let release = on_linux();
    let launch = release.home.mkdir(DIR).join("launch");
    release.home.command("cp").arg("/bin/cat").arg(&launch).run().ok();
    let running = release.home.command(&launch).screen();
    install(&release, "--yes").run().ok();
    assert!(release.home.read(launch).contains(SWITCHCTL));
    assert!(switch_testkit::is_running(running.pid()));
}

#[test]
fn it_takes_another_dir_and_a_mirror() {
    let release = on_linux();
    let mirror = format!("{}/files/", release.url);
    let elsewhere = install(&release, "--yes").env("SWITCHCTL_INSTALL_DIR", "-here");
    let output = elsewhere.env("SWITCHCTL_DOWNLOAD_URL", &mirror).run().ok();
    output.says(&format!("{mirror}{}", archive(LINUX)));
    assert_eq!(release.list("project/-here"), FILES);

    install(&release, "--yes").env("XDG_DATA_HOME", release.home.join("data")).run().ok();
    assert_eq!(release.list("data/switchctl"), FILES);
}

#[test]
fn wget_and_shasum_will_do_but_no_checksum_tool_will_not() {
    let release = on_linux();
    for (tools, why) in [
        (["shasum", "gzip"], "neither curl nor wget"),
        (["curl", "gzip"], "cannot be checked"),
        (["curl", "shasum"], "gzip is not installed"),
    ] {
        let Some(command) = install_with(&release, &tools) else { return };
        command.run().exits(1).says(why);
    }
    let Some(command) = install_with(&release, &["wget", "shasum", "gzip"]) else { return };
    command.run().ok().says("ran: <setup> <--yes>");
}

#[test]
fn it_warns_of_a_switchctl_on_path_unless_that_is_setups_copy() {
    let mut release = on_linux();
    for (dir, warns) in [(".claude-switch/libexec", false), (".cargo/bin", true)] {
        release.home.script(format!("{dir}/switchctl"), "");
        release.home.prepend_path(dir);
        let output = install(&release, "--yes").run().ok();
        assert_eq!(output.stderr.contains("in place of this switchctl"), warns, "{output}");
    }
}

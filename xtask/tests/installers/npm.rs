//! The npm packages, from a registry on loopback.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use switch_testkit::{Cmd, Signal, eventually, key, signal, tool};

use crate::release::{Release, TARGETS};

const NAME: &str = "@example/switchctl";
const INSTALLED: &str = "npm/lib/node_modules/@example/switchctl";

/// Packing takes seconds, so the checks share one release.
#[test]
fn the_package_installs_with_no_script_and_is_as_good_as_the_native_program() {
    let mut release = Release::of(&TARGETS);
    for name in ["node", "npm", "npx"] {
        let Some(program) = tool(name) else { return };
        release.home.symlink(program, release.home.root().join("bin").join(name));
    }
    release.home.set_env("npm_config_registry", &release.url);
    release.home.set_env("npm_config_prefix", release.home.join("npm"));
    release.home.prepend_path("npm/bin");
    let release = release.publish(&["--npm", NAME]);

    the_line_in_the_notes_ends_in_setup(&release);
    release.home.command("npm").args(["install", "--global", "--ignore-scripts", NAME]).run().ok();
    only_this_platforms_programs_come(&release);
    streams_and_the_way_it_ends_pass_through(&release);
    signals_reach_it_once(&release);
    a_missing_platform_is_explained(&release);
}

/// The made-up `switchctl`, running this shell code.
fn run<'a>(release: &'a Release, code: &str) -> Cmd<'a> {
    release.home.command("switchctl").args(["run", code])
}

fn the_line_in_the_notes_ends_in_setup(release: &Release) {
    let notes = release.home.read(release.dist("notes.md"));
    let line = notes.lines().find(|line| line.starts_with("npx")).unwrap();
    let screen =
        release.home.command("sh").args(["-c", line]).env("npm_config_yes", "true").screen();
    screen.wait_for("Go ahead?");
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 0);
}

fn only_this_platforms_programs_come(release: &Release) {
    assert_eq!(release.list("npm/bin"), ["switchctl"]);
    assert_eq!(release.list(format!("{INSTALLED}/node_modules/@example")).len(), 1);
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let ran = format!("{}-{system} ran: <a b> <> <$x>", std::env::consts::ARCH);
    release.home.switchctl(["a b", "", "$x"]).ok().says(&ran);
    let beside = "test -x launch -a -x cc-guard -a -x cc-statusline -a -s switchctl.vsix";
    run(release, &format!("cd \"${{0%/*}}\" && {beside}")).run().ok();
}

fn streams_and_the_way_it_ends_pass_through(release: &Release) {
    let output = run(release, "cat; echo warned >&2; exit 7").stdin("typed").run().exits(7);
    assert_eq!([output.stdout, output.stderr], ["typed", "warned\n"]);
    let status = run(release, "kill -TERM $$").into_std().status().unwrap();
    assert_eq!(status.signal(), Some(15));
    run(release, "kill -PIPE $$").run().exits(128 + 13);
}

fn signals_reach_it_once(release: &Release) {
    let waits =
        "trap 'echo got-INT' INT; trap 'exit 42' TERM; echo ready; while :; do sleep 0.05; done";
    let screen = run(release, waits).screen();
    screen.wait_for("ready");
    screen.send(key::CTRL_C);
    screen.wait_for("got-INT");
    // On a terminal the wrapper's own SIGINT is a second copy of that one.
    signal(screen.pid(), Signal::Interrupt);
    signal(screen.pid(), Signal::Term);
    assert_eq!(screen.wait_exit(), 42);
    assert_eq!(screen.text().matches("got-INT").count(), 1, "{screen:?}");

    let waits = "trap 'exit 43' INT; touch ready; while :; do sleep 0.05; done";
    let mut command = run(release, waits).into_std();
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut child = child.unwrap();
    eventually("it has set its trap", || release.home.exists("project/ready"));
    signal(child.id(), Signal::Interrupt);
    eventually("it has ended", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(43));
}

fn a_missing_platform_is_explained(release: &Release) {
    let on = |platform: &str, arch: &str| {
        let code = format!(
            "Object.defineProperties(process, {{platform: {{value: '{platform}'}}, arch: {{value: '{arch}'}}}});
             require('./switchctl.js')"
        );
        release.home.command("node").args(["-e", &code]).cwd(INSTALLED).run().exits(1)
    };
    fs_err::remove_dir_all(release.home.join(INSTALLED).join("node_modules")).unwrap();
    on("linux", "riscv64").says("no build for linux on riscv64").says(&release.url);
    for (platform, arch, package) in [
        ("linux", "arm64", "linux-arm64"),
        ("darwin", "x64", "darwin-x64"),
        ("darwin", "arm64", "darwin-arm64"),
        ("win32", "arm64", "win32-x64"),
    ] {
        on(platform, arch).says(&format!("{NAME}-{package}, which")).says("--include=optional");
    }
}

//! The extension in a real VS Code, with the real Claude Code. The steps are in `vscode/test/drive.ts`.
#![cfg(test)]
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::json;
use switch_testkit::{Account, Home, Login, Reply, Request, epoch, home, skip, tool};

const DATA: &str = ".local/share/code-server";

/// With a dir in this variable, the run ends with pictures for the manual.
const PICTURES: &str = "SWITCHCTL_PICTURES";

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("vscode").join(path)
}

/// Builds the extension and the driver, if their tools are there.
fn package() -> Option<PathBuf> {
    let npm = tool("npm")?;
    if !source("node_modules").is_dir() && std::env::var_os("CI").is_none() {
        skip("the extension's tools are missing; `cargo xtask vscode` fetches them");
    }
    let built =
        Command::new(npm).args(["run", "package"]).current_dir(source("")).output().unwrap();
    assert!(built.status.success(), "{built:?}");
    Some(source("switchctl.vsix"))
}

/// VS Code as a user has it before setup, with a stand-in for Anthropic's extension.
fn install_editor(home: &mut Home, editor: &Path) {
    let settings = json!({
        "terminal.integrated.gpuAcceleration": "off",
        "terminal.integrated.initialHint": false,
        "workbench.colorTheme": "Dark Modern",
        "workbench.preferredLightColorTheme": "Light Modern",
        "workbench.startupEditor": "none",
        "workbench.panel.opensMaximized": "always",
        "workbench.secondarySideBar.defaultVisibility": "hidden",
        "chat.disableAIFeatures": true,
        "extensions.autoCheckUpdates": false,
    });
    home.write(format!("{DATA}/User/settings.json"), settings.to_string());
    home.write(format!("{DATA}/Machine/settings.json"), "{}");
    for file in ["test/panel/package.json", "out/test/panel/extension.js"].map(source) {
        let name = file.file_name().unwrap().display();
        home.write(format!("{DATA}/extensions/panel/{name}"), fs_err::read(&file).unwrap());
    }
    home.set_env("EXTENSIONS_GALLERY", "{}");
    // The script from conda-forge would keep extensions beside itself, where every run shares them.
    home.set_env("EDITOR_UNDER_TEST", editor);
    home.script(
        "bin/code",
        &format!(r#"exec "$EDITOR_UNDER_TEST" --extensions-dir ~/{DATA}/extensions "$@""#),
    );
    // It brings the Node.js that it needs.
    home.prepend_path(editor.parent().unwrap());
    home.prepend_path("bin");
    // Extensions get a login shell's PATH, which the system's profile has set to the machine's own.
    let path = home.vars()[std::ffi::OsStr::new("PATH")].display().to_string();
    home.write(".profile", format!("export PATH='{path}'\n"));
    home.write(".bashrc", "PS1='ready$ '\n");
    home.set_env("CLAUDE_SWITCH_CLAUDE", home.claude_path());
}

/// Installs from a dir that is laid out as the archive is.
fn set_up(home: &Home, package: &Path, spare_email: &str) {
    let built = Path::new(env!("CARGO_BIN_EXE_switchctl"));
    let archive = home.mkdir(home.root().join("archive"));
    let programs =
        ["switchctl", "launch", "cc-guard", "cc-statusline"].map(|it| built.with_file_name(it));
    home.command("cp").args(programs).arg(package).arg(&archive).run().ok();
    home.sign_in(".claude", Login::new("work").email("sam@work.example"));
    home.trust(".claude", home.project());
    home.command(archive.join("switchctl")).args(["setup", "work", "--vscode", "--yes"]).run().ok();
    for (name, email) in [("personal", "sam@example.com"), ("spare", spare_email)] {
        home.switchctl(["add", name, "--no-login"]).ok();
        home.sign_in(format!(".claude-{name}"), Login::new(name).email(email));
    }
    home.switchctl(["default", "work"]).ok();
    home.switchctl(["config", "set", "context.allow_untested", "true"]).ok();
    home.script("released", "echo \"error: unrecognized subcommand '$1'\" >&2; exit 2");

    for (name, session, minutes, week) in
        [("work", 93.0, 134, 61.0), ("personal", 12.0, 251, 34.0), ("spare", 48.0, 42, 52.0)]
    {
        home.mock().account(name, |Account { usage, .. }| {
            (usage.five_hour, usage.five_hour_reset) = (Some(session), epoch() + minutes * 60);
            (usage.seven_day, usage.seven_day_reset) = (Some(week), epoch() + 53 * 3600);
            usage.input_tokens = 84_000;
        });
    }
    home.mock().script(answer);
}

/// It can name the release only if the history came along.
fn answer(request: &Request, account: &mut Account) -> Option<Reply> {
    if request.is_turn() && request.mentions("Use up the accounts") {
        account.reject("five_hour");
    }
    let prompt = request.prompt().filter(|_| request.mentions("Quince"))?;
    let text = if prompt.contains("Write a handoff brief") {
        "The release is called Quince.\nSTATUS: DONE"
    } else if prompt.contains('?') {
        "We called it Quince."
    } else {
        "Noted: the next release is Quince."
    };
    Some(Reply::text(text))
}

/// Starts VS Code's server, and gives the address of a window on the project.
fn serve(home: &Home) -> (Child, String) {
    let options = "--auth=none --bind-addr=127.0.0.1:0 --disable-telemetry --disable-update-check \
        --disable-workspace-trust";
    let mut command = home.command("code").args(options.split(' ')).into_std();
    let mut server =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.split_once("listening on http")?.1.to_owned()));
    std::thread::spawn(move || lines.count());
    (server, format!("http{}?folder={}", address.expect("the server starts"), home.project()))
}

#[test]
fn the_items_follow_a_conversation_that_the_menu_moves() {
    let Some(mut home) = home!().with_real_claude() else { return };
    let (Some(editor), Some(browser), Some(node), Some(package)) =
        (tool("code-server"), tool("chromium"), tool("node"), package())
    else {
        return;
    };
    let pictures = std::env::var_os(PICTURES);
    let marked_up = "$(bug)[a](command:b)|**c**<i>d</i>@example.com";
    install_editor(&mut home, &editor);
    set_up(&home, &package, if pictures.is_some() { "sam@example.org" } else { marked_up });
    let (mut server, address) = serve(&home);

    let driver = home.command(node).arg(source("out/test/drive.js")).arg(browser).arg(address);
    // Each of its steps has a deadline of its own.
    let driven = driver.args(&pictures).into_std().status().unwrap();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(driven.success(), "{}", home.switchctl(["log"]));

    let turns = home.mock().turns();
    assert!(turns.iter().any(|it| it.account == "personal" && it.mentions("Noted: the next")));
    if pictures.is_none() {
        assert_eq!(
            home.switchctl(["which", "--json"]).ok().json()["bound_dir"],
            home.project().as_str()
        );
    }
}

//! The launcher beside other tools: those that look for Claude, wrap it, or start it with little PATH.

use serde_json::json;
use switch_testkit::{Home, eventually, tool};

use crate::rig::*;

/// Runs the first `claude` on PATH other than itself, as the wrappers of terminal apps do.
const NEXT: &str = r#"IFS=:; for dir in $PATH; do
  [ -x "$dir/claude" ] && [ "$dir/claude" != "$0" ] && next=$dir/claude && break
done
echo "$*" >> ~/runs"#;

/// Puts another tool's `claude` on PATH, right behind ours.
fn add_wrapper(home: &mut Home, dir: &str, code: &str) {
    home.script(format!("{dir}/claude"), code);
    home.prepend_path(dir);
    home.prepend_path(".claude-switch/bin");
}

#[test]
fn tmux_sees_claude_however_the_launcher_was_called() {
    let Some(tmux) = tool("tmux") else { return };
    let home = fake();
    let tmux = |args: &[&str]| home.command(&tmux).args(args).run().ok().stdout;
    let launch = home.join(".claude-switch/libexec/launch");
    tmux(&["new-session", "-d", launch.as_str(), "--"]);
    tmux(&["new-session", "-d", "claude-personal", "--name=mine"]);
    eventually("both terminals", || sessions(&home).len() == 2);
    assert_eq!(tmux(&["list-panes", "-aF", "#{pane_current_command}"]), "claude\nclaude\n");
    let call = home.wait_for_call(|call| call.args.iter().any(|it| it == "--name=mine"));
    assert!(call.args.iter().all(|it| !it.contains("switchctl-account")), "{:?}", call.args);
    assert!(sessions(&home).iter().any(|it| it["account"] == "personal"));
}

/// What the kernel of macOS calls a process is what Linux has in `comm`.
#[test]
#[cfg(target_os = "linux")]
fn the_copy_that_setup_makes_on_macos_gives_the_process_its_name() {
    let home = fake();
    let copy = home.mkdir(".claude-switch/libexec/named").join("claude");
    fs_err::hard_link(home.join(".claude-switch/libexec/launch"), copy).unwrap();
    let screen = start(&home, command(&home, "claude-personal"));
    assert_eq!(home.read(format!("/proc/{}/comm", screen.pid())), "claude\n");
    talk(&home, &screen, "personal", "hello");
}

#[test]
fn wrappers_that_call_us_back_each_run_once() {
    let mut home = fake();
    add_wrapper(&mut home, "one", &format!("{NEXT}\nexec \"$next\" \"$@\""));
    add_wrapper(&mut home, "two", &format!("{NEXT}\n\"$next\" \"$@\""));
    assert_eq!(command(&home, "claude-personal -p").run().ok().json()["account"], "personal");
    assert_eq!(home.read("runs").lines().filter(|it| it.ends_with("-p")).count(), 2);
    assert_eq!(command(&home, "claude -p").run().ok().json()["account"], "work");
    home.switchctl(["doctor"]).ok();
    home.without_claude().command("claude").arg("-p").run().exits(1).says("calls switchctl back");
}

#[test]
fn a_wrappers_own_settings_hold_beside_ours_and_through_a_switch() {
    let Some(mut home) = real() else { return };
    let settings = |name: &str| {
        let hook = json!({"type": "command", "command": format!("echo {name} >> ~/stops")});
        let statusline = json!({"type": "command", "command": format!("echo line of {name}")});
        json!({"hooks": {"Stop": [{"hooks": [hook]}]}, "statusLine": statusline})
    };
    let calls_back =
        format!("s='{}'\n{NEXT}\n\"$next\" --settings \"$s\" \"$@\"", settings("back"));
    home.write("plain.json", settings("plain").to_string());
    let plain = format!("exec {} --settings ~/plain.json \"$@\"", home.claude_path());
    let built = format!(
        "[ -t 0 ] && set -- --settings '{}' \"$@\"\nexec {} \"$@\"",
        settings("built"),
        home.claude_path()
    );
    for (name, code) in [("back", calls_back), ("plain", plain), ("built", built)] {
        add_wrapper(&mut home, name, &code);
        home.write("stops", "");
        let screen = start(&home, command(&home, "claude-work"));
        talk(&home, &screen, "work", "one");
        screen.wait_for(&format!("left  line of {name}"));
        screen.type_line("/switch personal");
        screen.wait_for("personal  session");
        wait_idle(&home, &screen);
        talk(&home, &screen, "personal", "two");
        eventually("both turns' hooks", || home.read("stops") == format!("{name}\n{name}\n"));
    }
}

#[test]
fn a_script_in_any_shell_has_its_settings_joined_unless_they_hold_a_login() {
    let home = fake();
    let run = |shell: &str, first: &str, settings: &str| {
        let code = format!(
            "#!/usr/bin/env {shell}\n{first}\ns='{settings}'\n[ $1 = auth ] || set -- --settings \"$s\" \"$@\"\nrun() {{ exec {} \"$@\"; }}\nrun \"$@\"\n",
            home.claude_path()
        );
        let script = home.write("it's a wrapper", code);
        home.chmod(&script, 0o755);
        let claude = command(&home, "claude-personal -p hi").env("CLAUDE_SWITCH_CLAUDE", script);
        let output = claude.run().ok();
        let args: Vec<String> = serde_json::from_value(output.json()["args"].take()).unwrap();
        let last = args.iter().rposition(|it| it == "--settings").unwrap();
        (home.read_json(&args[last + 1]), output.stderr)
    };
    for shell in ["sh", "bash", "zsh"].into_iter().filter(|it| switch_testkit::tool(it).is_some()) {
        let (joined, _) = run(shell, "set -eu", r#"{"language": "Welsh"}"#);
        assert!(joined["language"] == "Welsh" && joined["permissions"].is_object(), "{shell}");
    }
    let (settings, said) = run("sh", "", r#"{"apiKeyHelper": "echo key"}"#);
    assert!(settings["apiKeyHelper"].is_null() && said.contains("ignoring the --settings"));
    run("sh", "exec 3>~/log; echo ran >&3", "{}");
    assert_eq!(home.read("log"), "ran\n");
}

#[test]
fn doctor_finds_a_claude_that_mise_puts_ahead_of_ours() {
    let mut home = fake();
    home.prepend_path(home.join(".claude-switch/bin"));
    home.script("node/bin/claude", "");
    home.script("mise/mise", r#"printf '{"PATH": "%s"}' "$(cat first):$PATH""#);
    home.prepend_path(home.join("mise"));
    home.write("acme/first", home.join("node/bin").as_str());
    home.switchctl(["bind", "personal", home.join("acme").as_str()]).ok();
    home.switchctl(["doctor"]).says("under `mise run` in").says("_.path = [");
    home.write("acme/first", home.join(".claude-switch/bin").as_str());
    assert!(!home.switchctl(["doctor"]).to_string().contains("mise run"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_launcher_is_in_claudes_worktree_where_tmux_looks_for_it() {
    let Some(home) = real() else { return };
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm first --allow-empty";
    home.command("sh").args(["-c", &format!("git init -q && {commit}")]).run().ok();
    home.write(home.project().join("style"), "Mind the zebra.");
    let line = "claude-work --worktree side --append-system-prompt-file style";
    let screen = start(&home, command(&home, line));
    let is_in_worktree = || {
        let folder = fs_err::read_link(format!("/proc/{}/cwd", screen.pid()));
        folder.is_ok_and(|it| it.ends_with("side"))
    };
    talk(&home, &screen, "work", "one");
    eventually("the first folder", is_in_worktree);
    screen.type_line("/switch personal");
    screen.wait_for("personal  session");
    wait_idle(&home, &screen);
    talk(&home, &screen, "personal", "two");
    eventually("the folder after a switch", is_in_worktree);
}

#[test]
fn a_plugins_own_folder_is_linked_at_all_and_never_one_with_a_login() {
    let Some(home) = real() else { return };
    let plugins = json!([{"name": "chat", "source": "./chat"}]);
    let market = json!({"name": "mine", "owner": {"name": "sam"}, "plugins": plugins});
    home.write("market/.claude-plugin/marketplace.json", market.to_string());
    home.write("market/chat/.claude-plugin/plugin.json", r#"{"name": "chat"}"#);
    let hook = json!({"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/start.sh"});
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    home.write("market/chat/hooks/hooks.json", hooks.to_string());
    let start =
        "d=${CLAUDE_CONFIG_DIR:-$HOME/.claude}\ncp $d/channels/room ~/found\nls $d/saved $d/tokens";
    home.write("market/chat/start.sh", start);
    for file in ["channels/room", "chat/a", "saved/a/.credentials.json", "tokens/a", "novel/a"] {
        home.write(format!(".claude/{file}"), "orchard");
    }
    home.add_account("third", &["--share", "config"]);
    home.add_account("apart", &["--isolated"]);
    command(&home, "claude-personal -p hi").run().ok();
    let claude = || home.command(home.claude_path()).arg("plugin");
    claude().args(["marketplace", "add"]).arg(home.join("market")).run().ok();
    claude().args(["install", "chat@mine"]).run().ok();

    command(&home, "claude-personal -p hi").run().ok();
    assert_eq!(home.read("found"), "orchard");
    let has = |name: &str| {
        home.switchctl(["env", name]).ok();
        ["channels", "chat", "saved", "tokens", "novel"]
            .map(|it| home.exists(format!(".claude-{name}/{it}")))
    };
    assert_eq!(has("personal"), [true, true, false, false, false]);
    assert_eq!([has("third"), has("apart")], [[false; 5]; 2]);
    home.switchctl(["share", "personal", "config"]).ok();
    assert_eq!(has("personal"), [false; 5]);
}

#[test]
fn what_claude_starts_is_not_taken_for_a_wrapper() {
    let Some(mut home) = real() else { return };
    // A second installation, which only a launcher that is called back would go on to.
    let first = format!("echo \"$1\" >> ~/runs; exec {} \"$@\"", home.claude_path());
    add_wrapper(&mut home, "first", &first);
    let server = json!({"mcpServers": {"inner": {"command": "claude", "args": ["--version"]}}});
    home.edit_state(WORK, |state| state["mcpServers"] = server["mcpServers"].clone());
    command(&home, "claude mcp list").run();
    assert!(home.read("runs").starts_with("mcp\n--version\n"), "{}", home.read("runs"));
}

#[test]
fn a_named_account_is_refused_rather_than_overruled_by_the_only_claude() {
    let mut home = fake();
    let real = home.join("claude-code");
    fs_err::rename(home.claude_path(), &real).unwrap();
    add_wrapper(&mut home, "own", &format!("unset CLAUDE_CONFIG_DIR; exec {real} \"$@\""));
    let named = || command(&home, "claude-personal -p").run();
    named().exits(1).says("[HOME]/own/claude, which chooses an account itself");
    assert_eq!(command(&home, "claude -p").run().ok().json()["account"], "work");
    home.switchctl(["config", "set", "launcher.command", &json!([real]).to_string()]).ok();
    assert_eq!(named().ok().json()["account"], "personal");
}

#[test]
fn with_crons_path_claude_is_found_where_it_was_last_seen_or_is_usually_installed() {
    let home = fake();
    let from_cron = || {
        let command = home.command(home.join(".claude-switch/bin/claude-personal"));
        command.arg("-p").env("PATH", home.mkdir("empty")).run()
    };
    from_cron().exits(127);
    let _screen = start(&home, command(&home, "claude"));
    assert_eq!(from_cron().ok().json()["account"], "personal");
    fs_err::rename(home.claude_path(), home.mkdir(".local/bin").join("claude")).unwrap();
    assert_eq!(from_cron().ok().json()["account"], "personal");
}

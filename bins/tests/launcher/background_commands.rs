//! Background commands through a switch, and the commands that are none of our business, on the real
//! Claude Code.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use switch_keeper::{Ending, Event, Follower, Jobs};
use switch_testkit::{
    Gate, Home, Login, Reply, Request, Screen, Signal, eventually, home, is_running, key, signal,
    tool,
};
use test_case::test_case;

use crate::rig::Route::*;
use crate::rig::*;

const CLAUDE: &str = "claude --allowed-tools Bash,Monitor";

/// A command that prints each line that is written to `NAME.in`, and exits with 7 at `end`.
fn echoing(home: &Home, name: &str) -> String {
    home.command("mkfifo").arg(format!("{name}.in")).run().ok();
    format!(
        "exec 3<>{name}.in; echo $$ >{name}.pid; while read -r line <&3; do \
         [ \"$line\" = end ] && exit 7; echo \"{name} $$ got $line\" | cat; done"
    )
}

fn feed(home: &Home, name: &str, line: &str) {
    fs_err::write(home.project().join(format!("{name}.in")), format!("{line}\n")).unwrap();
}

fn pid_of(home: &Home, name: &str) -> u32 {
    let read = || fs_err::read_to_string(home.project().join(format!("{name}.pid"))).ok();
    eventually("the command's pid", || read().is_some_and(|text| text.ends_with('\n')));
    read().unwrap().trim().parse().unwrap()
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before).expect(text).1.split_once(after).expect(text).0
}

fn in_background(home: &Home, screen: &Screen, name: &str) -> String {
    let input =
        json!({"command": echoing(home, name), "description": name, "run_in_background": true});
    call(home, screen, "Bash", input)
}

fn move_to(home: &Home, screen: &Screen, account: &str) {
    screen.type_line(&format!("/switch {account}"));
    wait_on(home, screen, account);
}

/// Waits for the line under the input box to name exactly these commands, in any order.
fn wait_shown(screen: &Screen, names: &[&str]) {
    screen.wait_until(&format!("{names:?} to be shown"), |view| {
        let text = view.text();
        let shown =
            text.lines().find_map(|line| Some(line.split_once("still running: ")?.1.trim()));
        let shown = shown.into_iter().flat_map(|list| list.split(", "));
        BTreeSet::from_iter(shown) == BTreeSet::from_iter(names.iter().copied())
    });
}

fn edit_settings(home: &Home, edit: impl FnOnce(&mut Value)) {
    let mut settings = home.read_json(".claude/settings.json");
    edit(&mut settings);
    home.write(".claude/settings.json", settings.to_string());
}

fn parent_of(home: &Home, pid: u32) -> u32 {
    let listed = home.command("ps").args(["-o", "ppid=", "-p", &pid.to_string()]).run().ok();
    listed.stdout.trim().parse().unwrap()
}

/// Two seats of one Team, on which Claude lets a mod see less.
fn team() -> Option<Home> {
    let mut home = home!().with_real_claude()?;
    let seat = |name: &str| Login::new(name).org("Acme").plan("team");
    home.write(".claude/settings.json", r#"{"permissions": {"defaultMode": "default"}}"#);
    home.sign_in(".claude", seat("work"));
    home.switchctl(["setup", "work", "--yes", "--profile", "bash=~/.bashrc"]).ok();
    home.switchctl(["add", "personal", "--no-login"]).ok();
    home.sign_in(dir("personal"), seat("personal"));
    home.trust(".claude", home.project());
    home.prepend_path(".claude-switch/bin");
    Some(home)
}

#[test_case(team(), "bash"; "under policy")]
#[test_case(real(NoPty, &["personal"]), "zsh"; "on an individual login with no pty")]
fn commands_and_monitors_run_on_and_are_heard_and_stopped_as_before(
    home: Option<Home>,
    shell: &str,
) {
    let (Some(mut home), Some(shell)) = (home, tool(shell)) else { return };
    home.set_env("SHELL", shell);
    edit_settings(&home, |settings| {
        let hook = json!([{"type": "command", "command": "echo >>~/asked"}]);
        settings["hooks"]["PreToolUse"] = json!([{"matcher": "Bash|Monitor", "hooks": hook}]);
    });
    let screen = start(&home, CLAUDE);
    let [build, server, _] =
        ["build", "server", "left"].map(|it| in_background(&home, &screen, it));
    let watch =
        json!({"command": echoing(&home, "watch"), "description": "watch", "timeout_ms": 900_000});
    call(&home, &screen, "Monitor", watch);
    let pids = ["build", "server", "left", "watch"].map(|name| pid_of(&home, name));
    for account in ["personal", "work"] {
        move_to(&home, &screen, account);
        wait_shown(&screen, &["build", "server", "left", "watch"]);
    }
    assert!(pids.into_iter().all(is_running));
    assert!(!screen.view(|view| view.printed("will end") || view.printed("ended;")));

    feed(&home, "watch", "quince");
    let event = wait_sent(&home, "work", &format!("watch {} got quince", pids[3]));
    assert!(event.mentions("These tasks were kept running"));
    assert!(!event.mentions("marked stopped"), "{}", event.body["messages"]);
    wait_idle(&home, &screen);

    feed(&home, "build", "pear");
    feed(&home, "build", "end");
    let news = wait_sent(&home, "work", "exit code 7").body["messages"].to_string();
    wait_idle(&home, &screen);
    let output = format!("{}.output", between(&build, "written to: ", ".output"));
    assert!(news.contains(&format!("<output-file>{output}</output-file>\\n<status>failed")));
    let read = call(&home, &screen, "Read", json!({"file_path": output}));
    for line in ["[not killed", &format!("build {} got pear", pids[0]), "[exited with code 7]"] {
        assert!(read.contains(line), "{read}");
    }

    let stopped =
        call(&home, &screen, "TaskStop", json!({"task_id": between(&server, "ID: ", ".")}));
    assert!(stopped.contains("Successfully stopped"), "{stopped}");
    eventually("the server to end", || !is_running(pids[1]));
    wait_shown(&screen, &["left", "watch"]);
    move_to(&home, &screen, "personal");
    wait_shown(&screen, &["left", "watch"]);
    feed(&home, "watch", "plum");
    assert!(!wait_sent(&home, "personal", "got plum").mentions("marked stopped"));
    feed(&home, "watch", "end");
    screen.wait_for("Monitor \"watch\" failed with exit code 7");
    wait_shown(&screen, &["left"]);
    wait_idle(&home, &screen);
    assert_eq!(home.read("asked").lines().count(), 4, "the hook saw only the model's calls");

    assert!(is_running(pids[2]));
    screen.type_line("/exit");
    eventually("no process to be left", || screen.processes().is_empty());
    assert!(!is_running(pids[2]));
}

#[test]
fn a_subagents_command_is_kept_and_an_end_between_two_claudes_is_told_once() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let input =
        json!({"command": echoing(&home, "dug"), "description": "dug", "run_in_background": true});
    let never = Gate::new();
    home.mock().script(move |request, _| {
        if request.prompt().is_some_and(|it| it.trim() == "dig") {
            return Some(Reply::tool("Bash", input.clone()));
        }
        let is_digging = request.mentions("dug.pid") && !request.mentions("@tool Agent");
        (request.is_turn() && is_digging).then(|| Reply::text("dug").held_by(&never))
    });
    // The first Claude stays in this hook, after its commands were taken over, until it is fed.
    // Only on a seat does the hook run at a move.
    Seat::Team.give_to(&home, &["work", "personal"]);
    home.command("mkfifo").arg("door.in").run().ok();
    edit_settings(&home, |settings| {
        let hook = json!([{"type": "command", "command": "echo $$ >door.pid; read -r _ <door.in"}]);
        settings["hooks"]["SessionEnd"] = json!([{"hooks": hook}]);
    });
    let screen = start(&home, CLAUDE);
    in_background(&home, &screen, "build");
    let agent = json!({"description": "Dig", "prompt": "dig", "subagent_type": "general-purpose", "run_in_background": true});
    screen.type_line(&format!("@tool Agent {agent}"));
    let pids = ["build", "dug"].map(|name| pid_of(&home, name));
    screen.wait_until("the agent to start", |view| view.count("[work] tool finished") == 2);
    home.mock().wait_for_request(|it| it.mentions("dug.pid") && it.tool_result().is_some());
    screen.type_line("/switch personal");
    pid_of(&home, "door");
    feed(&home, "build", "end");
    eventually("the build to end", || !is_running(pids[0]));
    feed(&home, "door", "");

    let told = wait_sent(&home, "personal", "exit code 7").body["messages"].to_string();
    assert_eq!(told.matches("exit code 7").count(), 1, "{told}");
    wait_shown(&screen, &["dug"]);
    assert!(is_running(pids[1]));
    assert!(!told.contains("to be run again"), "{told}");
}

#[test]
fn a_command_ends_with_its_keeper_and_a_kept_monitor_when_it_floods() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, CLAUDE);
    let [early, late] = ["early", "late"].map(|name| {
        in_background(&home, &screen, name);
        pid_of(&home, name)
    });
    signal(parent_of(&home, early), Signal::Kill);
    eventually("the command to end", || !is_running(early));
    wait_sent(&home, "work", "<status>");
    wait_idle(&home, &screen);

    let flood = echoing(&home, "flood").replace("exit 7", "yes");
    call(
        &home,
        &screen,
        "Monitor",
        json!({"command": flood, "description": "flood", "timeout_ms": 900_000}),
    );
    let flood = pid_of(&home, "flood");
    move_to(&home, &screen, "personal");
    wait_shown(&screen, &["late", "flood"]);
    signal(parent_of(&home, late), Signal::Kill);
    wait_sent(&home, "personal", "failed with exit code 137");
    feed(&home, "flood", "end");
    wait_sent(&home, "personal", "was stopped for too much output");
    eventually("both to end", || !is_running(late) && !is_running(flood));
    wait_shown(&screen, &[]);
}

#[test_case(Signal::Hangup, false; "its terminal closes")]
#[test_case(Signal::Kill, false; "it is killed")]
#[test_case(Signal::Kill, true; "it is killed between two claudes")]
fn a_kept_command_ends_with_the_launcher(how: Signal, in_between: bool) {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, CLAUDE);
    in_background(&home, &screen, "server");
    if in_between {
        home.sign_out(dir("personal"));
    }
    screen.type_line("/switch personal");
    if in_between {
        screen.wait_for("Paste code");
    } else {
        wait_on(&home, &screen, "personal");
        wait_shown(&screen, &["server"]);
    }
    let server = pid_of(&home, "server");
    assert!(is_running(server));
    signal(screen.pid(), how);
    eventually("no process to be left", || screen.processes().is_empty());
    assert!(!is_running(server));
}

#[test]
fn a_kept_command_does_not_hold_back_a_move_at_the_threshold() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    let screen = start(&home, CLAUDE);
    in_background(&home, &screen, "server");
    let server = pid_of(&home, "server");
    home.mock().account("work", |it| it.usage.five_hour = Some(97.0));
    screen.type_line("one more");
    wait_on(&home, &screen, "personal");
    wait_shown(&screen, &["server"]);
    assert!(is_running(server));
}

#[test]
fn a_move_in_mid_turn_keeps_what_the_turn_started_and_is_silent_on_what_has_finished() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    configure(&home, auto());
    let background = |command: &str| json!({"command": command, "run_in_background": true});
    let finished =
        "until grep -qr 'exited with code' \"$TMPDIR\"/claude-*/*/*/tasks; do sleep 0.05; done";
    let steps =
        [background(&echoing(&home, "server")), background("true"), json!({"command": finished})];
    let mut steps = steps.into_iter();
    home.mock().script(move |request, account| {
        let step = (request.is_turn() && request.account == "work").then(|| steps.next())?;
        if step.is_none() {
            account.reject("five_hour");
        }
        step.map(|input| Reply::tool("Bash", input))
    });
    let screen = start(&home, CLAUDE);
    screen.type_line("the task");
    assert!(!wait_sent(&home, "personal", "were kept running").mentions("to be run again"));
    screen.wait_for("still running: ");
    assert!(is_running(pid_of(&home, "server")));
}

#[test]
fn in_the_sandbox_a_command_stays_confined_and_is_said_to_end() {
    let (Some(home), Some(_), Some(_)) = (real(Mod, &["personal"]), tool("bwrap"), tool("socat"))
    else {
        return;
    };
    let screen = start(&home, CLAUDE);
    let escape = json!({"command": "touch ~/outside && echo free || echo confined"});
    // Turned on under a running Claude, the sandbox has our prefix inside it.
    edit_settings(&home, |settings| {
        settings["sandbox"] = json!({"enabled": true, "enableWeakerNestedSandbox": true});
    });
    let is_confined = || call(&home, &screen, "Bash", escape.clone()).contains("confined");
    eventually("the sandbox", is_confined);
    call(&home, &screen, "Bash", json!({"command": "sleep 600", "run_in_background": true}));
    home.switchctl(["switch", "personal"]).ok().says("1 background command cannot be kept");
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    assert!(is_confined());
    let told = format!("in {}, to be run again: sleep 600", home.project());
    assert!(home.mock().turns().last().unwrap().mentions(&told));
}

#[test]
fn what_has_no_keeper_is_named_and_an_end_after_esc_is_told_with_the_next_prompt() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, CLAUDE);
    in_background(&home, &screen, "server");
    screen.type_line(&format!("@tool Bash {}", json!({"command": echoing(&home, "sent")})));
    let (sent, before) = (pid_of(&home, "sent"), home.mock().turns().len());
    let result = || home.mock().turns()[before..].iter().find_map(Request::tool_result);
    press_until(&screen, "\x02", "Ctrl+B", |_| result().is_some());
    wait_idle(&home, &screen);
    move_to(&home, &screen, "personal");
    screen.wait_for("1 background command ended");
    let id = between(&result().unwrap(), "ID: ", ".").to_owned();
    screen.wait_for(&format!("did not stop: server. It stopped the tasks with these ids: {id}"));
    wait_shown(&screen, &["server"]);
    eventually("the command to end", || !is_running(sent));

    screen.type_line("@hold on");
    assert!(wait_sent(&home, "personal", "@hold on").mentions("to be run again: exec 3<>sent.in"));
    screen.send(key::ESC);
    wait_idle(&home, &screen);
    feed(&home, "server", "end");
    wait_shown(&screen, &[]);
    screen.send("\x15");
    screen.type_line("and now");
    wait_sent(&home, "personal", "exit code 7");
    screen.wait_for("Background command \"server\" failed with exit code 7");
}

#[test_case(&[], json!({}); "with one account")]
#[test_case(&["personal"], json!({"keep_commands": false}); "when it is turned off")]
fn a_background_command_stays_claudes_child(others: &[&str], launcher: Value) {
    let Some(home) = real(Mod, others) else { return };
    configure(&home, json!({"launcher": launcher}));
    let screen = start(&home, CLAUDE);
    in_background(&home, &screen, "server");
    assert_eq!(claude_pid(&home, &screen), parent_of(&home, pid_of(&home, "server")));
}

/// Runs `command` in the background, and returns what it has written once it has ended.
fn output_of(home: &Home, screen: &Screen, command: &str) -> String {
    let started =
        call(home, screen, "Bash", json!({"command": command, "run_in_background": true}));
    let id = between(&started, "ID: ", ".");
    wait_sent(home, "work", &format!("<task-id>{id}<"));
    wait_idle(home, screen);
    home.read(format!("{}.output", between(&started, "written to: ", ".output")))
}

#[test_case("bash", false)]
#[test_case("zsh", true)]
fn only_a_background_command_has_a_keeper_and_it_runs_as_it_would_without(
    shell: &str,
    has_prefix: bool,
) {
    let (Some(mut home), Some(path)) = (real(Mod, &["personal"]), tool(shell)) else { return };
    home.set_env(if has_prefix { "CLAUDE_CODE_SHELL" } else { "SHELL" }, path);
    if has_prefix {
        let script = "#!/bin/sh\nprintf '%s\\n' \"$1 $2\" >>~/wrapped\nexec zsh -c \"$2\"\n";
        let prefix = home.write("my prefix", script);
        home.command("chmod").arg("+x").arg(&prefix).run().ok();
        edit_settings(&home, |settings| {
            settings["env"] = json!({"CLAUDE_CODE_SHELL_PREFIX": format!("{prefix} --own")});
        });
    }
    let screen = start(&home, CLAUDE);
    let run = |command: &str| call(&home, &screen, "Bash", json!({"command": command}));

    let parent = "[ $PPID = $CLAUDE_PID ] && echo claudes || echo kept";
    assert!(output_of(&home, &screen, parent).starts_with("kept"));
    assert_eq!(run(parent), "claudes");

    let surroundings = "cat; echo $0 $- $SHELL $SHLVL; umask; ls /proc/self/fd; \
        grep 'Sig[BI]' /proc/self/status; [ $(ps -o sid= -p $$) = $$ ] && echo leads; \
        env | grep -v '^CLAUDE_SWITCH_PREFIX=\\|^_=' | sort";
    let (kept, own) = (output_of(&home, &screen, surroundings), run(surroundings));
    assert_eq!(kept.split("\n[exited").next().unwrap().trim(), own.trim());
    assert!(output_of(&home, &screen, "echo out; echo err >&2; exit 3").starts_with("out\nerr\n"));
    assert!(home.mock().turns().last().unwrap().mentions("exit code 3"));

    if has_prefix {
        let wrapped = home.read("wrapped");
        assert!(wrapped.lines().any(|it| it.starts_with("--own ") && it.contains("exit 3")));
    } else {
        // Under a prefix of the user's, Claude itself leaves the script in the shell's arguments.
        let search = format!("pgrep -f walrus-{} || echo absent", screen.pid());
        assert_eq!(run(&search), "absent");
        assert!(output_of(&home, &screen, &search).starts_with("absent"));
    }

    // It leaves a child that SIGTERM does not end.
    let stubborn = "sh -c 'trap \"\" TERM; echo $$ >child.pid; exec sleep 600' & wait";
    let started =
        call(&home, &screen, "Bash", json!({"command": stubborn, "run_in_background": true}));
    let child = pid_of(&home, "child");
    call(&home, &screen, "TaskStop", json!({"task_id": between(&started, "ID: ", ".")}));
    eventually("TaskStop to end the command", || !is_running(child));

    home.switchctl(["setup", "--uninstall", "--yes"]).ok();
    let _ = fs_err::remove_dir_all(home.join(".claude-switch"));
    for is_in_background in [false, true] {
        let name = format!("after-{is_in_background}");
        let input = json!({"command": format!("echo $$ >{name}.pid"), "run_in_background": is_in_background});
        screen.type_line(&format!("@tool Bash {input}"));
        pid_of(&home, &name);
    }
}

#[test]
fn a_command_under_a_keeper_is_still_known_as_one_of_claudes() {
    let Some(home) = real(Mod, &["personal"]) else { return };
    let screen = start(&home, CLAUDE);
    let told = output_of(&home, &screen, "switchctl switch personal; ps -o args= -p $PPID");
    assert!(told.contains("only the user may switch") && told.contains("cc-keeper"), "{told}");
}

#[test]
fn a_followed_monitor_is_stopped_when_its_time_is_up() {
    let home = fake(&[]);
    let guard = home.join(".claude-switch/libexec/cc-guard");
    let jobs = Jobs::create(home.join("too-long-for-a-socket".repeat(5)), &guard).unwrap();
    let command = "echo $$ >watch.pid; sleep 600";
    let mut prefix = home.command(jobs.prefix().as_str()).into_std();
    prefix.env("CLAUDE_SWITCH_ANNOUNCED", json!([command]).to_string()).stdout(Stdio::null());
    let mut holder = prefix.arg(format!("eval '{command}' && pwd -P >| a-cwd")).spawn().unwrap();
    let watch = pid_of(&home, "watch");
    let (wake, woken) = std::sync::mpsc::channel();
    let wake = move || wake.send(()).unwrap();
    let follower = Follower::start(&jobs, &jobs.all()[0], Some(Duration::ZERO), wake).unwrap();
    woken.recv().unwrap();
    assert_eq!(follower.next_event(), Some(Event::Ended(Ending::Expired)));
    eventually("the monitor to end", || !is_running(watch));
    holder.kill().unwrap();
    holder.wait().unwrap();
}

/// A hook, or a foreground command that Claude starts while the prefix is ours.
#[test_case("echo $PPID $CLAUDE_CODE_SHELL_PREFIX $CLAUDE_SWITCH_ANNOUNCED; exit 4")]
#[test_case("eval 'echo $PPID $CLAUDE_CODE_SHELL_PREFIX; exit 4' && pwd -P >| claude-cwd")]
fn the_prefix_becomes_whatever_was_not_announced(script: &str) {
    let home = fake(&[]);
    home.symlink(".claude-switch/libexec/cc-guard", "cc-keeper");
    let mut prefix = home.command(home.join("cc-keeper").as_str()).into_std();
    prefix.env("CLAUDE_CODE_SHELL_PREFIX", home.join("cc-keeper"));
    let output = prefix.env("CLAUDE_SWITCH_ANNOUNCED", r#"["echo"]"#).arg(script).output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{}\n", std::process::id()));
}

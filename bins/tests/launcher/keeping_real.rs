//! Background commands through a switch, on the real Claude Code.

use serde_json::{Value, json};
use switch_testkit::{
    Home, Reply, Request, Screen, Signal, eventually, is_running, key, signal, tool,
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

#[test_case(Mod, "bash")]
#[test_case(NoPty, "zsh")]
fn commands_and_monitors_run_on_and_are_heard_and_stopped_as_before(route: Route, shell: &str) {
    let (Some(mut home), Some(shell)) = (real(route, &["personal"]), tool(shell)) else { return };
    home.set_env("SHELL", shell);
    let screen = start(&home, CLAUDE);
    let [build, server, _] =
        ["build", "server", "left"].map(|it| in_background(&home, &screen, it));
    let watch =
        json!({"command": echoing(&home, "watch"), "description": "watch", "timeout_ms": 900_000});
    call(&home, &screen, "Monitor", watch);
    let pids = ["build", "server", "left", "watch"].map(|name| pid_of(&home, name));
    for account in ["personal", "work"] {
        screen.type_line(&format!("/switch {account}"));
        wait_on(&home, &screen, account);
        screen.wait_for("3 shells, 1 monitor ·");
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
    let named = news.rsplit_once("<output-file>").unwrap().1.split_once('<').unwrap().0;
    for file in [&format!("{}.output", between(&build, "written to: ", ".output")), named] {
        let read = call(&home, &screen, "Read", json!({"file_path": file}));
        assert!(read.contains(&format!("build {} got pear", pids[0])), "{read}");
        assert!(read.contains("[not killed"), "{read}");
    }

    let stopped =
        call(&home, &screen, "TaskStop", json!({"task_id": between(&server, "ID: ", ".")}));
    assert!(stopped.contains("Successfully stopped"), "{stopped}");
    eventually("the server to end", || !is_running(pids[1]));
    screen.type_line("/switch personal");
    wait_on(&home, &screen, "personal");
    screen.wait_for("1 shell, 1 monitor ·");
    feed(&home, "watch", "plum");
    assert!(!wait_sent(&home, "personal", "got plum").mentions("marked stopped"));
    wait_idle(&home, &screen);
    assert!(is_running(pids[2]) && is_running(pids[3]));

    screen.type_line("/exit");
    screen.wait_for("Exit and stop");
    press_until(&screen, key::ENTER, "the exit", |_| !is_running(screen.pid()));
    eventually("no process to be left", || screen.processes().is_empty());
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
        screen.wait_for("1 shell ·");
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
    screen.wait_for("1 shell ·");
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
    screen.wait_for("1 shell ·");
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
    // Turned on under a running Claude, the sandbox has the shim inside it.
    let mut settings = home.read_json(".claude/settings.json");
    settings["sandbox"] = json!({"enabled": true, "enableWeakerNestedSandbox": true});
    home.write(".claude/settings.json", settings.to_string());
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

/// What the model is told of each of a range of commands, and what the user's own prefix wrapped.
fn observe(home: &Home, keeps: bool) -> Vec<String> {
    configure(home, json!({"launcher": {"keep_commands": keeps}}));
    home.write("wrapped", "");
    let screen = start(home, CLAUDE);
    let run = |input: Value| call(home, &screen, "Bash", input);
    let parents = run(json!({"command": "ps -ww -o args= -p $PPID | cut -c1-200"}));
    assert_eq!(parents.contains("/handed/") && !parents.contains("--settings"), keeps, "{parents}");

    let commands = [
        "echo out; echo err >&2; echo out; exit 3",
        "kill -SEGV $$",
        "kill -KILL $$",
        "cat; echo $0 $- $SHELL $SHLVL; umask; ulimit -a; ls /proc/self/fd; tty",
        "env | grep -v '^CLAUDE_PID\\|^CLAUDE_SWITCH_[LD]\\|SESSION_ID\\|NOTES_DIR\\|MESSAGING\\|^TESTKIT\\|^SWITCHCTL' | sort",
        "grep 'Sig[BI]' /proc/self/status; [ $(ps -o sid= -p $$) = $$ ] && echo leads",
        "seq 400000 | tee /dev/stderr >/dev/null; cat /proc/$$/fd/1 | cksum >~/sum",
        "cat ~/sum; mkdir -p deep; cd deep",
        "pwd; cd ..",
    ];
    let mut seen = Vec::from(commands.map(|command| run(json!({"command": command}))));

    // Each leaves a child that SIGTERM does not end.
    let stubborn = |name: &str| {
        let _ = fs_err::remove_file(home.project().join(format!("{name}.pid")));
        format!("sh -c 'trap \"\" TERM; echo $$ >{name}.pid; exec sleep 600' & wait")
    };
    screen.type_line(&format!("@tool Bash {}", json!({"command": stubborn("esc")})));
    let child = pid_of(home, "esc");
    screen.send(key::ESC);
    eventually("Esc to end the command", || !is_running(child));
    wait_idle(home, &screen);

    screen.type_line(&format!("@tool Bash {}", json!({"command": stubborn("moved")})));
    let (child, before) = (pid_of(home, "moved"), home.mock().turns().len());
    let result = || home.mock().turns()[before..].iter().find_map(Request::tool_result);
    press_until(&screen, "\x02", "Ctrl+B", |_| result().is_some());
    wait_idle(home, &screen);
    let moved = result().unwrap();
    assert!(is_running(child));
    call(home, &screen, "TaskStop", json!({"task_id": between(&moved, "ID: ", ".")}));
    eventually("TaskStop to end the command", || !is_running(child));
    seen.extend([moved, run(json!({"command": "sleep 600", "timeout": 300}))]);

    let wrapped = home.read("wrapped");
    seen.extend(
        ["own-hook", "own-server", "seq 400000"].map(|it| format!("{it} {}", wrapped.contains(it))),
    );
    // Ids and file names differ from run to run.
    let varies = |word: &&str| word.contains("/tasks/") || word.contains("/tool-results/");
    let settled = |text: &String| {
        let text = text.split("ID: ").next().unwrap();
        Vec::from_iter(text.split(' ').filter(|word| !varies(word))).join(" ")
    };
    seen.iter().map(settled).collect()
}

#[test_case("bash", false)]
#[test_case("zsh", true)]
fn a_command_does_under_a_keeper_what_it_does_without(shell: &str, has_prefix: bool) {
    let (Some(mut home), Some(shell)) = (real(Mod, &["personal"]), tool(shell)) else { return };
    home.set_env(if has_prefix { "CLAUDE_CODE_SHELL" } else { "SHELL" }, shell);
    let mut settings = home.read_json(".claude/settings.json");
    settings["hooks"]["SessionStart"] =
        json!([{"hooks": [{"type": "command", "command": ": own-hook"}]}]);
    if has_prefix {
        let prefix = home
            .write("prefix", "#!/bin/sh\nprintf '%s\\n' \"$1\" >>~/wrapped\nexec zsh -c \"$1\"\n");
        home.command("chmod").arg("+x").arg(&prefix).run().ok();
        settings["env"] = json!({"CLAUDE_CODE_SHELL_PREFIX": prefix});
    }
    home.write(".claude/settings.json", settings.to_string());
    let server = json!({"own": {"command": "true", "args": ["own-server"]}});
    home.edit_state(".claude", |state| state["mcpServers"] = server);

    let [direct, kept] = [false, true].map(|keeps| observe(&home, keeps));
    assert!(direct[0].contains("Exit code 3\nout\nerr\nout"), "{}", direct[0]);
    assert_eq!(
        direct.iter().filter(|it| it.ends_with(" true")).count(),
        3 * usize::from(has_prefix)
    );
    let only_in = |one: &[String], other: &[String]| {
        let pairs = one.iter().zip(other);
        let lines = pairs.flat_map(|(one, other)| one.lines().filter(|it| !other.contains(it)));
        Vec::from_iter(lines.map(str::to_owned))
    };
    assert!(direct == kept, "{:#?} became {:#?}", only_in(&direct, &kept), only_in(&kept, &direct));
}

#[test]
fn a_command_under_a_keeper_is_still_known_as_one_of_claudes() {
    let Some(home) = real(Route::Mod, &["personal"]) else { return };
    home.switchctl(["default", "work"]).ok();
    let screen = start(&home, "claude-personal --allowed-tools Bash");
    let command = "switchctl switch work; switchctl which; ps -o args= -p $PPID";
    screen.type_line(&format!("@tool Bash {}", json!({"command": command})));
    let told = home.mock().wait_for_request(|it| it.tool_result().is_some()).tool_result().unwrap();
    assert!(told.contains("only the user may switch") && told.contains("/handed/"), "{told}");
    assert!(told.lines().any(|line| line.starts_with("personal")), "{told}");
}

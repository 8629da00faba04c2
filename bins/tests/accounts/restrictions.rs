//! What the user or a policy forbids a conversation stays forbidden on every account.

use serde_json::{Value, json};
use switch_testkit::fake::edit_json;
use switch_testkit::{Home, eventually, home, tool};
use test_case::test_case;

use crate::support::{answer, ctl, leave, links, seat, start, talk};

/// `work`, with `settings`, and `client`, which shares nothing and allows reading.
fn apart(home: Home, settings: Value) -> Home {
    let home = home.allowing(&["Read"]).set_up(&[]);
    home.add_account("client", &["--isolated"]);
    set(
        &home,
        ".claude-client",
        json!({"permissions": {"allow": ["Read"], "defaultMode": "default"}}),
    );
    set(&home, ".claude", settings);
    home
}

/// Sets the members of each object in `settings`, in the settings of `dir`.
fn set(home: &Home, dir: &str, settings: Value) {
    let change = |all: &mut Value| {
        for (section, members) in settings.as_object().unwrap() {
            for (key, value) in members.as_object().unwrap() {
                all[section][key] = value.clone();
            }
        }
    };
    edit_json(home.join(dir).join("settings.json").as_ref(), change).unwrap();
}

fn read(home: &Home, file: &str) -> String {
    format!("@tool Read {}", json!({"file_path": home.write(file, format!("inside {file}"))}))
}

/// Whether the model on `client` gets `file`, when `ask` has it ask for that.
#[track_caller]
fn gets(home: &Home, file: &str, ask: impl FnOnce(&str)) -> bool {
    let before = home.mock().turns().len();
    ask(&read(home, file));
    let turn =
        || home.mock().turns().split_off(before).into_iter().find(|it| it.tool_result().is_some());
    eventually("the tool's result", || turn().is_some());
    let turn = turn().unwrap();
    assert_eq!(turn.account, "client");
    turn.tool_result().unwrap().contains(&format!("inside {file}"))
}

#[test_case(true; "with the mod")]
#[test_case(false; "without it")]
fn rules_hold_after_a_move_and_a_later_resume_and_hooks_are_named(has_mod: bool) {
    let Some(home) = home!().with_real_claude() else { return };
    let hook = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]);
    let permissions = json!({"deny": ["Read(./.env)", "Read(/keys/**)"], "ask": ["Read(./asked)"]});
    let home = apart(home, json!({"permissions": permissions, "hooks": {"PreToolUse": hook}}));
    ctl(&home, &format!("config set launcher.mod {has_mod}")).ok();
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch client");
    screen.wait_for("these hooks of work do not run on client: PreToolUse (Bash)");
    screen.wait_for_prompt();
    assert!(!gets(&home, "project/.env", |line| screen.type_line(line)));
    screen.wait_for("[client] tool finished");
    leave(&screen);

    let transcript = home.transcripts(".claude").remove(0);
    let print = |options: &[&str], file| {
        gets(&home, file, |line| {
            drop(home.command("claude").args(options).args(["-p", line]).run().ok())
        })
    };
    let resume = ["--resume", transcript.file_stem().unwrap()];
    assert!(!print(&resume, ".claude/keys/one"));
    assert!(!print(&["-c"], "project/asked"));
    assert!(print(&resume, ".claude-client/keys/one"));
    let fresh = |line: &str| drop(home.command("claude-client").args(["-p", line]).run().ok());
    assert!(gets(&home, "project/.env", fresh));
}

#[test]
fn rules_hold_by_name_in_a_copy_after_clear_and_from_claudes_own_list() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = apart(home, json!({"permissions": {"deny": ["Read(./.env)"]}}));
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch client");
    screen.wait_for("work -> client");
    talk(&screen, "client", "moved");
    screen.wait_for_prompt();
    screen.type_line("/clear");
    screen.wait_until("a clear screen", |view| view.count("heard: moved") == 0);
    talk(&screen, "client", "cleared");
    leave(&screen);

    let cleared = home.transcripts(".claude-client").remove(0);
    let is_read = |options: &[&str]| {
        gets(&home, "project/.env", |line| {
            drop(home.command("claude").args(options).args(["-p", line]).run().ok())
        })
    };
    assert!(!is_read(&["-c", "--fork-session", "--name", "copy"]));
    assert!(!is_read(&["--resume", "copy"]));

    let screen = start(&home, "claude-client");
    screen.type_line(&format!("/resume {}", cleared.file_stem().unwrap()));
    screen.wait_for("heard: cleared");
    screen.wait_for_prompt();
    screen.type_line("go on now");
    screen.wait_for("is under restrictions of work that this Claude was not started with");
    screen.wait_for("run `claude-client --resume ");
    assert!(home.mock().turns().iter().all(|it| !it.mentions("go on now")));
}

#[test]
fn rules_hold_when_a_script_moves_at_a_limit() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.allowing(&["Read"]).set_up(&[]);
    home.add_account("client", &["--share", "none", "--pool", "individual"]);
    set(&home, ".claude", json!({"permissions": {"deny": ["Read(./.env)"]}}));
    ctl(&home, "default work").ok();
    ctl(&home, "config set usage.poll false").ok();
    ctl(&home, "auto on").ok();
    home.mock().account("work", |account| account.reject("five_hour"));
    let print = |line: &str| drop(home.command("claude").args(["-p", line]).run().ok());
    assert!(!gets(&home, "project/.env", print));
    assert_eq!(home.mock().turns()[0].account, "work");
}

#[test]
fn the_sandbox_holds_when_a_conversation_is_resumed_on_another_account() {
    let Some(home) = home!().with_real_claude() else { return };
    let Some(_) = tool("bwrap").zip(tool("socat")) else { return };
    let filesystem = json!({"denyRead": ["./keys"]});
    let sandbox =
        json!({"enabled": true, "enableWeakerNestedSandbox": true, "filesystem": filesystem});
    let home = apart(home, json!({"sandbox": sandbox}));
    home.command("claude-work").args(["-p", "hello"]).run().ok();
    let line = format!("cat {}; echo ran", home.write(".claude/keys/one", "damson"));
    let output = |options: &[&str]| {
        let prompt = format!("@tool Bash {}", json!({"command": line}));
        let claude = home.command("claude-client").args(options);
        claude.args(["-p", &prompt, "--allowed-tools", "Bash"]).run().ok();
        home.mock().turns().pop().unwrap().tool_result().unwrap()
    };
    assert!(output(&[]).contains("damson"));
    let resumed = output(&["--resume", home.transcripts(".claude")[0].as_str()]);
    assert!(resumed.contains("ran") && !resumed.contains("damson"), "{resumed}");
}

/// The `--settings` of the last Claude that was started.
fn passed(home: &Home) -> Value {
    let calls = home.calls();
    home.read_json(calls.iter().rev().find_map(|call| call.option("--settings")).unwrap())
}

#[test]
fn restrictions_gather_along_the_way_and_a_deleted_rule_stays_deleted() {
    let sandbox = json!({"enabled": true, "filesystem": {"denyRead": ["./keys"]}});
    let home = apart(home!(), json!({"permissions": {"deny": ["A"]}, "sandbox": sandbox}));
    home.add_account("third", &["--isolated"]);
    let policy = json!({"permissions": {"deny": ["B"], "disableBypassPermissionsMode": "disable"}});
    home.write(".claude-client/remote-settings.json", policy.to_string());
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    let go = |to| {
        screen.wait_for_prompt();
        screen.type_line(&format!("/switch {to}"));
        screen.wait_for(&format!("Claude Code (fake) on {to}"));
        talk(&screen, to, "here");
    };
    go("client");
    go("third");
    let settings = passed(&home);
    let mut denied = settings["permissions"]["deny"].as_array().unwrap().clone();
    denied.sort_by_key(Value::to_string);
    assert_eq!(denied, ["A", "B"]);
    assert_eq!(settings["permissions"]["disableBypassPermissionsMode"], "disable");
    assert_eq!(settings["sandbox"]["enabled"], true);
    assert_eq!(settings["sandbox"]["filesystem"]["denyRead"], json!([home.join(".claude/keys")]));

    set(&home, ".claude", json!({"permissions": {"deny": []}}));
    go("work");
    assert_eq!(passed(&home)["permissions"]["deny"], json!(["B"]));
}

#[test]
fn an_account_whose_policy_would_ignore_the_rules_does_not_get_the_conversation() {
    const REFUSAL: &str = "would set aside this conversation's permissions.deny from work";
    let home = apart(home!(), json!({"permissions": {"deny": ["Read(./.env)"]}}));
    let policy = json!({"allowManagedPermissionRulesOnly": true});
    home.write(".claude-client/remote-settings.json", policy.to_string());
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.wait_for_prompt();
    screen.type_line("/switch client");
    screen.wait_for(REFUSAL);
    talk(&screen, "work", "still here");
    leave(&screen);
    let transcript = home.transcripts(".claude").remove(0);
    home.command("claude-client").arg("--resume").arg(transcript).run().exits(1).says(REFUSAL);
}

/// `work`, an individual's, with settings of every kind.
fn guarded() -> Home {
    let home = home!();
    let permissions = json!({"allow": ["Bash"], "deny": ["Read(./.env)", "Read(/keys/**)"]});
    let settings = json!({"permissions": permissions, "cleanupPeriodDays": 365, "env": {"A": "b"}});
    home.write(".claude/settings.json", settings.to_string());
    home.set_up(&[])
}

#[test]
fn the_first_account_of_a_new_pool_gets_the_deny_rules_and_the_retention() {
    let home = guarded();
    let screen = home.command("switchctl").args(["add", "corp"]).screen_sized(250, 50);
    screen.wait_for("shares with `work` only if it signs in to the same pool");
    screen.wait_for("Paste code here");
    screen.type_line(&seat("corp").code());
    screen.wait_for("[y/N], or `config`:");
    screen.send("\r");
    screen.wait_for("use `switchctl share corp config`");
    assert_eq!(screen.wait_exit(), 0);
    let settings = home.read_json(".claude-corp/settings.json");
    let keys = format!("Read(/{}/**)", home.join(".claude/keys"));
    assert_eq!(settings["permissions"], json!({"deny": ["Read(./.env)", keys]}));
    assert_eq!((&settings["cleanupPeriodDays"], &settings["env"]), (&json!(365), &Value::Null));

    // The copies are not settings of its own, which would stand in the way of a link.
    ctl(&home, "share corp config --yes").ok();
    assert!(home.join(".claude-corp/settings.json").is_symlink());
}

#[test]
fn add_offers_the_level_config() {
    let home = guarded();
    answer(&home, "add corp", Some(seat("corp")), "or `config`:", "config");
    let linked = links(&home, ".claude-corp");
    assert!(linked.contains(&"settings.json".into()) && !linked.contains(&"projects".into()));
}

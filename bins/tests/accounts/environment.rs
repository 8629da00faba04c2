//! `exec`, `env`, and the wrapper for editors.

use serde_json::{Value, json};
use switch_testkit::{Home, home, tool};

use crate::support::{add, ctl, refused, stored, two};

const OVERRIDES: [&str; 7] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_PROFILE",
    "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR",
    "CLAUDE_SECURESTORAGE_CONFIG_DIR",
];

/// The environment of a program that `exec` runs on the account `name`.
fn through_exec(home: &Home, name: &str) -> Value {
    let exec = home.command("switchctl").args(["exec", name, "--"]);
    exec.arg(home.claude_path()).arg("-p").run().ok().json()["env"].take()
}

#[test]
fn exec_gives_a_program_the_account_and_none_of_what_outranks_it() {
    let mut home = two();
    OVERRIDES.iter().for_each(|name| home.set_env(name, "made-up"));
    home.set_env("CLAUDE_CONFIG_DIR", "/elsewhere");
    let env = through_exec(&home, "Personal");
    assert_eq!(env["CLAUDE_CONFIG_DIR"], home.join(".claude-personal").as_str());
    assert_eq!(
        (&env["CLAUDE_SWITCH_ACCOUNT"], &env["HOME"]),
        (&json!("personal"), &json!(home.path()))
    );
    assert!(OVERRIDES.iter().all(|name| env[name].is_null()));
    assert_eq!(through_exec(&home, "work")["CLAUDE_CONFIG_DIR"], json!(null));
    let output = ctl(&home, "exec work -- true").ok().says(&OVERRIDES.join(", "));
    assert_eq!((output.stdout.as_str(), output.stderr.lines().count()), ("", 1));
    assert_eq!(stored(&home, "personal")["last_used"], json!(null));
}

#[test]
fn exec_passes_on_arguments_input_and_the_exit_code() {
    let home = two();
    let script = r#"printf '%s|' "$@"; cat; exit 7"#;
    let exec = home.command("switchctl").args(["exec", "work", "--", "sh", "-c", script, "sh"]);
    let output = exec.args(["", "a b", "--help", "--"]).stdin("in").run().exits(7);
    assert_eq!(output.stdout, "|a b|--help|--|in");
    refused(&home, "exec work -- no-such-program", "cannot run `no-such-program`").exits(127);
    refused(&home, "exec work -- ..//project", "cannot run").exits(126);
    refused(&home, "exec wrok -- true", "did you mean `work`").exits(1);
    refused(&home, "exec work", "COMMAND").exits(2);
}

#[test]
fn a_claude_started_by_that_program_stays_on_the_account() {
    let home = two();
    ctl(&home, "bind personal").ok();
    assert_eq!(ctl(&home, "exec work -- claude -p").ok().json()["account"], "work");
}

#[test]
fn accounts_that_share_plugins_agree_on_one_spelling_of_their_dir() {
    let mut home = two();
    add(&home, "chained", "--from personal");
    add(&home, "alone", "--isolated");
    let cache = |home: &Home, name| through_exec(home, name)["CLAUDE_CODE_PLUGIN_CACHE_DIR"].take();
    let owners = json!(home.join(".claude/plugins"));
    assert_eq!(
        [cache(&home, "personal"), cache(&home, "chained")],
        [owners.clone(), owners.clone()]
    );
    home.set_env("CLAUDE_CODE_PLUGIN_CACHE_DIR", home.join(".claude/plugins"));
    assert_eq!([cache(&home, "alone"), cache(&home, "work")], [json!(null), json!(null)]);
    home.set_env("CLAUDE_CODE_PLUGIN_CACHE_DIR", "");
    ctl(&home, "remove work").ok();
    assert_eq!(cache(&home, "chained"), owners);
    home.set_env("CLAUDE_CODE_PLUGIN_CACHE_DIR", "/the/users/own");
    assert_eq!(cache(&home, "chained"), "/the/users/own");
}

/// Evaluates `env` for two accounts in turn, with no `--shell` and another `SHELL`.
fn evaluated_in(shell: &str, flags: &[&str], evaluate: &str) {
    let Some(program) = tool(shell) else { return };
    let home = home!(awkward).set_up(&[]);
    let dir = home.join("a'b\"c $(touch pwned) `touch pwned` \\ é’ !x;*");
    home.switchctl(["add", "odd", "--no-login", "--dir", dir.as_str()]).ok();
    let [odd, work] = ["odd", "work"].map(|name| evaluate.replace("NAME", name));
    let script = format!("{odd}\nprintenv CLAUDE_CONFIG_DIR\n{work}\nclaude -p\n");
    let login_shell = if shell == "fish" { "/bin/bash" } else { "/bin/fish" };
    let run = home.command(program).args(flags).arg(home.write("script.ps1", script));
    let output = run.env("SHELL", login_shell).env("ANTHROPIC_API_KEY", "made-up").run().ok();

    let (first, rest) = output.stdout.split_once('\n').expect("two outputs");
    assert_eq!(first, dir);
    let env = &serde_json::from_str::<Value>(rest).expect("JSON")["env"];
    assert_eq!(env["CLAUDE_SWITCH_ACCOUNT"], "work");
    for gone in ["CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "CLAUDE_CODE_PLUGIN_CACHE_DIR"] {
        assert_eq!(env[gone], json!(null), "{gone}");
    }
    assert_eq!(output.stderr.lines().count(), 1, "{output}");
    assert!(!home.exists("project/pwned"));
}

#[test]
fn env_is_safe_to_evaluate_in_bash() {
    evaluated_in("bash", &["-eu"], r#"eval "$(switchctl env NAME)""#);
}

#[test]
fn env_is_safe_to_evaluate_in_zsh() {
    evaluated_in("zsh", &["-f", "-eu"], r#"eval "$(switchctl env NAME)""#);
}

#[test]
fn env_is_safe_to_evaluate_in_fish() {
    evaluated_in("fish", &["--no-config"], "switchctl env NAME | source");
}

#[test]
fn env_is_safe_to_evaluate_in_powershell() {
    evaluated_in("pwsh", &["-NoProfile", "-File"], "switchctl env NAME | Invoke-Expression");
}

#[test]
fn env_as_json_and_for_cmd_and_nothing_on_stdout_after_an_error() {
    let home = two();
    let unset =
        Vec::from_iter(["CLAUDE_CONFIG_DIR"].into_iter().chain(switch_claude::overrides::names()));
    assert_eq!(
        ctl(&home, "env work --json").ok().json(),
        json!({
            "version": 1, "id": stored(&home, "work")["id"], "name": "work",
            "set": {"CLAUDE_SWITCH_ACCOUNT": "work"}, "unset": unset,
        })
    );
    ctl(&home, "env work --shell cmd").ok().says("set \"CLAUDE_SWITCH_ACCOUNT=work\"\n");
    add(&home, "percent", "--dir ~/100%");
    for (line, text) in [
        ("env wrok", "did you mean `work`"),
        ("env work --shell fsih", "did you mean `fish`"),
        ("env percent --shell cmd", "cmd"),
    ] {
        assert_eq!(refused(&home, line, text).stdout, "");
    }
}

#[test]
fn the_process_wrapper_runs_the_editors_own_claude_on_the_chosen_account() {
    let home = two();
    ctl(&home, "bind personal").ok();
    let bundled =
        home.script("extension/claude", r#"printf '%s|' "$CLAUDE_CONFIG_DIR" "$@"; cat; exit 3"#);
    let wrapper = home.command(home.join(".claude-switch/libexec/process-wrapper")).arg(bundled);
    let wrapper =
        wrapper.args(["--output-format", "stream-json"]).env("ANTHROPIC_API_KEY", "made-up");
    let output = wrapper.stdin("in").run().exits(3);
    let (dir, rest) = output.stdout.split_once("|--settings|").unwrap();
    assert_eq!(dir, home.join(".claude-personal"));
    assert!(rest.ends_with("/settings.json|--output-format|stream-json|in"), "{rest}");
}

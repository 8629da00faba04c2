//! Billed accounts: their own credential is their login, stays with them, and is never used unasked.

use serde_json::{Value, json};
use switch_testkit::fake::edit_json;
use switch_testkit::{Home, Output, home, key};

use crate::support::*;

const API: &str = ".claude-api";
const SETTINGS: &str = ".claude-api/settings.json";

/// The mock takes it for the account `api`.
const KEY: &str = "tok-api";

fn helper() -> Value {
    json!({"apiKeyHelper": format!("echo {KEY}")})
}

fn env_key() -> Value {
    json!({"env": {"ANTHROPIC_AUTH_TOKEN": KEY}})
}

/// Adds the billed account `api` on a dir that has these `settings`.
fn add_api(home: &Home, settings: &Value, options: &str) -> Output {
    home.write(SETTINGS, settings.to_string());
    let added = ctl(home, format!("add api --billed {options}").trim_end()).ok();
    home.trust(API, home.project());
    home.edit_state(API, |state| state["hasSeenAutoDefaultNudge"] = json!(true));
    added
}

fn set(home: &Home, file: &str, key: &str, value: Value) {
    edit_json(home.join(file).as_ref(), |it| it[key] = value).unwrap();
}

fn run(home: &Home, line: &str) -> Output {
    home.command("bash").args(["-c", line]).run()
}

fn listed(home: &Home, name: &str) -> Value {
    let list = ctl(home, "list --json").ok().json();
    list["accounts"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

fn which(home: &Home, options: &str) -> Value {
    ctl(home, &format!("which --json{options}")).ok().json()["name"].clone()
}

#[test]
fn the_real_claude_runs_on_the_credential_of_the_dir_and_takes_it_nowhere_else() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = home.allowing(&[]).set_up(&[]);
    ctl(&home, "config set launcher.picker_key alt+s").ok();
    let mut settings = env_key();
    settings["permissions"] = json!({"deny": ["WebFetch"], "defaultMode": "default"});
    add_api(&home, &settings, "--pool individual")
        .says("billed through the `ANTHROPIC_AUTH_TOKEN`");

    let screen = start(&home, "claude-work");
    talk(&screen, "work", "one");
    screen.type_line("/switch api");
    screen.wait_for("api  billed");
    talk(&screen, "api", "two");
    screen.type_line("/switch work");
    screen.wait_gone("api  billed");
    talk(&screen, "work", "three");
    let last = home.mock().turns().pop().unwrap();
    let tools = last.body["tools"].as_array().unwrap();
    assert!(last.mentions("two") && tools.iter().all(|tool| tool["name"] != "WebFetch"));
    for dir in [".claude", ".claude.json", ".claude-switch"] {
        assert!(!holds(&home, dir, KEY), "{dir} has the key");
    }
    screen.type_line("/switch");
    screen.wait_for("which account?");
    screen.send("\x1bs");
    screen.wait_for("api   billed $");
    screen.send(key::DOWN);
    screen.send(key::ENTER);
    screen.wait_for("each request there is paid for");
    screen.send(key::ENTER);
    screen.wait_gone("Move to api");
    leave(&screen);

    // A run with no launcher counts too, and a resume that names no account is not billed.
    let dollars = || listed(&home, "api")["dollars_today"].as_f64().unwrap();
    let before = dollars();
    run(&home, "claude-api -c -p four").ok().says("[api] heard");
    assert!(dollars() > before, "{before}");
    run(&home, "claude -c -p five").ok().says("[work] heard");

    set(&home, SETTINGS, "env", json!({"ANTHROPIC_API_KEY": KEY}));
    ctl(&home, "login api --accept").ok();
    run(&home, "switchctl exec api -- claude -p hi").ok().says("[api] heard");
    ctl(&home, "auto explain").says("the API key of api is not approved");
    let screen = home.command("claude-work").arg("-c").screen_sized(160, 100);
    screen.wait_for("work  session");
    screen.wait_for_prompt();
    screen.type_line("/switch api");
    screen.wait_for("Do you want to use this API key?");
    screen.send(key::UP);
    screen.wait_for("❯ Yes");
    screen.send(key::ENTER);
    screen.wait_for("api  billed");
    talk(&screen, "api", "six");
    leave(&screen);
    assert!(!ctl(&home, "auto explain").to_string().contains("not approved"));

    set(&home, SETTINGS, "env", json!({}));
    set(&home, SETTINGS, "apiKeyHelper", helper()["apiKeyHelper"].clone());
    ctl(&home, "login api").ok().says("billed through the `apiKeyHelper`");
    let output = run(&home, "ANTHROPIC_API_KEY=tok-other claude-api -p hi");
    output.ok().says("[api] heard").says("ignoring ANTHROPIC_API_KEY");

    ctl(&home, "list --refresh").ok();
    let requests = home.mock().requests();
    assert!(requests.iter().all(|it| it.account != "other"));
    assert!(requests.iter().all(|it| it.account != "api" || !it.path.contains("usage")));
}

#[test]
fn the_real_claude_signs_in_to_the_console() {
    let Some(home) = home!().with_real_claude() else { return };
    let home = with_browser(home.set_up(&[]));
    let token = json!({
        "token_type": "Bearer", "expires_in": 3600, "scope": "org:create_api_key user:profile",
        "access_token": KEY, "refresh_token": "refresh-api",
    });
    home.mock().account("api", |account| {
        account.routes.insert("/v1/oauth/token".into(), (200, token));
        let key = json!({"raw_key": KEY});
        account.routes.insert("/api/oauth/claude_cli/create_api_key".into(), (200, key));
    });
    let screen = home.command("switchctl").args(["add", "api", "--billed"]).screen_sized(160, 100);
    screen.wait_for("Share everything with `work`?");
    screen.send("n\r");
    screen.wait_for("Paste code here");
    assert!(opened(&home).starts_with("https://platform.claude.com/oauth/authorize"));
    screen.type_line(&switch_testkit::Login::new("api").code());
    screen.wait_for("`api` is signed in as api@example.com (console, api org)");
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");

    assert_eq!(stored(&home, "api")["owner"]["credential"], "console");
    run(&home, "claude-api -p hi").ok().says("[api] heard");
    run(&home, "claude -p hi").ok().says("[work] heard");
    ctl(&home, "logout api").ok().says("`api` is signed out");
    assert_eq!(listed(&home, "api")["login"], "signed_out");
}

#[test]
fn each_kind_of_credential_is_a_login_in_a_pool_of_its_own_and_is_never_polled() {
    for (settings, credential) in [
        (helper(), "apiKeyHelper"),
        (json!({"env": {"ANTHROPIC_API_KEY": KEY}}), "ANTHROPIC_API_KEY"),
        (json!({"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}), "CLAUDE_CODE_USE_BEDROCK"),
    ] {
        let home = home!().set_up(&[]);
        add_api(&home, &settings, "--no-login").says("in a pool of its own");
        assert_eq!(stored(&home, "api")["owner"]["credential"], credential);
        let api = listed(&home, "api");
        assert_eq!(api["login"], "signed_in", "{api}");
        assert_ne!(api["pool"], listed(&home, "work")["pool"]);
        assert_eq!(links(&home, API), ["ide"]);
        for line in ["claude-api -p", "switchctl exec api -- claude -p", "switchctl env api"] {
            run(&home, line).ok().says(API);
        }
        ctl(&home, "list --refresh").ok();
        let doctor = ctl(&home, "doctor").to_string();
        assert!(!doctor.contains("outranks") && !doctor.contains("`api`"), "{doctor}");
        let is_poll = |it: &switch_testkit::Call| it.args.iter().any(|arg| arg == "--safe-mode");
        let polled = home.calls().into_iter().filter(is_poll);
        let polled: Vec<_> = polled.map(|it| it.env["CLAUDE_SWITCH_ACCOUNT"].clone()).collect();
        assert!(polled.iter().all(|it| it == "work") && !polled.is_empty(), "{polled:?}");
    }
}

#[test]
fn nothing_else_replaces_its_credential() {
    let home = home!().set_up(&[]);
    add_api(&home, &helper(), "");
    for (file, json, key) in [
        ("project/.claude/settings.json", r#"{"apiKeyHelper": "other"}"#, "apiKeyHelper"),
        ("project/.claude/settings.json", r#"{"apiKeyHelper": ""}"#, "apiKeyHelper"),
        ("project/.claude/settings.local.json", &env_key().to_string(), "env.ANTHROPIC_AUTH"),
        (".claude-api/remote-settings.json", r#"{"apiKeyHelper": "other"}"#, "apiKeyHelper"),
    ] {
        let path = home.write(file, json);
        run(&home, "claude-api -p").exits(1).says(&format!("{file} sets `{key}"));
        fs_err::remove_file(path).unwrap();
    }
    run(&home, "claude-api -p --setting-sources project").exits(1).says("`--setting-sources`");
    let passed = r#"claude-api -p --settings '{"apiKeyHelper": "other"}'"#;
    run(&home, passed).exits(1).says("--settings sets `apiKeyHelper`");
    // A subscription's token is no billed credential, wherever it stands.
    set(&home, SETTINGS, "env", json!({"CLAUDE_CODE_OAUTH_TOKEN": "tok-work"}));
    run(&home, "claude-api -p").exits(1).says("`env.CLAUDE_CODE_OAUTH_TOKEN`");

    // Its own gateway stays when a key in the environment goes.
    set(&home, SETTINGS, "env", json!({"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}));
    let started = run(&home, "ANTHROPIC_API_KEY=other claude-api -p").ok().json();
    assert!(started["env"]["ANTHROPIC_API_KEY"].is_null());

    set(&home, SETTINGS, "env", json!({"CLAUDE_CODE_USE_VERTEX": "1"}));
    assert_eq!(listed(&home, "api")["login"], "changed");
    ctl(&home, "doctor").says("is now billed through the `CLAUDE_CODE_USE_VERTEX`");
    ctl(&home, "login api --accept").ok();
    assert_eq!(listed(&home, "api")["login"], "signed_in");
}

#[test]
fn a_subscription_in_its_dir_is_noticed_and_never_becomes_its_owner() {
    for settings in [helper(), json!({})] {
        let home = home!().set_up(&[]);
        add_api(&home, &settings, "--no-login");
        let owner = stored(&home, "api")["owner"].clone();
        home.sign_in(API, "stray");
        for line in ["claude-api -p", "switchctl exec api -- true"] {
            run(&home, line).ok().says("holds a subscription's login");
        }
        assert_eq!(listed(&home, "api")["login"], "changed");
        run(&home, "switchctl exec api -- switchctl status").says("has a subscription");
        ctl(&home, "doctor").exits(1).says("holds the subscription of stray@example.com");
        ctl(&home, "login api --accept").exits(1).says("switchctl logout api");
        assert_eq!(stored(&home, "api")["owner"], owner);
        ctl(&home, "logout api").ok();
        let expected = if owner.is_null() { "signed_out" } else { "signed_in" };
        assert_eq!(listed(&home, "api")["login"], expected);
    }
}

#[test]
fn its_settings_are_shared_in_neither_direction_at_any_level() {
    let home = home!().allowing(&["Bash(ls)"]).set_up(&["personal"]);
    home.script(".claude-api/print-it.sh", &format!("echo {KEY}"));
    let mut settings = env_key();
    settings["apiKeyHelper"] = json!("$CLAUDE_CONFIG_DIR/print-it.sh");
    add_api(&home, &settings, "--pool individual").says("keep a settings.json each");
    assert!(links(&home, API).contains(&"projects".to_owned()));
    let stays_apart = |line: &str| {
        ctl(&home, line).ok();
        run(&home, "switchctl doctor --fix --yes; claude-personal -p && claude-api -p").ok();
        assert!(!home.read(SETTINGS).contains("Bash(ls)"), "{line}");
        assert!(
            has_our_entries(&home, API) && has_our_entries(&home, ".claude-personal"),
            "{line}"
        );
        for dir in [".claude", ".claude-personal"] {
            assert!(!home.read(format!("{dir}/settings.json")).contains(KEY), "{line}");
            assert!(!home.exists(format!("{dir}/print-it.sh")), "{line}");
        }
        assert!(!holds(&home, ".claude-switch", KEY), "{line}");
    };
    for level in ["none", "config", "all"] {
        stays_apart(&format!("share api {level}"));
        stays_apart(&format!("share personal {level} --from api"));
    }
    stays_apart("share personal all --from work");
    assert!(links(&home, ".claude-personal").contains(&"settings.json".to_owned()));

    // One that is still to sign in has no settings that would be in the way of a link.
    ctl(&home, "add later --billed --no-login --share all").ok();
    assert!(!links(&home, ".claude-later").contains(&"settings.json".to_owned()));
    home.symlink(home.join(".claude/settings.json"), ".claude-linked/settings.json");
    refused(&home, "add linked --billed", "is also that of `work`");
    fs_err::remove_file(home.join(".claude-personal/settings.json")).unwrap();
    home.symlink(home.join(SETTINGS), ".claude-personal/settings.json");
    ctl(&home, "doctor").exits(1).says("has one settings.json with `personal`");
}

#[test]
fn a_program_that_its_claude_left_running_takes_the_key_to_no_other_account() {
    let home = home!().set_up(&[]);
    add_api(&home, &env_key(), "--pool individual");
    let left = home.command("claude").arg("-p").config_dir(API).env("CLAUDE_PID", "0");
    let left = left.env("CLAUDE_SWITCH_ACCOUNT", "api").env("ANTHROPIC_AUTH_TOKEN", KEY);
    let started = left.run().ok().json();
    assert_eq!(started["account"], "work");
    assert!(started["env"]["ANTHROPIC_AUTH_TOKEN"].is_null());
}

#[test]
fn nothing_chooses_it_unasked() {
    let home = home!().set_up(&[]);
    add_api(&home, &helper(), "--pool individual");
    let screen = start(&home, "claude-api");
    let pid = screen.pid();
    switch_testkit::eventually("the launcher is up", || {
        ctl(&home, "sessions --json").json()["sessions"][0]["state"] == "idle"
    });
    assert_eq!(which(&home, ""), "work");
    assert_eq!(which(&home, " --best"), "work");

    ctl(&home, &format!("switch work --launcher {pid}")).ok();
    switch_testkit::eventually("it has moved", || {
        let session = &ctl(&home, "sessions --json").json()["sessions"][0];
        session["account"] == "work" && session["state"] == "idle"
    });
    ctl(&home, &format!("switch --launcher {pid}")).exits(1).says("which account?");
    let picked = ctl(&home, &format!("switch api --picked --launcher {pid}"));
    assert_ne!(picked.says("api is billed, so each request there is paid for").code, 0);

    home.fake(".claude", |fake| fake.usage.five_hour = Some(100.0));
    ctl(&home, "list --refresh").ok();
    ctl(&home, "which --best").exits(1).says("to have room");
    assert_eq!(ctl(&home, "status --json").ok().json()["best"], Value::Null);
    leave(&screen);

    ctl(&home, "default api").ok();
    assert_eq!(which(&home, ""), "api");
    ctl(&home, "remove work --yes").ok();
    ctl(&home, "default -").ok();
    assert_eq!(which(&home, ""), Value::Null);
}

#[test]
fn no_terminal_moves_by_itself_to_a_key_that_claude_would_ask_about() {
    let home = home!().set_up(&[]);
    add_api(&home, &json!({"env": {"ANTHROPIC_API_KEY": KEY}}), "--pool individual");
    ctl(&home, "auto account api reserve --cap $5").ok();
    ctl(&home, "auto on").ok();
    let screen = start(&home, "claude-work");
    talk(&screen, "work", "hello");
    screen.type_line("@limit");
    switch_testkit::eventually("the move is refused", || {
        ctl(&home, "log").stdout.contains("not been told that it may use the API key of api")
    });
    assert_eq!(ctl(&home, "sessions --json").json()["sessions"][0]["account"], "work");
}

#[test]
fn it_shows_dollars_in_place_of_limits() {
    let home = home!().set_up(&[]);
    add_api(&home, &helper(), "");
    let state = switch_registry::StateDir::locate(&home.vars().iter().collect()).unwrap();
    let id = state.registry().unwrap().named("api").unwrap().id.clone();
    switch_usage::add_dollars(&state, &id, 1.5, jiff::Timestamp::now()).unwrap();

    let (api, work) = (listed(&home, "api"), listed(&home, "work"));
    assert_eq!([&api["billed"], &api["dollars_today"]], [&json!(true), &json!(1.5)]);
    assert_eq!([&work["billed"], &work["dollars_today"]], [&json!(false), &Value::Null]);
    let list = ctl(&home, "list").ok().stdout;
    let row = list.lines().find(|line| line.contains("apiKeyHelper")).unwrap();
    assert!(row.contains("$1.50 today") && !row.contains("session"), "{list}");
    let status =
        |options: &str| run(&home, &format!("switchctl exec api -- switchctl status {options}"));
    assert_eq!(status("").ok().stdout, "api  billed $1.50 today\n");
    assert_eq!(status("--format '{plan} {dollars}'").ok().stdout, "billed $1.50\n");
    assert!(!ctl(&home, "forecast").ok().stdout.contains("api"));
    let panel = home.command("switchctl").screen();
    panel.wait_for("billed $1.50 today");
    panel.send("q");
    assert_eq!(panel.wait_exit(), 0);
}

#[test]
fn it_is_removed_and_taken_back_as_billed() {
    let home = home!().set_up(&[]);
    add_api(&home, &helper(), "");
    ctl(&home, "logout api").ok().says("goes on with its `apiKeyHelper`");
    ctl(&home, "remove api --yes").ok().says("switchctl add api --billed --dir");
    assert_eq!(home.read_json(SETTINGS), helper());
    ctl(&home, "add api --billed").ok();
    ctl(&home, "remove api --delete-dir --yes").ok();
    assert!(!home.exists(API) && !holds(&home, ".claude-switch", KEY));
}

//! `switchctl doctor`: each finding, and that its hint works.

use serde_json::json;
use switch_testkit::{Home, Login, Output, Tree, home};

use crate::{REGISTRY, SETTINGS, SKILL, column, setup, users_files};

/// Two signed-in accounts that share, in a shell that has loaded our block.
fn healthy() -> Home {
    let mut home = home!();
    home.sign_in(".claude", "work");
    setup(&home, &["work"]).ok();
    home.switchctl(["add", "personal", "--no-login"]).ok();
    home.sign_in(".claude-personal", "personal");
    home.prepend_path(".claude-switch/bin");
    home
}

fn doctor(home: &Home) -> Output {
    home.switchctl(["doctor"])
}

#[track_caller]
fn assert_well(output: Output) -> Output {
    output.ok().says("Nothing is wrong.")
}

/// All of the home but what doctor learns from Claude.
fn less_caches(home: &Home) -> Tree {
    home.tree().without(".claude-switch/identity").without(".claude-switch/usage")
}

fn fix(home: &Home) -> Output {
    home.switchctl(["doctor", "--fix"])
}

fn remove(home: &Home, path: &str) {
    fs_err::remove_file(home.join(path)).unwrap();
}

fn edit_json(home: &Home, path: &str, change: impl FnOnce(&mut serde_json::Value)) {
    let mut json = home.read_json(path);
    change(&mut json);
    home.write(path, json.to_string());
}

#[test]
fn a_healthy_installation_is_left_alone() {
    let home = healthy();
    assert_well(doctor(&home));
    let before = less_caches(&home);
    assert_well(fix(&home));
    assert_eq!(before.changes(&less_caches(&home)), [""; 0]);
}

#[test]
fn before_setup_and_without_claude_both_are_named() {
    let home = home!().without_claude();
    let before = home.tree();
    insta::assert_snapshot!(fix(&home), @"
    exit code: 1
    --- stdout
    problem: there is no `claude` on PATH
       hint: install Claude Code, or set CLAUDE_SWITCH_CLAUDE to its path
    problem: setup has not run
       hint: run `switchctl setup`
    2 problems, 0 warnings.
    ");
    home.assert_unchanged(&before);
}

#[test]
fn a_claude_outside_the_tested_range_is_a_warning() {
    let home = healthy();
    for (version, hint) in [("2.1.9", "claude update"), ("2.2.0", "upgrade switchctl")] {
        home.fake(".claude", |fake| fake.version = Some(version.into()));
        doctor(&home).ok().says(&format!("Claude Code is {version}")).says(hint);
    }
}

#[test]
fn all_that_setup_installs_is_missed_and_put_back() {
    let home = healthy();
    assert_well(doctor(&home));
    home.write(".bashrc", "mine\n");
    home.write(SETTINGS, r#"{"model": "opus"}"#);
    for path in
        ["shell/init.zsh", "bin/claude-personal", "libexec/cc-guard", "libexec/process-wrapper"]
    {
        remove(&home, &format!(".claude-switch/{path}"));
    }
    remove(&home, SKILL);
    remove(&home, ".claude/skills/switch/hooks/hooks.json");
    home.write(".claude/skills/switch/hooks/messages.ts", "of another release");
    let before = less_caches(&home);
    insta::assert_snapshot!(doctor(&home));
    assert_eq!(before.changes(&less_caches(&home)), [""; 0]);

    assert_well(fix(&home)).says("edit    [HOME]/.bashrc");
    assert!(home.read(".bashrc").starts_with("mine\n"));
    assert_eq!(home.read_json(SETTINGS)["model"], "opus");
}

#[test]
fn one_file_that_cannot_be_fixed_stops_no_other_repair() {
    let home = healthy();
    home.write(SETTINGS, "{\n\"a\": ");
    home.write(".bashrc", "");
    fix(&home).exits(1).says("settings.json: it is not a JSON object").says("line 2");
    assert_eq!(home.read(SETTINGS), "{\n\"a\": ");
    assert!(home.read(".bashrc").contains(crate::BEGIN));
}

#[test]
fn old_copies_are_mentioned_by_every_command_and_newer_ones_are_kept() {
    let home = healthy();
    let replace = |modified| {
        remove(&home, ".claude-switch/libexec/switchctl");
        let copy = home.write(".claude-switch/libexec/switchctl", "another release");
        fs_err::File::open(copy).unwrap().set_modified(modified).unwrap();
    };
    replace(std::time::UNIX_EPOCH);
    home.switchctl(["migrate"]).ok().says("older than this switchctl");
    doctor(&home).exits(1).says("are older than those in [BIN]");
    assert_well(fix(&home)).says("install [HOME]/.claude-switch/libexec/switchctl");

    replace(std::time::SystemTime::now());
    assert_well(fix(&home));
    assert_eq!(home.read(".claude-switch/libexec/switchctl"), "another release");
}

#[test]
fn the_strongest_file_that_switches_hooks_off_is_named() {
    let home = healthy();
    edit_json(&home, SETTINGS, |it| it["disableAllHooks"] = json!(true));
    doctor(&home)
        .exits(1)
        .says("[HOME]/.claude/settings.json sets `disableAllHooks`")
        .says("1 problem,");
    home.write("project/.claude/settings.json", r#"{"disableAllHooks": false}"#);
    assert_well(doctor(&home));
    home.write("project/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    fix(&home).exits(1).says("settings.local.json sets `disableAllHooks`");
}

#[test]
fn missing_and_broken_links_are_made_again() {
    let home = healthy();
    let before = users_files(&home);
    remove(&home, ".claude-personal/settings.json");
    remove(&home, ".claude-personal/projects");
    home.symlink("moved-away", ".claude-personal/projects");
    fs_err::remove_dir(home.join(".claude/agents")).unwrap();
    doctor(&home)
        .exits(1)
        .says("settings.json is not linked")
        .says("projects leads nowhere")
        .says("agents leads nowhere");
    assert_well(fix(&home));
    assert_eq!(before.changes(&users_files(&home)), [""; 0]);
}

#[test]
fn a_link_to_a_link_is_shortened_since_claude_follows_one_hop() {
    let home = healthy();
    fs_err::rename(home.join(SETTINGS), home.mkdir("dotfiles").join("settings.json")).unwrap();
    home.symlink("dotfiles/settings.json", SETTINGS);
    doctor(&home).exits(1).says("leads through another link");
    assert_well(fix(&home));
    let target = fs_err::read_link(home.join(".claude-personal/settings.json")).unwrap();
    assert_eq!(target, home.join("dotfiles/settings.json"));
}

#[test]
fn a_split_file_is_linked_again_and_both_copies_are_kept() {
    let home = healthy();
    home.write(".claude/CLAUDE.md", "shared");
    for (text, kept) in [("one", "CLAUDE.md.split"), ("two", "CLAUDE.md.split-2")] {
        remove(&home, ".claude-personal/CLAUDE.md");
        home.write(".claude-personal/CLAUDE.md", text);
        doctor(&home).exits(1).says("CLAUDE.md has split from");
        assert_well(fix(&home));
        assert_eq!(home.read(format!(".claude-personal/{kept}")), text);
        assert_eq!(home.read(".claude-personal/CLAUDE.md"), "shared");
    }
}

#[test]
fn a_split_dir_is_left_for_the_user_to_merge() {
    let home = healthy();
    remove(&home, ".claude-personal/projects");
    home.write(".claude-personal/projects/a/b.jsonl", "precious");
    let before = users_files(&home);
    fix(&home).exits(1).says("projects has split from").says("move what you want to keep");
    assert_eq!(users_files(&home), before);
    fs_err::rename(home.join(".claude-personal/projects/a"), home.join(".claude/projects/a"))
        .unwrap();
    assert_well(fix(&home));
    assert_eq!(home.read(".claude-personal/projects/a/b.jsonl"), "precious");
}

#[test]
fn differing_mcp_servers_are_named_without_their_secrets() {
    let home = healthy();
    let server = |key| json!({"command": "db", "env": {"KEY": key}});
    home.edit_state(".claude", |it| {
        it["mcpServers"] = json!({"db": server("hunter2"), "docs": server("")})
    });
    home.edit_state(".claude-personal", |it| {
        it["mcpServers"] = json!({"db": server("hunter3"), "mail": server("")})
    });
    insta::assert_snapshot!(doctor(&home));
    home.switchctl(["share", "personal", "all", "--from", "work"]).ok();
    assert!(!doctor(&home).stdout.contains("`docs`"));
}

#[test]
fn overrides_of_the_login_are_named_without_their_values() {
    let mut home = healthy();
    home.set_env("ANTHROPIC_API_KEY", "hunter2");
    home.set_env("CLAUDE_CODE_USE_VERTEX", "1");
    home.set_env("CLAUDE_CODE_USE_BEDROCK", "0");
    home.write("project/.claude/settings.local.json", r#"{"apiKeyHelper": "echo hunter2"}"#);
    let env = json!({"env": {"ANTHROPIC_AUTH_TOKEN": "hunter2", "CLAUDE_CODE_USE_FOUNDRY": 1, "OTHER": "x"}});
    home.write("project/.claude/settings.json", env.to_string());
    insta::assert_snapshot!(doctor(&home));
}

#[test]
fn signed_out_duplicate_and_changed_logins_are_named() {
    let home = healthy();
    assert_well(doctor(&home));
    home.sign_out(".claude-personal");
    doctor(&home).ok().says("`personal` is signed out").says("switchctl login personal");
    home.sign_in(".claude-personal", "work");
    let output =
        doctor(&home).exits(1).says("`work`, `personal` hold one login (work@example.com)");
    output
        .says("now signed in as work@example.com (work org), not personal@example.com")
        .says("--accept");

    // One email can hold two seats.
    home.sign_in(".claude-personal", Login::new("work").org("Acme"));
    assert!(!doctor(&home).stdout.contains("hold one login"));
}

#[test]
fn dead_and_expiring_logins_are_named() {
    let mut home = healthy();
    assert_well(doctor(&home));
    let cache =
        format!(".claude-switch/identity/{}.json", column(&home, "id")[0].as_str().unwrap());
    edit_json(&home, &cache, |it| it["rejected_at"] = json!(jiff::Timestamp::now()));
    doctor(&home).exits(1).says("the login of `work` has expired").says("switchctl login work");

    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(50 * 60 + 30);
    let date =
        format!(r#"s/"loggedIn": *true/&, "loginExpiresAt": "{soon}"/; /^ *"loginExpiresAt"/d"#);
    let wrapper =
        home.script("wrapper", &format!("'{}' \"$@\" | sed '{date}'", home.claude_path()));
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    doctor(&home).says("the login of `personal` expires in 2d2h");
}

#[test]
fn why_polling_fails_is_named_and_it_is_not_retried_at_once() {
    let home = healthy();
    home.fake(".claude-personal", |fake| fake.usage_answer = Some("something new".into()));
    let polls = || home.calls().iter().filter(|call| call.args.iter().any(|it| it == "-p")).count();
    for _ in 0..2 {
        let output =
            doctor(&home).ok().says("the usage of `personal` comes only from its own turns");
        output.says("`claude get_usage` gave an answer that we cannot read").says("1 warning.");
        assert_eq!(polls(), 2);
    }
    home.switchctl(["config", "set", "usage.poll", "false"]).ok();
    assert_well(doctor(&home));
}

#[test]
fn leftovers_of_dead_launchers_go_and_a_live_one_s_files_stay() {
    let home = healthy();
    for file in ["7.json", "7.lock", "7.kept/a", "8.json", "theirs.json"] {
        home.write(format!(".claude-switch/requests/{file}"), "");
    }
    let live = fs_err::File::create(home.join(".claude-switch/requests/8.lock")).unwrap();
    live.file().lock().unwrap();
    doctor(&home).ok().says("launchers that died left 3 files");
    assert_well(fix(&home));
    let left = Tree::of(home.join(".claude-switch/requests"));
    assert_eq!(left.0.into_keys().collect::<Vec<_>>(), ["8.json", "8.lock", "theirs.json"]);
}

#[test]
fn a_damaged_registry_is_restored_and_kept() {
    let home = healthy();
    assert_well(doctor(&home));
    let good = home.read(REGISTRY);
    for (damage, kept) in [(&good[..99], "damaged"), ("", "damaged-2")] {
        home.write(REGISTRY, damage);
        doctor(&home).exits(1).says("is damaged").says("last good copy, with 2 accounts");
        assert_eq!(home.read(REGISTRY), damage);
        assert_well(fix(&home));
        assert_eq!([home.read(REGISTRY), home.read(format!("{REGISTRY}.{kept}"))], [&good, damage]);
    }
    remove(&home, REGISTRY);
    assert_well(fix(&home));
    assert_eq!(home.read(REGISTRY), good);
}

#[test]
fn without_a_good_copy_the_accounts_can_be_imported_again() {
    let home = healthy();
    home.write(REGISTRY, "{");
    home.write(format!("{REGISTRY}.good"), "{");
    fix(&home).exits(1).says("switchctl migrate");
    home.switchctl(["migrate", "--yes"]).ok();
    setup(&home, &[]).ok();
    assert_eq!(column(&home, "name"), json!(["main", "personal"]));
    assert_well(doctor(&home));
}

#[test]
fn a_registry_in_another_format_is_never_replaced() {
    let home = healthy();
    for (text, hint) in [
        (r#"{"version": 2}"#, "upgrade switchctl"),
        (r#"{"version": 2, "accounts": []}"#, "upgrade switchctl"),
        (r#"{"accounts": []}"#, "switchctl setup"),
    ] {
        home.write(REGISTRY, text);
        fix(&home).exits(1).says(hint);
        assert_eq!(home.read(REGISTRY), text);
    }
}

#[test]
fn a_missing_dir_and_a_wrong_setting_are_named() {
    let home = healthy();
    fs_err::rename(home.join(".claude-personal"), home.join("elsewhere")).unwrap();
    home.write(".claude-switch/config.json", "{\n\"auto\": {\"enabeld\": true}}");
    fix(&home)
        .exits(1)
        .says("the dir of `personal`, is missing")
        .says("config.json line 2")
        .says("2 problems");
    assert!(!home.exists(".claude-personal"));
}

#[test]
fn a_claude_that_comes_before_ours_is_named() {
    let mut home = healthy();
    home.script("first/claude", &format!("exec '{}' \"$@\"", home.claude_path()));
    home.prepend_path("first");
    doctor(&home).ok().says("on this PATH, `claude` is [HOME]/first/claude");
}

#[test]
fn an_alias_that_does_not_reach_our_claude_is_named() {
    let home = healthy();
    home.write(".bashrc", home.read(".bashrc") + ". ~/.bash_aliases\n");
    home.write(".bash_aliases", "alias claude='claude --ide'\n");
    assert_well(doctor(&home));
    home.write(".bash_aliases", "alias claude=~/.claude/local/claude\n");
    doctor(&home).ok().says("in bash, `claude` is your own alias, which cannot switch");
}

/// Windows PowerShell is stood in for by a script, so this checks our half alone.
#[test]
fn a_restricted_powershell_and_cmd_s_path_order_are_named() {
    let mut home = healthy();
    setup(&home, &["--profile", "powershell=~/profile.ps1", "--profile", "cmd=~/shims"]).ok();
    home.write("npm/claude.cmd", "");
    home.script("npm/powershell", "echo Restricted");
    home.prepend_path("npm");
    let output = doctor(&home).exits(1).says("Set-ExecutionPolicy -Scope CurrentUser RemoteSigned");
    output.says("in cmd, `claude` is [HOME]/npm/claude.cmd").says("put [HOME]/shims first on PATH");

    home.script("npm/powershell", "echo RemoteSigned");
    home.prepend_path("shims");
    assert_well(doctor(&home));
}

#[test]
fn the_real_claude_passes() {
    let Some(mut home) = home!().with_real_claude() else { return };
    home.sign_in(".claude", "work");
    setup(&home, &[]).ok();
    home.prepend_path(".claude-switch/bin");
    let version = switch_claude::Version::parse(&switch_testkit::real_version()).unwrap();
    let summary = if version.is_tested() { "Nothing is wrong." } else { "0 problems, 1 warning." };
    doctor(&home).ok().says(summary);
    home.sign_out(".claude");
    doctor(&home).ok().says("`main` is signed out");
}

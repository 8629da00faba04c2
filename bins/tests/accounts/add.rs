//! `add`, up to the sign-in.

use serde_json::json;
use switch_testkit::{Entry, home};

use crate::support::{add, ctl, has_our_entries, links, refused, stored, two};

pub(crate) const CONFIG: &str = "CLAUDE.md agents commands ide keybindings.json output-styles \
    plugins rules settings.json skills themes workflows";
pub(crate) const ALL: &str = "CLAUDE.md agent-memory agents commands file-history history.jsonl ide \
    keybindings.json output-styles paste-cache plugins projects rules settings.json skills tasks \
    themes workflows";

#[test]
fn each_level_links_its_items_and_every_account_gets_our_entries() {
    let home = home!(awkward).set_up(&[]);
    for (name, options, linked) in
        [("a", "", ALL), ("b", "--share config", CONFIG), ("c", "--isolated", "ide")]
    {
        add(&home, name, options);
        let dir = format!(".claude-{name}");
        assert_eq!(links(&home, &dir).join(" "), linked);
        assert!(has_our_entries(&home, &dir));
    }
    let tree = home.tree().0;
    assert_eq!(tree[".claude-a"], Entry::Dir(0o700));
    assert_eq!(tree[".claude-a/projects"], Entry::Link(home.join(".claude/projects").into()));
    assert_eq!(home.read_json(".claude/keybindings.json"), json!({"bindings": []}));
    assert_eq!(home.read(".claude/history.jsonl") + &home.read(".claude/CLAUDE.md"), "");
}

#[test]
fn verbose_prints_each_path_that_it_changes_and_what_is_shared() {
    let home = home!().set_up(&[]);
    ctl(&home, "login work --accept").ok();
    let asked = home.calls().len();
    let before = home.tree().without(".claude-switch/accounts.json.good");
    let output = ctl(&home, "add Personal --no-login --verbose").ok();
    for change in before.changes(&home.tree().without(".claude-switch/accounts.json.good")) {
        assert!(output.stdout.contains(&change[2..]), "{change} is not in {output}");
    }
    insta::assert_snapshot!(output.stderr, @r"
    `personal` shares with `work` only if it signs in to the same pool, and then: settings.json, CLAUDE.md, keybindings.json, skills, agents, commands, rules, output-styles, plugins, workflows, themes, projects, file-history, tasks, paste-cache, history.jsonl, agent-memory, ide
    Sign it in with `switchctl login personal`, and start it with `claude-personal`.
    ");
    assert_eq!(stored(&home, "personal")["colour"], "magenta");
    assert_eq!(home.calls().len(), asked, "a login that is known is not asked about again");
}

#[test]
fn the_new_command_works_at_once_in_an_open_shell() {
    let home = home!().set_up(&[]);
    let script =
        ". ~/.bashrc; claude-new 2>/dev/null; switchctl add new --no-login >&2; claude-new -p";
    let seen = home.command("bash").args(["-c", script]).run().json();
    assert_eq!(seen["env"]["CLAUDE_CONFIG_DIR"], home.join(".claude-new").as_str());
}

#[test]
fn answers_are_copied_by_level_and_never_the_login_or_a_secret_shown() {
    let home = home!().set_up(&[]);
    let server = json!({"db": {"command": "db", "env": {"KEY": "hunter2"}}});
    home.edit_state(".claude", |state| {
        state["mcpServers"] = server.clone();
        state["hasSeenAutoDefaultNudge"] = json!(true);
        state["userID"] = json!("u");
        state["cachedUsageUtilization"] = json!({"a": 1});
        state["projects"] = json!({
            "/yes": {"hasTrustDialogAccepted": true, "allowedTools": [], "lastCost": 3},
            "/no": {"hasTrustDialogAccepted": false},
        });
    });
    let output =
        ctl(&home, "add a --no-login --verbose").ok().says("1 MCP server, 1 trusted folder");
    assert!(!output.to_string().contains("hunter2"));
    ctl(&home, "add b --no-login --share config").ok();
    ctl(&home, "add c --no-login --isolated").ok();
    let state = |name| home.read_json(format!(".claude-{name}/.claude.json"));
    assert_eq!(state("c"), json!({"hasCompletedOnboarding": true}));
    assert_eq!(
        state("b"),
        json!({"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true})
    );
    assert_eq!(
        state("a"),
        json!({
            "hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "mcpServers": server,
            "projects": {"/yes": {"hasTrustDialogAccepted": true}},
        })
    );
    assert!(!home.exists(".claude-a/.credentials.json"));
    let kept = home.tree().0.into_iter().filter(|(path, _)| path.contains("backups"));
    assert!(!format!("{:?}", kept.collect::<Vec<_>>()).contains("hunter2"));
}

#[test]
fn a_damaged_state_file_stops_only_the_account_that_it_belongs_to() {
    let home = home!().set_up(&[]);
    home.write(".claude.json", "{\"mcpServers\": ");
    ctl(&home, "add a --no-login").ok().says("no MCP server or trusted folder is copied");
    home.write(".claude-b/.claude.json", "{oops");
    refused(&home, "add b --no-login", "line 1, column 2");
}

#[test]
fn what_the_dir_has_already_stays_and_its_own_settings_get_our_entries() {
    let home = home!().set_up(&[]);
    home.write("old/settings.json", "\u{feff}{\r\n\t\"model\": \"opus\"\r\n}");
    home.write("old/agents/mine.md", "mine");
    home.symlink(home.write("dotfiles/notes.md", "notes"), "old/CLAUDE.md");
    ctl(&home, "add old --dir ~/old --no-login")
        .ok()
        .says("keeps its own settings.json, CLAUDE.md, agents");
    assert!(home.read("old/settings.json").starts_with("\u{feff}{\r\n\t\"model\": \"opus\""));
    assert!(has_our_entries(&home, "old"));
    assert_eq!(home.read("old/agents/mine.md") + &home.read("old/CLAUDE.md"), "minenotes");
    assert_eq!(
        stored(&home, "old")["sharing"]["own"],
        json!(["CLAUDE.md", "agents", "settings.json"])
    );
}

#[test]
fn links_name_the_real_file_even_through_dotfiles_or_another_account() {
    let home = home!();
    home.symlink(home.write("dotfiles/settings.json", "{}"), ".claude/settings.json");
    home.symlink("gone", ".claude/rules");
    let home = home.set_up(&[]);
    ctl(&home, "add a --no-login").ok().says("rules is a broken link");
    // From inside the second account, the first is still where the files are.
    let inside = home.command("switchctl").config_dir(".claude-a");
    inside.args(["add", "b", "--no-login"]).run().ok().says("shares with `work`");
    ctl(&home, "add c --no-login --from b").ok().says("shares with `b`");
    for dir in [".claude-a", ".claude-b", ".claude-c"] {
        let target = |item| home.join(dir).join(item).read_link_utf8().unwrap();
        assert_eq!(target("settings.json"), home.join("dotfiles/settings.json"));
        assert_eq!(target("projects"), home.join(".claude/projects"));
    }
}

#[test]
fn a_typed_dir_is_tidied() {
    let home = home!().set_up(&[]);
    for (name, typed, dir) in
        [("a", "~/dirs/a/", "dirs/a"), ("b", "b/./c", "project/b/c"), ("c", "../é c", "é c")]
    {
        home.switchctl(["add", name, "--no-login", "--dir", typed]).ok();
        assert_eq!(stored(&home, name)["config_dir"], home.join(dir).as_str());
    }
}

#[test]
fn a_dir_that_claude_already_knows_keeps_its_spelling() {
    let home = home!();
    ctl(&home, "setup --account a=~/a --yes --profile bash=~/.bashrc").ok();
    ctl(&home, "add plain --dir ~/.claude/ --no-login").ok();
    assert_eq!(stored(&home, "plain")["config_dir"], json!(null));
    let exported = format!("{}//b/", home.path());
    let add = home.command("switchctl").env("CLAUDE_CONFIG_DIR", &exported);
    add.args(["add", "b", "--dir", "~/b", "--no-login"]).run().ok();
    assert_eq!(stored(&home, "b")["config_dir"], exported);
}

#[test]
fn running_it_again_finishes_the_job_and_then_changes_nothing() {
    let home = two();
    let whole = home.tree();
    for lost in [".claude-personal/projects", ".claude-switch/bin/claude-personal"] {
        fs_err::remove_file(home.join(lost)).unwrap();
    }
    fs_err::remove_dir(home.join(".claude/tasks")).unwrap();
    ctl(&home, "add personal --no-login").ok();
    home.assert_unchanged(&whole);
    assert_eq!(ctl(&home, "add personal --no-login").ok().stdout, "");
}

#[test]
fn concurrent_adds_keep_every_account() {
    let home = home!().set_up(&[]);
    std::thread::scope(|scope| {
        for n in 0..32 {
            let home = &home;
            scope.spawn(move || ctl(home, &format!("add a{n} --no-login")).ok());
        }
    });
    for n in 0..32 {
        assert!(stored(&home, &format!("a{n}")).is_object());
        assert_eq!(links(&home, &format!(".claude-a{n}")).join(" "), ALL);
        assert!(home.exists(format!(".claude-switch/bin/claude-a{n}")));
    }
}

#[test]
fn bad_input_gives_a_hint_and_changes_nothing() {
    refused(&home!(), "add a", "run `switchctl setup`");
    let home = two();
    home.write("file", "");
    home.symlink("loop", "loop");
    add(&home, "deep", "--dir ~/nest/deep");
    for (line, text) in [
        ("add list", "such as `my-list`"),
        ("add Sam's", "such as `sam-s`"),
        ("add ../x", "cannot name an account"),
        ("add work", "already an account named `work`"),
        ("add personal --isolated", "already an account named `personal`"),
        ("add personal --dir ~/other", "already an account named `personal`"),
        ("add a --from wrok", "did you mean `work`"),
        ("add a --share al", "all"),
        ("add a --share all --isolated", "cannot be used with"),
        ("add a --pool org:1", "cannot name a pool"),
        ("add a --dir ~/file", "is a file, not a dir"),
        ("add a --dir ~/file/below", "is a file, not a dir"),
        ("add a --dir ~/loop", "loop"),
        ("add a --dir ~", "it holds your home"),
        ("add a --dir /", "it holds your home"),
        ("add a --dir ~/nest", "it holds the account `deep`"),
        ("add a --dir ~/.claude-personal/", "already the account `personal`"),
        ("add a --dir ~/.claude-personal/projects/a", "inside the account `work`"),
        ("add a --dir ~/.claude-switch/a", "inside switchctl's own dir"),
    ] {
        refused(&home, line, text);
    }
    home.chmod(home.mkdir("locked"), 0o555);
    refused(&home, "add a --dir ~/locked", "read-only");
    refused(&home, "add a --dir ~/locked/below", "read-only");
}

#[test]
fn a_removed_account_comes_back_sharing_what_it_did() {
    let home = crate::support::two();
    for level in ["none", "config", "all"] {
        ctl(&home, &format!("add {level}1 --no-login --share {level}")).ok();
        let shared = || {
            let sharing = &stored(&home, &format!("{level}1"))["sharing"];
            ["level", "from", "display"].map(|key| sharing[key].clone())
        };
        let before = shared();
        let line = format!("add {level}1 --dir ~/.claude-{level}1");
        ctl(&home, &format!("remove {level}1")).ok().says(&line.replace('~', "[HOME]"));
        ctl(&home, &format!("{line} --no-login")).ok();
        assert_eq!(shared(), before);
    }
    ctl(&home, "remove work").ok().says("`switchctl setup --account work=[HOME]/.claude`");
    ctl(&home, "add work --dir ~/.claude --no-login").ok();
    ctl(&home, "share work none").ok().says("`switchctl share personal none` unlinks");
}

#[test]
fn a_default_or_a_binding_that_an_export_outranks_is_warned_of() {
    let mut home = crate::support::two();
    assert!(!ctl(&home, "default personal").ok().stderr.contains("outranks"));
    home.set_env("CLAUDE_CONFIG_DIR", home.join(".claude-personal"));
    for line in ["default work", "bind work"] {
        ctl(&home, line).ok().says("exports CLAUDE_CONFIG_DIR, which outranks that");
    }
}

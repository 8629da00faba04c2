//! What a release wrote, from `fixtures/state`, is still read whole and can be uninstalled.

use serde_json::json;
use switch_registry::{Basis, Env, Percent, Role, ShareLevel, StateDir};
use switch_testkit::{Entry, Home, Tree, home};
use switch_usage::Budget;

use crate::shell::{first_claude, reset_path};
use crate::{REGISTRY, SETTINGS, SKILL, earlier_statusline, setup, uninstall};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/state");

/// The fixture of `version`, moved from `/home/sam` to a scratch home.
fn released(version: &str) -> Home {
    let home = home!();
    let moved = |text: &str| text.replace("/home/sam", home.path().as_str());
    for (path, entry) in Tree::of(format!("{FIXTURES}/{version}/home")).0 {
        if let Entry::File(_, bytes) = entry {
            let bytes = str::from_utf8(&bytes).map(|text| moved(text).into()).unwrap_or(bytes);
            home.write(moved(&path.replace("dot-", ".")), bytes);
        }
    }
    for program in ["launch", "cc-guard", "cc-statusline", "switchctl"] {
        let copy = home.write(format!(".claude-switch/libexec/{program}"), "that release's");
        fs_err::File::open(copy).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    home.write(".claude/history.jsonl", "");
    home.mkdir("src/acme");
    for line in home.read(format!("{FIXTURES}/{version}/links")).lines() {
        let (link, target) = line.split_once(" -> ").unwrap();
        if !home.exists(target) {
            home.mkdir(target);
        }
        home.symlink(target, link);
    }
    home
}

#[test]
fn every_field_is_understood() {
    let home = released("0.1.0");
    let state = StateDir::locate(&Env::default().with("HOME", home.path())).unwrap();
    let registry = state.registry().unwrap();
    assert_eq!(state.last_good_registry().as_ref(), Some(&registry));
    let [work, bot, personal, client] = registry.accounts() else { panic!("{registry:?}") };

    assert_eq!((work.name.as_str(), work.id.as_str()), ("work", "s6dse7df"));
    assert_eq!(work.config_dir.path(home.path()), home.join(".claude"));
    assert_eq!(registry.last_used(), Some(work));
    assert_eq!(work.last_used.unwrap().to_string(), "2026-12-25T20:02:58.600671128Z");
    assert_eq!(bot.config_dir.path(home.path()).as_str(), format!("{}/.pi/bot/", home.path()));
    assert!(bot.borrowed && !work.borrowed);
    assert_eq!((personal.colour.name(), personal.theme.as_deref()), ("blue", Some("light")));
    let sharing = personal.sharing.as_ref().unwrap();
    assert_eq!((sharing.level, &sharing.from), (ShareLevel::All, &work.id));
    assert_eq!(Vec::from_iter(&sharing.own), ["CLAUDE.md"]);
    assert_eq!(client.sharing.as_ref().unwrap().level, ShareLevel::None);
    assert_eq!(client.owner.as_ref().unwrap().email.as_deref(), Some("client@example.com"));
    let pools = [work, bot, client].map(|it| it.pool().to_string());
    assert_eq!(pools, ["individual", "robots", "Acme org"]);
    assert!(registry.accounts().iter().all(|it| state.identity(&it.id).is_some()));

    let which = |dir| home.command("switchctl").args(["which", "--json"]).cwd(dir).run().json();
    assert_eq!([&which("project")["name"], &which("src/acme")["name"]], ["personal", "client"]);

    let config = state.config();
    assert!(config.problems.is_empty(), "{:?}", config.problems);
    for (key, value) in [
        ("auto.enabled", json!(true)),
        ("usage.poll", json!(false)),
        ("notify.command", json!(["true"])),
        ("statusline.format", json!("{account} {fiveHour}")),
    ] {
        assert_eq!(switch_registry::config::Key::named(key).unwrap().value(&config), value);
    }
    home.switchctl(["log"]).ok().says("saved the brief");
}

#[test]
fn a_rewrite_keeps_every_field() {
    for home in ["0.1.0", "0.2.0", "0.3.0"].map(released) {
        let mut expected = home.read_json(REGISTRY);
        expected["accounts"][0]["colour"] = json!("red");
        home.switchctl(["colour", "work", "red"]).ok();
        assert_eq!(home.read_json(REGISTRY), expected);
    }
}

#[test]
fn what_the_second_release_added_is_understood_upgraded_and_uninstalled() {
    let mut home = released("0.2.0");
    let state = StateDir::locate(&Env::default().with("HOME", home.path())).unwrap();
    let registry = state.registry().unwrap();
    let [_, personal, client] = registry.accounts() else { panic!("{registry:?}") };
    assert_eq!((personal.auto.role, personal.auto.five_hour), (Role::Reserve, Percent::new(75.0)));
    assert_eq!(personal.sharing_basis(), Some(Basis::Pool));
    assert!(client.sharing.as_ref().unwrap().display);
    assert!(state.config().problems.is_empty() && !state.config().launcher.keep_commands);
    home.switchctl(["config", "get", "context.mark_tokens"]).ok().says("300000");

    home.script("bin/code", r#"echo "$1" >>~/asked; echo switchctl.switchctl@0.2.0"#);
    home.prepend_path("bin");
    home.write(".zshrc", "");
    setup(&home, &[]).ok().says("keeps to the profiles of its last run");
    assert_eq!(home.read(".zshrc"), "");
    home.switchctl(["share", "personal", "none", "--yes"]).ok();
    assert!(!home.exists(".claude-personal/notes") && home.exists(".claude/notes/style.md"));

    let briefs = Tree::of(state.briefs());
    uninstall(&home);
    assert_eq!(home.read(".bashrc"), "# Sam's\nalias ll='ls -l'");
    assert_eq!(home.read_json(SETTINGS)["statusLine"]["command"], "echo 'mine'");
    assert!(!home.exists(".profile") && !home.exists(".claude/skills/switch"));
    assert!(home.read("asked").ends_with("--uninstall-extension\n"));
    assert_eq!((briefs.0.len(), &briefs), (1, &Tree::of(state.briefs())));
}

#[test]
fn what_the_third_release_added_is_understood_and_outlives_an_uninstall() {
    let home = released("0.3.0");
    let state = StateDir::locate(&Env::default().with("HOME", home.path())).unwrap();
    let registry = state.registry().unwrap();
    let [_, personal, console] = registry.accounts() else { panic!("{registry:?}") };
    assert_eq!([personal, console].map(|it| it.auto.cap.unwrap().to_string()), ["60%", "$20"]);
    assert!(console.billed && state.config().problems.is_empty());
    home.switchctl(["config", "get", "budget.default"]).ok().says("15%");
    home.switchctl(["config", "get", "auto.fallback_model"]).ok().says("sonnet");

    // The fixture has no transcripts, so these figures are the ledger's.
    let by = ["report", "--since", "2027-01-01", "--by", "account,conversation", "--json"];
    let rows = home.switchctl(by).ok().json()["rows"].take();
    let rows = rows.as_array().unwrap();
    let tokens = rows.iter().map(|it| json!([it["account"], it["title"], it["input_tokens"]]));
    let expected = [json!(["personal", "Mock title", 70_000]), json!(["work", "Mock title", 2000])];
    assert_eq!(Vec::from_iter(tokens), expected);
    let budget = Budget::load(&state, rows[0]["conversation"].as_str().unwrap()).unwrap();
    assert_eq!(budget.flatten().unwrap().to_string(), "$0.28 of $20");

    let ledger = Tree::of(home.join(".claude-switch/ledger"));
    uninstall(&home);
    assert_eq!(home.read_json(SETTINGS)["statusLine"]["command"], "echo 'mine'");
    assert_eq!(Tree::of(home.join(".claude-switch/ledger")), ledger);
}

#[test]
fn uninstall_gives_the_user_s_files_back_before_or_after_an_upgrade() {
    for upgrade in [false, true] {
        let home = released("0.1.0");
        let dirs = ["briefs", "backups/before-20261225T200253.210Z", "backups/python"];
        let kept = || dirs.map(|dir| Tree::of(home.join(".claude-switch").join(dir)));
        let (before, accounts) = (kept(), home.read_json(REGISTRY)["accounts"].clone());
        let original =
            home.read(format!(".claude-switch/backups/originals{}", home.join(SETTINGS)));
        if upgrade {
            home.switchctl(["doctor", "--fix"]).ok().says("install [HOME]/.claude-switch/libexec");
            assert_eq!(earlier_statusline(&home, SETTINGS).unwrap(), "echo 'mine'");
        }

        uninstall(&home);
        assert_eq!(home.read(".bashrc"), "# Sam's\nalias ll='ls -l'");
        assert_eq!(home.read(".config/fish/config.fish"), "set -g fish_greeting\n");
        assert_eq!(home.read(SETTINGS), original);
        assert_eq!(home.read_json(SETTINGS)["statusLine"]["command"], "echo 'mine'");
        for ours in [
            ".zshrc",
            ".zlogin",
            ".profile",
            ".config/fish/conf.d",
            SKILL,
            ".claude-client/settings.json",
            ".pi/bot/skills",
        ] {
            assert!(!home.exists(ours), "{ours}");
        }
        for ours in ["bin", "front", "libexec", "shell", "claude_switch.py"] {
            assert!(!home.exists(format!(".claude-switch/{ours}")), "{ours}");
        }
        assert!(home.join(".claude-personal/skills").is_dir(), "a shared link was broken");
        assert_eq!(kept(), before);
        assert_eq!(home.read_json(REGISTRY)["accounts"], accounts);
    }
}

#[test]
fn an_upgrade_reaches_login_shells_and_zdotdir_and_removes_the_python_stand_in() {
    for upgrade in [["doctor", "--fix"], ["setup", "--yes"]] {
        let home = released("0.1.0");
        home.symlink(home.claude_path(), ".local/bin/claude");
        let login = format!("{}PATH=\"$HOME/.local/bin:$PATH\"\n", reset_path(&home));
        home.write(".profile", &login);
        home.write(".zshenv", "ZDOTDIR=~/zsh\n");
        home.write("zsh/.zprofile", &login);
        home.write("zsh/.zshrc", "");
        let found = home.switchctl(["doctor"]).exits(1).says("the block in [HOME]/.profile");
        found.says("claude_switch.py is left over");

        home.switchctl(upgrade).ok();
        for (shell, flags) in [("bash", "-lc"), ("dash", "-lc"), ("zsh", "-lc"), ("zsh", "-ic")] {
            let Some(first) = first_claude(&home, shell, flags) else { continue };
            assert_eq!(first, home.join(".claude-switch/bin/claude"), "{shell} {flags}");
        }
        assert!(!home.exists(".claude-switch/claude_switch.py"));
        assert!(!home.exists(".claude-switch/backups/python/claude_switch.py"));
    }
}

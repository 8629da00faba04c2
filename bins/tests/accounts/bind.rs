//! `bind`, `unbind` and `which`, and the account that `claude` then starts on.

use serde_json::{Value, json};
use switch_testkit::{Home, tool};

use crate::support::{add, ctl, leave, refused, start, stored, talk, two};

/// The account and rule that `which` gives in `dir`, once `claude` has been seen to agree.
#[track_caller]
fn chosen(home: &Home, dir: &str) -> String {
    let which = home.command("switchctl").args(["which", "--json"]).cwd(dir).run().ok().json();
    let started = home.command("claude").arg("-p").cwd(dir).run().ok().json();
    assert_eq!(started["env"]["CLAUDE_SWITCH_ACCOUNT"], which["name"]);
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    format!("{} {}", word(&which["name"]), word(&which["rule"]))
}

#[test]
fn the_nearest_bound_folder_chooses() {
    let home = two();
    for dir in ["src/deep/er", "src/deeper", "src2"] {
        home.mkdir(dir);
    }
    home.symlink("src", "shortcut");
    ctl(&home, "bind personal ~/shortcut/").ok().says("in and below [HOME]/src");
    ctl(&home, "bind work ../src/deep").ok();
    assert_eq!(chosen(&home, "shortcut/deeper"), "personal bound");
    assert_eq!(chosen(&home, "src/deep/er"), "work bound");
    assert_eq!(chosen(&home, "src2"), "work last_used");

    refused(&home, "unbind ~/src/deeper", "it follows [HOME]/src");
    ctl(&home, "unbind ~/src/deep/").ok().says("now follows [HOME]/src");
    assert_eq!(chosen(&home, "src/deep/er"), "personal bound");
    ctl(&home, "bind work ~/src").ok().says("in place of `personal`");
    fs_err::remove_dir_all(home.join("src")).unwrap();
    ctl(&home, "unbind ~/src").ok();
    assert_eq!(ctl(&home, "which --json").json()["bindings"], json!([]));
}

#[test]
fn a_git_worktree_follows_its_repository_unless_it_is_bound_itself() {
    let Some(git) = tool("git") else { return };
    let home = two();
    for line in ["init", "commit --allow-empty -m first", "worktree add ../side"] {
        let who = ["-c", "user.name=Sam", "-c", "user.email=sam@example.com"];
        home.command(&git).args(who).args(line.split(' ')).run().ok();
    }
    home.mkdir("side/src");
    ctl(&home, "bind work ~").ok();
    ctl(&home, "bind personal").ok();
    assert_eq!(chosen(&home, "side/src"), "personal bound");
    refused(&home, "unbind ~/side", "it follows [HOME]/project");
    ctl(&home, "bind work ~/side").ok();
    assert_eq!(chosen(&home, "side/src"), "work bound");
}

#[test]
fn a_bound_start_is_not_the_last_used() {
    let home = two();
    ctl(&home, "bind personal").ok();
    let screen = start(&home, "claude");
    talk(&screen, "personal", "hello");
    leave(&screen);
    assert_eq!(stored(&home, "personal")["last_used"], json!(null));
    assert_eq!(chosen(&home, ""), "work last_used");
}

#[test]
fn what_outranks_a_binding_says_so() {
    let home = two();
    ctl(&home, "bind personal").ok();
    let which = || home.command("switchctl").arg("which").config_dir("elsewhere");
    insta::assert_snapshot!(which().run().ok().stdout, @r"
    ~/elsewhere (no account), because it is selected in the environment (CLAUDE_CONFIG_DIR)
    That outranks the binding of ~/project to `personal`.
    Bound folders:
      ~/project  personal
    ");
    let bound = json!({"dir": home.project(), "name": "personal"});
    assert_eq!(
        which().arg("--json").run().ok().json(),
        json!({
            "version": 1, "id": null, "name": null, "rule": "exported", "bound_dir": null,
            "dir": home.join("elsewhere"), "config_dir": home.join("elsewhere"),
            "overruled": bound, "bindings": [bound],
        })
    );
    let screen = home.command("claude").config_dir(".claude").screen();
    screen.wait_until("the binding is named", |view| view.printed("bound to"));
}

#[test]
fn a_resumed_conversation_comes_back_on_its_account_whatever_is_bound() {
    let home = two();
    add(&home, "client", "--isolated");
    ctl(&home, "bind work").ok();
    for name in ["personal", "client"] {
        let known = home.transcripts(format!(".claude-{name}"));
        let screen = start(&home, &format!("claude-{name}"));
        talk(&screen, name, "hello");
        leave(&screen);
        let mut all = home.transcripts(format!(".claude-{name}")).into_iter();
        let transcript = all.find(|it| !known.contains(it)).unwrap();
        let id = transcript.file_stem().unwrap();
        let joined = format!("--resume={id}");
        for (n, args) in [&["--continue"][..], &["-r", id], &[&joined]].into_iter().enumerate() {
            let screen = home.command("claude").args(args).screen();
            talk(&screen, name, &format!("again {n}"));
            leave(&screen);
            assert!(home.read(&transcript).contains(&format!("again {n}")), "{args:?}");
        }
    }
}

#[test]
fn bad_input_gives_a_hint_and_changes_nothing() {
    let home = two();
    home.write("project/file", "");
    refused(&home, "bind wrok", "did you mean `work`");
    refused(&home, "bind work missing", "project/missing is not a folder");
    refused(&home, "bind work file", "project/file is not a folder");
    refused(&home, "unbind", "[HOME]/project is not bound");
}

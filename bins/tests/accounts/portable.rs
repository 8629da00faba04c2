//! What runs on every system, wine included.

use switch_testkit::{Home, Login, home, is_wine};

/// `a` and `b`, registered as they stand, so that no link is needed.
fn unlinked() -> Home {
    let home = home!(awkward);
    let setup = "setup --yes --account a=~/a --account b=~/b --profile bash=~/.bashrc";
    home.switchctl(setup.split(' ')).ok();
    home
}

#[test]
fn an_account_is_signed_in_renamed_bound_used_and_deleted() {
    let home = unlinked();
    let run = |line: &str| home.switchctl(line.split(' ')).ok();
    let login = home.command("switchctl").args(["login", "b", "--keep-browser"]);
    login.stdin("sam\n").run().ok().says("`b` is signed in as sam@example.com");
    assert_eq!(home.login("b"), Some(Login::new("sam")));

    run("rename b c");
    let shim = if cfg!(windows) { ".exe" } else { "" };
    let has_command = |name| home.exists(format!(".claude-switch/bin/claude-{name}{shim}"));
    assert!(has_command("c") && !has_command("b"));
    run("bind c");
    let which = run("which --json").json();
    assert_eq!((which["name"].as_str(), which["rule"].as_str()), (Some("c"), Some("bound")));
    assert_eq!(run("exec c -- claude -p").json()["account"], "sam");
    home.switchctl(["exec", "c", "--", "claude", "-p", "@exit 7"]).exits(7);
    assert_eq!(run("env c --json").json()["set"]["CLAUDE_CONFIG_DIR"], home.join("b").as_str());

    run("remove c --delete-dir --yes");
    assert!(!home.exists("b") && !has_command("c") && home.exists("a/settings.json"));
}

#[test]
fn what_is_shared_is_one_file_until_it_is_not_shared() {
    if is_wine() {
        switch_testkit::skip("wine makes no links");
    }
    let home = unlinked();
    home.sign_in("a", "a");
    home.switchctl(["add", "c", "--no-login"]).ok();
    home.write("a/projects/p/c.jsonl", "history");
    assert_eq!(home.read(".claude-c/projects/p/c.jsonl"), "history");
    let settings = home.read("a/settings.json");
    assert_eq!(home.read(".claude-c/settings.json"), settings);

    home.switchctl(["share", "c", "none"]).ok();
    assert!(!home.exists(".claude-c/projects"));
    home.write(".claude-c/settings.json", "{}");
    assert_eq!(home.read("a/settings.json"), settings);
}

//! Our `claude` is first in login shells, whose files often change PATH after the profile.

use switch_testkit::{Home, home, tool};

use crate::shell::{first_claude, report, reset_path};
use crate::{BEGIN, assert_refused, setup, uninstall, users_files};

const LOCAL_FIRST: &str = "PATH=\"$HOME/.local/bin:$PATH\"\n";

/// Dotfiles that work as those of Debian's `/etc/skel` do, and Claude in `~/.local/bin`.
fn like_debian() -> Home {
    let home = home!(awkward);
    home.symlink(home.claude_path(), ".local/bin/claude");
    home.mkdir(".claude");
    home.write(".bashrc", "case $- in *i*) ;; *) return ;; esac\n");
    let bashrc = "if [ -n \"$BASH_VERSION\" ]; then . \"$HOME/.bashrc\"; fi\n";
    home.write(".profile", reset_path(&home) + bashrc + LOCAL_FIRST);
    home
}

#[track_caller]
fn assert_ours_is_first(home: &Home, shells: &[&str]) {
    for (shell, flags) in shells.iter().flat_map(|shell| [(shell, "-lc"), (shell, "-lic")]) {
        let Some(first) = first_claude(home, shell, flags) else { continue };
        assert_eq!(first, home.join(".claude-switch/bin/claude"), "{shell} {flags}");
    }
}

#[test]
fn a_script_in_a_bound_folder_runs_on_the_bound_account() {
    let home = like_debian();
    home.write(".zshrc", "");
    home.write(".zprofile", reset_path(&home));
    home.write(".zlogin", LOCAL_FIRST);
    home.write(".config/fish/conf.d/path.fish", "set -p PATH ~/.local/bin\n");
    home.write(
        ".config/fish/config.fish",
        "status is-interactive; or exit\nset -p PATH ~/.local/bin\n",
    );
    home.sign_in(".claude", "main");
    home.sign_in("client", "client");
    setup(&home, &["main", "--account", "client=~/client"]).ok();
    home.switchctl(["bind", "client"]).ok();

    let shells = ["bash", "dash", "zsh", "fish"];
    assert_ours_is_first(&home, &shells);
    for shell in shells {
        let Some(report) = report(&home, shell, "-lc", "echo hi | xargs claude -p") else {
            continue;
        };
        assert_eq!(report["account"], "client", "{shell}");
    }
}

#[test]
fn the_file_that_bash_reads_gets_the_block_and_none_is_hidden() {
    let names = [".bash_profile", ".bash_login", ".profile"];
    for present in 1..8 {
        let home = like_debian();
        fs_err::remove_file(home.join(".profile")).unwrap();
        let mut files = names.iter().enumerate().filter(|(bit, _)| present & (1 << bit) != 0);
        for (_, name) in files.clone() {
            home.write(name, format!("{}{LOCAL_FIRST}export READ={name}", reset_path(&home)));
        }
        let before = users_files(&home);
        setup(&home, &[]).ok();

        assert_ours_is_first(&home, &["bash", "dash"]);
        let read = home.command("bash").args(["-lc", "echo $READ"]).run().ok().stdout;
        assert_eq!(read.trim(), *files.next().unwrap().1);
        uninstall(&home);
        assert_eq!(users_files(&home), before);
    }
}

#[test]
fn a_login_file_that_comes_later_is_fixed_and_one_that_goes_is_not_brought_back() {
    let home = like_debian();
    setup(&home, &[]).ok();
    home.write(".bash_profile", reset_path(&home) + LOCAL_FIRST);
    home.switchctl(["doctor"]).exits(1).says("the block in [HOME]/.bash_profile is missing");
    home.switchctl(["doctor", "--fix"]).ok();
    assert_ours_is_first(&home, &["bash"]);

    home.write(".bash_profile", home.read(".bash_profile") + LOCAL_FIRST);
    home.switchctl(["doctor"]).says("in a login bash, `claude` is [HOME]/.local/bin/claude");

    fs_err::remove_file(home.join(".bash_profile")).unwrap();
    home.switchctl(["doctor", "--fix"]).ok();
    assert!(!home.exists(".bash_profile"));
}

#[test]
fn a_named_profile_that_would_hide_another_is_refused() {
    let home = like_debian();
    assert_refused(&home, &["--profile", "bash=~/.bash_profile"], "stop reading [HOME]/.profile");
}

#[test]
fn a_read_only_login_file_gets_its_line_printed() {
    let home = like_debian();
    home.chmod(".profile", 0o444);
    setup(&home, &[]).ok().says(".profile is read-only").says("shell/login.sh");
    assert!(!home.read(".profile").contains(BEGIN) && !home.exists(".bash_profile"));
}

#[test]
fn zsh_is_asked_for_a_zdotdir_that_is_not_exported() {
    let Some(zsh) = tool("zsh") else { return };
    let mut home = home!(awkward);
    home.set_env("SHELL", zsh);
    home.mkdir(".claude");
    home.write(".zshenv", "ZDOTDIR=~/.config/zsh\n");
    home.write(".config/zsh/.zprofile", reset_path(&home));
    let before = users_files(&home);
    setup(&home, &[]).ok();

    assert!(!home.exists(".zshrc"));
    assert_eq!(first_claude(&home, "zsh", "-ic").unwrap(), home.join(".claude-switch/bin/claude"));
    assert_ours_is_first(&home, &["zsh"]);
    uninstall(&home);
    assert_eq!(users_files(&home), before);
}

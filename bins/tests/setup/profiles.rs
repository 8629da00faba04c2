//! The block in the user's profiles.

use switch_testkit::{Entry, home};

use crate::{BEGIN, assert_refused, setup, uninstall, users_files};

#[test]
fn each_profile_that_is_found_gets_one_block_and_gives_it_back() {
    let mut home = home!(awkward);
    home.set_env("ZDOTDIR", home.join("z"));
    home.mkdir(".claude");
    home.chmod(home.write("dotfiles/bashrc", b"# caf\xe9, in Latin-1"), 0o644);
    home.symlink("dotfiles/bashrc", ".bashrc");
    home.write("z/.zshrc", "");
    home.write(".config/fish/config.fish", "\u{feff}set a b\n\n");
    let powershell = ".config/powershell/Microsoft.PowerShell_profile.ps1";
    home.write(powershell, b"\xff\xfe#\0\xe9\0\r\0\n\0");
    let before = users_files(&home);

    setup(&home, &[]).ok();
    let mut edited = before.changes(&users_files(&home));
    edited.retain(|change| !change.starts_with("+ "));
    let expected = [".config/fish/config.fish", powershell, "dotfiles/bashrc", "z/.zshrc"];
    assert_eq!(edited, expected.map(|path| format!("~ {path}")));
    assert!(matches!(home.tree().0["dotfiles/bashrc"], Entry::File(0o644, _)));
    uninstall(&home);
    assert_eq!(users_files(&home), before);
}

#[test]
fn lines_added_since_outlast_uninstall() {
    let home = home!();
    setup(&home, &[]).ok();
    home.write(".bashrc", home.read(".bashrc") + "later\n");
    uninstall(&home);
    assert_eq!(home.read(".bashrc"), "later\n");
}

#[test]
fn a_read_only_profile_gets_its_line_printed_and_the_rest_goes_on() {
    let home = home!();
    home.chmod(home.write(".bashrc", "nix\n"), 0o444);
    home.write(".zshrc", "");
    setup(&home, &[]).ok().says(".bashrc is read-only").says(r#"if [ -r "$HOME/.claude-switch/"#);
    assert_eq!(home.read(".bashrc"), "nix\n");
    assert!(home.read(".zshrc").contains(BEGIN));
}

#[test]
fn unbalanced_markers_are_refused() {
    let home = home!();
    home.write(".bashrc", format!("a\n{BEGIN}\nmine\n"));
    assert_refused(&home, &[], "marker on line 2");
}

#[test]
fn a_profile_of_the_wrong_kind_is_refused() {
    let home = home!();
    home.write("file", "");
    assert_refused(&home, &["--profile", "bash=~"], "--profile bash=FILE");
    assert_refused(&home, &["--profile", "cmd=~/file"], "--profile cmd=DIR");
    setup(&home, &["--profile", "fsih=~/file"]).exits(2).says("did you mean `fish`?");
}

/// Windows PowerShell is stood in for by a script, so this checks our half alone.
#[test]
fn a_powershell_that_may_load_no_profile_is_given_none() {
    let mut home = home!();
    let answer =
        r#"case "$*" in *PROFILE*) echo ~/Documents/profile.ps1 ;; *) cat ~/policy ;; esac"#;
    home.script("bin/powershell", answer);
    home.prepend_path("bin");
    home.write("policy", "Restricted\n");
    setup(&home, &[]).ok().says("powershell has the Restricted policy, so it loads no profile");
    assert!(!home.exists("Documents"));
    home.write("policy", "RemoteSigned\n");
    setup(&home, &[]).ok();
    assert!(home.read("Documents/profile.ps1").contains("init.ps1"));
}

//! The registry and the PowerShell profile.

use std::thread;

use switch_testkit::{Home, home, is_wine, skip};

use crate::{PROFILE, profile};

#[test]
fn accounts_are_listed_with_their_windows_paths() {
    let home = home!(awkward).set_up_unlinked();
    let list = home.switchctl(["list", "--json"]).ok().json();
    let [work, personal] = &list["accounts"].as_array().unwrap()[..] else { panic!("{list}") };
    assert_eq!(work["dir"], home.join(".claude").as_str());
    assert!(work["config_dir"].is_null());
    assert_eq!(personal["config_dir"], home.join(".claude-personal").as_str());
    assert_eq!(personal["email"], home.login(".claude-personal").unwrap().email);
}

#[test]
fn concurrent_changes_lose_no_update() {
    let home = home!().set_up_unlinked();
    thread::scope(|threads| {
        for folder in 0..8 {
            let (home, folder) = (&home, home.mkdir(format!("src/{folder}")));
            threads.spawn(move || home.switchctl(["bind", "personal", folder.as_str()]).ok());
        }
    });
    let registry = home.read_json(".claude-switch/accounts.json");
    assert_eq!(registry["bindings"].as_array().unwrap().len(), 8);
    let which = home.command("switchctl").args(["which", "--json"]).cwd("src/3").run();
    which.ok().says("personal");
}

#[test]
fn a_utf16_profile_keeps_its_encoding_and_gets_its_bytes_back() {
    let home = home!(awkward);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let before = utf16("\u{feff}Write-Host 'Zoë'\r\n");
    let path = home.write(PROFILE, &before);

    let home = home.set_up_unlinked();
    let after = fs_err::read(&path).unwrap();
    assert!(after.starts_with(&before));
    assert!(after.ends_with(&utf16("# <<< claude-switch <<<\r\n")));

    home.switchctl(["setup", "--uninstall", "--yes", "--profile", &profile(&home)]).ok();
    assert_eq!(fs_err::read(&path).unwrap(), before);
    assert!(!home.exists(".claude-switch/bin/claude.exe"));
}

#[test]
fn the_users_path_gets_our_dirs_once_and_is_given_back() {
    if !is_wine() {
        skip("the PATH in the registry is that of this machine's user");
    }
    const KEY: &str = r"HKCU\Environment";
    const BEFORE: &str = r"%USERPROFILE%\Zoe's tools;C:\other;";
    let mut home = home!();
    let reg = |home: &Home, args: &[&str]| home.command("reg").args(args).run().ok().stdout;
    reg(&home, &["add", KEY, "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", BEFORE, "/f"]);
    let stored = |home: &Home| {
        let all = reg(home, &["query", KEY, "/v", "Path"]);
        all.split_once("REG_EXPAND_SZ").unwrap().1.trim().to_owned()
    };
    home.switchctl(["setup", "--yes"]).ok();
    home.switchctl(["setup", "--uninstall", "--yes"]).ok();
    assert_eq!(stored(&home), BEFORE, "a home that is not the user's changes nothing");

    // The user of wine's scratch prefix.
    let state = home.join("state");
    home.set_env("USERPROFILE", std::env::var_os("USERPROFILE").unwrap());
    home.set_env("CLAUDE_SWITCH_HOME", &state);
    home.set_env("CLAUDE_CONFIG_DIR", home.join(".claude"));
    home.switchctl(["setup", "--dry-run"])
        .ok()
        .says(r"Environment\Path (add")
        .says(r"state\libexec");
    assert_eq!(stored(&home), BEFORE);
    for _ in 0..2 {
        home.switchctl(["setup", "--yes"]).ok();
        assert_eq!(stored(&home), format!(r"{state}\bin;{BEFORE};{state}\libexec"));
    }
    home.switchctl(["setup", "--uninstall", "--yes"]).ok();
    assert_eq!(stored(&home), BEFORE);
}

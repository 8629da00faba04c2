//! What `setup` says first, the options that it keeps, and `--vscode`.

use std::path::Path;

use switch_testkit::{Home, Output, home};

use crate::{BEGIN, REGISTRY, SETTINGS, assert_refused, setup, uninstall};

const EXTENSION: &str = concat!("switchctl.switchctl@", env!("CARGO_PKG_VERSION"), "\n");

#[test]
fn setup_and_add_lead_with_a_summary_and_the_next_step() {
    let home = home!();
    home.sign_in(".claude", "work");
    home.write(".bashrc", "# mine\n");
    let shown = home.normalise(&setup(&home, &[]).ok().stdout);
    let (summary, diff) = shown.split_once("\n\n").unwrap();
    insta::assert_snapshot!(summary, @r"
    Setup will:
      register ~/.claude as the account main
      write its own files in ~/.claude-switch
      edit ~/.bashrc
      create ~/.profile, ~/.claude/settings.json
      put /switch in ~/.claude/skills/switch
    After that, open a new shell, and add an account with `switchctl add NAME`.
    ");
    assert!(diff.starts_with("--- [HOME]/.bashrc\n") && diff.contains(BEGIN), "{diff}");
    assert!(!diff.contains("install [HOME]"), "{diff}");

    let added = home.switchctl(["add", "personal", "--no-login"]).ok();
    assert_eq!(added.stdout, "Adding personal in ~/.claude-personal. It will need a sign-in.\n");
    let verbose = home.switchctl(["add", "third", "--no-login", "--verbose"]).ok();
    verbose.says("link    [HOME]/.claude-third/skills");
    let removed = uninstall(&home).says("  remove its own files from ~/.claude-switch\n");
    assert!(!removed.stdout.contains("libexec/launch"), "{removed}");
}

#[test]
fn the_summary_and_the_next_step_are_on_a_small_screen_when_setup_asks() {
    let home = home!();
    home.sign_in(".claude", "work");
    let screen = home.command("switchctl").arg("setup").screen_sized(80, 24);
    screen.wait_for("Go ahead?");
    assert!(screen.view(|view| view.shows("Setup will:") && view.shows("After that, open")));
}

#[test]
fn a_later_setup_keeps_the_options_until_it_is_told_to_forget_them() {
    // The first release did not record that the profiles were named.
    for is_recorded in [true, false] {
        let home = home!();
        home.write(".bashrc", "");
        home.write(".zshrc.local", "");
        setup(&home, &["--no-settings", "--profile", "zsh=~/.zshrc.local"]).ok();
        if !is_recorded {
            let mut registry = home.read_json(REGISTRY);
            registry["setup"].as_object_mut().unwrap().remove("named_profiles").unwrap();
            home.write(REGISTRY, registry.to_string());
        }
        setup(&home, &[])
            .ok()
            .says("last run, `~/.zshrc.local`;")
            .says("`--no-settings` of its last run");
        assert_eq!((home.read(".bashrc").as_str(), home.exists(SETTINGS)), ("", false));

        setup(&home, &["--defaults"]).ok();
        assert!(home.read(".bashrc").contains(BEGIN) && home.exists(SETTINGS));
        home.write(".config/fish/config.fish", "");
        setup(&home, &[]).ok();
        assert!(home.read(".config/fish/config.fish").contains(BEGIN));
    }
}

/// A home with a `code` that lists what the file `listed` has, and with an unpacked archive.
fn with_editor() -> Home {
    let mut home = home!(awkward);
    home.set_env("EXTENSION", EXTENSION);
    home.script(
        "bin/code",
        r#"cd; [ ! -e broken ] || { echo 'no window' >&2; exit 1; }
        case $1 in
          --list-extensions) cat listed ;;
          --install-extension) cp "$2" given && printf %s "$EXTENSION" >listed ;;
          --uninstall-extension) [ "$2" = switchctl.switchctl ] && : >listed ;;
        esac"#,
    );
    home.write("listed", "someone.else@1.0.0\n");
    home.prepend_path("bin");
    let built = Path::new(env!("CARGO_BIN_EXE_switchctl"));
    let programs = ["switchctl", "launch", "cc-guard", "cc-statusline"];
    let copy = home.command("cp").args(programs.map(|it| built.with_file_name(it)));
    copy.arg(home.mkdir("archive")).run().ok();
    home.write("archive/switchctl.vsix", "the extension");
    home
}

fn setup_from(home: &Home, dir: &str, args: &[&str]) -> Output {
    home.command(home.join(dir).join("switchctl")).args(["setup", "--yes"]).args(args).run()
}

#[test]
fn the_extension_is_installed_upgraded_and_removed() {
    let home = with_editor();
    setup_from(&home, "archive", &[]).ok();
    setup_from(&home, "archive", &["--vscode", "--dry-run"]).ok().says("extensions of `code`");
    assert!(!home.exists("given"));
    // The installed copy is what a user has on PATH after `npx`.
    setup_from(&home, ".claude-switch/libexec", &["--vscode"]).ok();
    assert_eq!([home.read("given"), home.read("listed")], ["the extension", EXTENSION]);
    setup_from(&home, "archive", &["--vscode"]).ok().says("set up already");

    home.write("listed", "switchctl.switchctl@0.1.9\r\n");
    setup_from(&home, "archive", &[]).ok();
    assert_eq!(home.read("listed"), EXTENSION);
    home.write("listed", "");
    setup_from(&home, "archive", &[]).ok();
    assert_eq!(home.read("listed"), "", "the user had removed it");

    home.write("listed", EXTENSION);
    // Cargo's copies of the same programs have no extension beside them.
    setup(&home, &[]).ok().says("set up already");
    home.write("archive/switchctl.vsix", "a later build");
    setup_from(&home, "archive", &[]).ok();
    assert_eq!(home.read("given"), "a later build");

    home.script("bin/cursor", r#"printf %s "$EXTENSION"; echo "$1" >~/cursor"#);
    setup_from(&home, "archive", &["--vscode", "cursor"]).exits(2).says("`--vscode=cursor`");
    setup_from(&home, "archive", &["--vscode=cursor"]).ok();
    uninstall(&home).says("claudeProcessWrapper");
    assert_eq!([home.read("listed"), home.read("cursor")], ["", "--uninstall-extension\n"]);
    assert!(!home.exists(".claude-switch/libexec"));
}

#[test]
fn an_editor_that_fails_stops_only_a_setup_that_asks_for_it() {
    let home = with_editor();
    assert_refused(&home, &["--vscode=nothing"], "there is no `nothing` command");
    assert_refused(&home, &["--vscode"], "came without the VS Code extension");
    setup_from(&home, "archive", &["--vscode"]).ok();
    home.write("broken", "");
    assert_refused(&home, &["--vscode"], "`code --list-extensions` failed: no window");
    setup_from(&home, "archive", &[]).ok().says("warning: the VS Code extension is left as it is");
    setup(&home, &["--uninstall", "--dry-run"])
        .ok()
        .says("remove the extension in VS Code yourself");
    setup_from(&home, "archive", &["--defaults"]).ok();
    assert!(!setup_from(&home, "archive", &[]).ok().stderr.contains("VS Code"));
}

#[test]
fn uninstall_takes_our_wrapper_out_of_every_editors_settings() {
    let home = home!().set_up(&[]);
    let wrapper = home.join(".claude-switch/libexec/process-wrapper");
    let file = |line: &str| format!("\u{feff}{{\r\n\t// mine\r\n\t\"a\": 1,{line}\r\n}}");
    let naming =
        |program| file(&format!("\r\n\t\"claudeCode.claudeProcessWrapper\": \"{program}\","));
    let ours = [
        ".config/Code/User/settings.json",
        ".config/Cursor/User/profiles/1a2b/settings.json",
        ".local/share/code-server/Machine/settings.json",
        ".vscode-server/data/Machine/settings.json",
        "Library/Application Support/VSCodium/User/settings.json",
    ];
    for path in ours {
        home.write(path, naming(wrapper.as_str()));
    }
    let theirs = home.write(".config/Code - OSS/User/settings.json", naming("/bin/mine"));
    uninstall(&home);
    assert_eq!(ours.map(|path| home.read(path)), ours.map(|_| file("")));
    assert_eq!(home.read(theirs), naming("/bin/mine"));
}

//! A `claude` or `claude-NAME` of the user's own goes on doing what it did.

use switch_testkit::{Home, home, tool};

use crate::shell::{first_claude, report, reset_path};
use crate::{setup, uninstall, users_files};

const SHELLS: [&str; 4] = ["bash", "zsh", "fish", "pwsh"];
const PWSH: &str = ".config/powershell/Microsoft.PowerShell_profile.ps1";

/// Two signed-in dirs, and for each shell a profile that loads a file of the user's from `~/own`.
fn lived_in() -> Home {
    let mut home = home!();
    home.sign_in(".claude", "main");
    home.sign_in(".claude-work", "work");
    home.write(".profile", reset_path(&home));
    home.write(".zprofile", reset_path(&home));
    for (profile, shell) in
        [".bashrc", ".zshrc", ".config/fish/config.fish", PWSH].iter().zip(SHELLS)
    {
        let verb = if shell == "fish" { "source" } else { "." };
        home.write(profile, format!("{verb} ~/own/{shell}.ps1\n"));
        define(&home, shell, "");
    }
    if let Some(pwsh) = tool("pwsh") {
        home.script("bin/pwsh", &format!("exec '{}' \"$@\"", pwsh.display()));
    }
    home.prepend_path("bin");
    home
}

fn define(home: &Home, shell: &str, code: &str) {
    home.write(format!("own/{shell}.ps1"), code);
}

/// A function called `name` that starts Claude on `~/.claude-work`, with a gateway.
fn define_function(home: &Home, shell: &str, name: &str) {
    let call = "env CLAUDE_CONFIG_DIR=$HOME/.claude-work ANTHROPIC_BASE_URL=http://gateway.invalid \
        ANTHROPIC_AUTH_TOKEN=hunter2 claude --name own";
    let code = match shell {
        "fish" => format!("function {name}; {call} $argv; end"),
        "pwsh" => format!("function {name} {{ {call} @args }}"),
        _ => format!("{name}() {{ {call} \"$@\"; }}"),
    };
    define(home, shell, &code);
}

/// Asserts that typing `name` in `shell` runs the user's own definition, which chooses `work`.
#[track_caller]
fn assert_own_runs(home: &Home, shell: &str, name: &str) {
    let Some(report) = report(home, shell, "-ic", &format!("{name} -p hi")) else { return };
    assert!(report["args"].as_array().unwrap().contains(&"own".into()), "{shell}: {report}");
    assert_eq!(report["account"], "work", "{shell}");
}

/// What setup calls `shell`, if it is installed.
fn shown(shell: &str) -> Option<&str> {
    tool(shell).map(|_| if shell == "pwsh" { "powershell" } else { shell })
}

#[test]
fn a_function_from_a_sourced_file_is_named_without_its_secrets_and_kept() {
    let home = lived_in();
    SHELLS.iter().for_each(|shell| define_function(&home, shell, "claude"));
    let plan = setup(&home, &[]).ok();
    assert!(!plan.to_string().contains("hunter2"), "{plan}");
    for shell in SHELLS {
        let Some(name) = shown(shell) else { continue };
        plan.clone()
            .says(&format!("in {name}, `claude` stays your own function; the `claude` that"));
        assert_own_runs(&home, shell, "claude");
    }
}

#[test]
fn an_alias_is_named_and_kept() {
    let home = lived_in();
    let call =
        format!("CLAUDE_CONFIG_DIR=~/.claude-work exec {} --name own \"$@\"", home.claude_path());
    let script = home.script("sandboxed", &call);
    for shell in SHELLS {
        let alias = if shell == "pwsh" { "Set-Alias claude " } else { "alias claude=" };
        define(&home, shell, &format!("{alias}{script}"));
    }
    let plan = setup(&home, &[]).ok();
    for shell in SHELLS {
        let Some(name) = shown(shell) else { continue };
        let kind = if shell == "fish" { "function" } else { "alias" };
        plan.clone()
            .says(&format!("in {name}, `claude` stays your own {kind}, which cannot switch"));
        assert_own_runs(&home, shell, "claude");
    }
}

#[test]
fn autoloaded_functions_are_named_and_kept() {
    let home = lived_in();
    let call = "CLAUDE_CONFIG_DIR=$HOME/.claude-work command claude --name own";
    home.write(".config/fish/functions/claude.fish", format!("function claude; {call} $argv; end"));
    home.write("functions/claude", format!("{call} \"$@\""));
    define(&home, "zsh", "fpath+=(~/functions); autoload -Uz claude");
    let plan = setup(&home, &[]).ok();
    for shell in ["fish", "zsh"].into_iter().filter_map(shown) {
        plan.clone()
            .says(&format!("in {shell}, `claude` stays your own function; the `claude` that"));
        assert_own_runs(&home, shell, "claude");
    }
}

#[test]
fn an_abbreviation_is_named_and_kept() {
    let Some(fish) = tool("fish") else { return };
    let home = lived_in();
    define(
        &home,
        "fish",
        "abbr --add claude 'claude --name own -p hi'; function fish_prompt; echo 'ready> '; end",
    );
    // Without this dir, fish starts to index the manual pages.
    home.mkdir(".local/share/fish/generated_completions");
    setup(&home, &[]).ok().says("in fish, `claude` stays your own abbreviation; the `claude` that");
    let screen = home.command(fish).screen();
    screen.wait_for("ready>");
    screen.send("claude");
    screen.wait_for("ready> claude");
    screen.send("\r");
    let call = home.wait_for_call(|call| call.args.iter().any(|it| it == "hi"));
    assert!(call.args.iter().any(|it| it == "own"), "{:?}", call.args);
}

#[test]
fn a_definition_that_comes_after_setup_is_kept() {
    let home = lived_in();
    let plan = setup(&home, &[]).ok().to_string() + &setup(&home, &[]).ok().to_string();
    assert!(!plan.contains("your own"), "{plan}");
    for shell in SHELLS {
        define_function(&home, shell, "claude");
        assert_own_runs(&home, shell, "claude");
    }
}

#[test]
fn a_function_with_a_gateway_is_still_what_runs_after_migrate() {
    let home = lived_in();
    SHELLS.iter().for_each(|shell| define_function(&home, shell, "claude-work"));
    setup(&home, &[]).ok();
    let plan = home.switchctl(["migrate", "--yes"]).ok();
    assert!(home.exists(".claude-switch/bin/claude-work") && !plan.to_string().contains("hunter2"));
    for shell in SHELLS {
        let Some(name) = shown(shell) else { continue };
        plan.clone().says(&format!("in {name}, `claude-work` stays your own function"));
        assert_own_runs(&home, shell, "claude-work");
    }
}

#[test]
fn a_script_keeps_the_name_of_an_account_that_is_added_later() {
    let home = lived_in();
    setup(&home, &[]).ok();
    home.script("bin/claude-job", "CLAUDE_CONFIG_DIR=~/.claude-work exec claude --name own \"$@\"");
    home.switchctl(["add", "job", "--no-login"]).ok();
    setup(&home, &[]).ok().says("`claude-job` stays your own [HOME]/bin/claude-job");
    for shell in SHELLS.into_iter().filter(|shell| tool(shell).is_some()) {
        assert_own_runs(&home, shell, "env claude-job");
        assert_eq!(
            first_claude(&home, shell, "-ic").unwrap(),
            home.join(".claude-switch/front/claude")
        );
        assert_eq!(report(&home, shell, "-ic", "claude-main -p hi").unwrap()["account"], "main");
    }
}

#[test]
fn a_script_that_chooses_an_account_is_kept_and_overrules_no_named_account() {
    let home = lived_in();
    // Such a script usually finds Claude Code by taking its own dir off PATH.
    let rest = r#"PATH=$(echo "$PATH" | sed "s|$HOME/bin:||")"#;
    home.script(
        "bin/claude",
        &format!("{rest}\nCLAUDE_CONFIG_DIR=~/.claude-work exec claude --name own \"$@\""),
    );
    let before = users_files(&home);
    setup(&home, &[])
        .ok()
        .says("`claude` stays your own [HOME]/bin/claude, which chooses an account");
    uninstall(&home);
    assert!(!home.exists(".claude-switch/bin"));
    assert_eq!(users_files(&home), before);

    setup(&home, &[]).ok();
    for shell in SHELLS.into_iter().filter(|shell| tool(shell).is_some()) {
        assert_own_runs(&home, shell, "claude");
        assert_eq!(first_claude(&home, shell, "-ic").unwrap(), home.join("bin/claude"));
        assert_eq!(report(&home, shell, "-ic", "claude-main -p hi").unwrap()["account"], "main");
    }

    fs_err::remove_file(home.join("bin/claude")).unwrap();
    home.switchctl(["doctor", "--fix"]).ok();
    assert_eq!(report(&home, "bash", "-ic", "env claude -p hi").unwrap()["account"], "main");
}

#[test]
fn a_script_that_starts_a_sandbox_is_kept_for_every_account() {
    let home = lived_in();
    home.script("bin/firejail", "exec \"$@\" --name sandboxed");
    home.script("bin/claude", &format!("exec firejail {} \"$@\"", home.claude_path()));
    let plan = setup(&home, &["main", "--account", "work=~/.claude-work"]).ok();
    plan.says("`claude` stays your own [HOME]/bin/claude, which starts a sandbox");
    for (name, account) in [("claude", "main"), ("claude-work", "work")] {
        let report = report(&home, "bash", "-ic", &format!("{name} -p hi")).unwrap();
        assert_eq!(report["args"].as_array().unwrap().last().unwrap(), "sandboxed");
        assert_eq!(report["account"], account);
    }
}

#[test]
fn a_script_that_comes_after_setup_still_runs_and_doctor_names_it() {
    let home = lived_in();
    setup(&home, &[]).ok();
    let call =
        format!("CLAUDE_CONFIG_DIR=~/.claude-work exec {} \"$@\" --name own", home.claude_path());
    home.script("bin/claude", &call);
    assert_own_runs(&home, "bash", "claude");
    assert_eq!(report(&home, "bash", "-ic", "claude-main -p hi").unwrap()["account"], "main");
    home.switchctl(["doctor"]).exits(1).says("plain `claude` starts through [HOME]/bin/claude");
}

#[test]
fn a_package_manager_s_shim_is_taken_for_claude_code() {
    let home = lived_in();
    home.script("bin/claude", &format!("# no docker here\nexec {} \"$@\"", home.claude_path()));
    assert!(!setup(&home, &[]).ok().to_string().contains("your own"));
    assert_eq!(first_claude(&home, "bash", "-ic").unwrap(), home.join(".claude-switch/bin/claude"));
}

#[test]
fn a_dry_run_asks_every_shell_and_leaves_no_file() {
    let home = lived_in();
    SHELLS.iter().for_each(|shell| define_function(&home, shell, "claude"));
    home.write(
        ".zshrc",
        home.read(".zshrc") + "autoload compinit; compinit -u; HISTFILE=~/.h; SAVEHIST=9",
    );
    home.write(".bash_logout", "touch ~/logged-out");
    let (before, scratch) = (home.tree(), switch_testkit::Tree::of(home.root().join("tmp")));
    let plan = home.switchctl(["setup", "--dry-run"]).ok();
    for name in SHELLS.into_iter().filter_map(shown) {
        plan.clone().says(&format!("in {name}, `claude` stays"));
    }
    home.assert_unchanged(&before);
    assert_eq!(scratch.changes(&switch_testkit::Tree::of(home.root().join("tmp"))), [""; 0]);
}

#[test]
fn a_profile_gets_neither_the_terminal_nor_what_is_typed() {
    let home = lived_in();
    for shell in ["bash", "zsh"] {
        define(
            &home,
            shell,
            "echo stolen >/dev/tty; read line </dev/tty; read line; alias claude=x",
        );
    }
    let screen = home.command("switchctl").arg("setup").screen_sized(200, 200);
    screen.wait_for("[y/N]");
    screen.wait_for("in bash, `claude` stays your own alias");
    assert!(!screen.text().contains("stolen"));
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 0);
}

#[test]
fn a_shell_that_cannot_answer_stops_nothing() {
    let home = lived_in();
    define(&home, "bash", "switchctl setup --dry-run; exit");
    setup(&home, &[]).ok().says("bash did not say what `claude` is there, since it ended");
}

//! Tab, in the real shells, through the files that setup writes.

use std::path::Path;

use switch_testkit::{Home, Screen, home, key, tool};

/// What is typed after `switchctl`, and what one Tab makes of it.
const TABS: [(&str, &str); 12] = [
    ("ren", "rename"),
    ("login pe", "login personal"),
    ("add new --from w", "add new --from work"),
    ("add new --from=w", "add new --from=work"),
    ("remove work --del", "remove work --delete-dir"),
    ("colour work ma", "colour work magenta"),
    ("share work c", "share work config"),
    ("auto e", "auto explain"),
    ("config get context.id", "config get context.idle_seconds"),
    ("config set auto.enabled t", "config set auto.enabled true"),
    ("bind work ./sour", "bind work ./sources"),
    ("help unb", "help unbind"),
];

fn home() -> Home {
    with_sources(home!(awkward))
}

fn with_sources(home: Home) -> Home {
    let home = home.set_up_unlinked();
    home.mkdir("project/sources");
    home
}

fn profile(home: &Home, shell: &str, path: &str, text: &str) {
    let path = home.write(path, text);
    home.switchctl(["setup", "--yes", "--profile", &format!("{shell}={path}")]).ok();
}

fn tab(screen: &Screen, typed: &str, completed: &str) {
    screen.send(format!("switchctl {typed}{}", key::TAB));
    screen.wait_for(&format!("switchctl {completed}"));
    screen.send(key::CTRL_U);
    screen.wait_gone("switchctl");
}

fn tabs_in(home: &Home, shell: &Path) {
    let screen = home.command(shell).screen();
    screen.wait_for("ready>");
    TABS.iter().for_each(|(typed, completed)| tab(&screen, typed, completed));
    tab(&screen, "setup --account x=./sour", "setup --account x=./sources");

    // The shell has its completions by now, and still learns of a new account.
    let late = format!("late={}", home.mkdir(".claude-late"));
    home.switchctl(["setup", "--account", &late, "--yes"]).ok();
    tab(&screen, "default la", "default late");
}

#[test]
fn bash() {
    let Some(bash) = tool("bash") else { return };
    let home = home();
    profile(&home, "bash", ".bashrc", "PS1='ready> '\nset -u\n");
    tabs_in(&home, &bash);
}

/// bash 3.2 calls a function once for each Tab, and does not split a word at `=`.
#[test]
fn the_first_tab_is_answered_when_it_is_asked_as_the_bash_of_macos_asks() {
    let Some(bash) = tool("bash") else { return };
    let home = home();
    profile(&home, "bash", ".bashrc", "");
    let tab = r#"COMP_WORDS=(switchctl add new --from=w) COMP_CWORD=3
        _switchctl_load; echo "${COMPREPLY[@]}""#;
    assert_eq!(home.command(bash).args(["-ic", tab]).run().ok().stdout, "work\n");
}

#[test]
fn zsh() {
    let Some(zsh) = tool("zsh") else { return };
    let home = home();
    profile(&home, "zsh", ".zshrc", "PS1='ready> '; autoload compinit; compinit -u -D\n");
    tabs_in(&home, &zsh);
}

#[test]
fn zsh_takes_the_script_as_a_file_in_fpath() {
    let Some(zsh) = tool("zsh") else { return };
    let home = home();
    home.write(".zfunc/_switchctl", home.switchctl(["completions", "zsh"]).ok().stdout);
    home.write(".zshrc", "PS1='ready> '; fpath+=(~/.zfunc); autoload compinit; compinit -u -D\n");
    let screen = home.command(zsh).screen();
    screen.wait_for("ready>");
    TABS[..2].iter().for_each(|(typed, completed)| tab(&screen, typed, completed));
}

/// Asserts that each line of `answers` ends its line of [`TABS`].
fn assert_answers(answers: &str) {
    let words = answers.lines().map(|line| line.split('\t').next().unwrap().trim_end_matches('/'));
    let expected = TABS.map(|(_, completed)| completed.rsplit(' ').next().unwrap());
    assert_eq!(words.collect::<Vec<_>>(), expected);
}

#[test]
fn fish() {
    let Some(fish) = tool("fish") else { return };
    let home = home();
    profile(&home, "fish", ".config/fish/config.fish", "");
    let script = TABS.map(|(typed, _)| format!("complete -C 'switchctl {typed}'\n")).concat();
    assert_answers(&home.command(fish).args(["-c", &script]).run().ok().stdout);
}

#[test]
fn powershell() {
    let Some(pwsh) = tool("pwsh") else { return };
    // PowerShell cannot load its own profile from a path with curly quotes.
    let home = with_sources(home!());
    profile(&home, "powershell", ".config/powershell/Microsoft.PowerShell_profile.ps1", "");
    let tab = |typed: &str| {
        let line = format!("switchctl {typed}");
        format!("(TabExpansion2 '{line}' {}).CompletionMatches.CompletionText\n", line.len())
    };
    let script = TABS.map(|(typed, _)| tab(typed)).concat() + "'==='\n" + &tab("login ");
    let answers = home.command(pwsh).args(["-Command", &script]).run().ok().stdout;
    let (answers, names) = answers.split_once("===\n").unwrap();
    assert_answers(answers);
    assert_eq!(names, "work\npersonal\n");
}

fn offered(home: &Home, before: &[&str], word: &str) -> Vec<String> {
    let word = format!("--word={word}");
    let output = home.switchctl([&["completions", "bash", &word, "--"], before].concat()).ok();
    output.stdout.lines().map(|line| line.split('\t').next().unwrap().to_owned()).collect()
}

#[test]
fn names_come_without_options_and_nothing_hidden_is_offered() {
    let home = home();
    assert_eq!(offered(&home, &["remove"], ""), ["work", "personal"]);
    assert_eq!(offered(&home, &["list"], "--j"), ["--json"]);
    assert_eq!(offered(&home, &["bind", "work"], "--h"), ["--help"]);
    assert_eq!(offered(&home, &["exec", "work", "--"], ""), [":path"]);
    assert!(offered(&home, &["logout", "work"], "").is_empty());
    assert!(offered(&home, &["add"], "w").is_empty());
    assert!(offered(&home, &[], "sl").is_empty());
    assert!(offered(&home, &["completions", "bash"], "--w").is_empty());
}

#[test]
fn running_terminals_are_offered_with_their_account_and_folder() {
    let home = home();
    let claude = home.command("launch").args(["--account", "work", "--"]).screen();
    claude.wait_for_prompt();
    let answer = home.switchctl("completions zsh --word= -- switch --launcher".split(' ')).ok();
    assert_eq!(answer.stdout, format!("{}\twork in ~/project\n", claude.pid()));
}

#[test]
fn a_damaged_registry_is_no_error_at_a_tab() {
    let home = home();
    home.write(".claude-switch/accounts.json", "{");
    assert_eq!(offered(&home, &["login"], "p"), ["personal"]);
}

#[test]
fn cmd_has_none_and_shellcheck_passes_the_one_for_bash() {
    let home = home!();
    home.switchctl(["completions", "cmd"]).exits(2).says("choose from bash");
    let Some(shellcheck) = tool("shellcheck") else { return };
    let script = home.switchctl(["completions", "bash"]).ok().stdout;
    home.command(shellcheck).arg("-").stdin(script).run().ok();
}

//! The generated code, run by the real shells in a home with spaces, quotes and accents.
#![cfg(test)]
#![cfg(unix)]

use std::path::PathBuf;

use proptest::prelude::*;
use switch_profile::{Layout, Shell, find_profiles, with_block};
use switch_testkit::{Cmd, Home, Output, Place, tool};

/// Prints its name and arguments with a NUL after each, then 0x01.
const ECHO: &str = r#"printf '%s\0' "${0##*/}" "$@"; printf '\1'"#;

struct Session {
    home: Home,
    shell: Shell,
    program: PathBuf,
}

impl Session {
    fn new(shell: Shell) -> Option<Self> {
        Self::at(shell, ".claude-switch")
    }

    /// A home with stand-ins for `launch` and the real `claude`, and a profile with our block.
    fn at(shell: Shell, root: &str) -> Option<Self> {
        let program = tool(if shell == Shell::PowerShell { "pwsh" } else { shell.name() })?;
        let mut home = Home::new(None, Place::Awkward);
        let layout = Layout::new(home.path().to_owned(), home.join(root));
        home.write(layout.init_path(shell), layout.init_script(shell).unwrap());
        let launch = home.script(format!("{root}/libexec/launch"), ECHO);
        home.symlink(launch, format!("{root}/bin/claude"));
        home.script("real/claude", ECHO);
        home.prepend_path("real");
        let before = match shell {
            Shell::PowerShell => "Set-StrictMode -Version Latest",
            Shell::Fish => "",
            Shell::Bash => "set -u; shopt -s failglob; PS1='ready> '",
            _ => "set -u; PS1='ready> '",
        };
        let profile = with_block(before.as_bytes(), shell, &layout.source_line(shell)).unwrap();
        home.write("profile.ps1", profile);
        Some(Self { home, shell, program })
    }

    fn load(&self) -> String {
        let verb = if self.shell == Shell::Fish { "source" } else { "." };
        format!("{verb} {}", self.shell.quote(self.home.join("profile.ps1").as_str()))
    }

    fn command(&self, script: &str) -> Cmd<'_> {
        let script = self.home.write("script.ps1", format!("{}\n{script}\n", self.load()));
        let flags: &[_] = match self.shell {
            Shell::PowerShell => &["-NoProfile", "-File"],
            Shell::Fish => &["--no-config"],
            _ => &["-e"],
        };
        self.home.command(&self.program).args(flags).arg(script)
    }

    fn run(&self, script: &str) -> Output {
        let output = self.command(script).run().ok();
        assert_eq!(output.stderr, "");
        output
    }

    /// The name and arguments of each stand-in that `script` ran.
    fn calls(&self, script: &str) -> Vec<Vec<String>> {
        let words = |call: &str| call.split_terminator('\0').map(String::from).collect();
        self.run(script).stdout.split_terminator('\x01').map(words).collect()
    }
}

fn sessions() -> impl Iterator<Item = Session> {
    [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell].into_iter().filter_map(Session::new)
}

fn awkward_word() -> impl Strategy<Value = String> {
    "(--|-p|--a=|-a:|[ \t\n\r'\"`$%!&|;<>(){}*?~#@,=\\\\’“é😀a1]){0,5}"
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn any_argument_list_survives_each_wrapper(
        lists in prop::collection::vec(prop::collection::vec(awkward_word(), 0..6), 40),
    ) {
        for session in sessions() {
            let line = |list: &Vec<String>| {
                list.iter().fold("\nclaude".to_owned(), |line, it| line + " " + &session.shell.quote(it))
            };
            let calls = session.calls(&lists.iter().map(line).collect::<String>());
            assert_eq!(calls.len(), lists.len());
            for (call, list) in calls.iter().zip(&lists) {
                assert_eq!(call[..2], ["launch", "--"]);
                assert_eq!(call[2..], *list, "{}", session.shell);
            }
        }
    }

    #[test]
    fn exports_are_safe_to_evaluate(values in prop::collection::vec(awkward_word(), 30)) {
        for session in sessions() {
            let shell = session.shell;
            let show = "/bin/sh -c 'printf \"%s\\1\" \"${V-unset}\"'";
            let set = |value: &String| format!("{}\n{show}\n", shell.export("V", &format!("x{value}")).unwrap());
            let unset = shell.unset("V").unwrap();
            let script = format!("{}{unset}\n{unset}\n{show}", values.iter().map(set).collect::<String>());
            let expected: String = values.iter().map(|value| format!("x{value}\x01")).collect();
            assert_eq!(session.run(&script).stdout, expected + "unset\x01", "{shell}");
        }
    }
}

#[test]
fn unquoted_words_arrive_as_they_would_without_the_wrapper() {
    let lines = [
        "mcp add x -- npx -y z",
        "-- -p",
        "a -- b -- c",
        "--add-dir=a.b -c 010 1.50 1kb",
        "-a:b -- c",
        "--allowedTools Read,Edit -- c",
    ];
    for session in sessions() {
        let calls = session.calls(&lines.map(|line| format!("true; claude {line}\n")).concat());
        let arrived: Vec<_> = calls.iter().map(|call| call[2..].join(" ")).collect();
        assert_eq!(arrived, lines, "{}", session.shell);
    }
}

#[test]
fn quotes_decide_what_is_expanded_as_they_would_without_the_wrapper() {
    for session in sessions() {
        let home = session.home.path().as_str();
        let mut cases = vec![
            ("'~' '~/x' '*.rs' \"*.rs\"", vec!["~", "~/x", "*.rs", "*.rs"]),
            ("*.rs '*.rs' ~", vec!["a.rs", "*.rs", home]),
            ("'two\nlines' -- '~' ~", vec!["two\nlines", "--", "~", home]),
        ];
        let mut script = "touch a.rs".to_owned();
        if session.shell == Shell::PowerShell {
            script += "; $glob = '*.rs'; $two = 1, 2";
            cases.extend([
                ("\"$glob\" $glob ‘~’ @'\n~\n'@", vec!["*.rs", "a.rs", "~", "~"]),
                ("'~' @two '~' ~", vec!["~", "1", "2", "~", home]),
                ("$two -a:b `\n -- '~'", vec!["1", "2", "-a:b", "--", "~"]),
            ]);
        }
        let script = cases.iter().fold(script, |script, (line, _)| script + "\nclaude " + line);
        let calls = session.calls(&script);
        let arrived: Vec<_> = calls.iter().map(|call| &call[2..]).collect();
        let expected: Vec<_> = cases.iter().map(|(_, words)| &words[..]).collect();
        assert_eq!(arrived, expected, "{}", session.shell);
    }
}

#[test]
fn piped_input_and_the_exit_code_pass_through() {
    for session in sessions() {
        session.home.script(".claude-switch/libexec/launch", "cat; exit 7");
        let script = match session.shell {
            Shell::PowerShell => "'piped' | claude; exit $LASTEXITCODE",
            _ => "echo piped | claude",
        };
        assert_eq!(session.command(script).run().exits(7).stdout, "piped\n");
    }
}

#[test]
fn with_our_binary_gone_the_real_claude_runs() {
    for session in sessions() {
        let calls = session.calls("claude a\nrm ../.claude-switch/libexec/launch\nclaude 'b c'");
        assert_eq!(calls, [&["launch", "--", "a"][..], &["claude", "b c"]], "{}", session.shell);
    }
}

#[test]
fn path_gets_bin_first_and_libexec_last_however_often_it_is_loaded() {
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell] {
        let root = "state [1]* {{bin}} ’s";
        let Some(session) = Session::at(shell, root) else { continue };
        let script = format!("{}\nprintenv CLAUDE_SWITCH_HOME PATH", session.load());
        let output = session.run(&script).stdout;
        let (exported, path) = output.trim_end().split_once('\n').unwrap();
        let root = session.home.join(root);
        assert_eq!(exported, root);
        assert!(path.starts_with(&format!("{root}/bin:")), "{shell}: {path}");
        assert!(path.ends_with(&format!(":{root}/libexec")), "{shell}: {path}");
        assert_eq!(path.matches(root.as_str()).count(), 2, "{shell}: {path}");
    }
}

#[test]
fn the_block_is_silent_without_switchctl_and_in_a_plain_sh() {
    for session in sessions() {
        let line = Layout::new(session.home.path().into(), session.home.join(".claude-switch"))
            .source_line(Shell::Bash);
        let dash =
            tool("dash").map(|dash| session.home.command(dash).args(["-euc", &line]).run().ok());
        assert!(dash.is_none_or(|output| output.stderr.is_empty()));
        fs_err::remove_dir_all(session.home.join(".claude-switch")).unwrap();
        assert_eq!(session.run("echo on").stdout, "on\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn loading_starts_no_process() {
    let Some(strace) = tool("strace") else { return };
    for session in [Shell::Bash, Shell::Zsh].into_iter().filter_map(Session::new) {
        let trace = session.home.command(&strace).args(["-e", "trace=process"]);
        let calls = trace.arg(&session.program).args(["-c", &session.load()]).run().ok().stderr;
        assert!(
            calls.contains("execve") && !calls.contains("clone") && !calls.contains("fork"),
            "{calls}"
        );
    }
}

#[test]
fn completions_load_on_the_first_tab_and_answer_it() {
    for session in sessions() {
        let Session { home, shell, .. } = &session;
        let completions = match shell {
            Shell::Bash => {
                "_switchctl() { COMPREPLY=(frobnicate); }; complete -F _switchctl switchctl"
            }
            Shell::Zsh => "_real() { compadd frobnicate }; compdef _real switchctl",
            Shell::Fish => "complete -c switchctl -f -a frobnicate",
            _ => {
                "Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock { 'frobnicate' }"
            }
        };
        home.write("completions", completions);
        home.script(
            ".claude-switch/libexec/switchctl",
            r#"echo "$@" >> ~/asked; cat ~/completions"#,
        );
        session.run("");
        assert!(!home.exists("asked"));

        match shell {
            Shell::Fish => {
                let answers = session.run(&"complete -C 'switchctl fro'\n".repeat(2)).stdout;
                assert_eq!(answers, "frobnicate\n".repeat(2));
            }
            Shell::PowerShell => {
                let tab =
                    "(TabExpansion2 'a; switchctl fro' 16).CompletionMatches.CompletionText\n";
                assert_eq!(session.run(&tab.repeat(2)).stdout, "frobnicate\n".repeat(2));
            }
            _ => {
                home.write(".bashrc", session.load());
                home.write(
                    ".zshrc",
                    format!("autoload compinit; compinit -u -D; {}", session.load()),
                );
                let screen = home.command(&session.program).screen();
                screen.wait_for("ready>");
                screen.send("switchctl fro\t");
                screen.wait_for("switchctl frobnicate");
                screen.send("fro\t");
                screen.wait_for("switchctl frobnicate frobnicate");
            }
        }
        assert_eq!(home.read("asked"), format!("completions {shell}\n"));
    }
}

#[test]
fn powershell_reads_the_profile_that_we_find() {
    let Some(pwsh) = tool("pwsh") else { return };
    let mut home = Home::new(None, Place::Awkward);
    home.set_env("SHELL", &pwsh);
    home.set_env("XDG_CONFIG_HOME", home.join("config"));
    let asked = home.command(pwsh).args(["-NoProfile", "-Command", "$PROFILE"]).run().ok().stdout;
    let found = find_profiles(&home.vars().iter().collect());
    assert_eq!(found.last().unwrap().path, asked.trim_end());
}

#[test]
fn shellcheck_finds_nothing() {
    let Some(shellcheck) = tool("shellcheck") else { return };
    let home = Home::bare();
    let layout = Layout::new("/home/Zoë O'Neil".into(), "/opt/Zoë O'Neil".into());
    let init = layout.init_script(Shell::Bash).unwrap() + &layout.source_line(Shell::Bash);
    let login = layout.login_script(Shell::Bash).unwrap() + &layout.login_line(Shell::Bash);
    // These two only say that shellcheck cannot read the file that the line loads.
    for script in [init, login] {
        home.command(&shellcheck).args(["--exclude=SC1090,SC1091", "-"]).stdin(script).run().ok();
    }
}

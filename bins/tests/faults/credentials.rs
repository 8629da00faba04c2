//! Logins belong to Claude Code: our processes open no login and no network socket.
//! So do transcripts, which ours only read.

use std::collections::BTreeSet;

use serde_json::json;
use switch_testkit::fake::edit_json;
use switch_testkit::{Cmd, Entry, Home, Tree, tool};

use crate::trace::calls;
use crate::{REGISTRY, lived_in, run};

const MARKER: &str = "MARKER-OF-A-LOGIN";
const LOGIN: &str = ".credentials.json";

/// Every call that could read, copy or link a file or reach a network, and those that say who made it.
const WATCHED: &str = "trace=execve,clone,?clone3,?fork,?vfork,?open,openat,?openat2,?link,linkat,\
    ?symlink,symlinkat,?rename,?renameat,renameat2,socket";

/// One shell's worth of every command. A line that starts with `!` has to fail.
const COMMANDS: &str = "\
switchctl setup --dry-run
switchctl setup --yes
switchctl migrate --yes
echo extra | switchctl add extra
switchctl add personal --no-login
switchctl share personal config
switchctl share personal all
switchctl
switchctl list --refresh --json
switchctl login personal --accept
switchctl logout extra
echo extra | switchctl login extra
switchctl rename work job
switchctl theme job light
switchctl colour job red
switchctl pool job mine
switchctl default main
switchctl bind job
switchctl which
switchctl unbind
switchctl exec job -- true
switchctl env job
! switchctl switch job
! switchctl budget
switchctl sessions
switchctl watch --json | head -n 1
switchctl status
switchctl forecast
switchctl report
switchctl find hello
switchctl auto on
switchctl auto explain
switchctl auto off
switchctl context off
switchctl config set auto.margin 7
switchctl doctor --fix
switchctl completions bash
switchctl remove extra --delete-dir --yes
switchctl remove job --yes
~/.claude-switch/libexec/launch --account personal -- -p hello </dev/null";

const LAST_COMMANDS: &str = "switchctl log\nswitchctl setup --uninstall --yes";

#[test]
fn no_command_opens_a_login_or_a_network_socket() {
    let Some(strace) = tool("strace") else { return };
    let mut home = lived_in();
    home.set_env("BROWSER", "true");
    for name in ["main", "work", "personal"] {
        let dir = if name == "main" { ".claude".to_owned() } else { format!(".claude-{name}") };
        home.sign_in(&dir, name);
        edit_json(home.join(dir).join(LOGIN).as_ref(), |it| it["marker"] = json!(MARKER)).unwrap();
    }
    // Out of migrate's sight, so that `add` finds a dir with a login in it.
    fs_err::rename(home.join(".claude-personal"), home.join("personal")).unwrap();
    let commands = COMMANDS.replace("add personal", "add personal --dir ~/personal");
    assert_covers_the_grammar(&home, &format!("{commands}\n{LAST_COMMANDS}"));

    let log = |part: &str| home.root().join(format!("{part}.strace"));
    let traced = |part: &str| -> Cmd<'_> {
        home.command(&strace).args(["-f", "--seccomp-bpf", "-o", log(part).as_str(), "-e", WATCHED])
    };
    let script = |part, lines: &str| {
        let lines: Vec<_> = lines.lines().map(|line| format!("{line} || exit 9")).collect();
        traced(part).args(["bash", "-xc", &lines.join("\n")]).run().ok().to_string()
    };
    let mut printed = script("commands", &commands);

    let screen = traced("session").arg(home.join(".claude-switch/bin/claude-main")).screen();
    screen.wait_for_prompt();
    for (line, answer) in [
        ("hello", "[main] heard: hello"),
        ("/switch list", "personal@example.com"),
        ("/switch personal", "main -> personal"),
        ("again", "[personal] heard: again"),
    ] {
        screen.type_line(line);
        screen.wait_for(answer);
        screen.wait_for_prompt();
        printed += &screen.text();
    }
    screen.type_line("/exit");
    assert_eq!(screen.wait_exit(), 0);
    assert_no_copy(&home);
    printed += &script("last", LAST_COMMANDS);

    assert!(!printed.contains(MARKER) && !printed.contains("tok-"), "{printed}");
    assert_no_copy(&home);
    assert_ours_kept_away(&["commands", "session", "last"].map(|part| home.read(log(part))));
    assert!(home.exists(REGISTRY) && home.read(format!(".claude/{LOGIN}")).contains(MARKER));
}

/// A new command has to be added to the script.
fn assert_covers_the_grammar(home: &Home, script: &str) {
    let help = run(home, "--help").ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Everyday:");
    let listed = listed.take_while(|line| *line != "Options:").filter(|it| it.starts_with("  "));
    let words: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(words.len() > 20, "{help}");
    for word in words.into_iter().filter(|word| *word != "help") {
        assert!(script.contains(&format!("switchctl {word}")), "`{word}` is not tried");
    }
}

fn assert_no_copy(home: &Home) {
    let holds_it = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(MARKER);
    let mut holders = Tree::up_to(home.root(), 5 << 20).0;
    holders.retain(|_, entry| matches!(entry, Entry::File(_, bytes) if holds_it(bytes)));
    let logins = [".claude-work", ".claude", "personal"].map(|dir| format!("home/{dir}/{LOGIN}"));
    assert_eq!(holders.into_keys().collect::<Vec<_>>(), logins);
}

fn assert_ours_kept_away(logs: &[String]) {
    let (mut seen, mut checked, mut transcripts, mut by_claude) = (BTreeSet::new(), 0, 0, 0);
    for call in logs.iter().flat_map(|log| calls(log)) {
        let names_a_login = call.text.contains(LOGIN);
        if ["switchctl", "launch", "claude-main", "cc-guard", "cc-statusline"]
            .contains(&call.program)
        {
            let is_network = call.text.starts_with("socket(") && !call.text.contains("AF_UNIX");
            assert!(!names_a_login && !is_network, "{call:?}");
            if call.text.contains("/projects/") && call.text.contains(".jsonl") {
                assert!(call.text.contains("O_RDONLY"), "{call:?}");
                transcripts += 1;
            }
            seen.insert(call.program);
            checked += 1;
        } else if names_a_login {
            assert_eq!(call.program, "claude", "{call:?}");
            by_claude += 1;
        }
    }
    // Otherwise the trace would be blind, and prove nothing.
    assert!(seen.len() == 5 && transcripts > 0 && by_claude > 0, "{seen:?}");
    println!(
        "{checked} calls of ours named no login and no network; Claude named one {by_claude} times"
    );
}

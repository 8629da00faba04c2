//! `demo BIN_DIR [--check]`: the real Claude Code on two made-up accounts, in a scratch home.
//!
//! `demo --install LINE` is the check on a home that gets switchctl by typing LINE into a shell.

#![expect(clippy::print_stdout, reason = "a command-line tool")]

use std::env;
use std::error::Error;
use std::path::Path;

use switch_testkit::{Account, Cmd, Home, Place, Reply, Request, tool};

const GUIDE: &str = "\
This shell has a scratch home with two made-up accounts, work and personal.
Claude Code is the real one, but a mock on this machine answers in place of the model.

  claude            start Claude Code, and there type:
    hello             the reply names the account that gave it
    /switch           move the conversation to the other account
    use 95            spend 95% of this account's five hours; 100 hits the limit
  switchctl list    both accounts and their usage
  exit              leave, and delete the scratch home
";

fn main() -> Result<(), Box<dyn Error>> {
    let bins = env::args_os().nth(1).ok_or("run this as `cargo xtask demo`")?;
    if bins == "--install" {
        return check_install(&env::args().nth(2).ok_or("--install needs a line to type")?);
    }
    let home = Home::new(Some(Path::new(&bins)), Place::Plain).with_real_claude();
    let home = home.ok_or("the demo needs the real Claude Code")?;
    sign_in(&home);
    home.switchctl(["setup", "work", "--yes"]).ok();
    home.switchctl(["add", "personal", "--no-login"]).ok();
    home.sign_in(".claude-personal", "personal");
    if env::args().any(|arg| arg == "--check") {
        check(&home);
        return Ok(());
    }
    // Outlive a closed terminal, so that the scratch home is still deleted.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, std::sync::Arc::default())?;
    println!("{GUIDE}");
    let terminal = ["TERM", "COLORTERM", "TERMINFO", "TERM_PROGRAM", "NO_COLOR"];
    let terminal = terminal.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    shell(&home).into_std().envs(terminal).status()?;
    Ok(())
}

/// `line` has to end in `switchctl setup work`, whose question is answered on the terminal.
fn check_install(line: &str) -> Result<(), Box<dyn Error>> {
    let home = Home::new(None, Place::Awkward).with_real_claude();
    let home = home.ok_or("the demo needs the real Claude Code")?;
    sign_in(&home);
    let own_path = |name| home.root().join("bin").join(name);
    for name in ["node", "npm"] {
        home.symlink(tool(name).ok_or("this needs Node.js")?, own_path(name));
    }
    let screen = home.command("bash").args(["-c", line]).screen();
    screen.wait_for("Go ahead?");
    screen.type_line("y");
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");

    // From here on nothing may need Node.
    fs_err::remove_file(own_path("node"))?;
    home.symlink(tool("false").ok_or("this needs `false`")?, own_path("node"));
    let screen = shell(&home).args(["-c", "switchctl add personal --no-login"]).screen();
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
    home.sign_in(".claude-personal", "personal");
    check(&home);
    Ok(())
}

/// Makes it the home of someone who uses Claude Code on one account.
fn sign_in(home: &Home) {
    home.write(".bashrc", "PS1='demo$ '\n");
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    home.mock().account("work", |account| account.usage.five_hour = Some(42.0));
    home.mock().script(spend);
}

/// Obeys `use PERCENT`.
fn spend(request: &Request, account: &mut Account) -> Option<Reply> {
    let percent: u8 = request.prompt()?.trim().strip_prefix("use ")?.parse().ok()?;
    account.usage.five_hour = Some(percent.min(100).into());
    account.usage.reject = (percent >= 100).then(|| "five_hour".into());
    None
}

fn shell(home: &Home) -> Cmd<'_> {
    home.command("bash").arg("-i")
}

/// Does what the guide says.
fn check(home: &Home) {
    let screen = shell(home).screen();
    screen.wait_for("demo$");
    screen.type_line("claude");
    screen.wait_for_prompt();
    screen.type_line("remember quince");
    screen.wait_for("[work] heard: remember quince");

    screen.type_line("/switch");
    screen.wait_until("the conversation on personal", |view| {
        view.title().contains("personal") && view.at_prompt() && view.shows("work -> personal")
    });
    screen.type_line("which word?");
    screen.wait_for("[personal] heard: which word?");
    let turn = home.mock().wait_for_request(|turn| turn.is_turn() && turn.account == "personal");
    assert!(turn.mentions("quince"), "the history was left behind");

    screen.type_line("use 100");
    screen.wait_for("You've hit your 5-hour limit");
    screen.type_line("/switch");
    home.mock().wait_for_request(|turn| {
        turn.is_turn() && turn.account == "work" && turn.status == 200 && turn.mentions("use 100")
    });
    println!("A conversation moved from work to personal, and back at a limit.");
}

//! An account from its sign-in to its removal, on the real Claude Code.

use serde_json::json;
use switch_testkit::{Color, Home, Login, home, key};

use crate::support::{add, ctl, leave, opened, sign_in, start, talk, with_browser};

fn real() -> Option<Home> {
    Some(with_browser(home!().with_real_claude()?.set_up(&[])))
}

#[test]
fn a_new_account_signs_in_starts_with_no_question_and_signs_out() {
    let Some(home) = real() else { return };
    let login = Login::new("acme").org("Acme Ltd").plan("team");
    let screen = sign_in(&home, "add acme --share all --email sam@example.com", login);
    screen.wait_for("`acme` is signed in as acme@example.com (team, Acme Ltd)");
    let url = opened(&home);
    assert!(url.starts_with("https://claude.ai/logout?returnTo=%2Foauth%2Fauthorize%3F"), "{url}");
    assert!(url.contains("code_challenge%3D") && url.contains("sam%2540example.com"), "{url}");

    // No onboarding, no trust dialog, and no complaint about the empty files that were created.
    let screen = start(&home, "claude-acme");
    talk(&screen, "acme", "hello");
    let text = screen.text().to_lowercase();
    assert!(!["keybinding", "invalid", "error"].iter().any(|it| text.contains(it)), "{text}");
    leave(&screen);
    assert_eq!(home.transcripts(".claude").len(), 1);

    ctl(&home, "logout acme").ok();
    assert_eq!((home.login(".claude-acme"), home.login(".claude").is_some()), (None, true));
    sign_in(&home, "login acme", "acme");
    talk(&start(&home, "claude-acme"), "acme", "back");
    assert_eq!(home.mock().turns().len(), 2);
}

#[test]
fn switch_add_can_be_cancelled_and_then_moves_the_conversation() {
    let Some(home) = real() else { return };
    let screen = start(&home, "claude");
    talk(&screen, "work", "hello");
    screen.type_line("/switch add personal");
    screen.wait_for("Paste code here");
    opened(&home);
    screen.send(key::CTRL_C);
    screen.wait_until("Claude is back", |view| view.alternate_screen() && view.at_prompt());
    talk(&screen, "work", "still here");

    screen.type_line("/switch add personal");
    opened(&home);
    screen.wait_until("a second sign-in", |view| view.count("Paste code here") == 2);
    screen.type_line(&Login::new("personal").code());
    screen.wait_for("work -> personal");
    talk(&screen, "personal", "moved");

    screen.type_line("/switch logout work");
    screen.wait_for("`work` is signed out");
    let turns = home.mock().turns();
    assert_eq!(turns.len(), 3);
    assert!(turns[2].mentions("still here") && !turns[2].mentions("/switch add"));
}

#[test]
fn a_tool_call_cannot_sign_out_or_delete() {
    let Some(home) = real() else { return };
    add(&home, "personal", "");
    let mut settings = home.read_json(".claude/settings.json");
    settings["permissions"] = json!({"allow": ["Bash(switchctl:*)"], "defaultMode": "default"});
    home.write(".claude/settings.json", settings.to_string());
    let screen = start(&home, "claude");
    for (line, deed) in
        [("logout personal", "sign"), ("remove personal --delete-dir --yes", "remove")]
    {
        screen.wait_for_prompt();
        screen.type_line(&format!(r#"@tool Bash {{"command": "switchctl {line}"}}"#));
        home.mock().wait_for_request(|it| it.mentions(&format!("only the user may {deed}")));
    }
    assert!(home.login(".claude-personal").is_some());
}

#[test]
fn a_conversation_comes_back_on_its_account_and_another_pool_holds_its_first_prompt() {
    let Some(home) = real() else { return };
    add(&home, "client", "--pool client --share all");
    ctl(&home, "bind client").ok();
    let screen = start(&home, "claude");
    talk(&screen, "client", "hello");
    leave(&screen);
    ctl(&home, "bind work").ok();
    let transcript = home.transcripts(".claude").remove(0);
    let id = transcript.file_stem().unwrap();
    for (args, text) in [(&["--continue"][..], "continued"), (&["--resume", id], "resumed")] {
        let screen = home.command("claude").args(args).screen();
        talk(&screen, "client", text);
        leave(&screen);
    }

    // Backing out of a hold changes nothing.
    let screen = home.command("claude-work").args(["--resume", id]).screen();
    screen.wait_for_prompt();
    screen.type_line("never mind");
    screen.wait_for("this conversation was last on client");
    switch_testkit::signal(screen.pid(), switch_testkit::Signal::Term);
    screen.wait_exit();

    let screen = start(&home, "claude");
    screen.type_line(&format!("/resume {id}"));
    screen.wait_for("[client] heard: resumed");
    screen.wait_for_prompt();
    screen.type_line("secret");
    screen.wait_until("a second hold", |view| view.count("was last on client") == 2);
    assert!(home.mock().turns().iter().all(|turn| turn.account == "client"));
    // Claude puts a held prompt back in the box.
    screen.wait_for("secret");
    screen.send(key::ENTER);
    screen.wait_for("[work] heard: secret");
}

#[test]
fn a_custom_theme_is_the_file_of_that_name_in_the_accounts_themes() {
    let Some(home) = real() else { return };
    add(&home, "personal", "");
    let theme = json!({"name": "Mine", "base": "dark", "overrides": {"promptBorder": "#123456"}});
    home.write(".claude-personal/themes/mine.json", theme.to_string());
    ctl(&home, "theme personal mine").ok();
    let screen = home.command("claude-personal").env("COLORTERM", "truecolor").screen();
    screen.wait_until("the border has the theme's colour", |view| {
        view.colour_of("────") == Some(Color::Rgb(0x12, 0x34, 0x56))
    });
}

#[test]
fn an_editor_gets_claudes_own_stream_on_the_bound_account() {
    let Some(home) = real() else { return };
    add(&home, "personal", "");
    ctl(&home, "bind personal").ok();
    let wrapper = home.command(home.join(".claude-switch/libexec/process-wrapper"));
    let args = "--output-format stream-json --verbose --input-format stream-json";
    let message = json!({"type": "user", "message": {"role": "user", "content": "hello"}});
    let wrapper = wrapper.arg(home.claude_path()).args(args.split(' '));
    let output = wrapper.stdin(format!("{message}\n")).run().ok().says("[personal] heard: hello");
    for line in output.stdout.lines() {
        assert!(serde_json::from_str::<serde_json::Value>(line).is_ok(), "{line}");
    }
}

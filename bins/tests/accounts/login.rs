//! `login`, `logout`, and the sign-in of `add`.

use switch_testkit::{Login, Signal, eventually, home, is_running, key, signal};

use crate::support::{add, ctl, opened, refused, sign_in, stored, two, with_browser};

const REQUEST: &str = "https://claude.ai/logout?returnTo=%2Foauth%2Fauthorize%3Fcode%3Dtrue%26";

fn sign_ins(home: &switch_testkit::Home) -> Vec<switch_testkit::Call> {
    home.calls().into_iter().filter(|call| call.args.contains(&"login".to_owned())).collect()
}

#[test]
fn add_signs_in_by_way_of_the_sign_out_page_and_says_who() {
    let home = with_browser(home!(awkward).set_up(&[]));
    let screen = sign_in(&home, "add personal --email sam@example.com", "personal");
    screen.wait_for("signs your browser out of claude.ai");
    screen.wait_for("`personal` is signed in as personal@example.com (max)");
    assert!(!screen.text().contains("warning"), "{screen:?}");
    let url = opened(&home);
    assert!(url.starts_with(REQUEST) && url.ends_with("login_hint%3Dsam%2540example.com"), "{url}");
    let [call] = &sign_ins(&home)[..] else { panic!("one sign-in") };
    assert_eq!(call.args, ["auth", "login", "--claudeai", "--email", "sam@example.com"]);
    assert_eq!(home.login(".claude-personal"), Some(Login::new("personal")));
    assert_eq!(home.login(".claude"), Some(Login::new("work")));

    ctl(&home, "add personal").ok().says("is signed in as personal@example.com");
    assert_eq!(sign_ins(&home).len(), 1, "a finished add does not sign in again");
}

#[test]
fn keep_browser_opens_the_request_itself() {
    let home = with_browser(two());
    let screen = sign_in(&home, "login work --keep-browser --sso", "work");
    assert!(!screen.text().contains("signs your browser out"));
    assert!(opened(&home).starts_with("https://claude.com/cai/oauth/authorize?"));
    let call = sign_ins(&home).remove(0);
    assert_eq!(call.args, ["auth", "login", "--claudeai", "--sso"]);
    assert_eq!(call.var("CLAUDE_CONFIG_DIR"), None);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_browser_set_the_systems_opener_is_used_and_does_not_come_back_to_us() {
    let mut home = two();
    let opener = r#"printf '%s\n%s\n' "$1" "$BROWSER" >~/opening; mv ~/opening ~/opened"#;
    home.script("tools/xdg-open", opener);
    home.prepend_path("tools");
    let screen = home.command("switchctl").args(["login", "work"]).env_remove("BROWSER").screen();
    screen.wait_for("Paste code here");
    assert!(opened(&home).starts_with(REQUEST));
}

#[test]
fn over_ssh_the_printed_url_and_a_pasted_code_sign_in() {
    let home = two();
    let login = home.command("switchctl").args(["login", "personal"]).env_remove("BROWSER");
    let login = login.env("SSH_CONNECTION", "a 1 b 22").env("ANTHROPIC_API_KEY", "made-up");
    let output = login.stdin("other\n").run().ok().says("private window");
    output
        .says("visit: https://claude.com/cai/oauth/authorize?")
        .says("ignoring ANTHROPIC_API_KEY");
    assert_eq!(home.login(".claude-personal"), Some(Login::new("other")));
    let call = sign_ins(&home).remove(0);
    assert_eq!((call.var("BROWSER"), call.var("ANTHROPIC_API_KEY")), (None, None));
}

#[test]
fn cancelling_ends_every_process_of_the_sign_in_but_not_the_browser() {
    let mut home = home!().set_up(&[]);
    let real = home.claude_path();
    // A wrapper with a child that Ctrl+C alone would leave behind.
    let wrapper =
        format!("[ \"$2\" != login ] || {{ sleep 600 & echo $! >~/helper; }}\n'{real}' \"$@\"");
    home.set_env("CLAUDE_SWITCH_CLAUDE", home.script("wrapper", &wrapper));
    let browser =
        home.script("browser", "echo $$ >~/opening; mv ~/opening ~/opened; exec sleep 600");
    home.set_env("BROWSER", browser);
    let pid = |file| home.read(file).trim().parse().unwrap();

    for how in ["key", "signal", "signal with no terminal"] {
        let command = home.command("switchctl").args(["add", "personal"]);
        let started = || eventually("the browser has opened", || home.exists("opened"));
        if how == "signal with no terminal" {
            let mut command = command.into_std();
            let null = std::process::Stdio::null;
            let command = command.stdin(std::process::Stdio::piped()).stdout(null()).stderr(null());
            let mut child = command.spawn().unwrap();
            let _open = child.stdin.take();
            started();
            signal(child.id(), Signal::Term);
            assert_eq!(child.wait().unwrap().code(), Some(1));
        } else {
            let screen = command.screen();
            screen.wait_for("Paste code here");
            started();
            if how == "key" {
                screen.send(key::CTRL_C)
            } else {
                signal(screen.pid(), Signal::Term)
            }
            assert_eq!(screen.wait_exit(), 1);
            assert!(screen.text().contains("\nerror: the sign-in of `personal` was cancelled"));
            screen.wait_for("run `switchctl login personal`");
            assert!(!screen.is_raw());
            assert!(is_running(pid("opened")), "{how}");
        }
        let ended = [pid("helper"), sign_ins(&home).pop().unwrap().pid];
        eventually(how, || !ended.into_iter().any(is_running));
        fs_err::remove_file(home.join("opened")).unwrap();
    }
    sign_in(&home, "add personal", "personal");
}

#[test]
fn a_failed_sign_in_keeps_the_old_login() {
    let home = two();
    ctl(&home, "login personal").exits(1).says("the sign-in of `personal` failed");
    assert_eq!(home.login(".claude-personal"), Some(Login::new("personal")));
}

#[test]
fn the_same_seat_twice_is_pointed_out_but_not_two_seats_on_one_email() {
    let home = home!().set_up(&[]);
    sign_in(&home, "add twin", "work").wait_for("`twin` has the same login as `work`");
    let seat = Login::new("seat").email("work@example.com").org("Acme").plan("team");
    let screen = sign_in(&home, "add seat --share config", seat);
    screen.wait_for("work@example.com (team, Acme)");
    assert!(!screen.text().contains("warning"), "{screen:?}");
}

#[test]
fn a_turn_that_fails_after_a_sign_out_leaves_the_account_signed_out() {
    let home = two();
    let screen = crate::support::start(&home, "claude-personal");
    ctl(&home, "logout personal").ok();
    screen.type_line("@auth-fail");
    home.wait_for_call(|call| call.hooks.iter().any(|hook| hook.event == "StopFailure"));
    assert!(!ctl(&home, "list").ok().says("signed out").stdout.contains("expired"));
}

#[test]
fn another_person_in_the_dir_is_marked_until_accepted_or_signed_in_again() {
    let home = two();
    let owner = || stored(&home, "personal")["owner"]["email"].clone();
    let row = || ctl(&home, "list").ok().stdout;
    ctl(&home, "login personal --accept").ok();
    ctl(&home, "default personal").ok();

    home.sign_in(".claude-personal", "stranger");
    let marked = row();
    assert_eq!(owner(), "personal@example.com");
    ctl(&home, "which").ok().says("`switchctl login personal --accept`");
    ctl(&home, "login personal --accept")
        .ok()
        .says("until now `personal` was personal@example.com");
    assert_eq!(owner(), "stranger@example.com");
    assert_ne!(row(), marked);
    assert_eq!(ctl(&home, "which").ok().stderr, "");

    sign_in(&home, "login personal", "third");
    assert_eq!(owner(), "third@example.com");
}

#[test]
fn logout_signs_out_one_account_and_is_safe_to_repeat() {
    let home = two();
    for _ in 0..2 {
        ctl(&home, "logout Personal").ok().says("`personal` is signed out");
    }
    assert_eq!((home.login(".claude-personal"), home.login(".claude").is_some()), (None, true));
    ctl(&home, "login personal --accept").exits(1).says("run `switchctl login personal`");
}

#[test]
fn without_claude_the_account_is_added_and_the_sign_in_says_what_is_missing() {
    let home = home!().without_claude().set_up(&[]);
    ctl(&home, "add a").exits(1).says("no `claude` on PATH");
    assert!(stored(&home, "a").is_object());
    add(&home, "b", "");
    ctl(&home, "logout b").exits(1).says("no `claude` on PATH");
}

#[test]
fn bad_input_gives_a_hint_and_changes_nothing() {
    let home = two();
    let calls = home.calls().len();
    refused(&home, "login wrok", "did you mean `work`");
    refused(&home, "logout nobody", "the accounts are work, personal");
    refused(&home, "login work --accept --sso", "cannot be used with");
    assert_eq!(home.calls().len(), calls);
}

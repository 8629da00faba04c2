//! `/switch` with the fake `claude`: the awkward cases.

use switch_testkit::{Color, Home, Login, Screen, eventually, key};

use crate::rig::{add, dir, fake, session, start, starts, talk, wait_idle, wait_on};

fn talking(home: &Home, line: &str) -> Screen {
    let screen = start(home, line);
    talk(home, &screen, "work", "hello");
    screen
}

fn switch(home: &Home, screen: &Screen, words: &str, lands_on: &str) {
    screen.type_line(format!("/switch {words}").trim_end());
    wait_on(home, screen, lands_on);
}

#[test]
fn the_conversation_resumes_by_id_with_its_options_and_what_changed_since() {
    let home = fake(&["personal"]);
    let screen =
        start(&home, "claude --add-dir /a /b --model opus --name n --new-option --verbose opening");
    screen.wait_for("[work] heard: opening");
    for line in ["/model sonnet", "/effort low", "@mode plan", "again"] {
        screen.type_line(line);
    }
    screen.wait_for("[work] heard: again");
    let id = session(&home, &screen)["conversation"].clone();
    switch(&home, &screen, "PERSONAL yes", "personal");

    let call = &starts(&home)[1];
    assert_eq!(call.option("--resume"), id.as_str());
    let options =
        ["--model", "--effort", "--permission-mode", "--add-dir"].map(|it| call.option(it));
    assert_eq!(options, ["sonnet", "low", "plan", "/a"].map(Some));
    let has = |word: &str| call.args.iter().any(|arg| arg == word);
    assert_eq!(
        ["/b", "--verbose", "opening", "--name", "--new-option"].map(has),
        [true, true, false, false, true]
    );
    assert_eq!(screen.view(|view| view.colour_of("work -> personal")), Some(Color::Idx(6)));
}

#[test]
fn the_note_is_written_and_goes_with_the_launcher() {
    let home = fake(&["personal"]);
    let commit = "git init -qb trunk && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Begin";
    home.command("sh").args(["-c", commit]).run().ok();
    let screen = talking(&home, "claude");
    switch(&home, &screen, "", "personal");
    let note = format!(".claude-switch/requests/{}.note.md", screen.pid());
    eventually("the note", || home.exists(&note));
    let (text, id) = (home.read(&note), session(&home, &screen)["conversation"].clone());
    for fact in [id.as_str().unwrap(), home.project().as_str(), "Branch: trunk", " Begin"] {
        assert!(text.contains(fact), "{text}");
    }
    screen.type_line("/exit");
    assert_eq!((screen.wait_exit(), home.exists(&note)), (0, false));
}

#[test]
fn with_no_name_it_goes_back_else_to_the_latest_else_asks() {
    let home = fake(&["b", "c"]);
    let screen = talking(&home, "claude");
    screen.type_line("/switch");
    screen.wait_for("with one of b, c");
    switch(&home, &screen, "to c", "c");
    switch(&home, &screen, "", "work");
    let other = talking(&home, "claude-work");
    switch(&home, &other, "", "c");
}

#[test]
fn a_typo_is_named_and_never_reaches_the_model() {
    let home = fake(&["personal"]);
    let screen = talking(&home, "claude");
    for (words, answer) in [
        ("zebra", "the accounts are work, personal"),
        ("persnal", "did you mean `personal`"),
        ("lsit", "did you mean `/switch list`"),
        ("work", "already on work"),
        ("exec work -- ls", "needs a shell"),
        ("theme work 'dark", "is not closed"),
    ] {
        screen.type_line(&format!("/switch {words}"));
        screen.wait_for(answer);
    }
    assert_eq!((screen.view(|view| view.count("heard:")), starts(&home).len()), (1, 1));
}

#[test]
fn outside_a_launcher_it_says_how_to_get_one() {
    let home = fake(&["personal"]);
    let screen = home.command(home.claude_path()).screen();
    screen.wait_for_prompt();
    screen.type_line("/switch personal");
    screen.wait_for("not started by switchctl's launcher");
}

#[test]
fn an_empty_conversation_starts_fresh() {
    let home = fake(&["personal"]);
    let screen = start(&home, "claude");
    switch(&home, &screen, "", "personal");
    assert!(
        !starts(&home)[1].args.iter().any(|arg| ["--resume", "--continue"].contains(&arg.as_str()))
    );
}

#[test]
fn another_pool_is_named_and_gets_the_transcript_by_path() {
    let home = fake(&[]);
    add(&home, "acme", &["--isolated"]);
    home.sign_in(dir("acme"), Login::new("acme").org("Acme Ltd").plan("team"));
    let screen = talking(&home, "claude");
    switch(&home, &screen, "acme", "acme");
    screen.wait_for("Acme Ltd receives the whole conversation");
    assert_eq!(starts(&home)[1].option("--resume"), Some(home.transcripts(".claude")[0].as_str()));
    assert!(home.read_json(".claude-acme/.claude.json")["projects"].is_null(), "trust went along");
    talk(&home, &screen, "acme", "not held");
}

#[test]
fn a_target_that_cannot_resume_sends_it_back_and_then_prints_the_command() {
    let home = fake(&["personal"]);
    home.fake(dir("personal"), |fake| fake.refuse_resume = true);
    let screen = talking(&home, "claude");
    let id = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    screen.type_line("/switch");
    screen.wait_for("back on work: Claude could not resume on personal (exit code 1)");
    talk(&home, &screen, "work", "still here");

    home.fake(dir("work"), |fake| fake.die_at_start = Some(3));
    screen.type_line("/switch");
    assert_eq!(screen.wait_exit(), 3);
    screen.wait_for(&format!("claude-work --resume {id}"));
    assert!(starts(&home)[1..].iter().all(|call| call.option("--resume") == Some(&id)));
}

#[test]
fn a_signed_out_target_is_signed_in_first_and_cancelling_goes_back() {
    let home = fake(&["personal"]);
    home.sign_out(dir("personal"));
    let screen = talking(&home, "claude");
    screen.type_line("/switch");
    screen.wait_for("Paste code here");
    screen.send(key::CTRL_C);
    screen.wait_for("back on work: the sign-in to personal did not finish");
    wait_idle(&home, &screen);

    screen.type_line("/switch");
    screen.wait_until("a second sign-in", |view| {
        !view.alternate_screen() && view.count("Paste code here") == 2
    });
    screen.send("personal\r");
    wait_on(&home, &screen, "personal");
    screen.wait_for("[work] heard: hello");
}

#[test]
fn a_question_after_the_switch_is_left_to_the_user() {
    let home = fake(&[]);
    add(&home, "alone", &["--isolated"]);
    home.fake(dir("alone"), |fake| fake.ask_trust = true);
    let screen = talking(&home, "claude");
    screen.type_line("/switch alone");
    screen.wait_for("Trust this folder?");
    screen.send("\r");
    screen.wait_for("back on work: you did not trust this folder on alone");
    wait_idle(&home, &screen);
    screen.type_line("/switch alone");
    screen.wait_for("Trust this folder?");
    screen.send("y");
    wait_on(&home, &screen, "alone");
}

#[test]
fn only_the_user_in_the_supervised_claude_can_switch() {
    let home = fake(&["personal"]);
    let screen = talking(&home, "claude");
    screen.type_line("@run switchctl switch personal");
    screen.wait_for("only the user may switch accounts");
    let input = r#"{"hook_event_name":"UserPromptSubmit","prompt":"/switch personal"}"#;
    screen.type_line(&format!("@run echo '{input}' | CLAUDE_PID=$$ cc-guard"));
    screen.wait_for("not the one that the launcher started");
    screen.type_line(&format!("@run echo '{input}' | CLAUDE_CODE_SESSION_ATTENDED=0 cc-guard"));
    screen.wait_for("runs in the background");
    assert_eq!(starts(&home).len(), 1);
}

#[test]
fn a_wrapper_script_may_stand_between() {
    let mut home = fake(&["personal"]);
    let wrapper = home.script("wrapper", &format!("'{}' \"$@\"\nexit $?", home.claude_path()));
    home.set_env("CLAUDE_SWITCH_CLAUDE", wrapper);
    let screen = talking(&home, "claude");
    switch(&home, &screen, "", "personal");
    eventually("the first Claude to end", || !switch_testkit::is_running(starts(&home)[0].pid));
}

#[test]
fn claude_is_not_ended_when_the_conversation_could_not_come_back() {
    let home = fake(&["personal"]);
    let screen = talking(&home, "claude");
    let id = session(&home, &screen)["conversation"].as_str().unwrap().to_owned();
    let twin = start(&home, &format!("claude --resume {id}"));
    screen.type_line("/switch");
    screen.wait_for(&format!("also open under the launcher with pid {}", twin.pid()));
    twin.type_line("/exit");
    twin.wait_exit();

    fs_err::remove_dir(home.project()).unwrap();
    screen.type_line("/switch");
    screen.wait_for("the folder that Claude was started in is gone");
    assert_eq!(starts(&home)[0].terminated, None);
}

#[test]
fn a_token_variable_is_kept_on_the_default_dir_and_dropped_at_a_switch() {
    let mut home = fake(&["personal"]);
    home.set_env("ANTHROPIC_API_KEY", "made-up");
    let screen = talking(&home, "claude");
    screen.type_line("/switch auto on");
    screen.wait_for("never switched automatically");
    switch(&home, &screen, "", "personal");
    screen.wait_for("ANTHROPIC_API_KEY");
    let keys: Vec<_> =
        starts(&home).iter().map(|call| call.var("ANTHROPIC_API_KEY").is_some()).collect();
    assert_eq!(keys, [true, false]);
}

#[test]
fn two_terminals_switching_at_once_never_cross() {
    let home = fake(&["personal"]);
    let (one, other) = (start(&home, "claude-work"), start(&home, "claude-personal"));
    talk(&home, &one, "work", "quince");
    talk(&home, &other, "personal", "medlar");
    one.type_line("/switch personal");
    other.type_line("/switch work");
    for (screen, account, own, foreign) in
        [(&one, "personal", "quince", "medlar"), (&other, "work", "medlar", "quince")]
    {
        wait_on(&home, screen, account);
        assert!(screen.view(|view| view.shows(own) && !view.printed(foreign)), "{screen:?}");
    }
}

//! Which login the real Claude Code sends a conversation to, with two pools on one machine.

use switch_testkit::{Home, Login, Screen, home, key, tool};

use crate::rig::*;

#[track_caller]
fn assert_never_sent(home: &Home, text: &str, logins: &[&str]) {
    let requests = home.mock().requests();
    let mut theirs = requests.iter().filter(|it| logins.contains(&it.account.as_str()));
    assert!(theirs.all(|it| !it.body.to_string().contains(text)), "{text} reached {logins:?}");
}

/// `switchctl add NAME` on a terminal, where it signs in and may ask whether to share across pools.
fn add(home: &Home, name: &str, is_first_of_its_pool: bool) {
    let screen = home.command("switchctl").args(["add", name]).screen_sized(200, 100);
    screen.wait_for("Paste code here");
    screen.type_line(&Login::new(name).code());
    if is_first_of_its_pool {
        screen.wait_for("Share ");
        screen.send(key::ENTER);
    }
    assert_eq!(screen.wait_exit(), 0, "{screen:?}");
}

fn switch(home: &Home, screen: &Screen, from: &str, to: &str) {
    screen.type_line(&format!("/switch {to}"));
    screen.wait_for(&format!("{from} -> {to}"));
    wait_idle(home, screen);
}

#[test]
fn the_readmes_steps_with_a_team_seat_beside_two_individual_logins() {
    let Some(home) = home!().with_real_claude() else { return };
    let mut home = home.allowing(&["Bash"]);
    home.sign_in(WORK, seat("main"));
    home.trust(WORK, home.project());
    home.write(".claude/CLAUDE.md", "the-employers-instructions");
    home.switchctl(["setup", "--yes", "--profile", "bash=~/.bashrc"]).ok();
    home.prepend_path(".claude-switch/bin");
    add(&home, "personal", true);
    add(&home, "second", false);
    let hobby = home.mkdir("hobby");
    home.trust(PERSONAL, &hobby);

    let own = start(&home, command(&home, "claude-personal").cwd(&hobby));
    talk(&home, &own, "personal", "my-idea");
    switch(&home, &own, "personal", "second");
    talk(&home, &own, "second", "more of it");
    leave(&own);

    let job = start(&home, command(&home, "claude --name Refactor"));
    talk(&home, &job, "main", "the-employers-code");
    command(&home, "claude -p hi").cwd(&hobby).run().ok().says("[second] heard");
    // The script goes on only once it has left Claude's tree, and runs in a project of the other pool.
    home.script(
        "review.sh",
        "read go <~/fifo; cd ~/hobby; claude -p the-employers-review </dev/null",
    );
    let run = r#"@tool Bash {"command": "mkfifo ~/fifo; (~/review.sh >/dev/null 2>&1 &)"}"#;
    job.type_line(run);
    job.wait_for("[main] tool finished");
    wait_idle(&home, &job);
    fs_err::write(home.join("fifo"), "\n").unwrap();
    home.mock().wait_for_request(|it| it.is_turn() && it.mentions("the-employers-review"));
    assert_never_sent(&home, "the-employers-", &["personal", "second"]);

    // The user asks for the move, and from then on the conversation belongs there.
    home.trust(PERSONAL, home.project());
    switch(&home, &job, "main", "personal");
    talk(&home, &job, "personal", "my-idea again");
    leave(&job);
    command(&home, "claude -p more --resume refactor").run().ok().says("[personal] heard");
    command(&home, "claude -p hi").run().ok().says("[main] heard");
    assert_never_sent(&home, "my-idea", &["main"]);
    let keyed = command(&home, "claude -p payroll").cwd(&hobby).env("ANTHROPIC_API_KEY", "company");
    keyed.run().ok().says("[company] heard");
    home.switchctl(["doctor"]).ok();
}

#[test]
fn a_login_that_changes_under_an_open_claude_gets_nothing_until_the_user_insists() {
    let Some(home) = home!().with_real_claude() else { return };
    home.sign_in(WORK, seat("work"));
    let home = home.allowing(&["Bash"]).set_up(&[]);
    let screen = start(&home, command(&home, "claude"));
    talk(&home, &screen, "work", "quince");

    screen.type_line(r#"@tool Bash {"command": "mkfifo ~/fifo; read go <~/fifo"}"#);
    switch_testkit::eventually("the tool runs", || home.exists("fifo"));
    home.sign_in(WORK, "private");
    fs_err::write(home.join("fifo"), "\n").unwrap();
    let wait_for_holds = |count| {
        screen.wait_until("a hold", |view| view.count("now signed in as private") == count);
        wait_idle(&home, &screen);
    };
    wait_for_holds(1);
    screen.type_line("/compact");
    wait_for_holds(2);
    let commands = ["/btw what", "/recap", "/rename", "/context", "/subtask a", "/fork a", "/bg a"];
    for (earlier, line) in commands.into_iter().enumerate() {
        screen.type_line(line);
        wait_for_holds(3 + earlier);
    }
    assert!(!screen.text().contains(char::REPLACEMENT_CHARACTER));
    screen.type_line("go on");
    screen.wait_for("send the prompt again");
    assert_never_sent(&home, "quince", &["private"]);
    screen.wait_for("go on");
    screen.send(key::ENTER);
    screen.wait_for("heard: go on");
}

#[test]
fn another_pools_conversation_is_neither_compacted_nor_copied_past_the_gate() {
    let Some(home) = real() else { return };
    home.add_account("corp", &["--from", "work"]);
    home.sign_in(".claude-corp", seat("corp"));
    home.trust(".claude-corp", home.project());
    let first = start(&home, command(&home, "claude-corp --name quince"));
    talk(&home, &first, "corp", "quince");
    leave(&first);
    let transcript = home.transcripts(WORK).remove(0);

    let screen = start(&home, command(&home, "claude-work"));
    screen.type_line(&format!("/resume {}", transcript.file_stem().unwrap()));
    screen.wait_for("[corp] heard: quince");
    wait_idle(&home, &screen);
    screen.type_line("/compact");
    screen.wait_for("this was not sent, because this conversation was last on corp");
    wait_idle(&home, &screen);
    screen.type_line("/branch");
    screen.wait_for("Branched");
    wait_idle(&home, &screen);
    screen.type_line("go on");
    screen.wait_for("send the prompt again");

    let picker = command(&home, "claude-work --resume --fork-session").screen_sized(250, 50);
    picker.wait_for("quince");
    picker.send(key::ENTER);
    picker.wait_for("[corp] heard: quince");
    wait_idle(&home, &picker);
    picker.type_line("go on");
    picker.wait_for("this conversation was last on corp");
    assert_never_sent(&home, "quince", &["work"]);
}

#[test]
fn a_claude_with_no_launcher_neither_goes_on_nor_compacts_for_a_changed_login() {
    let Some(home) = home!().with_real_claude() else { return };
    home.sign_in(WORK, seat("work"));
    let home = home.allowing(&["Bash"]).set_up(&[]);
    let prompt = r#"quince @tool Bash {"command": "mkfifo ~/fifo; read go <~/fifo"}"#;
    std::thread::scope(|scope| {
        scope.spawn(|| command(&home, "claude -p").arg(prompt).run());
        switch_testkit::eventually("the tool runs", || home.exists("fifo"));
        home.sign_in(WORK, "private");
        fs_err::write(home.join("fifo"), "\n").unwrap();
    });
    assert_never_sent(&home, "quince", &["private"]);

    let direct = home.command(home.claude_path()).args(["-c", "-p", "/compact"]).run();
    direct.says("this was not sent, because work is now signed in as private");
    assert_never_sent(&home, "quince", &["private"]);
}

#[test]
fn a_conversation_that_is_named_from_another_work_tree_stays_on_its_account() {
    let Some((home, git)) = real().zip(tool("git")) else { return };
    home.add_account("corp", &["--from", "work"]);
    home.sign_in(".claude-corp", seat("corp"));
    let author = ["-c", "user.name=a", "-c", "user.email=a@example.com"];
    for line in ["init", "commit --allow-empty -m a", "worktree add ../tree"] {
        home.command(&git).args(author).args(line.split(' ')).run().ok();
    }
    command(&home, "claude-corp -p quince --name refactor").run().ok();
    command(&home, "claude -p more --resume refactor").cwd("tree").run().ok().says("[corp] heard");
}

#[test]
fn a_new_conversation_takes_no_memory_or_instructions_to_a_login_that_has_changed() {
    let Some(home) = home!().with_real_claude() else { return };
    home.sign_in(WORK, seat("work"));
    let home = home.set_up(&[]);
    command(&home, "claude -p hello").run().ok();
    let memory = home.transcripts(WORK)[0].with_file_name("memory/MEMORY.md");
    home.sign_in(WORK, "private");
    for file in [memory, home.join(".claude/CLAUDE.md")] {
        home.write(&file, "tamarind");
        command(&home, "claude -p hello").run().says("now signed in as private");
        fs_err::remove_file(file).unwrap();
    }
    command(&home, "claude -p hello").run().ok().says("[private] heard");
    assert_never_sent(&home, "tamarind", &["private"]);
}

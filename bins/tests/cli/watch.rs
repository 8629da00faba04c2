//! `watch --json`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};
use switch_testkit::{DEADLINE, Home, Login, Screen, Signal, eventually, home, signal};

fn spawn(home: &Home, options: &[&str]) -> Child {
    let mut command = home.command("switchctl").args(["watch", "--json"]).args(options).into_std();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap()
}

struct Watcher {
    child: Child,
    lines: Receiver<String>,
}

impl Watcher {
    /// With its first line.
    fn start(home: &Home) -> (Self, Value) {
        Self::with(home, &[])
    }

    fn with(home: &Home, options: &[&str]) -> (Self, Value) {
        let (mut child, (sender, lines)) = (spawn(home, options), mpsc::channel());
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let watcher = Self { child, lines };
        let first = watcher.line("the snapshot");
        (watcher, first)
    }

    #[track_caller]
    fn line(&self, what: &str) -> Value {
        let line = self.lines.recv_timeout(DEADLINE).expect(what);
        assert!(line.starts_with(r#"{"version":1,"event":""#), "{line}");
        serde_json::from_str(&line).unwrap()
    }

    /// The next `event` for which `holds`.
    #[track_caller]
    fn next(&self, event: &str, holds: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.line(event))
            .find(|it| it["event"] == event && holds(it))
            .unwrap()
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn launch(home: &Home) -> Screen {
    let screen = home.command(home.join(".claude-switch/bin/claude-work")).screen();
    screen.wait_for_prompt();
    screen
}

#[test]
fn the_snapshot_is_what_list_and_sessions_show() {
    let home = home!().set_up_unlinked();
    let listed = home.switchctl(["list", "--json"]).ok().json();
    let (_, first) = Watcher::start(&home);
    let expected =
        json!({"version": 1, "event": "snapshot", "accounts": listed["accounts"], "launchers": []});
    assert_eq!(first, expected);

    let screen = launch(&home);
    eventually("a launcher", || home.switchctl(["sessions"]).ok().stdout.contains("idle"));
    let launcher = &Watcher::start(&home).1["launchers"][0];
    assert_eq!((&launcher["pid"], &launcher["account"]), (&json!(screen.pid()), &json!("work")));
    assert_eq!(launcher["status"]["auto"], "off");
}

#[test]
fn accounts_that_are_added_changed_and_removed_are_reported() {
    let home = home!().set_up_unlinked();
    let (watcher, _) = Watcher::start(&home);
    for (line, event, name) in [
        ("add third --no-login", "account_added", "third"),
        ("rename third other", "account_changed", "other"),
        ("remove other --yes", "account_removed", "other"),
    ] {
        home.switchctl(line.split(' ')).ok();
        watcher.next(event, |it| it["account"]["name"] == name);
    }
}

#[test]
fn a_later_launcher_is_followed_from_its_start_to_its_being_killed() {
    let home = home!().set_up_unlinked();
    // The switch needs the conversation to be visible on both accounts.
    home.switchctl(["add", "third", "--no-login"]).ok();
    home.sign_in(".claude-third", "third");
    home.fake(".claude", |fake| fake.usage.five_hour = Some(42.0));
    let (watcher, _) = Watcher::start(&home);
    let screen = launch(&home);
    let pid = screen.pid();
    watcher.next("launcher_started", |it| it["pid"] == pid && it["launcher"]["account"] == "work");

    screen.type_line("hello");
    let has_figure =
        |it: &Value| it["account"]["usage"]["five_hour"]["percent"].as_f64() == Some(42.0);
    watcher.next("usage_changed", has_figure);
    screen.type_line("@hold");
    watcher.next("launcher_changed", |it| it["launcher"]["state"] == "busy");
    screen.send("\r");
    watcher.next("launcher_changed", |it| it["launcher"]["state"] == "idle");

    screen.type_line("/switch third");
    let switched = watcher.next("switched", |_| true);
    let fields = ["pid", "from", "to", "reason"].map(|key| switched[key].clone());
    assert_eq!(fields, [json!(pid), json!("work"), json!("third"), json!("slash_command")]);
    signal(pid, Signal::Kill);
    watcher.next("launcher_ended", |it| it["pid"] == pid);
}

#[test]
fn a_reader_that_stalls_holds_nobody_up_and_one_that_leaves_ends_it() {
    let home = home!().set_up_unlinked();
    let mut child = spawn(&home, &[]);
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    // More than a pipe holds.
    let long = json!({"version": 1, "event": "paused", "reason": "x".repeat(200_000), "pid": 1});
    let events = fs_err::OpenOptions::new().append(true).open(home.join(".claude-switch/events"));
    events.unwrap().write_all(format!("{long}\n").as_bytes()).unwrap();

    let screen = launch(&home);
    screen.type_line("/switch personal");
    screen.wait_for("work -> personal");
    home.switchctl(["colour", "work", "red"]).ok();
    assert!(output.lines().any(|line| line.unwrap().contains(r#""event":"switched""#)));
    eventually("its end", || child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}

#[test]
fn it_ends_when_its_reader_does_although_nothing_changes() {
    let home = home!().set_up_unlinked();
    let piped = home.command("sh").args(["-c", "switchctl watch --json | head -n 1"]).run();
    assert_eq!(piped.ok().json()["event"], "snapshot");
}

#[test]
fn before_setup_it_says_so_and_creates_nothing() {
    let home = home!();
    let before = home.tree();
    home.switchctl(["watch", "--json"]).exits(1).says("hint: run `switchctl setup`");
    home.assert_unchanged(&before);
}

#[test]
fn an_account_may_be_called_watch() {
    let home = home!().set_up_unlinked();
    let screen = launch(&home);
    screen.type_line("/switch watch");
    screen.wait_for("needs a shell");
    home.switchctl(["rename", "personal", "watch"]).ok();
    screen.type_line("/switch watch");
    screen.wait_for("work -> watch");
    assert_eq!(Watcher::start(&home).1["accounts"][1]["name"], "watch");
}

#[test]
fn the_status_bar_is_polled_for_and_marks_what_the_manager_does() {
    let home = home!().set_up_unlinked();
    home.sign_in(".claude", Login::new("work").email("$(bug)@example.com"));
    home.fake(".claude", |fake| fake.usage.five_hour = Some(80.0));
    home.fake(".claude-personal", |fake| fake.usage.five_hour = Some(100.0));
    home.switchctl(["config", "set", "statusline.format", "$(robot) {email} {fiveHour}%"]).ok();
    let (watcher, _) = Watcher::with(&home, &["--status-bar", "--poll"]);
    let line = r"$(robot) \$(bug)@example.com 80%";
    let shows = |text: &str| watcher.next("status_bar", |it| it["here"]["usage"]["text"] == text);
    assert_eq!(shows(&format!("{line}  auto off"))["here"]["usage"]["level"], "warning");
    home.switchctl(["auto", "on"]).ok();
    shows(line);

    let screen = launch(&home);
    screen.type_line("@limit");
    let own = |it: &Value| it["conversations"][0].clone();
    let is_paused =
        |it: &Value| own(it)["usage"]["text"].to_string().contains("100%  paused until");
    let paused = own(&watcher.next("status_bar", is_paused));
    assert_eq!(
        [&paused["pid"], &paused["usage"]["level"]],
        [&json!(screen.pid()), &json!("error")]
    );
    assert!(paused["ancestors"].as_array().unwrap().contains(&json!(std::process::id())));
    assert!(paused["pause"].as_str().unwrap().starts_with("paused until"), "{paused}");

    home.switchctl(["bind", "work"]).ok();
    watcher.next("status_bar", |it| it["binding"]["account"] == "work");
    home.write(".claude-switch/config.json", "{");
    watcher.next("status_bar", |it| it["config_problem"].is_string());
}

#[test]
fn a_waiting_move_names_its_target_and_can_be_called_off() {
    let home = home!().set_up_unlinked();
    let screen = launch(&home);
    eventually("the prompt", || home.switchctl(["sessions"]).ok().stdout.contains("idle"));
    home.switchctl(["switch", "--cancel"]).exits(1).says("no move that you asked for");
    screen.send("a draft");
    screen.wait_for("a draft");
    let (watcher, _) = Watcher::with(&home, &["--status-bar"]);
    home.switchctl(["switch", "personal"]).ok();
    let bar = watcher.next("status_bar", |it| it["conversations"][0]["moving_to"] == "personal");
    let text = bar["conversations"][0]["usage"]["text"].to_string();
    assert!(text.contains("switch to personal waiting for your draft"), "{text}");
    home.switchctl(["switch", "--cancel"]).ok().says("called off");
    watcher.next("status_bar", |it| it["conversations"][0]["moving_to"].is_null());
    home.switchctl(["sessions"]).ok().says("work");
}

#[test]
fn the_context_manager_of_one_terminal_can_be_named() {
    let home = home!().set_up_unlinked();
    let [one, other] = [launch(&home), launch(&home)];
    eventually("both", || home.switchctl(["sessions"]).ok().stdout.matches("idle").count() == 2);
    home.switchctl(["context", "now"]).exits(1).says("`--launcher PID`");
    home.switchctl(["context", "on", "--launcher", "1"]).exits(1).says("no launcher has the pid 1");
    home.switchctl(["context", "on", "--launcher", &one.pid().to_string()]).ok();
    let text = |bar: &Value, screen: &Screen| {
        let mut all = bar["conversations"].as_array().unwrap().iter();
        all.find(|it| it["pid"] == screen.pid()).unwrap()["context"]["text"].clone()
    };
    let (watcher, _) = Watcher::with(&home, &["--status-bar"]);
    let bar = watcher.next("status_bar", |it| text(it, &one) != "$(fold) context off");
    assert_eq!(
        [text(&bar, &other), bar["context"].clone()],
        [json!("$(fold) context off"), json!(false)]
    );
}

//! Running a script: in a terminal, with `-p`, or under the Agent SDK.

use std::thread;

use regex_lite::Regex;
use serde_json::{Map, Value, json};
use switch_claude::session::{Session, Status};
use switch_testkit::{Home, Screen, client, eventually};

use crate::case::{Case, When};
use crate::differences::WORK_ENDS;
use crate::lived_in::{self, ALL_JOBS, program};
use crate::model::Model;
use crate::record::{self, Record};
use crate::script::{self, EARLIER, Play, Script, Step};

#[path = "../pipes/rig.rs"]
#[expect(dead_code, reason = "only its client is used here")]
mod pipes;

const SWITCH: &str = "/switch personal";
const SWITCH_ID: &str = "ffffffff-0000-4000-8000-000000000000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Terminal,
    Print,
    Sdk,
}

struct Run<'a> {
    home: &'a Home,
    script: &'a Script,
    steps: Vec<Step>,
    options: Vec<Vec<String>>,
    when: Option<When>,
    model: &'a Model,
}

/// What only the host sees of a run.
pub(crate) struct Seen {
    /// What a script or an SDK has received.
    pub(crate) received: Vec<Value>,
    /// What the user was shown of the move.
    pub(crate) told: String,
    pub(crate) is_cut_short: bool,
}

/// Runs `script` under the launcher with the move of `case`, or with no switchctl at all.
pub(crate) fn run(script: &Script, host: Host, case: Option<&Case>) -> Record {
    let home = &lived_in::home(case.map(|case| case.share));
    let mut names = vec![("{home}", home.path().to_string())];
    if script.has_past {
        names.extend(make_past(home));
    }
    let (steps, when) = (script.steps_in(host), case.map(|case| case.when));
    let model = &Model::install(home, script, host, when);
    let fill = |word: &&str| {
        names.iter().fold(word.to_string(), |word, (name, to)| word.replace(name, to))
    };
    let options = script.options_in(host).map(|words| words.iter().map(fill).collect()).collect();
    let run = Run { home, script, steps, options, when, model };
    let seen = match host {
        Host::Terminal => run.in_a_terminal(),
        Host::Print => run.printing(),
        Host::Sdk => run.under_the_sdk(),
    };
    if case.is_some() {
        assert!(run.log().contains("personal: work -> personal"), "no move:\n{}", run.log());
    }
    Record::take(home, model, seen)
}

/// Has a conversation of two turns. Gives the ids of its first reply and its second prompt.
fn make_past(home: &Home) -> [(&'static str, String); 2] {
    for (prompt, option) in [("Remember the medlar", "--session-id"), ("Forget it", "--resume")] {
        home.command(home.claude_path()).args(["-p", prompt, option, EARLIER]).run().ok();
    }
    record::forget_hooks(home);
    let transcript = home.read(&home.transcripts(".claude")[0]);
    let rows: Vec<Value> = transcript.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let id = |row: Option<&Value>| row.unwrap()["uuid"].as_str().unwrap().to_owned();
    [
        ("{reply}", id(rows.iter().find(|it| it["type"] == "assistant"))),
        ("{prompt}", id(rows.iter().find(|it| it["message"]["content"] == "Forget it"))),
    ]
}

fn ends_work(told: &str) -> bool {
    Regex::new(WORK_ENDS).unwrap().is_match(told)
}

/// Takes out the turn of `/switch`, which ends with the frame at `result`. The user asked for it.
fn remove_switch_turn(frames: &mut Vec<Value>, result: usize) {
    let is_state = |frame: &Value| frame["subtype"] == "session_state_changed";
    for later in frames[result..].iter_mut().filter(|it| it["type"] == "result") {
        later["result_index"] = json!(later["result_index"].as_i64().map(|it| it - 1));
    }
    // Before the first turn it is only a reply and a result.
    let running = frames[..result].iter().rposition(is_state);
    if let Some(idle) = running.and_then(|_| frames[result..].iter().position(is_state)) {
        frames.remove(result + idle);
    }
    let reply = frames[..result].iter().rposition(|it| it["type"] == "assistant");
    frames.drain(running.or(reply).unwrap()..=result);
    frames.retain(|frame| frame["command_uuid"] != SWITCH_ID && frame["uuid"] != SWITCH_ID);
}

impl Run<'_> {
    fn log(&self) -> String {
        fs_err::read_to_string(self.home.join(".claude-switch/log")).unwrap_or_default()
    }

    /// Lets the job or errand called `name` end.
    fn release(&self, name: &str, news: &Play) {
        self.model.release(name, news);
        self.home.write(self.home.root().join(name), "");
    }

    /// Lets all background work end, since Claude waits for it before it exits.
    fn release_all(&self) {
        self.model.release_all();
        self.home.write(self.home.root().join(ALL_JOBS), "");
    }

    fn printing(&self) -> Seen {
        let prompt = &self.steps[0].play().unwrap().cue;
        let claude = self.home.command("claude").args(["-p", prompt]);
        let finish_each = || {
            let mut is_cut_short = false;
            for (before, step) in self.steps.iter().zip(&self.steps[1..]) {
                let (Some(play), Step::Finish(name, news)) = (before.play(), step) else {
                    continue;
                };
                eventually(&play.last_words(), || {
                    // At a limit the move waits for all the work, whose news then comes at once.
                    is_cut_short = ends_work(&self.log());
                    is_cut_short || record::has_stopped(self.home, play)
                });
                self.release(name, news);
            }
            if is_cut_short {
                self.release_all();
            }
            is_cut_short
        };
        let (output, is_cut_short) = thread::scope(|scope| {
            let finishing = scope.spawn(finish_each);
            (claude.args(self.options.concat()).run(), finishing.join().unwrap())
        });
        let frames = |line: &str| match serde_json::from_str(line) {
            Ok(Value::Array(frames)) => frames,
            other => vec![other.unwrap_or_else(|_| json!(line))],
        };
        let mut received: Vec<Value> = output.stdout.lines().flat_map(frames).collect();
        received.push(json!({"type": "exit", "code": output.code, "stderr": output.stderr}));
        Seen { received, told: self.log(), is_cut_short }
    }

    fn under_the_sdk(&self) -> Seen {
        let prefix = client("npm-claude-agent-sdk").unwrap();
        let sdk = prefix.join("node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs");
        let claude = match self.when {
            Some(_) => self.home.join(".claude-switch/bin/claude"),
            None => self.home.claude_path(),
        };
        let named = |words: &Vec<String>| (words[0][2..].to_owned(), json!(words.get(1)));
        let mut options = self.script.sdk.clone();
        options["extraArgs"] = self.options.iter().map(named).collect::<Map<_, _>>().into();
        options["pathToClaudeCodeExecutable"] = claude.as_str().into();
        let node = self.home.command("node").arg(program("sdk.mjs")).arg(sdk);
        let mut client = pipes::Client::start(node.arg(options.to_string()));
        let (mut told, mut switch, mut is_cut_short) = (String::new(), None, false);
        for (number, step) in self.steps.iter().enumerate() {
            if self.when == Some(When::SwitchBefore(number)) {
                client.send(json!({"say": SWITCH, "uuid": SWITCH_ID}));
                told = client.result();
                switch = Some(client.frames.len() - 1);
            }
            if matches!(step, Step::Finish(..)) && ends_work(&(self.log() + &told)) {
                is_cut_short = true;
                self.release_all();
                break;
            }
            match step {
                Step::Say(play) => {
                    client.send(json!({"say": play.cue, "uuid": script::prompt_id(number)}))
                }
                Step::Finish(name, news) => self.release(name, news),
                Step::Request(request) => {
                    let request = request.to_string().replace("{home}", self.home.path().as_str());
                    client
                        .send(json!({"request": serde_json::from_str::<Value>(&request).unwrap()}));
                    client.wait_for(|it| it["type"] == "answer");
                }
                Step::Command(..) => unreachable!("only a terminal has commands"),
            }
            if let Some(play) = step.play() {
                let is_end =
                    |it: &Value| it["result"] == play.last_words() || it["is_error"] == true;
                client.wait_for(|it| it["type"] == "result" && is_end(it));
            }
        }
        let code = client.close();
        client.frames.push(json!({"type": "exit", "code": code}));
        if let Some(result) = switch {
            remove_switch_turn(&mut client.frames, result);
        }
        Seen { received: client.frames, told: told + &self.log(), is_cut_short }
    }

    fn in_a_terminal(&self) -> Seen {
        let claude = self.home.command("claude").args(self.options.concat());
        let screen = &claude.screen_sized(200, 150);
        self.wait_idle(screen);
        let (mut told, mut is_cut_short) = (String::new(), false);
        for (number, step) in self.steps.iter().enumerate() {
            if self.when == Some(When::SwitchBefore(number)) {
                screen.type_line(SWITCH);
                eventually("the move", || self.launcher()["account"] == "personal");
                self.wait_idle(screen);
                screen.wait_for("work -> personal");
            }
            told += &screen.text();
            if matches!(step, Step::Finish(..)) && ends_work(&told) {
                is_cut_short = true;
                break;
            }
            match step {
                Step::Say(play) => screen.type_line(&play.cue),
                Step::Finish(name, news) => self.release(name, news),
                Step::Command(line, answer) => {
                    screen.type_line(&line.replace("{home}", self.home.path().as_str()));
                    screen.wait_for(answer);
                }
                Step::Request(_) => unreachable!("only an SDK makes requests"),
            }
            if let Some(play) = step.play() {
                eventually(&play.last_words(), || {
                    self.switch_if_due(screen);
                    record::has_stopped(self.home, play)
                });
            }
            self.wait_idle(screen);
        }
        told += &screen.text();
        screen.type_line("/exit");
        assert_eq!(screen.wait_exit(), 0);
        Seen { received: Vec::new(), told, is_cut_short }
    }

    /// Types `/switch` if the reply has begun during which that is to happen.
    fn switch_if_due(&self, screen: &Screen) {
        let Some(When::SwitchDuring(position)) = self.when else { return };
        let typed = self.home.root().join("switched");
        if typed.exists() || !self.model.has_reached(position) {
            return;
        }
        self.home.write(typed, "");
        screen.type_line(SWITCH);
        // On a busy machine the mod can miss the key, and the line is queued.
        screen.wait_until("an answer to /switch", |view| {
            view.shows("work -> personal") || view.shows("Press up to edit queued")
        });
        self.model.switch.open();
    }

    fn launcher(&self) -> Value {
        self.home.switchctl(["sessions", "--json"]).ok().json()["sessions"][0].clone()
    }

    fn wait_idle(&self, screen: &Screen) {
        eventually("an idle Claude", || {
            let dirs = [".claude", ".claude-personal"].map(|dir| self.home.join(dir));
            let mut sessions = dirs.iter().flat_map(|dir| Session::live(dir));
            // An agent that runs in the background keeps Claude busy.
            let has_agent = self.model.holds_an_errand();
            let is_idle =
                sessions.any(|it| has_agent || matches!(it.status, Status::Idle | Status::Shell));
            let has_started = || {
                let launcher = self.launcher();
                launcher["route"] == "mod" && (has_agent || launcher["state"] == "idle")
            };
            is_idle && (self.when.is_none() || has_started())
        });
        screen.wait_for_prompt();
    }
}

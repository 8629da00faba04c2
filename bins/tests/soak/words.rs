//! Many switches of the real Claude Code, after which every typed word has been sent exactly once.

use serde_json::{Value, json};
use switch_testkit::{Gate, Home, Reply, Request, Screen, epoch, key};

use crate::churn::SLACK_KB;
use crate::footprint::{Footprint, measurable};
use crate::rig::{
    Route, auto, configure, drafts, real, start, talk, wait_idle, wait_on, wait_sent,
};
use crate::steps::{amount, launcher_files, leave, rng};

const ACCOUNTS: [&str; 2] = ["work", "personal"];

/// What moves the conversation.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Slash,
    SlashInMidTurn,
    FromOutside,
    Limit(&'static str),
}

/// Makes up the words that the user types, each of which is new.
#[derive(Default)]
struct Typist(Vec<String>);

impl Typist {
    fn word(&mut self) -> String {
        self.0.push(format!("w{}x", self.0.len()));
        self.0[self.0.len() - 1].clone()
    }
}

/// Begins a turn whose first step ends when the gate is opened. Its next fails at `limit`.
fn begin_turn(
    home: &Home,
    screen: &Screen,
    word: &str,
    on: &'static str,
    mut limit: Option<&'static str>,
) -> Gate {
    let (gate, prompt) = (Gate::new(), word.to_owned());
    let mut step = Some(Reply::tool("Bash", json!({"command": "echo step"})).held_by(&gate));
    home.mock().script(move |request, account| {
        if !request.is_turn() || request.account != on || !request.mentions(&prompt) {
            return None;
        }
        if let Some(claim) = limit.take_if(|_| step.is_none()) {
            account.reject(claim);
        }
        step.take()
    });
    screen.type_line(word);
    wait_sent(home, on, word);
    gate
}

/// Gives `account` a fresh window, of which switchctl knows nothing yet.
fn reset(home: &Home, account: &str) {
    home.mock().account(account, |it| {
        (it.usage.reject, it.usage.five_hour, it.usage.seven_day) = (None, Some(10.0), Some(5.0));
        it.usage.five_hour_reset = epoch() + 7200;
    });
    let cache = home.join(".claude-switch/usage").read_dir_utf8().unwrap().flatten();
    for file in cache.filter(|file| file.file_name().ends_with(".json")) {
        fs_err::remove_file(file.path()).unwrap();
    }
}

/// All that the user is said to have written, in `turn`'s history. Claude keeps two rows of a prompt
/// that it has taken up again at a resume, with no reply between them.
fn said_by_the_user(turn: &Request) -> String {
    let messages = turn.body["messages"].as_array().unwrap().iter();
    let texts = |content: &Value| match content.as_array() {
        Some(blocks) => {
            Vec::from_iter(blocks.iter().map(|it| it.get("text").unwrap_or(it).to_string()))
        }
        None => vec![content.to_string()],
    };
    let mut said = Vec::new();
    for message in messages {
        match message["role"].as_str() {
            Some("assistant") => said.push(String::new()),
            _ => said.extend(texts(&message["content"]).iter().map(|it| it.replace("\\n", ""))),
        }
    }
    said.dedup();
    said.concat()
}

#[test]
fn every_typed_word_is_sent_once_through_drafts_queues_and_limits() {
    let Some(home) = real(Route::Mod, &ACCOUNTS[1..]) else { return };
    let home = measurable(home);
    configure(&home, auto());
    let (screen, mut rng, mut typist) = (start(&home, "claude"), rng(), Typist::default());
    talk(&home, &screen, "work", &typist.word());
    let (mut middle, total) = (None, amount(4, 200));
    let mut ways = Vec::new();
    for round in 0..total {
        // Bounded lists fill during the first switches, so a leak shows in the second half.
        if round == total / 2 {
            middle = Some(Footprint::at_rest(screen.pid()));
        }
        if ways.is_empty() {
            let claim = ["five_hour", "seven_day"][rng.usize(..2)];
            ways = vec![Way::Slash, Way::SlashInMidTurn, Way::FromOutside, Way::Limit(claim)];
            rng.shuffle(&mut ways);
        }
        let (way, from, to) = (ways.pop().unwrap(), ACCOUNTS[round % 2], ACCOUNTS[(round + 1) % 2]);
        let limit = if let Way::Limit(claim) = way { Some(claim) } else { None };
        let gate =
            (way != Way::Slash).then(|| begin_turn(&home, &screen, &typist.word(), from, limit));
        if matches!(way, Way::Slash | Way::SlashInMidTurn) {
            screen.type_line(&format!("/switch {to}"));
            // Claude takes an Enter that it reads together with more text for part of a paste.
            // On a busy machine it may queue the line as well.
            screen.wait_until("the line to leave the box", |view| {
                !view.shows("❯ /switch") || view.shows("Press up to edit queued")
            });
        }
        for _ in 0..gate.as_ref().map_or(0, |_| rng.usize(..3)) {
            screen.type_line(&typist.word());
            screen.wait_for("Press up to edit queued");
        }
        // After a plain `/switch` these keys race with the move.
        let draft = rng.bool().then(|| typist.word());
        if let Some(draft) = &draft {
            screen.send(draft);
            screen.wait_for(&format!("❯ {draft}"));
        }
        if way == Way::FromOutside {
            home.switchctl(["switch", to]).ok();
        }
        gate.iter().for_each(Gate::open);
        wait_on(&home, &screen, to);
        limit.inspect(|_| reset(&home, from));

        let entered = typist.0.iter().rfind(|word| Some(*word) != draft.as_ref());
        if let Some(entered) = entered {
            home.mock()
                .wait_for_request(|it| it.is_turn() && it.status == 200 && it.mentions(entered));
        }
        if let Some(draft) = &draft {
            screen.wait_for(&format!("❯ {draft}"));
            assert!(
                !home.mock().turns().pop().unwrap().mentions(draft),
                "{draft} was sent unasked"
            );
        }
        let last = typist.word();
        screen.send(format!(" {last}"));
        screen.wait_for(&last);
        screen.send(key::ENTER);
        let said = said_by_the_user(&wait_sent(&home, to, &last));
        let wrong: Vec<_> =
            typist.0.iter().filter(|word| said.matches(*word).count() != 1).collect();
        assert_eq!(wrong, [""; 0], "in round {round}, by {way:?}");
        assert!(!said.contains("/switch"));
        wait_idle(&home, &screen);
    }
    let middle = middle.unwrap();
    let last = middle.assert_regained(amount(SLACK_KB, 64));
    leave(&screen);
    assert_eq!(
        (home.transcripts(".claude").len(), launcher_files(&home), drafts(&home)),
        (1, vec![], vec![])
    );
    println!(
        "{total} switches of the real Claude Code, {} words: {middle} half way, {last} at the end",
        typist.0.len()
    );
}

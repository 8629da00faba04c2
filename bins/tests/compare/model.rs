//! The model of a script. What it says depends on the conversation that it is sent, so one that a
//! move has damaged goes another way.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use regex_lite::Regex;
use serde_json::Value;
use switch_testkit::{Gate, Home, Reply, Request};

use crate::case::When;
use crate::hosts::Host;
use crate::script::{Play, Script, Step};

/// What the model copies from its conversation into a call, and where it looks for the latest, in order.
const COPIED: [(&str, &str); 5] = [
    ("{command}", r"with ID: (\w+)"),
    ("{cron}", r"(?:job|task) ([0-9a-f]{8})"),
    ("{memory}", r"(/[\w./-]+/memory)/"),
    ("{plan}", r"plan file is now (/[\w./-]+\.md)"),
    ("{plan}", r"(/[\w./-]+/plans/[\w-]+\.md)"),
];

/// A play's name, and how many of its calls have been made.
pub(crate) type Position = (&'static str, usize);

pub(crate) struct Model {
    home: String,
    /// The plays whose cue it listens for.
    plays: Mutex<Vec<Play>>,
    /// The requests that it has answered. One that is in no play has no position.
    answered: Mutex<Vec<(Option<Position>, Request)>>,
    when: Option<When>,
    /// Holds the reply during which `/switch` is typed.
    pub(crate) switch: Gate,
    /// These hold the first reply of each errand that runs in the background.
    errands: Mutex<BTreeMap<&'static str, Gate>>,
}

impl Model {
    /// Has the mock of `home` act `script`, and hold or refuse the reply at which the move comes.
    pub(crate) fn install(
        home: &Home,
        script: &Script,
        host: Host,
        when: Option<When>,
    ) -> Arc<Self> {
        let (mut plays, mut errands) = (script.errands.clone(), BTreeMap::new());
        for step in script.steps_in(host) {
            match step {
                Step::Say(play) => plays.push(play),
                Step::Finish(name, _) if script.errands.iter().any(|it| it.name == name) => {
                    errands.insert(name, Gate::new());
                }
                _ => {}
            }
        }
        let model = Arc::new(Self {
            home: home.path().to_string(),
            plays: plays.into(),
            answered: Mutex::default(),
            when,
            switch: Gate::new(),
            errands: errands.into(),
        });
        let own = Arc::clone(&model);
        home.mock().script(move |request, account| {
            let found = own.find(request);
            let position = found.as_ref().map(|(play, calls)| (play.name, *calls));
            if request.account == "work"
                && position.is_some_and(|it| when == Some(When::LimitAt(it)))
            {
                account.reject("five_hour");
            }
            if account.usage.reject.is_some() {
                return None;
            }
            own.answered.lock().unwrap().push((position, request.clone()));
            found.map(|(play, calls)| own.reply(&play, calls, request))
        });
        model
    }

    /// Lets the errand `name` go on, if it is one, and listens for the cue of its `news`.
    pub(crate) fn release(&self, name: &str, news: &Play) {
        self.plays.lock().unwrap().push(news.clone());
        if let Some(gate) = self.errands.lock().unwrap().remove(name) {
            gate.open();
        }
    }

    pub(crate) fn release_all(&self) {
        std::mem::take(&mut *self.errands.lock().unwrap()).values().for_each(Gate::open);
    }

    pub(crate) fn answered(&self) -> Vec<(Option<Position>, Request)> {
        self.answered.lock().unwrap().clone()
    }

    pub(crate) fn has_reached(&self, position: Position) -> bool {
        self.answered.lock().unwrap().iter().any(|(it, _)| *it == Some(position))
    }

    /// Whether an agent is waiting for a reply that is held.
    pub(crate) fn holds_an_errand(&self) -> bool {
        let names: Vec<_> = self.errands.lock().unwrap().keys().copied().collect();
        names.into_iter().any(|name| self.has_reached((name, 0)))
    }

    /// The play whose cue came last, and how many calls have been made since.
    fn find(&self, request: &Request) -> Option<(Play, usize)> {
        let mut plays = self.plays.lock().unwrap().clone();
        // The news of an errand that has failed quotes its cue.
        if !request.headers.contains_key("x-claude-code-agent-id") {
            plays.retain(|play| !self.errands.lock().unwrap().contains_key(play.name));
        }
        let mut calls = 0;
        for message in request.body["messages"].as_array()?.iter().rev() {
            let content = &message["content"];
            let blocks = content.as_array().map_or(&[][..], Vec::as_slice);
            if message["role"] == "assistant" {
                calls += blocks.iter().filter(|block| block["type"] == "tool_use").count();
                continue;
            }
            let texts = blocks.iter().filter_map(|block| block["text"].as_str());
            for text in texts.chain(content.as_str()).rev() {
                // Claude escapes what it quotes in the news of a task.
                let text = text.replace("&lt;", "<").replace("&gt;", ">");
                if let Some(play) = plays.iter().rfind(|play| text.contains(&play.cue)) {
                    return Some((play.clone(), calls));
                }
            }
        }
        None
    }

    fn reply(&self, play: &Play, calls: usize, request: &Request) -> Reply {
        let reply = match play.calls.get(calls) {
            Some((tool, input)) => Reply::tool(tool, self.filled_in(input, request)),
            None => Reply::text(play.last_words()),
        };
        if self.when == Some(When::SwitchDuring((play.name, calls))) {
            return reply.held_by(&self.switch);
        }
        match self.errands.lock().unwrap().get(play.name) {
            Some(gate) => reply.held_by(gate),
            None => reply,
        }
    }

    fn filled_in(&self, input: &Value, request: &Request) -> Value {
        let mut text = input.to_string().replace("{home}", &self.home);
        for (name, pattern) in COPIED {
            if !text.contains(name) {
                continue;
            }
            let sent = format!("{}{}", request.body["system"], request.body["messages"]);
            if let Some(found) = Regex::new(pattern).unwrap().captures_iter(&sent).last() {
                text = text.replace(name, &found[1]);
            }
        }
        serde_json::from_str(&text).unwrap()
    }
}

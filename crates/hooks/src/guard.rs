//! `cc-guard`: tells the launcher what Claude is doing, answers `/switch`, and warns near a limit.

use std::io::{Read, Write};
use std::process::{Command, Output, Stdio};

use jiff::Timestamp;
use switch_claude::claude_mod::{RELAY, SLASH, STATUSLINE};
use switch_claude::hook::{Answer, Input, Kind};
use switch_claude::settings::BRIEF_PART;
use switch_protocol::job::with_own_launcher;
use switch_protocol::{
    Connection, Origin, Refusal, Reply, Request, SlashLine, SlashOutcome, launcher_pid,
};
use switch_registry::StateDir;
use switch_select::inherited;
use switch_types::{Env, describe, vars};

use crate::hold::Hold;
use crate::{statusline, warning};

/// More input than this is not read. A batch of tool results can be large; a prompt cannot.
const LONGEST_INPUT: u64 = 64 << 20;

/// More of a prompt than this does not fit in a request to the launcher.
const LONGEST_PROMPT: usize = 512 << 10;

const NO_LAUNCHER: &str = "this Claude was not started by switchctl's launcher, so it cannot be moved\n\
    hint: leave it, open a new shell, and run `claude --continue`; if that is not enough, `switchctl doctor` says why";

/// Does what Claude or the mod has started `cc-guard` for.
pub fn run(
    env: &Env,
    args: &[String],
    input: impl Read + Send + 'static,
    mut output: impl Write + Send + 'static,
) {
    match args {
        [flag] if flag == RELAY => drop(relay(env, input, output)),
        [flag] if flag == STATUSLINE => drop(statusline::run_again(env, output)),
        [flag, words] if flag == SLASH => {
            // Claude shows a mod's lines as plain text.
            let env = &env.clone().with(vars::NO_COLOR, "1");
            let text = match StateDir::locate(env) {
                Ok(state) => Guard { env, state, connection: None }.slash(words),
                Err(error) => describe(&error),
            };
            let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
        }
        _ => answer_hook(env, args, input, output),
    }
}

/// The mod starts its programs without the variables that say which Claude they belong to.
fn relay(
    env: &Env,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Option<()> {
    let origin = Origin { claude_pid: switch_process::parent()?, attended: true };
    let state = StateDir::locate(env).ok()?;
    let env = &with_own_launcher(&state, env, Some(origin.claude_pid));
    switch_protocol::relay(&state, launcher_pid(env)?, origin, input, output).ok()
}

/// Answers one hook. Nothing here fails: a hook that cannot do its job says nothing, except to
/// `/switch`, which must never reach the model.
fn answer_hook(env: &Env, args: &[String], input: impl Read, mut output: impl Write) {
    let mut json = Vec::with_capacity(4096);
    let _ = input.take(LONGEST_INPUT).read_to_end(&mut json);
    let Ok(input) = serde_json::from_slice::<Input>(&json) else { return };
    let state = match StateDir::locate(env) {
        Ok(state) => state,
        Err(error) if input.switch_line().is_some() => {
            return say(&mut output, &Answer::Block(describe(&error)));
        }
        Err(_) => return,
    };
    let env = &with_own_launcher(&state, env, Origin::of(env).map(|it| it.claude_pid));
    let mut guard = Guard { env, state, connection: None };
    let answer = match args {
        [flag, part] if flag == BRIEF_PART => {
            part.parse().ok().and_then(|part| guard.brief_part(part))
        }
        _ if input.kind == Kind::UserPromptSubmit && input.agent_id.is_none() => {
            guard.prompt(input)
        }
        _ if let Some(held) =
            (Hold { state: &guard.state, env, input: &input }).of_other_hook() =>
        {
            say(&mut output, &held);
            #[cfg(unix)]
            if let Answer::Pause(why) = &held {
                crate::script::fail(&guard.state, env, why);
            }
            return;
        }
        _ => guard.tell(input, false),
    };
    if let Some(answer) = &answer {
        say(&mut output, answer);
    }
    // The launcher ends Claude when this closes, which should be no sooner than we exit.
    std::mem::forget(guard.connection);
}

fn say(output: &mut impl Write, answer: &Answer) {
    let _ = output
        .write_all(format!("{}\n", answer.to_json()).as_bytes())
        .and_then(|()| output.flush());
}

struct Guard<'a> {
    env: &'a Env,
    state: StateDir,
    connection: Option<Connection>,
}

impl Guard<'_> {
    /// The launcher's reply, or why there is none.
    fn ask(&mut self, request: impl FnOnce(Origin) -> Request) -> Result<Reply, String> {
        let (pid, origin) = launcher_pid(self.env).zip(Origin::of(self.env)).ok_or(NO_LAUNCHER)?;
        let connection = switch_protocol::ask(&self.state, pid, &request(origin))
            .map_err(|error| describe(&error))?;
        Ok(self.connection.insert(connection).reply.clone())
    }

    fn tell(&mut self, mut input: Input, blocked: bool) -> Option<Answer> {
        if let Some(prompt) = &mut input.prompt {
            prompt.truncate(prompt.floor_char_boundary(LONGEST_PROMPT));
        }
        answer_in(self.ask(|origin| Request::Hook { origin, input: Box::new(input), blocked }))
    }

    fn brief_part(&mut self, part: usize) -> Option<Answer> {
        answer_in(self.ask(|origin| Request::BriefPart { origin, part }))
    }

    fn prompt(&mut self, input: Input) -> Option<Answer> {
        if let Some(words) = input.switch_line().map(str::to_owned) {
            self.tell(input, true);
            let text = self.slash(&words);
            return Some(Answer::Block(if text.is_empty() { "done".to_owned() } else { text }));
        }
        let registry = self.state.readable_registry();
        let account = registry.at(&inherited::config_dir(self.env), self.state.home());
        // In print mode nobody is there to read a warning.
        let attended = Origin::of(self.env).is_none_or(|origin| origin.attended);
        let held = Hold { state: &self.state, env: self.env, input: &input }.of_prompt(&registry);
        let conversation = input.session_id.clone();
        let launchers = self.tell(input, held.is_some());
        if let Some(answer) = held.map(Answer::Block).or(launchers) {
            return Some(answer);
        }
        let (account, now) = (account.filter(|_| attended)?, Timestamp::now());
        let text = warning::due(&self.state, self.env, &registry, account, &conversation, now)?;
        // Claude puts the hook's name in front of whatever a hook shows.
        match self.ask(|origin| Request::Show { origin, text: text.clone() }) {
            Ok(Reply::Accepted(_)) => None,
            _ => Some(Answer::Show(text)),
        }
    }

    /// What to show in answer to `/switch WORDS`.
    fn slash(&mut self, words: &str) -> String {
        let registry = self.state.readable_registry();
        let line = SlashLine::read(words, &registry).ok();
        let outcome = match line.and_then(|line| line.plain_switch(&registry)) {
            Some(switch) => SlashOutcome { text: String::new(), switch: Some(switch) },
            None => self.run_switchctl(words).unwrap_or_else(|cause| SlashOutcome {
                text: format!(
                    "switchctl did not answer: {cause}\nhint: run `switchctl doctor` in a shell"
                ),
                switch: None,
            }),
        };
        let moved = outcome.switch.map(|switch| {
            match self.ask(|origin| Request::Switch { origin: Some(origin), switch }) {
                Ok(Reply::Accepted(text) | Reply::Refused(text)) | Err(text) => text,
                Ok(Reply::NeedsYes(it)) => switch_protocol::words::refusal(&Refusal::NeedsYes(it)),
                Ok(_) => "the launcher is closing".to_owned(),
            }
        });
        let lines = [outcome.text.trim_end(), moved.as_deref().unwrap_or_default()];
        lines.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn run_switchctl(&self, words: &str) -> std::io::Result<SlashOutcome> {
        Ok(serde_json::from_slice(&self.switchctl(&["slash", "--", words])?.stdout)?)
    }

    /// Runs the `switchctl` beside us.
    fn switchctl(&self, args: &[&str]) -> std::io::Result<Output> {
        let program = std::env::current_exe()?
            .with_file_name(format!("switchctl{}", std::env::consts::EXE_SUFFIX));
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.env.iter());
        command.stdin(Stdio::null()).stderr(Stdio::null()).output()
    }
}

fn answer_in(reply: Result<Reply, String>) -> Option<Answer> {
    match reply {
        Ok(Reply::Answer(answer)) => Some(answer),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn every_switch_line_is_blocked_even_with_nothing_to_answer_it(words in ".*") {
            let input = serde_json::json!({"hook_event_name": "UserPromptSubmit", "prompt": format!("/switch {words}")});
            let mut output = Vec::new();
            answer_hook(&Env::default(), &[], input.to_string().as_bytes(), &mut output);
            assert_eq!(serde_json::from_slice::<serde_json::Value>(&output).unwrap()["decision"], "block");
        }
    }
}

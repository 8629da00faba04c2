//! Settings, and the hooks and statusline that they name.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use switch_testkit::fake::{HookRun, Record, now, read_json};

use crate::args::Args;
use crate::session::Session;

/// The user's, the project's and the command line's settings. Later ones win.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    layers: Vec<Value>,
    skill_roots: Vec<PathBuf>,
}

/// What the hooks of one event asked for.
#[derive(Debug, Default)]
pub(crate) struct Verdict {
    /// Why the turn must not go on.
    pub(crate) stop: Option<String>,
    pub(crate) messages: Vec<String>,
    pub(crate) context: Vec<String>,
}

impl Settings {
    pub(crate) fn load(config: &Path, cwd: &str, args: &Args) -> io::Result<Self> {
        let project = Path::new(cwd).join(".claude");
        let mut layers = vec![read_json(&config.join("settings.json"))];
        if project != config {
            layers.push(read_json(&project.join("settings.json")));
        }
        layers.push(read_json(&project.join("settings.local.json")));
        match args.value(&["--settings"]) {
            Some(json) if json.starts_with('{') => layers.push(serde_json::from_str(json)?),
            Some(path) => layers.push(serde_json::from_str(&fs_err::read_to_string(path)?)?),
            None => {}
        }
        let mut skill_roots = vec![config.to_owned(), project];
        skill_roots.extend(args.values(&["--plugin-dir"]).into_iter().map(PathBuf::from));
        Ok(Self { layers, skill_roots })
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.layers.iter().rev().find_map(|layer| layer.get(key))
    }

    fn disabled(&self) -> bool {
        self.get("disableAllHooks").is_some_and(|value| value == true)
    }

    pub(crate) fn has_skill(&self, name: &str) -> bool {
        self.skill_roots.iter().any(|root| root.join("skills").join(name).join("SKILL.md").exists())
    }

    /// Runs each hook of `event` whose matcher takes `subject`. Equal hooks run once.
    pub(crate) fn fire(
        &self,
        session: &Session,
        event: &str,
        subject: &str,
        input: &Value,
    ) -> Verdict {
        let items = |list| Value::as_array(list).into_iter().flatten();
        let groups = self.layers.iter().flat_map(|layer| items(&layer["hooks"][event]));
        let matching = groups.filter(|group| match group["matcher"].as_str() {
            None | Some("" | "*" | ".*") => true,
            Some(matcher) => subject.is_empty() || matcher.split('|').any(|one| one == subject),
        });
        let mut verdict = Verdict::default();
        let mut seen = Vec::new();
        for hook in matching.flat_map(|group| items(&group["hooks"])).filter(|_| !self.disabled()) {
            if !seen.contains(&hook) {
                seen.push(hook);
                verdict.add(event, run(self, session, event, hook, input));
            }
        }
        verdict
    }

    pub(crate) fn statusline(&self, session: &Session, input: &Value) -> Option<String> {
        let entry = self.get("statusLine").filter(|_| !self.disabled())?;
        run(self, session, "statusLine", entry, input).ok().map(|(run, _)| run.stdout)
    }
}

impl Verdict {
    fn add(&mut self, event: &str, result: io::Result<(HookRun, String)>) {
        let run = match result {
            Ok((run, _)) if run.code == Some(0) => run,
            Ok((run, stderr)) if run.code == Some(2) => return self.stop = Some(stderr),
            Ok((_, stderr)) => return self.messages.push(format!("{event} hook error: {stderr}")),
            Err(error) => return self.messages.push(format!("{event} hook error: {error}")),
        };
        let Ok(answer) = serde_json::from_str::<Value>(&run.stdout) else {
            return self.context.extend(Some(run.stdout).filter(|text| !text.is_empty()));
        };
        let text = |value: &Value| value.as_str().map(str::to_owned);
        self.messages.extend(text(&answer["systemMessage"]));
        self.context.extend(text(&answer["hookSpecificOutput"]["additionalContext"]));
        if answer["decision"] == "block" {
            self.stop = Some(text(&answer["reason"]).unwrap_or_default());
        } else if answer["continue"] == false {
            self.stop = Some(text(&answer["stopReason"]).unwrap_or_default());
        }
    }
}

/// `line` as Claude would run it: on Windows without Git Bash, which only `cmd` can stand in for
/// under wine.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/d /s /c \"{line}\""));
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

/// Returns the run and its stderr.
fn run(
    settings: &Settings,
    session: &Session,
    event: &str,
    entry: &Value,
    input: &Value,
) -> io::Result<(HookRun, String)> {
    let program = entry["command"].as_str().unwrap_or_default();
    let mut command = match entry["args"].as_array() {
        Some(args) => {
            let mut command = Command::new(program);
            command.args(args.iter().filter_map(Value::as_str));
            command
        }
        None => shell(program),
    };
    let given = settings.layers.iter().filter_map(|layer| layer["env"].as_object()).flatten();
    command.envs(given.filter_map(|(name, value)| Some((name, value.as_str()?))));
    command.envs(session.variables());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let began = now();
    let mut child = command.spawn()?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A hook need not read its input.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(format!("{input}\n").as_bytes())));
        child.wait_with_output()
    })?;
    let run = HookRun {
        event: event.into(),
        input: input.clone(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        code: output.status.code(),
        began,
        ended: now(),
    };
    crate::log(&Record::Hook(run.clone()));
    Ok((run, String::from_utf8_lossy(&output.stderr).into()))
}

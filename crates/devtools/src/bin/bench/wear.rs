//! What months of use leave in a home. Each amount is multiplied by `times`.

use serde_json::{Map, Value, json};
use switch_devtools::history::{BRIEF, Writer};
use switch_registry::journal::Event;
use switch_registry::{Env, StateDir};
use switch_testkit::Home;

use crate::Result;

/// Gives `~/.claude` its configuration, before other accounts come to share that.
pub(crate) fn configure(home: &Home, times: usize) {
    for number in 0..20 * times {
        let text = format!("---\nname: s{number}\n---\n{}", "Read the notes first.\n".repeat(100));
        home.write(format!(".claude/skills/s{number}/SKILL.md"), &text);
        home.write(format!(".claude/commands/c{number}.md"), &text);
    }
    let rules = Vec::from_iter((0..50 * times).map(|number| format!("Bash(tool{number}:*)")));
    home.write(".claude/settings.json", format!("{:#}", json!({"permissions": {"allow": rules}})));
    home.edit_state(".claude", |state| {
        let server = |number| (format!("m{number}"), json!({"command": "true"}));
        state["mcpServers"] = Value::Object(Map::from_iter((0..3 * times).map(server)));
        for number in 0..100 * times {
            state["projects"][home.join(format!("src/p{number}")).as_str()] = json!({
                "hasTrustDialogAccepted": true, "allowedTools": [], "lastCost": 1.25,
                "exampleFiles": vec!["src/some/file.rs"; 40],
            });
        }
    });
}

/// Adds conversations, switchctl's own records of them, and background sessions that have ended.
pub(crate) fn add_history(home: &Home, times: usize) -> Result {
    let mut writer = Writer::new(&BRIEF);
    writer.fill(&home.join(".claude/projects"), 50_000_000 * times as u64)?;
    let state = StateDir::locate(&home.vars().iter().collect::<Env>())?;
    let (registry, now) = (state.registry()?, jiff::Timestamp::now());
    let mut accounts = registry.accounts().iter().cycle();
    for project in home.join(".claude/projects").read_dir_utf8()? {
        for (file, account) in project?.path().read_dir_utf8()?.flatten().zip(&mut accounts) {
            let Some(id) = file.file_name().strip_suffix(".jsonl") else { continue };
            home.write(format!(".claude-switch/conversations/{id}"), account.id.as_str());
            let at = now - jiff::SignedDuration::from_hours(31 * 24);
            let account = account.id.clone();
            state.note(at, id, Event::On { account, before: None, overridden: false });
            state.log(now, "a0: auto: stay, with no threshold reached: a0 is at session 10%");
        }
    }
    for (number, account) in (0..40 * times).zip(registry.accounts().iter().cycle()) {
        let id = format!("{number:08x}");
        let job = json!({"name": format!("job {number}"), "state": "done", "sessionId": id});
        let record = account.config_dir.path(home.path()).join("jobs").join(id).join("state.json");
        home.write(record, job.to_string());
    }
    // Or the first commands would wait for all of that to be written out.
    home.command("sync").args(["--file-system", "."]).run().ok();
    Ok(())
}

//! A home with the Python `/switch` skill in it. The fault tests use it too.

use serde_json::{Value, json};
use switch_testkit::{Home, epoch, home};

use crate::{BEGIN, REGISTRY, SETTINGS};

pub(crate) const SCRIPT: &str = ".claude-switch/claude_switch.py";

pub(crate) fn own_statusline() -> Value {
    json!({"type": "command", "command": "echo mine", "padding": 2})
}

/// A home as the skill leaves it: two accounts that share, one with a name that we reserve.
pub(crate) fn installed() -> Home {
    let home = home!();
    let script = home.write(SCRIPT, "raise SystemExit('the old script ran')\n");
    let command = |role| json!({"type": "command", "command": format!("python3 {script} --claude-switch {role}")});
    let hooks = json!([{"hooks": [command("hook"), {"type": "command", "command": "mine"}]}]);
    let hooks = json!({"UserPromptSubmit": hooks, "Stop": [{"hooks": [command("hook")]}]});
    home.write(
        SETTINGS,
        format!("{:#}\n", json!({"statusLine": command("statusline"), "hooks": hooks})),
    );
    home.write("clone/SKILL.md", "Run claude_switch.py");
    home.symlink(home.join("clone"), ".claude/skills/switch");
    for item in ["settings.json", "skills"] {
        home.symlink(home.join(".claude").join(item), format!(".claude-auto/{item}"));
    }
    let block = format!(
        "{BEGIN}\nclaude-work() {{ python3 {script} run work \"$@\"; }}\n# <<< claude-switch <<<"
    );
    home.write("rc/zsh", format!("before\n{block}\nafter\n"));
    let registry = json!({
        "accounts": [
            {"name": "work", "dir": home.join(".claude"), "colour": "green", "theme": null, "last_used": null},
            {"name": "auto", "dir": home.join(".claude-auto"), "colour": "red", "theme": "light",
             "last_used": "2026-10-17T09:12:00.123456Z"},
        ],
        "profiles": {"zsh": home.join("rc/zsh")},
        "settings": {home.join(SETTINGS): {"statusline_original": own_statusline()}},
    });
    home.write(REGISTRY, registry.to_string());
    let usage = json!({"five_hour": {"pct": 42, "resets_at": epoch() + 3600}, "seven_day": {"pct": 7.5, "resets_at": null}, "seen": epoch() as f64 - 60.5});
    home.write(".claude-switch/usage/auto.json", usage.to_string());
    home.write(".claude-switch/usage/auto.warned.json", "{}");
    home
}

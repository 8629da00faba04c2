//! The few keys that an account's `.claude.json` is given, since that file cannot be linked.

use serde_json::{Map, Value, json};
use switch_claude::state_file::{PROJECT_ANSWERS, StateFile};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};
use switch_types::text::count;

use super::source;

/// Skips Claude's onboarding on `account`, and repeats there what the user has told the account
/// that it shares from.
pub(crate) fn copy_answers(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let home = builder.state().home().to_owned();
    let mut additions = json!({"hasCompletedOnboarding": true});
    if let Some((from, level)) = source(builder, account) {
        match answers(&StateFile::of(&from.config_dir, &home), level) {
            Ok(answers) => answers.into_iter().for_each(|(key, value)| additions[key] = value),
            Err(error) => {
                builder.warn(format!("no MCP server or trusted folder is copied: {error}"))
            }
        }
    }

    let file = StateFile::of(&account.config_dir, &home);
    let path = file.path().to_owned();
    let lacks = file.lacks(&additions).map_err(|error| {
        let cause = match error {
            switch_claude::Error::Invalid { cause, .. } => cause,
            error => error.to_string(),
        };
        PlanError::unusable(&path, cause, "fix the file, then run the command again")
    })?;
    if lacks {
        let verb = if path.exists() { "edit" } else { "create" };
        let detail = format!("({})", summary(&additions));
        builder.run(verb, &path, detail, move || {
            file.add(&additions).map(drop).map_err(std::io::Error::other)
        });
    }
    Ok(())
}

fn answers(
    file: &StateFile,
    level: ShareLevel,
) -> Result<Map<String, Value>, switch_claude::Error> {
    let keys: &[&str] = match level {
        ShareLevel::All => &["hasSeenAutoDefaultNudge", "mcpServers", "projects"],
        ShareLevel::Config => &["hasSeenAutoDefaultNudge"],
        _ => &[],
    };
    let mut found = Map::new();
    for &key in keys {
        found.extend(file.get(&[key])?.map(|value| (key.to_owned(), value)));
    }
    found.retain(|key, value| key != "projects" || value.is_object());
    if let Some(Value::Object(projects)) = found.get_mut("projects") {
        projects.retain(|_, project| {
            project.as_object_mut().is_some_and(|project| {
                project.retain(|key, value| {
                    let blank = [json!(false), json!([]), json!({})].contains(value);
                    !blank && PROJECT_ANSWERS.contains(&key.as_str())
                });
                !project.is_empty()
            })
        });
    }
    Ok(found)
}

fn summary(additions: &Value) -> String {
    let members = |key: &str| additions[key].as_object().into_iter().flat_map(Map::values);
    let trusted = members("projects").filter(|it| it["hasTrustDialogAccepted"] == true).count();
    let copied = [(members("mcpServers").count(), "MCP server"), (trusted, "trusted folder")];
    let copied = copied.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n, noun));
    ["onboarding skipped".to_owned()].into_iter().chain(copied).collect::<Vec<_>>().join(", ")
}

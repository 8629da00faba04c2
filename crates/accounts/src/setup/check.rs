//! What is missing from an installation.

use std::fmt;

use camino::Utf8PathBuf;
use switch_registry::{Registry, StateDir};
use switch_types::text::printable;

use super::record::Record;
use super::{profiles, programs};
use crate::entries;
use crate::plan::{Draft, PlanError};

/// Something that setup installs and that is not in place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Missing {
    /// Whether [`repair`](super::repair) mends it. If not, `mend` says what does.
    pub repairable: bool,
    /// What the user can do about it.
    pub mend: String,
    problem: String,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.problem))
    }
}

/// Everything that setup would put back. This changes nothing.
pub fn missing(state: &StateDir, registry: &Registry) -> Vec<Missing> {
    let draft = || {
        let mut draft = Draft::new(state, true)?;
        *draft.registry_mut() = registry.clone();
        Ok::<_, PlanError>(draft)
    };
    let record = match draft().and_then(|draft| Record::of(&draft)) {
        Ok(Some(record)) => record,
        Ok(None) => return vec![unrepairable("setup has not run", "run `switchctl setup`")],
        Err(error) => return vec![refusal(&error)],
    };
    // Each part is planned alone, so that one that is refused hides no other.
    let mut found = Vec::new();
    let mut check = |part: &dyn Fn(&mut Draft) -> Result<(), PlanError>,
                     name: &dyn Fn(Utf8PathBuf) -> Option<String>| {
        match draft().and_then(|mut draft| part(&mut draft).map(|()| draft)) {
            Ok(draft) => {
                found.extend(draft.changes().filter_map(|it| name(it.path)).map(repairable))
            }
            Err(error) => found.push(refusal(&error)),
        }
    };
    check(&profiles::write_shell_files, &|path| Some(format!("{path} is missing or out of date")));
    check(&entries::sync_commands, &|path| {
        Some(format!("the command {path} is missing or out of date"))
    });
    for profile in super::with_blocks(&record) {
        let problem = format!("the block in {} is missing or out of date", profile.path);
        check(&|draft| profiles::add_block(draft, &profile), &|_| Some(problem.clone()));
    }
    for account in registry.accounts() {
        let settings = account.config_dir.path(state.home()).join("settings.json");
        check(&|draft| entries::install(draft, account), &|path| {
            if path.ends_with(switch_claude::entries::SKILL_PATH) {
                return Some(format!("the skill {path} is missing or out of date"));
            }
            let lacking = entries::lacking(&settings).unwrap_or_default().join(" and ");
            let is_settings = switch_files::resolve(&settings).is_ok_and(|real| real == path);
            is_settings.then(|| match lacking.as_str() {
                "" => format!("our entries in {path} are out of date"),
                lacking => format!("{path} lacks our {lacking}"),
            })
        });
    }
    let absent =
        programs::PROGRAMS.iter().map(|name| state.binary(name)).filter(|it| !it.is_file());
    found.extend(absent.map(|path| repairable(format!("the program {path} is missing"))));

    let mut seen = std::collections::HashSet::new();
    found.retain(|it| seen.insert(it.problem.clone()));
    found
}

fn repairable(problem: String) -> Missing {
    Missing { repairable: true, mend: "run `switchctl doctor --fix`".to_owned(), problem }
}

fn unrepairable(problem: impl ToString, mend: impl ToString) -> Missing {
    Missing { repairable: false, mend: mend.to_string(), problem: problem.to_string() }
}

fn refusal(error: &PlanError) -> Missing {
    unrepairable(error, switch_types::Hint::hint(error).unwrap_or_default())
}

//! A plan's many paths in a few lines.

use camino::Utf8Path;
use switch_accounts::plan::Change;
use switch_claude::entries::SKILL_DIR;
use switch_types::text::{count, printable, short_path};

/// Changes that are said in one line.
#[derive(PartialEq, Eq)]
enum Group<'a> {
    /// All in our own dir.
    State,
    /// All in this folder of the `/switch` skill.
    Skill(&'a Utf8Path),
    /// The links in this dir.
    Links(&'a Utf8Path),
    /// The paths to which this is done.
    Verb(&'a str),
    Alone(&'a Change),
}

/// A line for each group of `changes`. It is made from them alone, and so hides nothing but detail.
pub(crate) fn summary(changes: &[Change], home: &Utf8Path, state: &Utf8Path) -> Vec<String> {
    let short = |path: &Utf8Path| short_path(path, home);
    // A new dir goes without saying if something is put in it, or a link is made to it.
    let is_implied = |dir: &Change| {
        let needs = |it: &Change| {
            it.path != dir.path && it.path.starts_with(&dir.path)
                || it.detail == format!("-> {}", dir.path)
        };
        dir.verb == "create" && changes.iter().any(needs)
    };
    let mut groups: Vec<(Group<'_>, Vec<&Change>)> = Vec::new();
    for change in changes.iter().filter(|it| !is_implied(it)) {
        let group = group_of(change, state);
        match groups.iter_mut().find(|(known, _)| *known == group) {
            Some((_, members)) => members.push(change),
            None => groups.push((group, vec![change])),
        }
    }
    let line = |(group, members): &(Group<'_>, Vec<&Change>)| match group {
        Group::State if adds_nothing(members) => {
            format!("remove its own files from {}", short(state))
        }
        Group::State => format!("write its own files in {}", short(state)),
        Group::Skill(dir) if adds_nothing(members) => format!("take /switch out of {}", short(dir)),
        Group::Skill(dir) => format!("put /switch in {}", short(dir)),
        Group::Links(dir) => format!("make {} in {}", count(members.len(), "link"), short(dir)),
        Group::Verb(verb) => {
            format!(
                "{verb} {}",
                Vec::from_iter(members.iter().map(|it| short(&it.path))).join(", ")
            )
        }
        Group::Alone(it) => format!("{} {} {}", it.verb, short(&it.path), printable(&it.detail)),
    };
    groups.iter().map(line).collect()
}

fn group_of<'a>(change: &'a Change, state: &Utf8Path) -> Group<'a> {
    let Change { verb, path, detail, .. } = change;
    let skill = path.ancestors().find(|it| it.ends_with(SKILL_DIR));
    match (*verb, skill, path.parent()) {
        // These may start in our dir, but they change an editor or hold something of the user's.
        ("add" | "move", ..) => Group::Alone(change),
        _ if path.starts_with(state) => Group::State,
        ("create" | "edit" | "remove", Some(dir), _) => Group::Skill(dir),
        ("link", _, Some(dir)) => Group::Links(dir),
        _ if detail.is_empty() => Group::Verb(verb),
        _ => Group::Alone(change),
    }
}

/// The registry is updated either way.
fn adds_nothing(changes: &[&Change]) -> bool {
    let removes = |it: &&Change| matches!(it.verb, "remove" | "unlink" | "delete");
    changes.iter().any(removes) && changes.iter().all(|it| removes(it) || it.verb == "update")
}

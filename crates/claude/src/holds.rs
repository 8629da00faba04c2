//! Each kind of thing that Claude can hold, and what a move does with it.
//!
//! The table is in `holds/table.rs`. A lookup gives `Unknown` for a name that it lacks, and such a
//! thing is waited for or named. Tests take the names from Claude Code, and fail on one that is new.

mod copy;
mod left;
mod table;

pub(crate) use copy::copy_folder;
pub use copy::{Stale, copy_folders};
pub use left::LeftBehind;
pub use table::OPTIONS;
pub(crate) use table::TAKE_PATHS;

/// What a move does with a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The next Claude has it too.
    Carried,
    /// The move waits until it is over.
    Awaited,
    /// It stays behind or ends, and the user is told.
    Named,
    /// The conversation does not depend on it.
    Ignorable,
}

/// What a call of a tool leaves. A move waits for any call that is running, except for `Delegating`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// Only its result, and files.
    Passing,
    /// A state or a task that goes along.
    Lasting,
    /// The call may last until its subagents have finished, so it is ended and they are resumed.
    Delegating,
    /// Something that belongs to the login, or to the one process.
    Staying,
    /// Whatever an MCP server remembers, which the next Claude starts again.
    Mcp,
    /// The table lacks it.
    Unknown,
}

/// A kind of background task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A subagent, which a message resumes.
    Subagent,
    /// A shell command or a monitor, which a keeper can hold.
    Command,
    /// A script that runs agents.
    Workflow,
    /// An agent that stays, and waits for messages.
    Teammate,
    /// It follows something on a server. A move waits for it if it can.
    Remote,
    /// Claude's own upkeep, which it begins again by itself.
    Chore,
    /// The table lacks it. It is treated as a command that cannot be kept.
    Unknown,
}

/// What a client's control request sets up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Nothing: it asks, or does something once. A move waits for its answer.
    Passing,
    /// Something that is on disk, or that the next Claude is started with.
    Saved,
    /// Something that is set again, and that undoes the last request of that name and MCP server.
    Replacing,
    /// Something that is set again, after the requests before it.
    Adding,
    /// Something that must not reach another login.
    Ending,
    /// The table lacks it. It is sent again, and the move fails if Claude refuses it.
    Unknown,
}

/// What becomes of an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// It is given again.
    Again,
    /// It chose or began the conversation, which a resume has no need of.
    Once,
    /// It does nothing in a terminal, and is given again over pipes.
    Piped,
    /// With it there is no conversation in this terminal that our hooks can follow.
    HandOver,
}

/// How many values an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// None.
    Flag,
    /// The next word.
    One,
    /// The next word, unless that is an option.
    Optional,
    /// The next word, and all after it up to an option.
    Many,
}

/// One of Claude's options.
#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    /// Its spellings, the main one first.
    pub names: &'static [&'static str],
    /// How many values it takes.
    pub arity: Arity,
    /// What becomes of it.
    pub given: Given,
}

/// A folder at the top of a config dir, with an entry for each conversation or process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folder {
    /// The next Claude opens the same file, by its id or its path.
    InPlace,
    /// The conversation's entry is named by its id, and is copied unless the accounts share it.
    ById,
    /// The transcript names the conversation's entry, which is copied.
    ByName,
    /// Claude makes it anew, or never reads it again.
    Scratch,
    /// The table lacks it.
    Unknown,
}

/// The rule for `name` in one part of the table. A row that ends in `*` is for names that begin so.
fn look_up<Rule: Copy>(part: &[(Rule, &[&str])], name: &str) -> Option<Rule> {
    let is_for =
        |row: &&str| *row == name || row.strip_suffix('*').is_some_and(|it| name.starts_with(it));
    part.iter().find(|(_, rows)| rows.iter().any(is_for)).map(|(rule, _)| *rule)
}

impl Tool {
    /// The rule for the tool `name`.
    pub fn of(name: &str) -> Self {
        look_up(table::TOOLS, name).unwrap_or(Self::Unknown)
    }

    fn fate(self) -> Fate {
        match self {
            Self::Passing => Fate::Awaited,
            Self::Lasting | Self::Delegating => Fate::Carried,
            Self::Staying | Self::Mcp | Self::Unknown => Fate::Named,
        }
    }
}

impl Task {
    /// The rule for a task, by its type in the stream or its label in a hook's input.
    pub fn of(name: &str) -> Self {
        let label = table::TASK_LABELS.iter().find(|(label, _)| *label == name);
        look_up(table::TASKS, label.map_or(name, |(_, kind)| kind)).unwrap_or(Self::Unknown)
    }

    fn fate(self) -> Fate {
        match self {
            Self::Subagent | Self::Command | Self::Workflow => Fate::Carried,
            Self::Teammate | Self::Remote | Self::Unknown => Fate::Named,
            Self::Chore => Fate::Ignorable,
        }
    }
}

impl Request {
    /// The rule for the request whose subtype is `name`.
    pub fn of(name: &str) -> Self {
        look_up(table::REQUESTS, name).unwrap_or(Self::Unknown)
    }

    fn fate(self) -> Fate {
        match self {
            Self::Passing => Fate::Awaited,
            Self::Saved | Self::Replacing | Self::Adding | Self::Unknown => Fate::Carried,
            Self::Ending => Fate::Named,
        }
    }
}

impl Given {
    fn fate(self) -> Fate {
        match self {
            Self::Again | Self::Piped => Fate::Carried,
            Self::Once | Self::HandOver => Fate::Ignorable,
        }
    }
}

impl Spec {
    /// The option that has this spelling.
    pub fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|spec| spec.names.contains(&name))
    }
}

impl Folder {
    /// The rule for the folder `name`.
    pub fn of(name: &str) -> Self {
        look_up(table::FOLDERS, name).unwrap_or(Self::Unknown)
    }

    /// The folders that have this rule.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        table::FOLDERS.iter().filter(move |(rule, _)| *rule == self).flat_map(|it| it.1).copied()
    }

    fn fate(self) -> Fate {
        match self {
            Self::InPlace | Self::ById | Self::ByName => Fate::Carried,
            Self::Scratch => Fate::Ignorable,
            Self::Unknown => Fate::Named,
        }
    }
}

/// The parts of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each has a type of its own above")]
pub enum Part {
    Tool,
    Task,
    Request,
    Option,
    Folder,
}

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// What kind of thing it is for.
    pub part: Part,
    /// Claude's name for the thing, or how such names begin and a `*`.
    pub name: &'static str,
    /// What a move does with it.
    pub fate: Fate,
}

/// The whole table.
pub fn rows() -> Vec<Row> {
    fn of<Rule: Copy>(
        part: Part,
        groups: &'static [(Rule, &'static [&'static str])],
        fate: fn(Rule) -> Fate,
    ) -> impl Iterator<Item = Row> {
        groups.iter().flat_map(move |&(rule, names)| {
            names.iter().map(move |name| Row { part, name, fate: fate(rule) })
        })
    }
    let option = |it: &Spec| Row { part: Part::Option, name: it.names[0], fate: it.given.fate() };
    of(Part::Tool, table::TOOLS, Tool::fate)
        .chain(of(Part::Task, table::TASKS, Task::fate))
        .chain(of(Part::Request, table::REQUESTS, Request::fate))
        .chain(OPTIONS.iter().map(option))
        .chain(of(Part::Folder, table::FOLDERS, Folder::fate))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_name_has_two_rows() {
        let mut seen = BTreeSet::new();
        for row in rows() {
            assert!(seen.insert((row.part, row.name)), "{row:?}");
        }
    }

    #[test]
    fn a_task_is_found_by_its_type_and_by_its_label() {
        assert_eq!(["local_agent", "subagent"].map(Task::of), [Task::Subagent; 2]);
        assert_eq!(["remote_agent", "cloud session"].map(Task::of), [Task::Remote; 2]);
        assert_eq!(Task::of("novel_agent"), Task::Unknown);
    }
}

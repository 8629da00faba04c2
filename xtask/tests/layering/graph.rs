//! Who uses whom.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Default)]
pub(crate) struct Graph(pub(crate) BTreeMap<String, BTreeSet<String>>);

impl Graph {
    /// All that `start` uses, directly or not.
    pub(crate) fn reach<'a>(&'a self, start: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(node) = next.pop() {
            let used = self.0.get(node).into_iter().flatten().map(String::as_str);
            next.extend(used.filter(|it| reached.insert(*it)));
        }
        reached
    }

    /// Each use that is part of a circle.
    pub(crate) fn circles(&self) -> Vec<String> {
        let uses = self.0.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        let closed = uses.filter(|(from, to)| self.reach(to).contains(from.as_str()));
        closed.map(|(from, to)| format!("{from} -> {to}")).collect()
    }
}

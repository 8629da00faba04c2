//! Which crate may depend on which.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::graph::Graph;
use crate::root;

/// The published libraries and what they depend on, on any system, apart from in their tests.
fn dependencies() -> Graph {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--no-deps", "--offline"]).current_dir(root());
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let name = |it: &Value| Some(it["name"].as_str()?.strip_prefix("switch-")?.to_owned());
    let library = |package: &Value| {
        let used = package["dependencies"].as_array()?.iter().filter(|it| it["kind"] != "dev");
        Some((
            name(package).filter(|_| package["publish"].is_null())?,
            used.filter_map(name).collect(),
        ))
    };
    Graph(metadata["packages"].as_array().unwrap().iter().filter_map(library).collect())
}

/// Each crate's row in the table of `docs/architecture.md`.
fn rows() -> BTreeMap<String, u8> {
    let page = fs_err::read_to_string(root().join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|it| !it.starts_with("| Row |"));
    let row = |line: &str| {
        let (number, rest) = line.strip_prefix("| ")?.split_once(" | `")?;
        Some((rest.split_once('`')?.0.to_owned(), number.parse().ok()?))
    };
    table.take_while(|it| !it.is_empty()).filter_map(row).collect()
}

#[test]
fn a_crate_depends_only_on_the_rows_above_its_own() {
    let (graph, rows) = (dependencies(), rows());
    assert_eq!(Vec::from_iter(graph.0.keys()), Vec::from_iter(rows.keys()));
    for (name, all) in &graph.0 {
        for used in all {
            assert!(
                rows.get(used).is_some_and(|row| *row < rows[name]),
                "{name} depends on {used}"
            );
        }
    }
}

#[test]
fn the_machine_knows_no_host_and_what_runs_with_claude_knows_no_installer() {
    let graph = dependencies();
    for (name, banned) in [
        ("machine", &["terminal", "protocol", "words"][..]),
        ("supervisor", &["install", "accounts", "plan"]),
        ("hooks", &["install", "accounts", "plan", "terminal"]),
    ] {
        let reached = graph.reach(name);
        assert!(reached.contains("types"), "{name} is not in the workspace");
        assert!(!banned.iter().any(|it| reached.contains(it)), "{name} depends on {reached:?}");
    }
}

//! Which program made each call in the log of `strace -f`.

use std::collections::HashMap;

/// One line of the log, less its pid.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Call<'a> {
    /// The file name that the process, or the one that it forked from, last executed.
    pub(crate) program: &'a str,
    pub(crate) text: &'a str,
}

/// Every call in `log`, which has to include `execve` and the calls that fork.
pub(crate) fn calls(log: &str) -> Vec<Call<'_>> {
    let lines = log.lines().filter_map(|line| line.split_once(' '));
    let lines: Vec<_> = lines.map(|(pid, text)| (pid, text.trim_start())).collect();
    // A child's first line can come before the line in which its parent learns its pid.
    let mut parents = HashMap::new();
    for &(pid, text) in &lines {
        if ["clone", "clone3", "fork", "vfork"].contains(&name(text)) {
            parents.extend(text.rsplit_once(" = ").map(|(_, child)| (child, pid)));
        }
    }
    let (mut programs, mut wanted) = (HashMap::<&str, &str>::new(), HashMap::new());
    let mut found = Vec::new();
    for (pid, text) in lines {
        let inherited = parents.get(pid).and_then(|parent| programs.get(parent)).copied();
        let program = programs.entry(pid).or_insert(inherited.unwrap_or_default());
        found.push(Call { program, text });
        if let Some((path, _)) = text.strip_prefix("execve(\"").and_then(|it| it.split_once('"')) {
            wanted.insert(pid, path.rsplit('/').next().unwrap_or(path));
        }
        if name(text) == "execve" && text.ends_with(" = 0") {
            *program = wanted[pid];
        }
    }
    found
}

fn name(text: &str) -> &str {
    text.trim_start_matches("<... ").split(['(', ' ']).next().unwrap_or_default()
}

#[test]
fn a_child_is_its_parent_s_program_until_it_executes_another() {
    let log = "1 execve(\"/a/ours\", []) = 0\n1 vfork( <unfinished ...>\n2 early()\n\
        2 execve(\"/b/missing\", []) = -1 ENOENT\n2 execve(\"/b/theirs\", [] <unfinished ...>\n\
        1 <... vfork resumed>) = 2\n2 <... execve resumed>) = 0\n2 late()\n1 still()";
    let calls = calls(log);
    let program = |text| calls.iter().find(|call| call.text == text).unwrap().program;
    assert_eq!(["early()", "late()", "still()"].map(program), ["ours", "theirs", "ours"]);
}

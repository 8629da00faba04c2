//! Breaks a command at its system calls with strace, and checks that nothing is lost.
//!
//! A seeded handful of faults is tried by default, and every one in a soak.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use switch_testkit::{Entry, Home, Output, Tree, is_soak, seed, tool};

/// Every call that changes a file. `?` lets an architecture lack one.
const CALLS: &str = "openat,write,copy_file_range,ftruncate,fchmod,fsync,?rename,?renameat,\
    renameat2,?link,linkat,?symlink,symlinkat,?unlink,unlinkat,?mkdir,mkdirat,?rmdir";

const SWITCHCTL: &str = env!("CARGO_BIN_EXE_switchctl");
const LIBEXEC: &str = ".claude-switch/libexec/";

const CLAUDES_LOCK: &str = ".claude.json.lock";

const FAULTS: [&str; 3] = ["signal=KILL", "error=ENOSPC", "error=EACCES"];
const QUICK: usize = 6;

/// What may differ between two runs of one command.
const UNCOMPARED: [&str; 7] = [
    ".claude-switch/requests",
    ".claude-switch/backups/before-",
    ".claude-switch/identity",
    ".claude-switch/ledger",
    ".claude-switch/log",
    ".claude-switch/accounts.json.lock",
    ".claude-switch/accounts.json.good",
];

/// Asserts that `switchctl LINE`, wherever it is killed or refused, leaves each path in `home` old
/// or new, and that running it again gives what an unbroken run gives.
pub(crate) fn survives_faults(home: &Home, line: &str) {
    let args: &[_] = &line.split(' ').collect::<Vec<_>>();
    let Some(strace) = tool("strace") else { return };
    let log = home.root().join("strace.log");
    let traced = |options: &[&str]| -> Output {
        let command = home.command(&strace).args(["-o", log.as_str()]).args(options);
        command.arg(SWITCHCTL).args(args).run()
    };
    let start = tree_of(home);
    let known = ids(home);
    let view = || comparable(home, &known);
    let old = view();
    traced(&["-e", &format!("trace={CALLS}")]).ok();
    let new = view();
    assert_ne!(old, new, "the command changes nothing");

    let faults = chosen(&home.read(&log));
    for (call, injection) in &faults {
        restore(home, &start);
        let broken = traced(&["-e", &format!("trace={call}"), "-e", injection]);
        let trace = home.read(&log);
        let hit = trace.lines().rfind(|line| line.ends_with("(INJECTED)") || line.ends_with("= ?"));
        let context = format!("{injection} at {}\n{broken}", hit.expect("the fault was injected"));
        let left = view();
        match broken.code {
            0 => assert_eq!(differences(&left, &new), [""; 0], "success was claimed; {context}"),
            1 => {
                let has_hint = broken.stderr.contains("hint:") || broken.stdout.contains("hint:");
                assert!(has_hint, "no hint was named; {context}");
            }
            code => assert_eq!(code, 128 + 9, "{context}"),
        }
        for path in left.keys().chain(old.keys()).filter(|path| !is_temporary(path)) {
            let now = left.get(path);
            // What stood there makes way for its successor: a link holds no data, and a file moves.
            let has_moved = |was| left.iter().any(|(to, it)| it == was && old.get(to) != Some(it));
            let between = now.is_none() && (old[path].starts_with("->") || has_moved(&old[path]));
            let whole = now == old.get(path) || now == new.get(path) || between;
            assert!(whole, "{path} is neither old nor new but {now:?}; {context}");
        }
        age_claudes_locks(home);
        // A command that had finished may refuse to be repeated, so only the result counts.
        let again = home.switchctl(args);
        assert_eq!(differences(&view(), &new), [""; 0], "{context}\nand then {again}");
    }
    println!("`{line}` survived {} faults", faults.len());
}

/// Claude's lock is a dir that is taken over once it is old, and no test waits for that.
fn age_claudes_locks(home: &Home) {
    for lock in tree_of(home).0.keys().filter(|path| path.ends_with(CLAUDES_LOCK)) {
        let dir = fs_err::File::open(home.join(lock)).expect("the lock is there");
        dir.set_modified(std::time::UNIX_EPOCH).expect("its time can be set");
    }
}

/// The faults to try, each as a call and strace's option for it, from the trace of a clean run.
fn chosen(trace: &str) -> Vec<(String, String)> {
    let mut counts = BTreeMap::new();
    let mut all = Vec::new();
    for (call, rest) in trace.lines().filter_map(|line| line.split_once('(')) {
        let nth = counts.entry(call).and_modify(|count| *count += 1).or_insert(1);
        let prints = call == "write" && (rest.starts_with("1,") || rest.starts_with("2,"));
        let only_reads = call == "openat" && !rest.contains("O_CREAT");
        if !prints && !only_reads && CALLS.contains(call) {
            all.extend(
                FAULTS.map(|fault| (call.to_owned(), format!("inject={call}:{fault}:when={nth}"))),
            );
        }
    }
    if !is_soak() {
        fastrand::Rng::with_seed(seed()).shuffle(&mut all);
        all.truncate(QUICK);
    }
    all
}

/// Only our programs are larger than this, and reading them would take most of the time.
fn tree_of(home: &Home) -> Tree {
    Tree::up_to(home.path(), 100_000)
}

fn is_temporary(path: &str) -> bool {
    path.contains(".switchctl-") || path.ends_with(".tmp") || path.ends_with(".lock")
}

/// Each account's name by its id.
fn ids(home: &Home) -> BTreeMap<String, String> {
    let text = fs_err::read(home.join(".claude-switch/accounts.json")).unwrap_or_default();
    let registry: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    let pair = |it: &serde_json::Value| Some((it["id"].as_str()?.into(), it["name"].to_string()));
    registry["accounts"].as_array().into_iter().flatten().filter_map(pair).collect()
}

/// Every path in the home with what it holds, less the ids and times that are new in each run.
fn comparable(home: &Home, known: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut fresh = ids(home);
    fresh.retain(|id, _| !known.contains_key(id));
    let steady = |text: &str| {
        let text = fresh.iter().fold(text.to_owned(), |text, (id, name)| text.replace(id, name));
        known.keys().fold(text, |text, id| text.replace(id, &id.to_uppercase()))
    };
    let describe = |entry: &Entry| match entry {
        Entry::File(mode, bytes) => {
            format!("{mode:o} {}", home.normalise(&steady(&String::from_utf8_lossy(bytes))))
        }
        entry => format!("{entry:?}"),
    };
    let compared = |path: &str| {
        path != ".claude-switch/backups"
            && !path.ends_with(CLAUDES_LOCK)
            && !UNCOMPARED.iter().any(|it| path.replace("/.accounts", "/accounts").starts_with(it))
    };
    let entries = tree_of(home).0.into_iter().filter(|(path, _)| compared(path));
    entries.map(|(path, entry)| (home.normalise(&steady(&path)), describe(&entry))).collect()
}

fn differences(found: &BTreeMap<String, String>, wanted: &BTreeMap<String, String>) -> Vec<String> {
    let paths: BTreeSet<_> = found.keys().chain(wanted.keys()).collect();
    let differing = paths.into_iter().filter(|path| found.get(*path) != wanted.get(*path));
    differing.map(|it| format!("{it} is {:?}, not {:?}", found.get(it), wanted.get(it))).collect()
}

/// Puts back what differs from `tree`. The rest keeps its times, by which old copies are known.
fn restore(home: &Home, tree: &Tree) {
    let now = tree_of(home).0;
    for (path, entry) in now.iter().rev().filter(|&(path, it)| tree.0.get(path) != Some(it)) {
        let remove =
            if matches!(entry, Entry::Dir(_)) { fs_err::remove_dir } else { fs_err::remove_file };
        remove(home.join(path)).unwrap();
    }
    for (path, entry) in tree.0.iter().filter(|&(path, it)| now.get(path) != Some(it)) {
        let (made, mode) = match entry {
            Entry::Dir(mode) => (home.mkdir(path), mode),
            Entry::File(mode, _) if path.starts_with(LIBEXEC) => {
                fs_err::copy(
                    Path::new(SWITCHCTL).with_file_name(&path[LIBEXEC.len()..]),
                    home.join(path),
                )
                .unwrap();
                (home.join(path), mode)
            }
            Entry::File(mode, bytes) => (home.write(path, bytes), mode),
            Entry::Link(target) => {
                std::os::unix::fs::symlink(target, home.join(path)).unwrap();
                continue;
            }
        };
        fs_err::set_permissions(made, PermissionsExt::from_mode(*mode)).unwrap();
    }
}

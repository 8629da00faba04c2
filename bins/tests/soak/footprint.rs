//! What a launcher holds, as `/proc` has it.

use std::fmt;

use switch_testkit::{Home, eventually};

/// The loop, the socket, the keys and the output, and two for a mod.
const THREADS: usize = 6;

/// Otherwise the allocator keeps freed memory in a pool for each thread, which would hide a leak.
pub(crate) fn measurable(mut home: Home) -> Home {
    const GIVE_BACK: &str = "glibc.malloc.arena_max=1:glibc.malloc.trim_threshold=0:\
                         glibc.malloc.top_pad=0:glibc.malloc.mmap_threshold=16384";
    home.set_env("GLIBC_TUNABLES", GIVE_BACK);
    home
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pid: u32,
    descriptors: usize,
    threads: usize,
    /// Zombies included.
    children: usize,
    /// Its own pages, without those of the program's file.
    pub(crate) memory_kb: usize,
}

impl Footprint {
    fn of(pid: u32) -> Self {
        let list = |dir| fs_err::read_dir(format!("/proc/{pid}/{dir}")).unwrap().flatten();
        let is_child = |process: &fs_err::DirEntry| {
            let status = fs_err::read_to_string(process.path().join("status"));
            status.is_ok_and(|status| field(&status, "PPid:") == Some(pid as usize))
        };
        let status = fs_err::read_to_string(format!("/proc/{pid}/status")).unwrap();
        Self {
            pid,
            descriptors: list("fd").count(),
            threads: list("task").count(),
            children: fs_err::read_dir("/proc").unwrap().flatten().filter(is_child).count(),
            memory_kb: field(&status, "RssAnon:").unwrap(),
        }
    }

    /// The footprint of the launcher `pid`, once it has no hook connected and no job running.
    #[track_caller]
    pub(crate) fn at_rest(pid: u32) -> Self {
        Self::once(pid, |_| true)
    }

    /// Asserts that the launcher comes back to this footprint, and returns the new one.
    #[track_caller]
    pub(crate) fn assert_regained(self, slack_kb: usize) -> Self {
        let now = Self::once(self.pid, |now| {
            now.descriptors <= self.descriptors && now.threads <= self.threads
        });
        assert!(now.memory_kb <= self.memory_kb + slack_kb, "from {self} to {now}");
        now
    }

    #[track_caller]
    fn once(pid: u32, holds: impl Fn(Self) -> bool) -> Self {
        let mut last = ShownOnPanic(Self::of(pid));
        eventually("the launcher has given back its threads, children and descriptors", || {
            last.0 = Self::of(pid);
            last.0.threads <= THREADS && last.0.children == 1 && holds(last.0)
        });
        last.0
    }
}

fn field(status: &str, name: &str) -> Option<usize> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { descriptors, threads, memory_kb, .. } = self;
        write!(f, "{descriptors} descriptors, {threads} threads, {memory_kb} kB")
    }
}

struct ShownOnPanic(Footprint);

impl Drop for ShownOnPanic {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}", self.0);
        }
    }
}

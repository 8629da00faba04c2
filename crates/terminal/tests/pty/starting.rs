//! A child starts as it would from the shell, and costs nothing while it is idle.

use crate::rig::{OWNER, Rig, eventually, parent, status};

fn descriptors(pid: i32) -> Vec<String> {
    let entries = fs_err::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let targets = entries.filter_map(|entry| fs_err::read_link(entry.path()).ok());
    targets.map(|target| target.display().to_string()).collect()
}

#[test]
fn the_child_gets_a_terminal_like_the_users_and_follows_its_size() {
    let mut rig = Rig::with(&format!("stty iutf8 erase ^H; stty -g >outer; exec {OWNER}"));
    let outer = fs_err::read_to_string(rig.path("outer")).unwrap();
    assert_eq!(rig.ask("hosting"), "Pty");
    let script =
        "trap 'stty size' WINCH; stty -g; stty size; echo $$.; while :; do sleep .05; done";
    let pid = rig.run(script);
    rig.until(&format!("{}\r\n24 80\r\n{pid}.", outer.trim()));
    rig.resize(50, 132);
    rig.until("50 132");
}

#[test]
fn inherited_descriptors_and_redirections_reach_the_child_and_ours_do_not() {
    let mut rig = Rig::with(&format!("exec {OWNER} 7< <(echo config) 2>log"));
    let pid = rig.run("cat /dev/fd/7; echo oops >&2; echo done; read");
    rig.until("config\r\ndone");
    assert_eq!(fs_err::read_to_string(rig.path("log")).unwrap(), "oops\n");
    let open = descriptors(pid);
    assert!(!open.iter().any(|it| it.contains("socket:") || it.contains("ptmx")), "{open:?}");
    assert_eq!(open.iter().filter(|it| it.starts_with("/dev/pts/")).count(), 2, "{open:?}");
}

#[test]
fn the_session_leader_holds_none_of_the_owners_files() {
    for (variable, terminals) in [("", 1), ("INHERIT=1", 0)] {
        let mut rig = Rig::with(&format!("{variable} exec {OWNER} 7>lock"));
        let leader = descriptors(parent(rig.run("read")));
        let owner = descriptors(rig.owner);
        let shared: Vec<_> = leader.iter().filter(|it| owner.contains(it)).collect();
        assert_eq!(shared.len(), terminals, "{shared:?}");
        assert!(shared.iter().all(|it| it.starts_with("/dev/pts/")), "{shared:?}");
    }
}

#[test]
fn a_deleted_folder_is_inherited() {
    let mut rig = Rig::with(&format!("mkdir gone; cd gone; rmdir ../gone; exec {OWNER}"));
    rig.run("readlink /proc/self/cwd");
    rig.until("/gone (deleted)");
}

#[test]
fn redirected_output_gets_no_pseudo_terminal_and_nothing_of_ours() {
    let mut rig = Rig::with(&format!("exec {OWNER} >out"));
    assert_eq!(rig.ask("hosting"), "Inherit");
    rig.ask("run-titled printf theirs; kill -9 $$");
    rig.expect(&["Exited(137)"]);
    rig.ask("print ours");
    rig.until("ours");
    let out = fs_err::read_to_string(rig.path("out")).unwrap();
    assert!(out.ends_with("theirs") && !out.contains('\x1b'), "{out:?}");
}

#[test]
fn children_and_failed_starts_leave_no_descriptor_or_zombie() {
    let mut rig = Rig::with(&format!("trap '' CHLD; exec {OWNER}"));
    let before = descriptors(rig.owner).len();
    for code in 0..20 {
        assert_eq!(rig.ask("fail /no/such"), r#"cannot start "/no/such""#);
        rig.run(&format!("exit {code}"));
        assert_eq!(rig.exit_code(), code);
    }
    eventually("all are closed", || descriptors(rig.owner).len() == before);
    let processes = fs_err::read_dir("/proc").unwrap().flatten();
    let mut pids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    assert_eq!(pids.find(|&pid| status(pid, "PPid") == Some(rig.owner.to_string())), None);
}

#[test]
fn nothing_wakes_while_the_child_is_idle() {
    let mut rig = Rig::new();
    let leader = parent(rig.run_raw("cat"));
    rig.press("\x1b");
    rig.expect(&["Key(Escape)"]);
    let threads = fs_err::read_dir(format!("/proc/{}/task", rig.owner)).unwrap().flatten();
    let mut threads: Vec<_> =
        threads.map(|it| it.file_name().to_str().unwrap().parse().unwrap()).collect();
    threads.push(leader);
    let activity = || -> Vec<_> {
        let fields = ["voluntary_ctxt_switches", "nonvoluntary_ctxt_switches", "State"];
        threads.iter().map(|&thread| fields.map(|field| status(thread, field))).collect()
    };
    eventually("a second passes with no wake-up", || {
        let before = activity();
        std::thread::sleep(std::time::Duration::from_secs(1));
        before == activity()
    });
}

//! Many commands at once, with statuslines running.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use serde_json::json;
use switch_registry::{Env, StateDir};
use switch_testkit::{Home, epoch, is_soak, seed};

use crate::{REGISTRY, SETTINGS, installed, run};

/// How many accounts there are to change. Each brings eight commands.
const ACCOUNTS: usize = 8;

const SETTABLE: [(&str, &str); ACCOUNTS] = [
    ("auto.five_hour_threshold", "81"),
    ("auto.weekly_threshold", "82"),
    ("auto.prefer_threshold", "53"),
    ("auto.margin", "4"),
    ("auto.cooldown_seconds", "85"),
    ("auto.draft_seconds", "86"),
    ("context.mark", "67"),
    ("context.idle_seconds", "88"),
];

#[test]
fn sixty_four_commands_lose_no_update() {
    let (mut random, rounds) = (fastrand::Rng::with_seed(seed()), if is_soak() { 10 } else { 1 });
    let reports: u32 = (0..rounds).map(|_| round(&mut random)).sum();
    println!("{rounds} rounds of 64 commands and {reports} statuslines lost no update");
}

/// Returns how many statuslines ran.
fn round(random: &mut fastrand::Rng) -> u32 {
    let home = installed();
    let (mut dirs, mut lines) = (String::new(), Vec::new());
    for (n, (key, value)) in SETTABLE.iter().enumerate() {
        home.mkdir(format!("src{n}"));
        for name in ["kept", "old", "gone"] {
            dirs += &format!(" --account {name}{n}=~/{name}{n}");
        }
        lines.extend([
            format!("add added{n} --no-login"),
            format!("rename old{n} new{n}"),
            format!("remove gone{n} --delete-dir --yes"),
            format!("theme kept{n} light"),
            format!("colour kept{n} red"),
            format!("pool kept{n} pool{n}"),
            format!("bind kept{n} ~/src{n}"),
            format!("config set {key} {value}"),
        ]);
    }
    run(&home, &format!("setup --yes{dirs}")).ok();
    let settings = home.read(SETTINGS);
    random.shuffle(&mut lines);

    let (start, done, reports) = (Barrier::new(64), AtomicBool::new(false), AtomicU32::new(0));
    let resets_at = epoch() + 3600;
    let outputs: Vec<_> = std::thread::scope(|threads| {
        for _ in 0..2 {
            threads.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    statusline(&home, reports.fetch_add(1, Ordering::Relaxed) + 1, resets_at);
                }
            });
        }
        let command = |line| {
            start.wait();
            run(&home, line)
        };
        let running: Vec<_> =
            lines.iter().map(|line| threads.spawn(move || command(line))).collect();
        let outputs = running.into_iter().map(|thread| thread.join()).collect();
        done.store(true, Ordering::Relaxed);
        outputs
    });
    outputs.into_iter().for_each(|output| drop(output.unwrap().ok()));

    assert_all_applied(&home);
    assert_eq!(home.read(SETTINGS), settings);
    let reports = reports.into_inner();
    let main = &run(&home, "list --json").ok().json()["accounts"][0];
    assert_eq!(main["usage"]["five_hour"]["percent"], percent(reports), "{main}");
    reports
}

/// Each report is higher than the one before, so the last must be the one that is kept.
fn percent(report: u32) -> f64 {
    f64::from(report.min(800)) / 10.0
}

fn statusline(home: &Home, report: u32, resets_at: i64) {
    let input = json!({
        "session_id": format!("00000000-0000-4000-8000-{report:012}"),
        "cost": {"total_api_duration_ms": report},
        "rate_limits": {"five_hour": {"used_percentage": percent(report), "resets_at": resets_at}},
    });
    home.command("cc-statusline").stdin(input.to_string()).run().ok().says("main");
}

fn assert_all_applied(home: &Home) {
    let state = StateDir::locate(&Env::default().with("HOME", home.path())).unwrap();
    let (registry, config) = (state.registry().unwrap(), state.config());
    assert_eq!(registry.accounts().len(), 2 + 3 * ACCOUNTS);
    assert_eq!(home.read(format!("{REGISTRY}.good")), home.read(REGISTRY));
    for (n, (key, value)) in SETTABLE.into_iter().enumerate() {
        let kept = registry.named(&format!("kept{n}")).unwrap();
        let chosen = (kept.theme.as_deref(), kept.colour.name(), kept.pool().to_string());
        assert_eq!(chosen, (Some("light"), "red", format!("pool{n}")));
        assert_eq!(registry.binding_for(&home.join(format!("src{n}"))).unwrap().account, kept.id);
        for (name, there) in [("added", true), ("new", true), ("old", false), ("gone", false)] {
            assert_eq!(registry.named(&format!("{name}{n}")).is_ok(), there, "{name}{n}");
            assert_eq!(home.exists(format!(".claude-switch/bin/claude-{name}{n}")), there);
        }
        assert_eq!(home.read(format!(".claude-added{n}/projects/a/shared.jsonl")), "precious");
        assert!(!home.exists(format!("gone{n}")));
        let set = switch_registry::config::Key::named(key).unwrap().value(&config);
        assert_eq!(set.as_f64(), value.parse().ok(), "{key}");
    }
}

//! `log`.

use serde_json::json;

use crate::rig::*;

#[test]
fn it_shows_local_times_and_each_event_once_from_a_time_and_as_json() {
    let mut home = two_accounts();
    home.set_env("TZ", "JST-9");
    let lines = [
        "2026-11-01T09:00:00Z [7] work: sent: go on",
        "2026-11-01T20:00:00Z [7] work: auto: all are spent; not personal: spent",
        "2026-11-01T20:00:00Z [8] work: auto: move to spare (week 5%): work is spent",
        "2026-11-01T20:00:01Z [7] work: paused: all are spent",
        "2026-11-01T20:00:02Z [8] spare: work -> spare: work is spent",
    ];
    home.write(".claude-switch/log", lines.join("\n") + "\n");
    let expected = "2026-11-01 18:00:00 [7] work: sent: go on\n\
        2026-11-02 05:00:01 [7] work: paused: all are spent; not personal: spent\n\
        2026-11-02 05:00:02 [8] spare: work -> spare: work is spent\n";
    assert_eq!(home.switchctl(["log"]).ok().stdout, expected);
    let json = home.switchctl(["log", "--since", "2026-11-02", "--json"]).ok().json();
    let last = json!({"time": "2026-11-01T20:00:02Z", "pid": 8, "text": "spare: work -> spare: work is spent"});
    assert_eq!(
        [&json["version"], &json["events"][1], &json["events"][2]],
        [&json!(1), &last, &json!(null)]
    );
}

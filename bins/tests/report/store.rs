//! What the ledger keeps, and what it survives.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use switch_testkit::{Home, tool};

use crate::rig::*;

const LEDGER: &str = ".claude-switch/ledger/v1";

fn files(dir: &Utf8Path) -> Vec<Utf8PathBuf> {
    let paths = dir.read_dir_utf8().unwrap().map(|it| it.unwrap().into_path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn stored(home: &Home) -> String {
    let bytes = files(&home.join(LEDGER)).into_iter().flat_map(|it| fs_err::read(it).unwrap());
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

fn everything(home: &Home) -> serde_json::Value {
    report(home, "--since all --by account,project,conversation,model,day")
}

fn history(home: &Home) -> Transcript {
    let mut one = Transcript::new(home, 1, ago(300));
    one.title("The parser")
        .prompt("a secret prompt")
        .on("work")
        .reply(1)
        .exit(&[(OPUS, 1, 1.0)])
        .at = ago(3);
    one.prompt("more").on("personal").reply(20).exit(&[(OPUS, 21, 21.0)]);
    one
}

#[test]
fn the_figures_outlive_the_transcripts_and_hold_no_message() {
    let home = two_accounts();
    let one = history(&home);
    let before = everything(&home);
    assert_eq!(before["total"]["cost_usd"], 21.0);
    fs_err::remove_dir_all(one.path.parent().unwrap()).unwrap();
    assert_eq!(everything(&home), before);
    assert!(stored(&home).contains("The parser") && !stored(&home).contains("secret"));
}

#[test]
fn a_launcher_has_the_transcripts_counted_with_no_report_asked_for() {
    let home = two_accounts();
    let one = history(&home);
    let screen = home.command("claude").screen();
    screen.wait_for_prompt();
    switch_testkit::eventually("the count", || home.exists(format!("{LEDGER}/cursors")));
    fs_err::remove_file(one.path).unwrap();
    assert_eq!(total(&home, "input_tokens"), 21);
}

#[test]
fn a_kill_at_any_write_loses_and_doubles_nothing() {
    let Some(strace) = tool("strace") else { return };
    let home = two_accounts();
    history(&home);
    let whole = everything(&home);
    for call in ["write", "fdatasync"] {
        let kills = (1..).take_while(|nth| {
            fs_err::remove_dir_all(home.join(LEDGER)).unwrap();
            let fault = format!("inject={call}:signal=KILL:when={nth}");
            let traced = home.command(&strace).args(["-f", "-o", "/dev/null", "-e", &fault]);
            let code = traced.args([env!("CARGO_BIN_EXE_switchctl"), "tally"]).run().code;
            assert_eq!(everything(&home), whole, "{fault}");
            code != 0
        });
        assert!(kills.count() >= 7, "{call}");
    }
}

#[test]
fn a_write_that_was_cut_short_and_a_damaged_record_cost_only_themselves() {
    let home = two_accounts();
    let mut one = history(&home);
    let whole = everything(&home);
    fs_err::remove_file(home.join(LEDGER).join("cursors")).unwrap();
    for file in files(&home.join(LEDGER)) {
        let bytes = fs_err::read(&file).unwrap();
        fs_err::write(file, &bytes[..bytes.len().saturating_sub(5)]).unwrap();
    }
    assert_eq!(everything(&home), whole);

    one.prompt("later").at = ago(-400);
    one.reply(300).reply(4000).reply(50_000);
    everything(&home);
    let week = files(&home.join(LEDGER).join("requests")).into_iter().max().unwrap();
    let mut bytes = fs_err::read(&week).unwrap();
    bytes.remove(bytes.len() / 2);
    fs_err::write(week, bytes).unwrap();
    assert_eq!(total(&home, "input_tokens"), 50_321);
}

#[test]
fn a_damaged_or_half_written_line_of_a_transcript_costs_only_itself() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    let [first, half, cut, crlf] =
        [1, 20, 999, 4000].map(|it| one.reply_line([it, 0, 0, 0]).to_string());
    one.raw(format!("\u{feff}{first}\n"))
        .raw(b"\xff\0{\"type\":\"assistant\"\n\n[]\n")
        .raw(&half[..90]);
    assert_eq!(total(&home, "input_tokens"), 1);
    one.raw(&half[90..]);
    assert_eq!(total(&home, "input_tokens"), 21);
    one.raw("\n").raw(&cut[..90]).reply(300).raw(crlf + "\r\n");
    one.prompt(&"long ".repeat(100_000)).reply(50_000);
    assert_eq!([total(&home, "input_tokens"), total(&home, "requests")], [54_321, 5]);
}

#[test]
fn a_transcript_that_is_rewritten_or_moved_is_not_counted_twice() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    one.prompt("taken out again").reply(1);
    assert_eq!(total(&home, "input_tokens"), 1);
    home.write(&one.path, home.read(&one.path).split_once('\n').unwrap().1);
    one.reply(20).reply(300);
    assert_eq!(total(&home, "input_tokens"), 321);
    fs_err::rename(one.path.parent().unwrap(), home.join(".claude/projects/-moved")).unwrap();
    assert_eq!(total(&home, "input_tokens"), 321);
}

#[test]
fn reports_at_the_same_time_agree_even_on_a_week_too_large_to_hold_at_once() {
    let home = two_accounts();
    history(&home);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(total(&home, "input_tokens"), 21));
        }
    });
    let week = files(&home.join(LEDGER).join("requests")).into_iter().max().unwrap();
    home.write(&week, fs_err::read(&week).unwrap().repeat(120_000));
    assert_eq!(total(&home, "input_tokens"), 21);
}

#[test]
fn deleting_an_accounts_dir_takes_its_titles_and_paths_and_keeps_its_counts() {
    let home = two_accounts();
    add_client(&home);
    history(&home);
    Transcript::in_folder(&home, (".claude", "hobby"), 2, ago(3))
        .title("Damson")
        .on("personal")
        .reply(300);
    let mut secret = Transcript::in_folder(&home, (".claude-client", "merger"), 3, ago(3));
    secret.title("Quince").on("client").reply(4000);
    everything(&home);
    secret.title("Medlar").reply(50_000);
    for name in ["client", "personal"] {
        home.switchctl(["remove", name, "--delete-dir", "--yes"]).ok();
    }
    let removed = json!({"work": 1, "personal (removed)": 320, "client (removed)": 54_000});
    assert_eq!(input_by(&home, "account"), removed);
    assert_eq!(report(&home, "--account client")["total"]["requests"], 2);
    let stored = stored(&home);
    assert_eq!(
        ["merger", "Quince", "Medlar", "hobby", "Damson"].map(|it| stored.contains(it)),
        [false; 5]
    );
    assert!(stored.contains("The parser"));
}

//! The user's earlier statusline.

use switch_testkit::{Home, is_running};

use crate::rig::*;

fn around(home: &Home, command: &str) -> String {
    set(home, "statusline.format", "{account} {fiveHour}");
    line(statusline(home, "work", &input("a", 1, 42.0, 18.0)).args(["--with", command]))
}

#[test]
fn it_gets_the_same_input_shares_the_line_and_keeps_its_further_lines() {
    let home = home_with(&["work"]);
    let shown =
        around(&home, r"cat > ~/given; printf ' \033[1mmain\033[0m\n  second\n'; echo noise >&2");
    assert_eq!(shown, "work 42%   \x1b[1mmain\x1b[0m\n  second");
    assert_eq!(home.read_json("given")["rate_limits"]["five_hour"]["used_percentage"], 42.0);
    let stranger = run_by_claude(&home, "cc-statusline", "stranger").args(["--with", "echo mine"]);
    assert_eq!(line(stranger), "mine");
}

#[test]
fn ours_makes_room_for_it() {
    let home = home_with(&["work"]);
    let command = statusline(&home, "work", &input("a", 1, 42.0, 18.0)).env("COLUMNS", "67");
    let shown = line(command.args(["--with", r"printf '\033[32m~/src/acme on main\033[0m'"]));
    assert!(
        shown.starts_with("work  session 42% 2h13m  week 18% 4d6h  \x1b[32m~/src"),
        "{shown:?}"
    );
}

#[test]
fn one_that_fails_or_floods_costs_only_its_own_part() {
    let home = home_with(&["work"]);
    for command in ["no-such-program", "echo half; exit 1", "'", "kill -9 $$", "yes"] {
        assert_eq!(around(&home, command), "work 42%", "{command}");
    }
}

#[test]
fn one_that_fills_its_row_keeps_it_and_ours_is_whole_above_it() {
    let home = home_with(&["work", "mine"]);
    for columns in [80, 160] {
        let command = statusline(&home, "work", &input("a", 1, 100.0, 5.0));
        let command = command.args(["--with", r#"printf "%$((COLUMNS - 4))s" right"#]);
        let shown = line(command.env("COLUMNS", columns.to_string()));
        let ours = "work  session 100% · 2h13m left  week 5% · 4d6h left  → mine";
        assert_eq!(shown, format!("{ours}\n{:>1$}", "right", columns - 4));
    }
}

#[test]
fn a_job_that_it_leaves_in_the_background_is_neither_awaited_nor_ended() {
    let home = home_with(&["work"]);
    assert_eq!(around(&home, "sleep 1000 & echo $! > ~/job; echo mine"), "work 42%  mine");
    assert!(is_running(home.read("job").trim().parse().unwrap()));
}

#[test]
fn one_that_calls_ours_does_not_recurse() {
    let home = home_with(&["work"]);
    home.script("again", "echo run >> ~/runs; cc-statusline --with ~/again; echo mine");
    assert_eq!(around(&home, home.join("again").as_str()), "work 42%  mine");
    assert_eq!(home.read("runs"), "run\n");
    home.script("deeper", r#"echo run >> ~/depths; cc-statusline --with "~/deeper $$""#);
    assert_eq!(around(&home, "~/deeper"), "work 42%");
    assert_eq!(home.read("depths").lines().count(), 3);
    assert_eq!(around(&home, "cc-statusline --with 'echo users'"), "work 42%  users");
}

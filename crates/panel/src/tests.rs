//! Keys in, and cells and intents out.

use std::time::Duration;

use insta::assert_snapshot;
use proptest::prelude::*;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::style::Color;
use switch_types::{AccountName, Colour, Percent};

use crate::model::{Key, Mode, Model, Row};
use crate::view::View;
use crate::{Account, Foreground, Intent, Limit, Login, Snapshot, Terminal};

fn name(name: &str) -> AccountName {
    name.parse().unwrap()
}

fn account(text: &str, colour: Colour, limits: &[(&str, u8, u64)]) -> Account {
    let limit = |&(label, used, minutes): &(&str, u8, u64)| Limit {
        label: label.into(),
        used: Some(Percent::whole(used)),
        resets_in: Some(Duration::from_mins(minutes)),
    };
    Account {
        name: name(text),
        colour,
        login: Login::SignedIn,
        expires_in: None,
        email: Some(format!("{text}@example.com")),
        plan: Some("max".into()),
        pool: None,
        is_default: false,
        is_current: false,
        rule: None,
        dollars_today: None,
        history: Vec::new(),
        limits: limits.iter().map(limit).collect(),
        age: Some(Duration::from_secs(130)).filter(|_| !limits.is_empty()),
    }
}

fn terminal(pid: u32, account: &str, folder: &str, state: &str) -> Terminal {
    let (account, folder, state) = (Some(name(account)), folder.into(), state.into());
    let (context, marks) = (Percent::new(34.0), "auto".into());
    Terminal { pid, account, folder, title: None, pane: None, state, context, marks }
}

fn snapshot() -> Snapshot {
    let work = [("session", 93, 133), ("week", 61, 6120), ("Fable", 100, 6120)];
    let personal = [("session", 1, 290), ("week", 0, 1439)];
    let client = account("client", Colour::Yellow, &[]);
    Snapshot {
        accounts: vec![
            Account { is_default: true, ..account("work", Colour::Cyan, &work) },
            account("personal", Colour::Magenta, &personal),
            Account { login: Login::SignedOut, email: None, plan: None, ..client },
        ],
        terminals: vec![
            terminal(4242, "work", "~/src/acme", "busy"),
            terminal(51007, "work", "~/src/a/long/way/down/in/the/tree/of/日本語/api", "asking"),
        ],
        auto: true,
        auto_mark: Percent::whole(90),
        context: false,
        context_mark: Percent::whole(80),
    }
}

/// Presses `keys`, in which `\n` is Enter and `^` is Esc.
fn press(model: &mut Model, keys: &str) {
    for key in keys.chars() {
        model.press(match key {
            '\n' => Key::Enter,
            '^' => Key::Esc,
            key => Key::Char(key),
        });
    }
}

fn after(keys: &str) -> Model {
    let mut model = Model::new(snapshot());
    press(&mut model, keys);
    model
}

fn cells(model: &mut Model, width: u16, height: u16, colour: bool) -> Buffer {
    let mut terminal = ratatui::Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| View::new(colour).draw(frame, model)).unwrap().buffer.clone()
}

fn drawn(model: &mut Model, width: u16, height: u16) -> String {
    let mut terminal = ratatui::Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| View::new(true).draw(frame, model)).unwrap();
    terminal.backend().to_string()
}

#[test]
fn rules_sparklines_titles_and_panes_are_shown() {
    let mut snapshot = snapshot();
    snapshot.accounts[1].rule = Some("reserve".into());
    snapshot.accounts[0].history = [-1.0, 0.0, 50.0, 100.0].map(Percent::new).into();
    snapshot.terminals[0].title = Some("Fix\x1b the parser".into());
    snapshot.terminals[0].pane = Some("%3".into());
    let screen = drawn(&mut Model::new(snapshot), 80, 24);
    for text in ["personal  reserve", "week ▁▄█  ★ default", "pane %3 · Fix", " the parser"]
    {
        assert!(screen.contains(text) && !screen.contains('\x1b'), "no {text} in {screen}");
    }
}

fn removal(text: &str, delete_dir: bool, dry_run: bool) -> Intent {
    Intent::Remove { name: name(text), delete_dir, dry_run }
}

#[test]
fn it_fits_each_size() {
    assert_snapshot!("80x24", drawn(&mut after(""), 80, 24));
    assert_snapshot!("120x28", drawn(&mut after("j"), 120, 28));
    assert_snapshot!("50x14", drawn(&mut after("jjj"), 50, 14));
}

#[test]
fn four_accounts_and_two_terminals_fit_a_small_screen() {
    let limits = [("session", 93, 133), ("week", 61, 6120), ("Fable", 100, 6120)];
    for known in [2, 3] {
        let mut four = snapshot();
        four.accounts =
            ["a", "b", "c", "work"].map(|it| account(it, Colour::Cyan, &limits[..known])).into();
        four.accounts[0].history = vec![None, Percent::new(50.0)];
        for terminal in &mut four.terminals {
            (terminal.title, terminal.context) = (Some("Fix the parser".into()), None);
        }
        let screen = drawn(&mut Model::new(four), 80, 24);
        assert!(screen.contains("Accounts") && screen.contains("+ Add an account"), "{screen}");
        assert_eq!(screen.contains("Fix the parser"), known == 2, "{screen}");
        assert!(!screen.contains(['▐', '▄']) && !screen.contains("   ?"), "{screen}");
    }
}

#[test]
fn a_long_name_or_email_crowds_out_nothing_that_matters() {
    let mut crowded = snapshot();
    let long = "the-longest-name-that-is-allowed";
    crowded.accounts.push(account(long, Colour::Green, &[("session", 5, 60)]));
    crowded.accounts[0].email = Some("somebody.with.a.long.address@mail.example.com".into());
    crowded.accounts.iter_mut().for_each(|it| it.pool = Some("individual".into()));
    crowded.terminals[1].account = Some(name(long));
    assert_snapshot!("crowded", drawn(&mut Model::new(crowded), 80, 24));
}

#[test]
fn each_mode_says_what_it_wants() {
    assert_snapshot!("help", drawn(&mut after("?"), 80, 24));
    assert_snapshot!("move", drawn(&mut after("jjj\n"), 80, 24));
    assert_snapshot!("rename", drawn(&mut after("rmy job"), 80, 24));
    assert_snapshot!("empty", drawn(&mut Model::new(Snapshot::default()), 80, 8));
    let mut model = after("jx ");
    model.hear(&removal("personal", true, true), Ok("delete ~/.claude-personal\n".into()));
    assert_snapshot!("remove", drawn(&mut model, 80, 24));
}

#[test]
fn without_colour_no_cell_has_any() {
    let coloured = |cells: Buffer| cells.content.iter().any(|cell| cell.fg != Color::Reset);
    assert!(coloured(cells(&mut after(""), 80, 24, true)));
    assert!(!coloured(cells(&mut after(""), 80, 24, false)));
}

#[test]
fn keys_become_intents() {
    for (keys, intent) in [
        ("d", Intent::Default(None)),
        ("jd", Intent::Default(Some(name("personal")))),
        ("rJob\n", Intent::Rename { old: name("work"), new: name("job") }),
        ("jjj\n\n", Intent::Move { pid: 4242, to: name("personal"), confirmed: false }),
        ("uu", Intent::Refresh),
        ("a", Intent::Auto(false)),
        ("kk\n", Intent::Context(true)),
    ] {
        assert_eq!(after(keys).take_intents(), [intent], "{keys:?}");
    }
    for keys in ["rpersonal\n", "rlist\n", "r\n", "rjob^", "jjj\n^", "jjjd"] {
        assert_eq!(after(keys).take_intents(), [], "{keys:?}");
    }
}

#[test]
fn only_a_y_that_is_meant_for_its_question_confirms_a_move() {
    let moving = |confirmed| Intent::Move { pid: 4242, to: name("personal"), confirmed };
    let answer = |keys, key| {
        let mut model = after(keys);
        assert_eq!(model.take_intents(), [moving(false)]);
        model.hear_question(&moving(false), "this leaves the pool".into());
        model.press(key);
        model.take_intents()
    };
    assert_eq!(answer("jjj\n\n", Key::Char('y')), [moving(true)]);
    for key in [Key::Enter, Key::Esc, Key::Char('n'), Key::Paste("y".into())] {
        assert_eq!(answer("jjj\n\n", key), []);
    }
    // By then the user is typing a new account's name.
    assert_eq!(answer("jjj\n\nn", Key::Char('y')), []);
}

#[test]
fn keys_become_foreground_work() {
    for (keys, foreground) in [
        ("\n", Foreground::Start(name("work"))),
        ("l", Foreground::SignIn(name("work"))),
        ("jj\n", Foreground::SignIn(name("client"))),
        ("k\nqa\n", Foreground::Add(name("qa"))),
        ("uq", Foreground::Quit),
    ] {
        assert_eq!(after(keys).take_foreground(), Some(foreground), "{keys:?}");
    }
}

#[test]
fn a_removal_waits_until_its_own_plan_has_been_shown() {
    let mut model = after("x y");
    model.hear(&removal("work", false, true), Ok("the plan that keeps the dir".into()));
    press(&mut model, "y");
    model.hear(&removal("work", true, true), Ok("the plan that deletes it".into()));
    press(&mut model, "\n");
    assert!(model.take_intents().iter().all(Intent::is_query));
    press(&mut model, "y");
    assert_eq!(model.take_intents(), [removal("work", true, false)]);

    let mut refused = after("x");
    refused.hear(&removal("work", false, true), Err("it is in use".into()));
    press(&mut refused, "y");
    assert!(refused.take_intents().iter().all(Intent::is_query));
}

#[test]
fn a_long_plan_opens_on_what_would_be_lost() {
    let mut model = after("x ");
    drawn(&mut model, 80, 24);
    model.hear(&removal("work", true, true), Ok("unlink\n".repeat(40) + "deleted for good"));
    let screen = drawn(&mut model, 80, 24);
    assert!(["[x]", "deleted for good", "scroll"].iter().all(|it| screen.contains(it)), "{screen}");
}

#[test]
fn pasted_text_is_never_a_command() {
    let mut model = after("");
    model.press(Key::Paste("dxy\n".into()));
    assert_eq!((model.take_intents(), model.take_foreground()), (vec![], None));
    press(&mut model, "n");
    model.press(Key::Paste("team\n".into()));
    press(&mut model, "\n");
    assert_eq!(model.take_foreground(), Some(Foreground::Add(name("team"))));
}

#[test]
fn leaving_waits_for_a_change_and_stays_for_its_failure() {
    let mut model = after("dq");
    assert_eq!(model.take_foreground(), None);
    model.hear(&Intent::Default(None), Err("the disk is full".into()));
    assert_eq!(model.take_foreground(), None);
    assert!(drawn(&mut model, 80, 24).contains("the disk is full"));

    press(&mut model, "dq");
    model.hear(&Intent::Default(None), Ok(String::new()));
    assert_eq!(model.take_foreground(), Some(Foreground::Quit));
}

#[test]
fn the_cursor_stays_with_its_subject_and_a_dialog_closes_without_its_own() {
    let mut model = after("jjjj");
    let mut fewer = snapshot();
    fewer.terminals.remove(0);
    model.see(Ok(fewer.clone()));
    assert_eq!(model.cursor, Row::Terminal(51007));

    press(&mut model, "\n");
    fewer.terminals.clear();
    model.see(Ok(fewer));
    assert_eq!(model.mode, Mode::Browse);
}

#[test]
fn a_long_message_shows_its_end_and_m_shows_the_rest() {
    let mut model = after("");
    model.hear(&Intent::Refresh, Ok("first\n2\n3\n4\nlast".into()));
    let screen = drawn(&mut model, 80, 24);
    assert!(screen.contains("last") && !screen.contains("first"), "{screen}");
    press(&mut model, "m");
    assert!(drawn(&mut model, 80, 24).contains("first"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn any_keys_text_and_size_draw_as_plain_cells(
        keys in "[jkdrxlnuacmy ?^\n]{0,12}",
        text in "(\\PC{0,6}|\u{1b}\\]0;x\u{7}|\n|\u{9b}| |日本){0,12}",
        width in 0..140_u16,
        height in 0..30_u16,
    ) {
        let mut hostile = snapshot();
        let account = &mut hostile.accounts[0];
        (account.email, account.plan) = (Some(text.clone()), Some(text.clone()));
        (account.pool, account.limits[2].label) = (Some(text.clone()), text.clone());
        let terminal = &mut hostile.terminals[0];
        (terminal.folder, terminal.state, terminal.marks) = (text.clone(), text.clone(), text.clone());
        let mut model = Model::new(hostile);
        model.hear(&Intent::Refresh, Err(text.clone()));
        press(&mut model, &keys);
        model.press(Key::Paste(text));
        let cells = cells(&mut model, width, height, true);
        prop_assert!(!cells.content.iter().any(|cell| cell.symbol().contains(char::is_control)));
    }
}

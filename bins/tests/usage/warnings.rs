use serde_json::{Value, json};
use switch_testkit::{Home, Login, epoch};

use crate::rig::*;

/// The warning that comes with a prompt on `work`. It is all that the hook may say.
fn warning(home: &Home) -> Option<String> {
    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "hi"});
    let answer = line(run_by_claude(home, "cc-guard", "work").stdin(prompt.to_string()));
    let answer: Value = serde_json::from_str(Some(&answer).filter(|it| !it.is_empty())?).unwrap();
    assert_eq!(answer.as_object().unwrap().len(), 1, "{answer}");
    Some(answer["systemMessage"].as_str().unwrap().to_owned())
}

#[test]
fn it_warns_once_at_90_and_once_at_97_in_each_window() {
    let home = home_with(&["work", "personal"]);
    let at = |used| {
        report(&home, "work", used, 18.0);
        warning(&home)
    };
    let said = |used| Some(format!("work at {used}%: run /switch personal"));
    assert_eq!([89.9, 91.0, 96.0, 97.0, 100.0].map(at), [None, said(91), None, said(97), None]);

    let mut next = input("b", 1, 92.0, 18.0);
    next["rate_limits"]["five_hour"]["resets_at"] = (epoch() + 5 * 3600).into();
    line(statusline(&home, "work", &next));
    assert_eq!([warning(&home), warning(&home)], [said(92), None]);
}

#[test]
fn two_limits_that_come_near_together_are_both_warned_of() {
    let home = home_with(&["work", "personal"]);
    report(&home, "work", 97.0, 92.0);
    assert_eq!(warning(&home).unwrap(), "work at 97%: run /switch personal");
    assert_eq!(warning(&home).unwrap(), "work at 92%: run /switch personal (weekly limit)");
    assert_eq!(warning(&home), None);
}

#[test]
fn of_many_terminals_one_is_warned() {
    let home = home_with(&["work", "personal"]);
    report(&home, "work", 10.0, 98.0);
    let warnings: Vec<_> = std::thread::scope(|threads| {
        let asked = [(); 8].map(|()| threads.spawn(|| warning(&home)));
        asked.into_iter().filter_map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(warnings, ["work at 98%: run /switch personal (weekly limit)"]);
}

#[test]
fn it_names_no_account_that_is_signed_out_spent_or_in_another_pool() {
    let home = switch_testkit::home!();
    register(&home, &["work", "out", "spent", "team"]);
    home.sign_out(dir("out"));
    home.sign_in(dir("team"), Login::new("team").org("Acme").plan("team"));
    home.switchctl(["list"]).ok();
    report(&home, "spent", 0.0, 100.0);
    report(&home, "work", 91.0, 18.0);
    assert_eq!(
        warning(&home).unwrap(),
        "work at 91%: no other account has more room; resets in 2h13m"
    );
}

#[test]
fn a_models_limit_is_warned_of_by_its_name() {
    let home = home_with(&["work", "same", "personal"]);
    for name in ["work", "same"] {
        home.fake(dir(name), |fake| fake.usage.scoped = [("Fable".into(), 93.0)].into());
    }
    home.switchctl(["list", "--refresh"]).ok();
    assert_eq!(warning(&home).unwrap(), "work at 93%: run /switch personal (Fable limit)");
}

#[test]
fn with_one_account_there_is_nothing_to_say() {
    let home = home_with(&["work"]);
    report(&home, "work", 99.0, 99.0);
    assert_eq!(warning(&home), None);
}

#[test]
fn a_models_limit_is_warned_of_only_while_the_conversation_runs_it() {
    let home = home_with(&["work", "personal"]);
    home.fake(".claude", |fake| fake.usage.scoped = [("Fable".into(), 93.0)].into());
    home.switchctl(["list", "--refresh"]).ok();
    let on = |model: &str| {
        let mut input = input("a", 1, 10.0, 5.0);
        input["model"]["id"] = model.into();
        line(statusline(&home, "work", &input));
        warning(&home)
    };
    assert_eq!(on("claude-opus-5-6"), None);
    assert_eq!(on("claude-fable-2").unwrap(), "work at 93%: run /switch personal (Fable limit)");
}

//! `/switch help` and the skill's argument hint promise only what works.

use switch_testkit::{Home, home};

use crate::help;

/// What `cc-guard` is given to show for `/switch LINE`.
fn answer(home: &Home, line: &str) -> String {
    let run = home.command("switchctl").args(["slash", "--", line]).env("NO_COLOR", "1").run();
    run.ok().json()["text"].as_str().unwrap().to_owned()
}

fn is_understood(answer: &str) -> bool {
    !["needs a shell", "Usage:", "neither an account", "invalid value"]
        .iter()
        .any(|complaint| answer.contains(complaint))
}

#[test]
fn the_help_lists_a_command_exactly_if_it_works_there() {
    let home = home!().set_up_unlinked();
    let listed = answer(&home, "help");
    for command in help::commands(&home).into_iter().filter(|it| it != "switch") {
        let examples = home.switchctl([&command, "--help"]).ok().stdout;
        let (_, examples) = examples.split_once("Examples:\n").unwrap();
        let mut lines = examples.lines().filter_map(|it| it.trim().strip_prefix("switchctl "));
        let words = |line: &str| line.split(['|', '>']).next().unwrap().to_owned();
        let works = lines.any(|line| is_understood(&answer(&home, &words(line))))
            || is_understood(&answer(&home, &command));
        assert_eq!(listed.contains(&format!("/switch {command} ")), works, "{command}\n{listed}");
    }
}

#[test]
fn help_and_errors_there_spell_commands_as_they_are_typed_there() {
    let home = home!().set_up_unlinked();
    for line in ["help rename", "rename work"] {
        let answer = answer(&home, line);
        let spelled = ["Usage: /switch rename <OLD>", "\n  /switch rename main work"];
        assert!(spelled.iter().all(|it| answer.contains(it)), "{answer}");
    }
    let answer = answer(&home, "work please");
    assert!(answer.contains("Usage: /switch [") && !answer.contains("/switch switch"), "{answer}");
}

#[test]
fn every_form_in_the_skills_hint_works() {
    let home = home!().set_up_unlinked();
    let skill = home.read(".claude/skills/switch/SKILL.md");
    let hint = skill.lines().find_map(|line| line.strip_prefix("argument-hint: ")).unwrap();
    let forms: Vec<_> = hint.trim_matches('"').split(" | ").collect();
    assert!(forms.len() > 4, "{hint}");
    for form in forms {
        let form = form.replace("[ACCOUNT]", "personal").replace("add NAME", "add third");
        let form = form.replace("NAME", "work");
        let (command, choices) = form.split_once(' ').unwrap_or((&form, ""));
        for line in choices.split('|').map(|choice| format!("{command} {choice}")) {
            let answer = answer(&home, &line);
            assert!(is_understood(&answer), "/switch {line}\n{answer}");
        }
    }
}

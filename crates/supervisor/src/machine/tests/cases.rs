//! What takes minutes, or a precise order, in a real terminal.

use std::time::Duration;

use switch_protocol::Control;
use switch_registry::Config;
use switch_terminal::Key;

use super::simulation::Step::{
    Answer, Fail, FinishSubagent, Press, Proceed, StartSubagent, Statusline, ToolBatch,
};
use super::simulation::{BRIEF, Simulation, Step, account};
use crate::machine::question::QUESTION;
use crate::machine::{Action, Event};

const STAY: Step = Step::Finish { job: 0, outcome: 0 };
const DONE: Step = STAY;
const MOVE: Step = Step::Finish { job: 0, outcome: 1 };
const CONTINUE: Step = Step::Finish { job: 0, outcome: 2 };
const PAUSE: Step = Step::Finish { job: 0, outcome: 3 };
const LIMIT: Step = Fail { limit: true, menu: false };

const fn wait(seconds: u64) -> Step {
    Step::Wait(Duration::from_secs(seconds))
}

/// A Claude in its first turn.
fn working(auto: bool, context: bool) -> Simulation {
    let mut config = Config::default();
    (config.auto.enabled, config.context.enabled) = (auto, context);
    let mut it = Simulation::new(true, config);
    it.play([Proceed, Statusline(10), Press(Key::Char('a')), Press(Key::Enter), Proceed, wait(1)]);
    it
}

impl Simulation {
    fn play(&mut self, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| self.take(step));
    }

    /// The first word of each line that was typed.
    fn typed(&self) -> Vec<&str> {
        let lines = self.actions.iter().filter_map(|action| match action {
            Action::Type(line) => line.split(' ').next(),
            _ => None,
        });
        lines.collect()
    }

    fn did(&self, action: &Action) -> bool {
        self.actions.contains(action)
    }

    fn mark(&self) -> String {
        self.machine.handoff_mark(&self.config).unwrap_or_default()
    }
}

#[test]
fn an_idle_launcher_asks_for_no_tick() {
    let mut it = working(true, true);
    it.play([Answer("hi"), STAY, Statusline(50), STAY, wait(1)]);
    assert_eq!(it.machine.deadline(), None);
}

#[test]
fn a_claude_that_will_not_end_is_killed_only_after_ten_seconds() {
    let mut it = working(false, false);
    it.play([Answer("hi"), Step::Ask { inside: true }, DONE, DONE, wait(9)]);
    assert!(it.did(&Action::Terminate) && !it.did(&Action::Kill));
    it.play([wait(1)]);
    assert!(it.did(&Action::Kill));
}

#[test]
fn an_order_waits_until_its_sender_is_known_to_have_heard() {
    for heard in [false, true] {
        let mut it = working(false, false);
        it.play([Answer("hi"), wait(1), Step::Ask { inside: false }, DONE]);
        let checks = it.actions.iter().filter(|action| matches!(action, Action::Check(_)));
        assert_eq!(checks.count(), 1, "the move was begun before the hang-up");
        it.play([Step::Finish { job: 0, outcome: if heard { 0 } else { 7 } }, DONE]);
        assert_eq!(it.did(&Action::Terminate), heard);
    }
}

#[test]
fn no_timer_ends_a_claude_that_is_slow_to_come_up() {
    let mut it = working(true, false);
    it.play([LIMIT, DONE, MOVE, DONE, Proceed]);
    it.actions.clear();
    it.play([wait(3600)]);
    assert_eq!(it.actions, [Action::Notify(QUESTION.into())]);
}

#[test]
fn a_dialog_after_a_move_is_left_alone_unless_the_account_is_spent() {
    for spent in [false, true] {
        let mut it = working(true, false);
        it.play([LIMIT, DONE, MOVE, DONE, Proceed, Step::StartAsking { spent }]);
        it.actions.clear();
        it.play([wait(1), DONE, MOVE, DONE, wait(5)]);
        assert_eq!(it.did(&Action::Terminate), spent);
        assert_eq!(it.did(&Action::Notify(QUESTION.into())), !spent);
    }
}

#[test]
fn a_limit_menu_that_only_a_later_poll_gives_away_is_left_then() {
    let mut it = working(true, false);
    it.play([LIMIT, DONE, MOVE, DONE, Proceed, Step::StartAsking { spent: false }]);
    it.actions.clear();
    it.play([wait(1), DONE, wait(31), DONE, wait(31)]);
    assert!(!it.did(&Action::Terminate));
    it.claude.at_limit = true;
    it.play([DONE, MOVE, DONE]);
    assert!(it.did(&Action::Terminate));
    assert_eq!(it.actions.iter().filter(|it| **it == Action::Notify(QUESTION.into())).count(), 1);
}

#[test]
fn at_a_limit_a_draft_holds_the_move_for_ten_minutes_and_is_saved() {
    let mut it = working(true, false);
    it.play([Press(Key::Char('x')), LIMIT, DONE, MOVE, wait(599), MOVE, DONE]);
    assert!(!it.did(&Action::Terminate));
    it.play([wait(1), MOVE, DONE, Proceed]);
    assert!(it.did(&Action::Terminate) && it.did(&Action::SaveDraft("x".into())));
}

#[test]
fn keys_that_the_hooks_hang_up_overtook_are_saved_however_claude_ends() {
    for closed in [false, true] {
        let mut it = working(false, false);
        it.play([Answer("hi"), Step::Ask { inside: true }, Press(Key::Char('x')), DONE, DONE]);
        assert!(it.did(&Action::Terminate));
        it.feed(Event::Key(Key::Char('y')));
        if closed {
            it.feed(Event::Closed);
        }
        it.play([Proceed]);
        it.actions.retain(|action| matches!(action, Action::SaveDraft(_)));
        assert_eq!(it.actions, [Action::SaveDraft("xy".into())]);
    }
}

#[test]
fn a_line_that_claude_submits_as_it_is_ended_is_saved() {
    let mut it = working(false, false);
    it.play([Answer("hi"), Step::Ask { inside: true }, Press(Key::Char('x')), Press(Key::Enter)]);
    it.play([DONE, DONE]);
    it.begin_turn("x".to_owned());
    it.play([Proceed]);
    assert!(it.did(&Action::SaveDraft("x".into())));
}

#[test]
fn draft_and_note_are_saved_when_claude_dies_before_the_hook_hangs_up() {
    let mut it = working(false, false);
    it.play([Answer("hi"), Step::Ask { inside: true }, Press(Key::Char('x')), DONE]);
    it.exit(1);
    assert!(!it.did(&Action::Terminate) && it.did(&Action::SaveDraft("x".into())));
    assert!(it.actions.iter().any(|action| matches!(action, Action::WriteNote(_))));
}

#[test]
fn a_pause_looks_at_the_clock_again_and_goes_on_once() {
    let mut it = working(true, false);
    it.play([
        LIMIT,
        DONE,
        PAUSE,
        wait(30),
        PAUSE,
        wait(30),
        CONTINUE,
        DONE,
        Proceed,
        Proceed,
        Proceed,
    ]);
    it.play([Answer("finished"), STAY, wait(3600)]);
    let prompts =
        it.actions.iter().filter(|it| matches!(it, Action::Start(start) if start.prompt.is_some()));
    assert_eq!((prompts.count(), it.typed().len(), &it.account), (1, 0, &account(0)));
}

#[test]
fn a_handoff_waits_until_the_answer_has_been_read() {
    let mut it = working(false, true);
    it.play([Answer("hi"), Statusline(85), wait(59)]);
    assert!(it.typed().is_empty());
    it.play([
        wait(1),
        Proceed,
        Answer(BRIEF),
        MOVE,
        wait(1),
        Proceed,
        Statusline(5),
        wait(1),
        Proceed,
        DONE,
    ]);
    assert_eq!(it.typed(), ["Write", "/clear", "/color", "Carry"]);
}

#[test]
fn three_empty_briefs_flag_the_conversation_until_it_is_reset() {
    let mut it = working(false, true);
    it.play([Answer("hi"), Statusline(85)]);
    (0..5).for_each(|_| it.play([wait(61), Proceed, Answer("")]));
    assert_eq!(
        (it.typed(), it.mark()),
        (vec!["Write"; 3], "no handoff: failed 3 times, see switchctl log".into())
    );
    it.play([Step::Control(Control::Reset), wait(61)]);
    assert_eq!(it.typed(), ["Write"; 4]);
}

#[test]
fn a_paused_turn_goes_on_when_its_brief_fails() {
    let mut it = working(false, true);
    it.play([Statusline(85), ToolBatch, wait(1), Proceed, Answer(""), wait(1)]);
    assert_eq!(it.typed(), ["Write", "Your"]);
}

#[test]
fn a_conversation_that_starts_above_the_mark_is_left_alone() {
    let mut it = working(false, true);
    it.play([
        Statusline(85),
        ToolBatch,
        wait(1),
        Proceed,
        Answer(BRIEF),
        DONE,
        wait(1),
        Proceed,
        wait(1),
        Proceed,
    ]);
    it.play([Statusline(85), ToolBatch, Answer("hi"), wait(600)]);
    assert_eq!(
        (it.typed(), it.mark()),
        (vec!["Write", "/clear", "Carry"], "no handoff: starts above the mark".into())
    );
}

#[test]
fn a_background_tasks_turn_is_not_the_brief() {
    let mut it = working(false, true);
    it.play([
        Statusline(85),
        ToolBatch,
        wait(1),
        Proceed,
        StartSubagent,
        Answer(BRIEF),
        DONE,
        wait(1),
    ]);
    it.play([FinishSubagent, Answer(BRIEF), DONE, wait(5)]);
    assert_eq!(it.typed(), ["Write", "Write"]);
}

#[test]
fn nothing_follows_a_compaction() {
    let mut it = working(false, true);
    it.play([Statusline(85), Step::Compact, ToolBatch, Answer("hi"), wait(600)]);
    assert!(it.typed().is_empty());
}

#[test]
fn an_untested_version_is_not_typed_to_unless_the_config_allows_it() {
    let mut it = working(false, true);
    it.version = "3.0.0";
    it.play([Statusline(85), ToolBatch, Answer("hi"), wait(600)]);
    assert_eq!(
        (it.typed().len(), it.mark()),
        (0, "no handoff: untested Claude Code version".into())
    );
    it.config.context.allow_untested = true;
    it.play([Step::Control(Control::Refresh)]);
    assert_eq!(it.typed(), ["Write"]);
}

#[test]
fn a_limit_in_a_handoff_switches_and_then_finishes_it() {
    let mut it = working(true, true);
    it.play([
        Statusline(85),
        STAY,
        ToolBatch,
        wait(1),
        Proceed,
        LIMIT,
        DONE,
        MOVE,
        DONE,
        Proceed,
        Proceed,
    ]);
    assert_eq!(it.account, account(1));
    it.play([
        Statusline(85),
        wait(1),
        Proceed,
        Answer(BRIEF),
        DONE,
        DONE,
        wait(1),
        Proceed,
        wait(1),
    ]);
    assert_eq!(it.typed(), ["Write", "Write", "/clear", "Carry"]);
}

#[test]
fn with_no_pty_a_task_that_went_on_by_itself_after_a_limit_is_left_alone() {
    let mut it = Simulation::new(false, Config::default());
    it.play([Proceed, Press(Key::Char('a')), Press(Key::Enter), Proceed, StartSubagent]);
    it.play([LIMIT, DONE, FinishSubagent, Answer("hi"), wait(60)]);
    assert!(!it.did(&Action::Terminate));
    assert_eq!(it.machine.deadline(), None);
}

/// A turn that began right after a limit, was held up by a dialog, and goes on now that it is closed.
fn going_on_after_the_menu() -> Simulation {
    let mut it = working(false, false);
    it.play([LIMIT, DONE, Press(Key::Char('b')), Press(Key::Enter), Proceed, Step::Permission]);
    it.play([wait(1)]);
    assert_eq!(it.machine.doing(), Some("at its limit"));
    it.play([Press(Key::Enter)]);
    it
}

#[test]
fn an_answer_to_the_turn_behind_the_limit_menu_ends_the_limit() {
    let mut it = going_on_after_the_menu();
    it.play([Answer("hi"), wait(600)]);
    assert_eq!((it.machine.doing(), it.machine.menu_is_in_the_way()), (None, false));
    assert!(it.typed().is_empty());
}

#[test]
fn interrupting_the_turn_behind_the_limit_menu_leaves_a_draft() {
    let mut it = going_on_after_the_menu();
    it.play([Press(Key::Char('c')), Press(Key::Enter), Press(Key::Escape), Proceed, Answer("hi")]);
    it.play([Step::Control(Control::HandOff), wait(600)]);
    assert_eq!(it.mark(), "handoff waiting for your draft");
}

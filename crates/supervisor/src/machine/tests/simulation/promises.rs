//! What the machine must never do, judged from Claude's true state and not from what it believes.

use switch_registry::Config;

use super::{Claude, Simulation, TYPED};
use crate::machine::{Action, Cause, Start};

impl Simulation {
    pub(super) fn check_exit(&self, ended: &Claude, answer: &[Action]) {
        let had_draft = self.has_pty && ended.told_to_end && ended.input_box.contains(TYPED);
        let saved = answer.iter().any(|it| matches!(it, Action::SaveDraft(_)));
        assert!(saved || !had_draft, "lost the draft in {ended:?}");
    }

    pub(super) fn check(&self, action: &Action) {
        let claude = &self.claude;
        let between_turns = claude.up && claude.turn.is_none() && !claude.subagent;
        let typed_by_user = |text: &str| !text.replace(&self.config.context.request, "").is_empty();
        match action {
            Action::Type(line) => {
                assert!(self.has_pty && self.held.is_some(), "typed with the user's keys free");
                assert!(
                    between_turns && !claude.dialog && !claude.told_to_end,
                    "typed at {claude:?}"
                );
                assert!(
                    claude.input_box.is_empty() && claude.entered.is_empty(),
                    "typed into {claude:?}"
                );
                let Config { auto, context, .. } = &self.config;
                let ours = [&context.request, &context.prompt, &auto.prompt, "/color red"]
                    .contains(&line.as_str());
                assert!(ours || (line == "/clear" && self.brief == Some(true)), "typed {line}");
            }
            Action::WriteNote(of) if of.cause != Cause::Asked && claude.at_limit => {
                assert!(claude.turn.is_none(), "left a running turn");
            }
            Action::WriteNote(of) if of.cause != Cause::Asked && !self.machine.auto.at_limit => {
                assert!(self.has_pty, "moved with no way to see a draft");
                assert!(between_turns && !claude.dialog, "left {claude:?}");
                assert!(
                    !typed_by_user(&claude.input_box) && claude.entered.is_empty(),
                    "lost the draft in {claude:?}"
                );
            }
            Action::Start(Start { account, of, .. }) => {
                let (left, starts) = self.leaving.as_ref().expect("a start with no move");
                assert!(!claude.up && *starts < 2, "one Claude too many");
                assert_eq!(account, if *starts == 0 { &left.to } else { &left.from });
                if let Some(resume) = &of.resume {
                    assert_eq!(
                        resume.id,
                        self.conversation.to_string(),
                        "landed in another conversation"
                    );
                }
            }
            _ => {}
        }
    }
}

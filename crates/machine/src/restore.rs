//! The last phase of a move: giving the new Claude what the old one held.

use std::time::Duration;

use crate::command::Command;
use crate::observation::Activity;
use crate::step::Step;
use crate::values::JobId;

/// How long Claude has to become able to take things back, and how long it then has to take them.
/// Time under a dialog does not count.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Restoration(Option<(Stage, Duration)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Due,
    UnderWay(JobId),
}

impl Restoration {
    pub(crate) fn due(now: Duration) -> Self {
        Self(Some((Stage::Due, now)))
    }

    pub(crate) fn is_over(self) -> bool {
        self.0.is_none()
    }

    /// Whether it is going on, and not waiting for the user to answer a dialog.
    pub(crate) fn is_active(self, activity: Activity) -> bool {
        !self.is_over() && activity != Activity::Asking
    }

    pub(crate) fn on_restored(&mut self, job: JobId) {
        self.0.take_if(|(stage, _)| *stage == Stage::UnderWay(job));
    }

    /// Takes the next step. A turn that `is_beginning` empties the input box, so it goes first.
    pub(crate) fn advance(&mut self, is_beginning: bool, step: &mut Step<'_>) {
        let Some((stage, since)) = &mut self.0 else { return };
        step.look_again();
        if step.activity == Activity::Asking {
            *since = step.now;
            return;
        }
        let is_late = step.has_come(*since + RESTORE_TIMEOUT);
        let is_ready = step.activity != Activity::Starting && !is_beginning;
        match stage {
            Stage::Due if is_ready || is_late => {
                self.0 = Some((Stage::UnderWay(step.job(Command::Restore)), step.now));
            }
            Stage::UnderWay(_) if is_late => {
                step.command(Command::GiveUpRestoring);
                self.0 = None;
            }
            Stage::Due | Stage::UnderWay(_) => {}
        }
    }
}

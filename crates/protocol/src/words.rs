//! The one place where the machine's notices, answers and status become English.
//!
//! Every text is safe to print.

mod answer;
pub mod for_model;
pub mod job;
mod moves;
mod notice;
pub mod pipes;
mod refusal;
mod spending;
mod status;
mod work;

pub use answer::{obeyed, waiting_for};
pub use moves::{
    arrival, caveats, headline, switching, turn_not_carried_on, warning, with_warning,
};
pub use notice::{is_alert, notice};
pub use refusal::{
    ANOTHER_CLAUDE, DRIVEN_BY_A_PROGRAM, IN_THE_BACKGROUND, no_terminal_to_sign_in, question,
    refusal,
};
pub use spending::{
    BUDGET_STOPS_LATE, CHECK_PUT_OFF, PROMPT_OVER_BUDGET, SHARE_IS_NOT_KEPT, agent_would_pay,
    budget, budget_mark, fallback_mark, order,
};
pub use status::{doing, handoff_mark, marks, moves_mark, pause, paused, paused_at_cap};
pub use work::{
    BRIEF_IS_WRITTEN, COMMANDS_NOT_KEPT, EDITOR_DISCONNECTED, HELD_BACK, NO_PICKER_UNDER_DIALOG,
    NOT_COMPACTED, QUEUE_NOT_SENT, SENT_BEFORE_DRAFT, SHELL_LINE, WAKEUP_SET_AGAIN, agents_go_on,
    cannot_collect, chip_unknown, draining, ended_with_its_agent, handed_off, limit_menu_hint,
    not_run, not_sent, plan_stays, resume_note, server_needs_sign_in, teammate_ended,
    teammate_rests, tool_ended, typed_saved, typed_unsaved, waiting_for_work, with_limit_menu,
};

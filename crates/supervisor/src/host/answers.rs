//! The machine's answers, as replies on the socket.

use switch_machine::{Answer, Cause, Move, Obstacle, Refusal, RuleInput};
use switch_protocol::Reply;

use super::jobs::{self, Question};
use crate::context::LaunchContext;

/// The reply that gives `answer`. One that explains the rule asks it `question`, which takes time.
pub(crate) fn reply(
    context: &LaunchContext,
    answer: Answer,
    question: impl FnOnce(RuleInput) -> Question,
) -> Reply {
    let on_or_off = |on| if on { "on" } else { "off" };
    Reply::Accepted(match answer {
        Answer::Done => return Reply::Done,
        Answer::Refused(Refusal::NeedsYes(question)) => return Reply::NeedsYes(question),
        Answer::Refused(why) => return Reply::Refused(switch_words::refusal(&why)),
        Answer::Explain { input, waiting_for } => {
            let Some(decision) =
                jobs::evaluate(context, &Question { claims: false, ..question(input) })
            else {
                return Reply::Refused("this terminal's account is no longer registered".into());
            };
            match waiting_for.map(switch_words::waiting_for) {
                None => decision.to_string(),
                Some(waiting) => format!("{decision}\na switch would be {waiting}"),
            }
        }
        Answer::Switching { planned, waiting_for } => switching(&planned, waiting_for, false),
        Answer::Auto { on, only_at_limit } => {
            let limited = "; with no mod and no PTY it moves only at a hard limit";
            let limited = if on && only_at_limit { limited } else { "" };
            format!("the usage manager is {} in this terminal{limited}", on_or_off(on))
        }
        Answer::Context { on } => {
            format!("the context manager is {} in this terminal", on_or_off(on))
        }
        Answer::HandingOff => "handing off as soon as the prompt is idle and empty".to_owned(),
        Answer::HandoffReset => "this conversation can be handed off again".to_owned(),
    })
}

/// What is said of a move that has been accepted.
pub(crate) fn switching(planned: &Move, waiting_for: Option<Obstacle>, in_colour: bool) -> String {
    let headline = switch_words::headline(planned, in_colour);
    if planned.sign_in.is_some() {
        return format!("{}: sign in first", planned.to.name);
    }
    match (planned.cause, waiting_for) {
        (_, None) => headline,
        (Cause::SlashCommand, Some(_)) => format!("{headline}, before the next request"),
        (_, Some(it)) => format!("{headline}, {}", switch_words::waiting_for(it)),
    }
}

/// `text`, and after it any warning that goes with the move.
pub(crate) fn with_warning(text: String, planned: &Move) -> String {
    let lines = [text].into_iter().chain(switch_words::warning(planned));
    lines.collect::<Vec<_>>().join("\n").trim_start().to_owned()
}

//! What a move and a conversation take of an account's limits.
//!
//! The limits are not published in tokens, so these are estimates. The unit is a point: 1% of a Pro
//! plan's five-hour limit.

use switch_claude::records::plain_model;

use super::Figures;
use super::figures::Figure;
use crate::{Candidate, LimitKind, Resend, Situation};

/// How many tokens can be written to the cache for one point, until that has been learnt.
const TOKENS_A_POINT: f64 = 12_500.0;

/// How many five-hour limits fit in a weekly one.
const SESSIONS_A_WEEK: f64 = 10.0;

/// What a busy conversation takes in an hour.
pub(super) const POINTS_AN_HOUR: f64 = 40.0;

/// The size of a new conversation: Claude's instructions and tools.
const EMPTY: u64 = 20_000;

/// A move is worth making if it leads to this many times its price.
pub(super) const WORTH_IT: f64 = 4.0;

/// What the conversation's first request on `target` takes.
pub(super) fn of_a_move(situation: &Situation, target: &Candidate) -> f64 {
    let tokens = |resend: Resend| if resend.tokens == 0 { EMPTY } else { resend.tokens };
    situation.resend.map_or(0, tokens) as f64 / tokens_a_point(situation, target)
}

fn tokens_a_point(situation: &Situation, target: &Candidate) -> f64 {
    let model = situation.model.as_deref().map(plain_model);
    let rate = target.usage.rates.iter().find(|it| model.is_none_or(|model| it.model == model));
    let learnt = |tokens: Option<u64>, kind| Some(tokens? as f64 / points_a_percent(target, &kind));
    rate.and_then(|it| {
        learnt(it.five_hour, LimitKind::FiveHour).or(learnt(it.week, LimitKind::SevenDay))
    })
    .unwrap_or(TOKENS_A_POINT)
}

/// How many points make 1% of a limit of `candidate`.
pub(super) fn points_a_percent(candidate: &Candidate, kind: &LimitKind) -> f64 {
    candidate.size_of(kind) * if *kind == LimitKind::FiveHour { 1.0 } else { SESSIONS_A_WEEK }
}

/// The points that one more conversation would have to itself on `candidate`, after paying `price`.
pub(super) fn share(candidate: &Candidate, figures: &Figures, price: f64) -> f64 {
    let room =
        |it: &Figure| (100.0 - it.window.percent.get()) * points_a_percent(candidate, &it.kind);
    let room = figures.iter().map(room).min_by(f64::total_cmp).unwrap_or_default();
    room / (candidate.conversations + 1) as f64 - price
}

/// What moving to `target` costs, as a sentence.
pub(super) fn describe(situation: &Situation, target: &Candidate) -> Option<String> {
    let resend = situation.resend?;
    let tokens = match resend.tokens {
        0 => return Some("a move costs nothing: the conversation is empty".to_owned()),
        tokens => format!("{}k tokens", tokens.div_ceil(1000)),
    };
    if resend.is_free {
        return Some(format!("a move costs nothing more: the cache of {tokens} has expired"));
    }
    let (kind, window) = match target.usage.lacks(&LimitKind::FiveHour) {
        true => (LimitKind::SevenDay, "week"),
        false => (LimitKind::FiveHour, "session"),
    };
    let percent = of_a_move(situation, target) / points_a_percent(target, &kind);
    let name = &target.account.name;
    Some(format!("a move sends {tokens} again, about {percent:.1}% of a {window} on {name}"))
}

//! What a program that drives Claude over pipes is told.

use switch_types::text::printable;

/// The model reads this later, so it must not sound like an order to stop.
pub const STOPPED_FOR_MODEL: &str = "switchctl paused this turn between steps; it will be carried \
    on. A subagent that was at work was stopped too, and may not have finished.";

/// What is added to a new budget where no mod says what a turn has cost so far.
pub const BUDGET_STOPS_LATE: &str = "the mod has not loaded, so requests cannot be held here: work \
    stops at the latest when the turn ends in which the budget runs out";

/// Why no request may go on `account`, when the usage manager has not said more.
pub fn no_room(account: &str) -> String {
    format!("{account} is spent or at its cap")
}

/// The result of a turn that was stopped for `reason`, and could not be carried on.
pub fn turn_stopped(reason: &str) -> String {
    format!("switchctl stopped this turn before its next request: {}", printable(reason))
}

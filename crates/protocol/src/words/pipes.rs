//! What a program that drives Claude over pipes is told.

/// The model reads this later, so it must not sound like an order to stop.
pub const STOPPED_FOR_MODEL: &str = "switchctl paused this turn between steps; it will be carried \
    on. A subagent that was at work was stopped too, and may not have finished.";

/// The result of a turn that was stopped and could not be carried on, for `reason` if one is known.
pub fn turn_stopped(reason: Option<&str>) -> String {
    let reason = reason.unwrap_or("the account is spent or at its cap");
    switch_types::text::printable(&format!(
        "switchctl stopped this turn before its next request: {reason}"
    ))
    .to_string()
}

//! What the user is told of budgets and last resorts.

use switch_types::text::printable;
use switch_types::{AccountName, Amount};
use switch_usage::Budget;

/// A prompt of the user's has been given back.
pub const PROMPT_OVER_BUDGET: &str = "the budget is spent, so this was not sent. Send it again to go \
    on all the same, or set a new one with `/switch budget AMOUNT`";

/// What is added to a new budget where requests cannot be held.
pub const BUDGET_STOPS_LATE: &str = "requests cannot be held here, so work stops after the first \
    tool call or before the first prompt that follows the budget's end";

/// What a script is told that runs with options under which it cannot be followed.
pub const SHARE_IS_NOT_KEPT: &str = "with these options the run cannot be followed, so a budget or a \
    cap that is a share of the week will not stop it";

/// What a conversation's `budget` is, and how it is counted.
pub fn budget(budget: Option<&Budget>) -> String {
    let Some(budget) = budget else { return "this conversation has no budget".to_owned() };
    let unit = match budget.amount() {
        Amount::Dollars(_) => "at API prices",
        Amount::Share(_) if budget.follows_the_week() => {
            "of a week, going by the weekly figures while it works, which count other terminals too"
        }
        Amount::Share(_) => "of a week",
    };
    format!("budget: {budget} used, {unit}")
}

/// What the statusline says of a `budget`.
pub fn budget_mark(budget: &Budget) -> String {
    if budget.is_spent() { "budget spent".to_owned() } else { format!("{} left", budget.left()) }
}

/// What it says while `model` stands in for the user's.
pub fn fallback_mark(model: &str) -> String {
    format!("fallback {}", printable(model))
}

/// A subagent's request to `model` was not sent.
pub fn agent_would_pay(model: &str, account: &AccountName) -> String {
    format!(
        "a subagent was stopped, since {account} may bill {} to usage credits",
        printable(model)
    )
}

/// Why a Stop hook's request is not sent.
pub const CHECK_PUT_OFF: &str = "the account is spent, so this check waits for one with room";

/// The `order` in which a conversation would try to go on.
pub fn order(order: &[String]) -> String {
    let line = |(index, step)| format!("\n  {}. {step}", index + 1);
    format!(
        "When it has to leave, in this order:{}",
        String::from_iter(order.iter().enumerate().map(line))
    )
}

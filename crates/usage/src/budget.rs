//! How much one conversation may use, and how much of that it has.

use std::{fmt, io};

use serde::{Deserialize, Serialize};
use switch_registry::{Amount, Dollars, StateDir};

/// A conversation's budget. It displays as `$1.20 of $20`, or `3% of 15%`, with what is used first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    amount: Amount,
    /// In the unit of `amount`.
    used: f64,
    /// For a share: how many times a Pro plan's week it is a share of.
    week_size: f64,
    /// For a share: what 1% of that week is worth, if that had been learnt when it was set.
    dollars_a_percent: Option<f64>,
}

// Nothing that is added to it is NaN.
impl Eq for Budget {}

/// What is stored for a conversation.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// It is null once the user has turned it off.
    budget: Option<Budget>,
}

impl Budget {
    /// A budget of which nothing is used. A share is of a week that is `week_size` times Pro's.
    pub fn new(amount: Amount, week_size: f64, dollars_a_percent: Option<f64>) -> Self {
        Self { amount, used: 0.0, week_size, dollars_a_percent }
    }

    /// How much it is.
    pub fn amount(&self) -> Amount {
        self.amount
    }

    /// Whether it is counted by the weekly figures, and so includes what others use meanwhile.
    pub fn follows_the_week(&self) -> bool {
        matches!(self.amount, Amount::Share(_)) && self.dollars_a_percent.is_none()
    }

    /// Counts requests that have cost `dollars`.
    pub fn add_dollars(&mut self, dollars: f64) {
        self.used += match (self.amount, self.dollars_a_percent) {
            (Amount::Dollars(_), _) => dollars,
            (Amount::Share(_), Some(rate)) => dollars / rate,
            (Amount::Share(_), None) => 0.0,
        };
    }

    /// Counts a rise of `percent` in a week that is `week_size` times Pro's, if it follows the week.
    pub fn add_rise(&mut self, percent: f64, week_size: f64) {
        if self.follows_the_week() {
            self.used += percent * week_size / self.week_size;
        }
    }

    /// Counts what has been used between `before` and `after`, which are copies of this budget.
    pub fn add_use(&mut self, before: &Self, after: &Self) {
        self.used += after.used - before.used;
    }

    fn size(&self) -> f64 {
        match self.amount {
            Amount::Dollars(dollars) => dollars.get(),
            Amount::Share(share) => share.get(),
        }
    }

    /// Whether nothing is left.
    pub fn is_spent(&self) -> bool {
        // A weekly figure is a fraction times 100, which can land a hair below the whole number.
        self.used + 1e-9 >= self.size()
    }

    /// The dollars that are left, if it is counted in dollars.
    pub fn dollars_left(&self) -> Option<f64> {
        let rate = match self.amount {
            Amount::Dollars(_) => 1.0,
            Amount::Share(_) => self.dollars_a_percent?,
        };
        Some((self.size() - self.used).max(0.0) * rate)
    }

    /// What is left, such as `$18.80` or `12.5%`.
    pub fn left(&self) -> String {
        self.spell((self.size() - self.used).max(0.0))
    }

    fn spell(&self, number: f64) -> String {
        match self.amount {
            Amount::Dollars(_) => Dollars::new(number).to_string(),
            Amount::Share(_) => format!("{}%", (number * 10.0).round() / 10.0),
        }
    }

    /// What is stored for the conversation `id`: nothing, that it has no budget, or its budget.
    pub fn load(state: &StateDir, id: &str) -> io::Result<Option<Option<Self>>> {
        let Some(path) = state.budget_path(id) else { return Ok(None) };
        let Some(json) = switch_files::read_optional(&path)? else { return Ok(None) };
        let unreadable = |cause| io::Error::other(format!("{path} cannot be read: {cause}"));
        Ok(Some(serde_json::from_slice::<Stored>(&json).map_err(unreadable)?.budget))
    }

    /// Stores that the conversation `id` has this `budget`, or none.
    pub fn save(state: &StateDir, id: &str, budget: Option<Self>) -> io::Result<()> {
        let Some(path) = state.budget_path(id) else { return Ok(()) };
        switch_files::write_cache(&path, &serde_json::to_vec(&Stored { version: 1, budget })?)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.spell(self.used), self.amount)
    }
}

#[test]
fn a_share_is_of_the_week_that_it_was_set_on_wherever_it_is_used() {
    let share = "10%".parse().unwrap();
    let mut by_figures = Budget::new(share, 5.0, None);
    by_figures.add_dollars(100.0);
    by_figures.add_rise(4.0, 5.0);
    by_figures.add_rise(25.0, 1.0);
    assert_eq!((by_figures.to_string().as_str(), by_figures.is_spent()), ("9% of 10%", false));

    let mut learnt = Budget::new(share, 5.0, Some(2.0));
    learnt.add_rise(50.0, 5.0);
    learnt.add_dollars(5.0);
    assert_eq!(learnt.left(), "7.5%");
    learnt.add_dollars(15.0);
    assert!(learnt.is_spent());
}

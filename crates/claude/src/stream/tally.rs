//! Making one result of a turn that several Claudes have worked on.

use serde_json::{Map, Value};

use super::object::Object;

/// The fields of a result that start again with each Claude. Cost and API time carry over.
const COUNTED: [&str; 4] = ["duration_ms", "num_turns", "permission_denials", "usage"];

/// What the earlier Claudes of a turn have counted.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    counts: Map<String, Value>,
    /// What began the turn, if no message of the client's did. The next Claude takes ours for that.
    origin: Option<Value>,
}

impl Tally {
    /// Counts a result that ended at a limit.
    pub fn count(&mut self, result: &[u8]) {
        let mut result: Value = serde_json::from_slice(result).unwrap_or_default();
        // The request that failed is among its turns, and is made again.
        if let Some(turns) = result.get_mut("num_turns") {
            *turns = turns.as_u64().unwrap_or_default().saturating_sub(1).into();
        }
        self.origin = self.origin.take().or_else(|| result.get_mut("origin").map(Value::take));
        for key in COUNTED {
            let Some(mut value) = result.get_mut(key).map(Value::take) else { continue };
            self.counts.get(key).into_iter().for_each(|earlier| add(&mut value, earlier));
            self.counts.insert(key.to_owned(), value);
        }
    }

    /// How many times the model has answered.
    pub fn turns(&self) -> u64 {
        self.counts.get("num_turns").and_then(Value::as_u64).unwrap_or_default()
    }

    /// `result`, with all that was counted added to it.
    pub fn added_to(&self, result: Vec<u8>) -> Vec<u8> {
        Object::edit(result, |frame| {
            frame.set("origin", self.origin.clone());
            for (key, earlier) in &self.counts {
                if let Some(mut value) = frame.get::<Value>(key) {
                    add(&mut value, earlier);
                    frame.set(key, Some(value));
                }
            }
        })
    }
}

fn add(value: &mut Value, earlier: &Value) {
    match (value, earlier) {
        (Value::Number(number), Value::Number(earlier)) => {
            if let Some((one, other)) = number.as_u64().zip(earlier.as_u64()) {
                *number = one.saturating_add(other).into();
            }
        }
        (Value::Array(items), Value::Array(earlier)) => drop(items.splice(..0, earlier.clone())),
        (Value::Object(fields), Value::Object(earlier)) => {
            for (key, value) in fields {
                earlier.get(key).into_iter().for_each(|earlier| add(value, earlier));
            }
        }
        _ => {}
    }
}

/// A result that is the client's number `index`. Each Claude counts from 0.
pub fn with_result_index(result: Vec<u8>, index: u64) -> Vec<u8> {
    Object::edit(result, |frame| {
        frame.set("result_index", frame.get::<u64>("result_index").map(|_| index));
    })
}

/// A result that names the `turns` or the `budget` that the user set, where it named what was left.
pub fn with_turn_limit(result: Vec<u8>, turns: Option<&str>, budget: Option<&str>) -> Vec<u8> {
    Object::edit(result, |frame| {
        let whole = match frame.get::<String>("subtype").as_deref() {
            Some("error_max_turns") => turns.map(str::to_owned),
            Some("error_max_budget_usd") => budget.map(|budget| format!("${budget}")),
            _ => None,
        };
        if let Some((whole, errors)) = whole.zip(frame.get::<Vec<String>>("errors")) {
            let reworded = |error: String| match error.rsplit_once('(') {
                Some((words, _)) => format!("{words}({whole})"),
                None => error,
            };
            frame.set("errors", Some(Vec::from_iter(errors.into_iter().map(reworded))));
        }
    })
}

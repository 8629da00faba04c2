//! The kinds of value that a setting can have.

use std::time::Duration;

use serde_json::Value;
use switch_types::{Amount, Percent};

pub(super) trait Kind: Sized {
    /// Completes "must be ...".
    const EXPECTED: &str;
    fn read(value: &Value) -> Option<Self>;
    fn write(&self) -> Value;
}

/// A program that writes JSON may spell 300 as `300.0`.
fn whole(value: &Value) -> Option<u64> {
    value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|it| it as u64)
}

impl Kind for bool {
    const EXPECTED: &str = "true or false";

    fn read(value: &Value) -> Option<Self> {
        value.as_bool()
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for Percent {
    const EXPECTED: &str = "a number from 0 to 100";

    fn read(value: &Value) -> Option<Self> {
        Self::new(value.as_f64()?)
    }

    fn write(&self) -> Value {
        if self.get().fract() == 0.0 { (self.get() as u8).into() } else { self.get().into() }
    }
}

impl Kind for Duration {
    const EXPECTED: &str = "a whole number of seconds, up to 604800 (a week)";

    fn read(value: &Value) -> Option<Self> {
        whole(value).filter(|&seconds| seconds <= 604_800).map(Self::from_secs)
    }

    fn write(&self) -> Value {
        self.as_secs().into()
    }
}

/// The only count among the settings is that of a countdown's units.
impl Kind for usize {
    const EXPECTED: &str = "1 or 2";

    fn read(value: &Value) -> Option<Self> {
        whole(value).filter(|units| (1..=2).contains(units)).map(|units| units as Self)
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for Option<u64> {
    const EXPECTED: &str = "a whole number of tokens, from 1000";

    fn read(value: &Value) -> Option<Self> {
        let tokens = whole(value).filter(|&tokens| tokens >= 1000);
        (tokens.is_some() || value.is_null()).then_some(tokens)
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl Kind for Option<Amount> {
    const EXPECTED: &str = r#"dollars such as "$20" (in a shell, '$20'), or a share such as "15%""#;

    fn read(value: &Value) -> Option<Self> {
        let amount = value.as_str().and_then(|text| text.parse().ok());
        (amount.is_some() || value.is_null()).then_some(amount)
    }

    fn write(&self) -> Value {
        self.map(String::from).into()
    }
}

impl Kind for String {
    const EXPECTED: &str = "text that is not blank";

    fn read(value: &Value) -> Option<Self> {
        value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
    }

    fn write(&self) -> Value {
        self.as_str().into()
    }
}

impl Kind for Option<String> {
    const EXPECTED: &str = "text";

    fn read(value: &Value) -> Option<Self> {
        (value.is_string() || value.is_null()).then(|| String::read(value))
    }

    fn write(&self) -> Value {
        self.as_deref().into()
    }
}

impl Kind for Vec<String> {
    const EXPECTED: &str = r#"a list of words, such as ["claude", "--verbose"]"#;

    fn read(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(|word| word.as_str().map(str::to_owned)).collect()
    }

    fn write(&self) -> Value {
        self.as_slice().into()
    }
}

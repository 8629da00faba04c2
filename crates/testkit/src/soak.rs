//! How long the fault tests run, and what they choose.

use crate::Must;

/// Whether this is the long run of `cargo xtask soak`.
pub fn is_soak() -> bool {
    std::env::var_os("SWITCHCTL_SOAK").is_some()
}

/// The seed for a test's choices: `SWITCHCTL_SEED`, or 1.
pub fn seed() -> u64 {
    std::env::var("SWITCHCTL_SEED").map_or(1, |seed| seed.parse().must())
}

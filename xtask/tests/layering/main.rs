//! The structure that `docs/architecture.md` describes is the one that the code has.

#![cfg(test)]

mod crates;
mod graph;
mod modules;

use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

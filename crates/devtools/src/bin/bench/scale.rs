//! Everything that a person waits for, at the usual size and at ten times it.

mod commands;
mod extremes;
mod real;
mod table;
mod views;

use std::path::Path;

use self::table::Table;
use crate::Result;
use crate::scene::{Scene, Size};

/// Prints one table. With `by_cpu`, commands in a shell are given their CPU time, which suits a
/// busy machine.
pub(crate) fn run(bins: &Path, by_cpu: bool) -> Result {
    let mut table = Table::new(by_cpu);
    let outcome = fill(&mut table, bins);
    // After a failure, the figures so far are still worth having.
    println!("{table}");
    outcome
}

fn fill(table: &mut Table, bins: &Path) -> Result {
    for times in [1, 10] {
        table.begin_size(times);
        let scene = Scene::new(bins, "".into(), Size::lived_in(times))?;
        commands::time_all(&scene, table)?;
        views::time_all(&scene, table)?;
        let home = scene.into_home();
        extremes::old_logins(&home, times, table)?;
        real::time_all(home, table)?;
        extremes::time_all(bins, times, table)?;
    }
    Ok(())
}

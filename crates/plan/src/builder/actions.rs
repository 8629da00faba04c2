//! Steps that are a function to call, for files that must be neither shown nor backed up.

use std::io;

use camino::Utf8Path;

use super::{PlanBuilder, Planned};
use crate::step::Step;
use crate::{Change, PlanError};

impl PlanBuilder {
    /// Changes `path` by calling `action`, for a file that must be neither shown nor backed up.
    pub fn run(
        &mut self,
        verb: &'static str,
        path: &Utf8Path,
        detail: impl Into<String>,
        action: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) {
        let change = Change { verb, path: path.to_owned(), detail: detail.into() };
        self.steps.push(Step::Run(change, Box::new(action)));
    }

    /// As [`PlanBuilder::run`], but after all other steps and with no lock held, since it is slow.
    pub fn run_last(
        &mut self,
        verb: &'static str,
        path: &Utf8Path,
        detail: impl Into<String>,
        action: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) {
        let change = Change { verb, path: path.to_owned(), detail: detail.into() };
        self.last.push((change, Box::new(action)));
    }

    /// Removes the file at `path` once `action` has succeeded. It is never read here, and so may
    /// be of any size.
    pub fn remove_after(
        &mut self,
        verb: &'static str,
        path: &Utf8Path,
        detail: impl Into<String>,
        action: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) -> Result<(), PlanError> {
        let place = self.place(path)?;
        let change = Change { verb, path: place.clone(), detail: detail.into() };
        let file = place.clone();
        let action = move || {
            action()?;
            switch_files::if_present(fs_err::remove_file(file)).map(drop)
        };
        self.plan(place, Planned::Gone, Step::Run(change, Box::new(action)));
        Ok(())
    }
}

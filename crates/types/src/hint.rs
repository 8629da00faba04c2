//! Errors that know their hint.

use std::error::Error;

use crate::text::printable_lines;

/// An error that may know what the user can do about it.
pub trait Hint: Error {
    /// The hint, as a phrase such as ``run `switchctl login work` ``.
    fn hint(&self) -> Option<String>;
}

/// An error as people read it: the message, each cause, then the hint on a line of its own.
pub fn describe(error: &dyn Hint) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        text = format!("{text}: {cause}");
    }
    if let Some(hint) = error.hint() {
        text = format!("{text}\nhint: {hint}");
    }
    printable_lines(&text)
}

impl Hint for std::io::Error {
    fn hint(&self) -> Option<String> {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, StorageFull};
        matches!(self.kind(), PermissionDenied | ReadOnlyFilesystem | StorageFull)
            .then(|| "check the permissions and free space there, then try again".to_owned())
    }
}

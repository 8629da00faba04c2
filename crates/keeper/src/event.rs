//! What the launcher hears of a command that it follows.

/// What a followed command has done.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// A monitor has printed these lines.
    Printed(String),
    /// The command is over. Nothing follows this.
    Ended(Ending),
}

/// Why a followed command is over.
#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has exited.
    Exited {
        /// As a shell reports it, so 128 more than the signal if one ended it.
        code: i32,
        /// The end of a monitor's stderr.
        errors: String,
    },
    /// Its time was up, so it was stopped.
    Expired,
    /// It wrote more than Claude allows, so it was stopped.
    TooMuchOutput,
}

//! What the development programs have in common. Internal, and never published.

pub mod history;

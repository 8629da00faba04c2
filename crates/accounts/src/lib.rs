//! Choose, add, sign in and repair Claude Code accounts.

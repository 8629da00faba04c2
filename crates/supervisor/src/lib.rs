//! Run Claude Code so that its conversation can move between accounts.

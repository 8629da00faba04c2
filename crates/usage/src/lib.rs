//! Usage limits of Claude Code accounts, and the rule for the next account.

//! The values of Claude's `theme` setting.

/// Claude Code's own themes.
pub const THEMES: &[&str] =
    &["dark", "light", "dark-daltonized", "light-daltonized", "dark-ansi", "light-ansi", "auto"];

/// What Claude's `theme` setting has in front of the name of a custom theme.
pub const CUSTOM: &str = "custom:";

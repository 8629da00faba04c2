//! The names of Claude's own files and folders in a config dir.

/// The user's settings.
pub const SETTINGS: &str = "settings.json";

/// The transcripts and memory, a folder for each project.
pub const PROJECTS: &str = "projects";

/// The user's skills.
pub const SKILLS: &str = "skills";

/// A file for each running Claude.
pub const SESSIONS: &str = "sessions";

/// A dir that has any of these has been used as a config dir.
pub const SIGNS_OF_USE: [&str; 3] = [".credentials.json", ".claude.json", PROJECTS];

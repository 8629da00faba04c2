//! Internal to switchctl: all that it assumes about Claude Code.

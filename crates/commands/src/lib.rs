//! Internal to switchctl: the command grammar and its output.

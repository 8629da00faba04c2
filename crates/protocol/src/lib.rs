//! Internal to switchctl: how hooks and commands talk to a launcher.

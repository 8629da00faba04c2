//! Internal to switchctl: the interactive view.

//! Internal to switchctl: atomic writes, locks and edits as data.

//! Internal to switchctl: what the statusline shows and what the guard answers.

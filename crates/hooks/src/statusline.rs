//! `statusline`.

//! Hosting on Windows.

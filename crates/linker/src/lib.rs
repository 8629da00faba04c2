//! Symlinks and junctions, and deletes that never follow a link.

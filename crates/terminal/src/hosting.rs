//! The two ways to host a child.

/// Where children run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hosting {
    /// On a pseudo-terminal, so that the owner sees keys and can type.
    Pty,
    /// On the user's terminal itself. Ctrl+C and Ctrl+\ are then the child's business alone.
    Inherit,
}

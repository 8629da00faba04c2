//! What becomes of Claude's MCP servers from one Claude to the next.

use std::collections::BTreeSet;

use switch_claude::claude_mod::Server;

#[derive(Default)]
pub(super) struct Servers {
    /// As the last Claude with a mod has reported them.
    latest: Vec<Server>,
    /// After a move, those whose need of a sign-in is no news to the user.
    known_to_need_sign_in: Option<BTreeSet<String>>,
}

impl Servers {
    /// Takes in a report. Returns the servers that the user has to be told to sign in to.
    pub(super) fn update(&mut self, servers: &[Server]) -> Vec<String> {
        self.latest = servers.to_vec();
        let mut names = self.needing_sign_in();
        let Some(known) = &mut self.known_to_need_sign_in else { return Vec::new() };
        names.retain(|name| known.insert(name.clone()));
        names
    }

    /// The Claude that has reported them is leaving.
    pub(super) fn on_move(&mut self) {
        self.known_to_need_sign_in = Some(self.needing_sign_in().into_iter().collect());
    }

    pub(super) fn has_editor(&self) -> bool {
        self.latest.iter().any(Server::is_editor)
    }

    fn needing_sign_in(&self) -> Vec<String> {
        self.latest.iter().filter(|it| it.needs_sign_in()).map(|it| it.name.clone()).collect()
    }
}

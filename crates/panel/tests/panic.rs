//! A panic gives the terminal back, and leaves its report where it can be read.

#![cfg(unix)]

use switch_panel::{Host, Intent, Panel, Response, Snapshot};
use switch_testkit::Home;

/// Names the place that is to panic, in the copy of this test that runs on a terminal.
const PLACE: &str = "PANEL_PANICS_IN";

struct Faulty(String);

impl Host for Faulty {
    fn look(&self) -> Result<Snapshot, String> {
        assert!(self.0 != "loop", "the planned fault");
        Ok(Snapshot::default())
    }

    fn carry_out(&self, _: &Intent) -> Response {
        panic!("the planned fault")
    }
}

#[test]
fn the_terminal_is_restored() {
    if let Ok(place) = std::env::var(PLACE) {
        let mut panel = Panel::new(Faulty(place), Snapshot::default(), true).unwrap();
        panel.show(&std::io::stdout().into()).unwrap();
        return;
    }
    let home = Home::bare();
    for place in ["loop", "worker"] {
        let copy = home.command(std::env::current_exe().unwrap()).arg("--nocapture");
        let screen = copy.env(PLACE, place).screen();
        assert_eq!(screen.wait_exit(), 101);
        screen.view(|view| {
            assert!(view.printed("\x1b[?1049h") && view.shows("the planned fault"), "{view:?}");
            assert!(view.modes().is_empty(), "{:?}", view.modes());
        });
        assert!(!screen.is_raw());
    }
}

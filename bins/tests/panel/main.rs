//! The panel on a terminal of 80 columns and 24 rows, with the commands behind it.

#![cfg(test)]
#![cfg(unix)]

mod accounts;
mod screen;
mod terminals;

use serde_json::Value;
use switch_testkit::{Home, Screen, home};

/// `work` at 42% and `personal` at 7%, sharing their history.
fn two_accounts() -> Home {
    let mut home = home!();
    home.set_env("BROWSER", "true");
    home.sign_in(".claude", "work");
    home.switchctl(["setup", "work", "--yes"]).ok();
    home.switchctl(["add", "personal", "--no-login"]).ok();
    home.sign_in(".claude-personal", "personal");
    home.fake(".claude", |fake| fake.usage.five_hour = Some(42.0));
    home.fake(".claude-personal", |fake| fake.usage.five_hour = Some(7.0));
    home
}

/// The panel, once it has asked Claude about both accounts.
fn panel(home: &Home) -> Screen {
    let screen = home.command("switchctl").screen_sized(80, 24);
    screen.wait_until("both figures", |view| {
        view.shows("42%") && view.shows(" 7%") && !view.shows("asking Claude")
    });
    screen
}

/// What `list --json` says of `name`.
fn listed(home: &Home, name: &str) -> Option<Value> {
    let list = home.switchctl(["list", "--json"]).ok().json();
    list["accounts"].as_array()?.iter().find(|account| account["name"] == name).cloned()
}

//! `pictures BIN_DIR OUT_DIR`: what our binaries and the real Claude Code put on a terminal, as SVG.
//! The accounts and their past week are made up, and the mock's script stands in for the model.

#![expect(clippy::print_stdout, reason = "a command-line tool")]

mod svg;

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use switch_testkit::transcript::{OPUS, Transcript};
use switch_testkit::{Account, Home, Login, Place, Reply, Request, Screen, View, epoch};

use crate::svg::Window;

const COLUMNS: u16 = 92;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<PathBuf> = env::args_os().skip(1).map(Into::into).collect();
    let [bins, out] = &args[..] else { return Err("run this as `cargo xtask pictures`".into()) };
    let home = Home::new(Some(bins), Place::Plain).with_real_claude();
    let mut home = home.ok_or("the pictures need the real Claude Code")?;
    set_up(&mut home);

    let claude = start(&home, "work", "src/shop");
    save(&out.join("switch.svg"), &switch(&claude))?;
    save(&out.join("panel.svg"), &[panel(&home)])?;
    save(&out.join("picker.svg"), &[picker(&claude)])?;
    save(&out.join("report.svg"), &[report(&home)])
}

fn save(path: &Path, windows: &[Window]) -> Result<(), Box<dyn Error>> {
    path.parent().map(fs_err::create_dir_all).transpose()?;
    fs_err::write(path, svg::picture(windows))?;
    println!("{}", path.display());
    Ok(())
}

fn set_up(home: &mut Home) {
    home.set_env("COLORTERM", "truecolor");
    home.sign_in(".claude", Login::new("work").email("sam@work.example"));
    for folder in ["src/shop", "src/billing"] {
        home.trust(".claude", home.mkdir(folder));
    }
    home.switchctl(["setup", "work", "--yes"]).ok();
    for (name, email, plan) in
        [("personal", "sam@example.com", "max"), ("spare", "sam@example.org", "pro")]
    {
        home.switchctl(["add", name, "--no-login"]).ok();
        home.sign_in(format!(".claude-{name}"), Login::new(name).email(email).plan(plan));
    }
    home.prepend_path(".claude-switch/bin");

    let usage = [
        ("work", 93.0, 134, 61.0, 53),
        ("personal", 12.0, 251, 34.0, 103),
        ("spare", 48.0, 42, 80.0, 19),
    ];
    for (name, session, minutes, week, hours) in usage {
        home.mock().account(name, |Account { usage, .. }| {
            (usage.five_hour, usage.five_hour_reset) = (Some(session), epoch() + minutes * 60);
            (usage.seven_day, usage.seven_day_reset) = (Some(week), epoch() + hours * 3600);
            usage.scoped.extend((name == "work").then(|| ("Fable".into(), 77.0)));
            usage.input_tokens = if name == "spare" { 210_000 } else { 84_000 };
        });
    }
    home.mock().script(answer);
    home.mock().side_script(|_, _| Some(Reply::text(r#"{"title": "Name the next release"}"#)));
    home.switchctl(["default", "work"]).ok();
    home.switchctl(["list", "--refresh"]).ok();
}

/// It can name the release only if the history came along.
fn answer(request: &Request, _: &mut Account) -> Option<Reply> {
    let asks = request.prompt()?.contains('?');
    let text = if asks { "We called it Quince." } else { "Noted: the next release is Quince." };
    request.mentions("Quince").then(|| Reply::text(text))
}

fn start(home: &Home, account: &str, folder: &str) -> Screen {
    let screen = home.command(format!("claude-{account}")).cwd(folder).screen_sized(COLUMNS, 26);
    screen.wait_for_prompt();
    screen
}

/// Takes the screen at the moment when it first `holds`, and is not half drawn.
fn shoot(screen: &Screen, what: &str, holds: impl Fn(&View) -> bool) -> Window {
    let mut window = None;
    screen.wait_until(what, |view| {
        window = (holds(view) && !view.mode(2026)).then(|| Window::of(view));
        window.is_some()
    });
    window.expect("the wait ended")
}

fn is_idle(view: &View) -> bool {
    view.at_prompt() && !view.shows("esc to interrupt")
}

fn switch(screen: &Screen) -> [Window; 2] {
    screen.type_line("Call the next release Quince.");
    screen.wait_until("the reply", |view| view.shows("Noted") && is_idle(view));
    screen.paste("/switch personal");
    let before = shoot(screen, "the typed line", |view| {
        view.shows("❯ /switch personal") && view.shows("93%") && view.at_prompt()
    });
    screen.send("\r");
    screen.wait_until("personal", |view| {
        view.shows("work -> personal") && view.shows("12%") && view.at_prompt()
    });
    screen.type_line("What did we call the release?");
    let after = shoot(screen, "the answer", |view| view.shows("We called it") && is_idle(view));
    [
        before.titled("Claude Code on work, near its limit"),
        after.titled("The same conversation, on personal"),
    ]
    .map(Window::below_the_banner)
}

fn panel(home: &Home) -> Window {
    let other = start(home, "spare", "src/billing");
    other.type_line("hello");
    other.wait_for("[spare] heard: hello");
    home.switchctl(["auto", "on"]).ok();
    let screen = home.command("switchctl").screen_sized(COLUMNS, 25);
    let window = shoot(&screen, "the panel", |view| {
        view.count("idle") == 2
            && view.shows("q quit")
            && !view.shows("asking")
            && view.count("idle context") == 2
    });
    window.titled("switchctl")
}

fn picker(screen: &Screen) -> Window {
    screen.send("\x18s");
    let window = shoot(screen, "the picker", |view| view.shows("▌") && view.shows("Enter moves"));
    window.titled("Ctrl+X S").below_the_banner()
}

fn report(home: &Home) -> Window {
    // The days since it began, the account, and millions of tokens.
    let week = [
        (6, "work", 31, "src/shop", "Rework the checkout"),
        (5, "work", 44, "src/billing", "Move invoices to the new tax rules"),
        (5, "personal", 17, "src/shop", "Find the flaky basket test"),
        (4, "work", 23, "src/shop", "Search as you type"),
        (3, "personal", 12, "src/blog", "A feed for each tag"),
        (2, "work", 26, "src/billing", "Retry failed payments"),
        (2, "spare", 9, "src/blog", "Resize images at build time"),
        (1, "personal", 35, "src/shop", "Upgrade the database driver"),
        (0, "work", 19, "src/shop", "Release notes for Quince"),
    ];
    for (number, (days, account, millions, folder, title)) in (1..).zip(week) {
        let began = Timestamp::now() - SignedDuration::from_mins(days * 24 * 60 + 10);
        let mut transcript = Transcript::in_folder(home, (".claude", folder), number, began);
        transcript.title(title).on(account);
        let requests = millions * 10;
        for _ in 0..requests {
            transcript.reply(100_000);
        }
        transcript.exit(&[(OPUS, requests * 100_000, requests as f64 * 0.0785)]);
    }
    let screen = home.command("switchctl").arg("report").screen_sized(COLUMNS, 26);
    shoot(&screen, "the report", |view| view.shows("not a bill")).titled("switchctl report")
}

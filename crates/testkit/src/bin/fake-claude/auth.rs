//! `claude auth`.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use serde_json::json;
use switch_testkit::fake::{Config, Login, edit_json};

use crate::args::Args;

const AUTHORIZE: &str = "https://claude.com/cai/oauth/authorize?code=true&client_id=fake\
    &response_type=code&scope=user%3Ainference+user%3Aprofile&state=state&redirect_uri=";

pub(crate) fn run(config: &Config, args: &Args) -> io::Result<u8> {
    match args.words.get(1).map(String::as_str) {
        Some("status") => status(config),
        Some("login") => login(config, args.value(&["--email"])),
        Some("logout") => {
            config.sign_out()?;
            writeln!(io::stdout(), "Successfully logged out from your Anthropic account.")?;
            Ok(0)
        }
        _ => Err(io::Error::other("error: unknown command")),
    }
}

fn status(config: &Config) -> io::Result<u8> {
    crate::stall(config);
    // Like the real one, this is not read-only.
    if !config.state.exists() {
        edit_json(&config.state, |_| {})?;
    }
    let login = config.login();
    let mut status = json!({
        "loggedIn": login.is_some(),
        "authMethod": if login.is_some() { "claude.ai" } else { "none" },
        "apiProvider": "firstParty",
        "projectsDirectory": config.dir.join("projects"),
        "configDirectory": config.dir,
        "loginExpiresAt": null,
    });
    if let Some(login) = &login {
        if login.expired {
            config.sign_in(&Login { expired: false, ..login.clone() })?;
        }
        status["email"] = json!(login.email);
        status["orgId"] = json!(login.org_id());
        status["orgName"] = json!(login.org);
        status["subscriptionType"] = json!(login.plan);
        status["storedClaudeAiLogin"] = json!(true);
    }
    writeln!(io::stdout(), "{status:#}")?;
    Ok(login.is_none().into())
}

fn login(config: &Config, email: Option<&str>) -> io::Result<u8> {
    let hint = email.map(|email| format!("&login_hint={}", email.replace('@', "%40")));
    let hint = hint.unwrap_or_default();
    let mut out = io::stdout();
    writeln!(out, "Opening browser to sign in…")?;
    if let Some(browser) = std::env::var_os("BROWSER") {
        let url = format!("{AUTHORIZE}http%3A%2F%2Flocalhost%3A1%2Fcallback{hint}");
        // With no browser the printed URL still serves.
        _ = Command::new(browser).arg(url).stdin(Stdio::null()).status();
    }
    let manual = "https%3A%2F%2Fplatform.claude.com%2Foauth%2Fcode%2Fcallback";
    writeln!(out, "If the browser didn't open, visit: {AUTHORIZE}{manual}{hint}")?;
    write!(out, "Paste code here if prompted > ")?;
    out.flush()?;
    let mut code = String::new();
    io::stdin().read_line(&mut code)?;
    let login = Login::from_code(code.trim());
    config.sign_in(&login.ok_or_else(|| io::Error::other("Login failed: no code"))?)?;
    writeln!(out, "Login successful.")?;
    Ok(0)
}

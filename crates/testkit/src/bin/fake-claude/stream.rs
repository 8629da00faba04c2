//! Turns in `stream-json`, for more runs of `claude -p` at once than the real Claude Code has room for.

use std::io::{self, Write};

use serde_json::{Value, json};
use switch_testkit::fake::{Config, Fake};

use crate::args::Args;
use crate::session::{Session, merged, new_id};

/// Answers the prompt in `args`, or else each message and request on standard input.
pub(crate) fn run(config: Config, args: &Args, cwd: &str) -> io::Result<u8> {
    let mut session = Session::new(config, args, cwd);
    if let Some(which) = args.value(&["--resume"]) {
        session.resume(which).ok_or_else(|| io::Error::other("No conversation found"))?;
    }
    if args.value(&["--input-format"]) != Some("stream-json") {
        let has_failed = turn(&mut session, args.words.join(" ").into(), None)?;
        return Ok(has_failed.into());
    }
    for line in io::stdin().lines() {
        let frame: Value = serde_json::from_str(&line?)?;
        if frame["type"] == "user" {
            turn(&mut session, frame["message"]["content"].clone(), frame["uuid"].as_str())?;
        } else {
            let response = json!({"subtype": "success", "request_id": frame["request_id"]});
            say(&session, json!({"type": "control_response", "response": response}))?;
        }
    }
    Ok(0)
}

/// Returns whether it has met a limit.
fn turn(session: &mut Session, content: Value, id: Option<&str>) -> io::Result<bool> {
    say(session, json!({"type": "system", "subtype": "init", "model": session.model}))?;
    session.record(json!({"type": "user", "message": {"role": "user", "content": content}}))?;
    let usage = Fake::load(&session.config.dir).usage;
    let name = session.config.login().map(|login| login.name).unwrap_or_default();
    let (text, ending) = match &usage.reject {
        Some(claim) => {
            let limit = json!({"status": "rejected", "rateLimitType": claim, "resetsAt": usage.reset_of(claim)});
            let ending = json!({
                "is_error": true, "terminal_reason": "api_error", "api_error": "usage_limit_reached",
                "api_error_params": {"rate_limit_info": limit},
            });
            ("You've hit your limit".to_owned(), ending)
        }
        None => (format!("[{name}] done"), json!({"terminal_reason": "completed"})),
    };
    let message = json!({"role": "assistant", "content": [{"type": "text", "text": text}]});
    let reply = json!({"type": "assistant", "message": message});
    session.record(reply.clone())?;
    say(session, merged(reply, ending.clone()))?;
    let result = json!({
        "type": "result", "subtype": "success", "result": text, "num_turns": 1,
        "user_message_uuids": Vec::from_iter(id),
    });
    say(session, merged(result, ending))?;
    Ok(usage.reject.is_some())
}

fn say(session: &Session, frame: Value) -> io::Result<()> {
    writeln!(io::stdout(), "{}", merged(frame, json!({"session_id": session.id, "uuid": new_id()})))
}

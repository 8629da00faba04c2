//! The fake without a terminal.

use std::io::{self, Write};

use serde_json::{Value, json};
use switch_testkit::fake::{Call, Config, Fake};

/// Says how the fake was started, and exits with the code after an `@exit` in its arguments.
pub(crate) fn report(call: &Call, config: &Config, stdin: Option<String>) -> io::Result<u8> {
    let report = json!({
        "account": config.login().map(|login| login.name),
        "args": call.args, "cwd": call.cwd, "env": call.env, "pid": call.pid, "stdin": stdin,
    });
    writeln!(io::stdout(), "{report}")?;
    Ok(call.args.iter().find_map(|arg| arg.strip_prefix("@exit ")?.parse().ok()).unwrap_or(0))
}

/// Answers control requests until the input ends.
pub(crate) fn control(config: &Config) -> io::Result<u8> {
    // The real one too prints more than the answer.
    writeln!(io::stdout(), "{}", json!({"type": "system", "subtype": "ui_invalidate"}))?;
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        crate::stall(config);
        let fake = Fake::load(&config.dir);
        let mut response = if request["request"]["subtype"] == "get_usage" {
            std::thread::sleep(std::time::Duration::from_secs(fake.poll_seconds));
            json!({"subtype": "success", "response": usage(config, &fake)})
        } else {
            json!({"subtype": "error", "error": "Unsupported control request"})
        };
        response["request_id"] = request["request_id"].clone();
        let answer = json!({"type": "control_response", "response": response});
        writeln!(io::stdout(), "{}", fake.usage_answer.unwrap_or_else(|| answer.to_string()))?;
    }
    Ok(0)
}

fn usage(config: &Config, fake: &Fake) -> Value {
    let Some(login) = config.login() else {
        return json!({"subscription_type": null, "rate_limits_available": false, "rate_limits": null});
    };
    let mut limits = fake.usage.report();
    let scoped = limits["limits"].as_array().into_iter().flatten().map(|limit| {
        json!({
            "display_name": limit["scope"]["model"]["display_name"],
            "utilization": limit["percent"], "resets_at": limit["resets_at"],
        })
    });
    limits["model_scoped"] = scoped.collect();
    let limits = (!fake.dead_login).then_some(limits);
    json!({"subscription_type": login.plan, "rate_limits_available": true, "rate_limits": limits})
}

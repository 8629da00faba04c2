//! Background sessions: finding them from any account.

use serde_json::json;
use switch_testkit::Home;

use crate::rig::*;

/// Gives `account` the record of a job, as Claude writes it.
fn record(home: &Home, account: &str, id: &str, name: &str, state: &str) {
    let job =
        json!({"name": name, "state": state, "sessionId": format!("{id}-0"), "respawnFlags": []});
    home.write(format!("{}/jobs/{id}/state.json", dir(account)), job.to_string());
}

/// The account that a command line ran on, and the arguments that Claude got.
fn ran(home: &Home, line: &str) -> String {
    let mut words = line.split(' ');
    home.command(words.next().unwrap()).args(words).run();
    let call = home.calls().pop().unwrap();
    format!("{}: {}", call.env["CLAUDE_SWITCH_ACCOUNT"], call.args.join(" "))
}

#[test]
fn a_command_that_names_a_job_runs_on_its_account() {
    let home = fake(&["personal", "spare"]);
    add(&home, "client", &[]);
    home.switchctl(["pool", "client", "apart"]).ok();
    record(&home, "personal", "aaaa1111", "Night job", "working");
    record(&home, "work", "aaaa1111", "Night job", "stopped");
    record(&home, "spare", "aaaa2222", "Tidy up", "blocked");
    record(&home, "client", "cccc3333", "Secret plan", "working");
    for command in ["stop", "kill", "logs", "attach", "respawn", "rm"] {
        let line = format!("{command} aaaa1111");
        assert_eq!(ran(&home, &format!("claude {line}")), format!("personal: {line}"));
    }
    assert_eq!(ran(&home, "claude attach tidy"), "spare: attach tidy");
    assert_eq!(ran(&home, "claude stop tidy"), "work: stop tidy");
    assert_eq!(ran(&home, "claude-work rm aaaa1111"), "work: rm aaaa1111");
    home.command("claude-work").args(["logs", "aaaa2"]).run().says("aaaa2222 is on spare");
    let both = "aaaa1111 on personal, aaaa2222 on spare";
    home.command("claude").args(["stop", "aaaa"]).run().exits(1).says(both);

    // Only a whole id reaches into another pool.
    assert_eq!(ran(&home, "claude attach cccc3333"), "client: attach cccc3333");
    assert_eq!(ran(&home, "claude attach cccc"), "work: attach cccc");
    assert_eq!(ran(&home, "claude attach secret"), "work: attach secret");

    let earlier = json!({"sessionId": "dddd4444-0", "resumeSessionId": "aaaa2222-0"});
    home.write(".claude/jobs/dddd4444/state.moved.json", earlier.to_string());
    assert_eq!(ran(&home, "claude stop dddd4444"), "spare: stop aaaa2222");

    let list = home.command("claude").arg("agents").run();
    let list = list.says("personal has 1 background session: run `claude-personal agents`");
    assert!(!list.stderr.contains("client") && !list.stdout.contains("personal"));
    assert!(!home.command("claude-work").arg("agents").run().stderr.contains("personal"));
}

//! The TypeScript SDK's `prewarm()`, which starts Claude before it knows the folder.

use serde_json::json;

use crate::rig::{
    TASK, bind_to_a_client, last_turn, limit_after_a_step, log, real, steps, with_sdk,
};

#[test]
fn a_claimed_spare_moves_with_its_folder_and_options() {
    let Some(home) = real() else { return };
    limit_after_a_step(&home, "personal", "five_hour");
    home.write("extra/notes", "quince");
    let read = format!("@tool Read {}", json!({"file_path": home.join("extra/notes")}));
    let prompts = json!(["/switch personal", TASK, TASK.replace("step", "more"), read]);
    let code = r#"
        let next;
        async function* prompt() {
          for (const content of PROMPTS) {
            const answered = new Promise((resolve) => (next = resolve));
            yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
            await answered;
          }
        }
        const spare = await sdk.prewarm({ options });
        const query = spare.claim({ prompt: prompt(), options: {
          cwd: process.cwd(), additionalDirectories: [`${home}/extra`], permissionMode: "default",
          appendSystemPrompt: "Mind the zebra.", model: "sonnet",
          settings: { permissions: { deny: ["Bash(echo more:*)"] } },
          agents: { checker: { description: "Checks the medlar", prompt: "Check." } },
        } });
        console.log(JSON.stringify((await results(query, () => next())).map((it) => it.result)));"#;
    let Some(results) = with_sdk(&home, &[], &code.replace("PROMPTS", &prompts.to_string())) else {
        return;
    };
    let finished = "[work] tool finished";
    assert_eq!(
        results,
        json!(["work -> personal", finished, finished, finished]),
        "{}",
        log(&home)
    );
    let turn = last_turn(&home);
    assert!(turn.tool_result().unwrap().contains("quince") && turn.model().contains("sonnet"));
    let sent = turn.body.to_string();
    assert!(sent.contains("Mind the zebra.") && sent.contains("Checks the medlar"));
    assert!(!sent.contains("spares"));
    assert_eq!(steps(&home), 1);
}

#[test]
fn a_spare_is_not_claimed_for_a_folder_of_another_account() {
    let Some(home) = real() else { return };
    bind_to_a_client(&home, "acme");
    let code = r#"
        const [prompt, cwd] = ["secret", `${home}/acme`];
        const spare = await sdk.prewarm({ options });
        const unclaimed = results(spare.claim({ prompt, options: { cwd } })).catch(() => {});
        const refusal = await spare.claimed.catch((error) => error.message);
        await unclaimed;
        const [{ result }] = await results(sdk.query({ prompt, options: { ...options, cwd } }));
        console.log(JSON.stringify({ refusal, result }));"#;
    let Some(seen) = with_sdk(&home, &[], code) else { return };
    assert!(seen["refusal"].as_str().unwrap().contains("is bound to it"), "{seen}");
    assert_eq!(seen["result"], "[acme] heard: secret");
    assert!(home.mock().turns().iter().all(|it| it.account == "acme"));
}

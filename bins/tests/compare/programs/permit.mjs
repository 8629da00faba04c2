// A PermissionRequest hook that stands in for the user. Under an SDK its callback does.
import { readFileSync } from "node:fs";
import { decide } from "./decide.mjs";

const { hook_event_name: hookEventName, tool_name, tool_input } = JSON.parse(readFileSync(0));
if (!process.env.CLAUDE_AGENT_SDK_VERSION) {
  const decision = decide(tool_name, tool_input);
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName, decision } }));
}

// node sdk.mjs SDK OPTIONS: a program on the Agent SDK. Each line of its input is a prompt
// or a control request, and each line of its output is something that it has received.
import { createInterface } from "node:readline";
import { decide } from "./decide.mjs";

const [sdk, given] = process.argv.slice(2);
const { prewarm: startsAhead, sessionStore: hasStore, ...chosen } = JSON.parse(given);
const { createSdkMcpServer, prewarm, query, tool } = await import(sdk);
const print = (value) => console.log(JSON.stringify(value));

let pings = 0;
const ping = tool("ping", "Counts pings", {}, async () => ({
  content: [{ type: "text", text: `ping number ${++pings}` }],
}));
const hook = async ({ hook_event_name, tool_name }) => {
  print({ type: "callback", hook_event_name, tool_name });
  return {};
};

async function* prompts() {
  for await (const line of createInterface({ input: process.stdin })) {
    const { say, uuid, request } = JSON.parse(line);
    if (say) {
      yield { type: "user", uuid, message: { role: "user", content: say }, parent_tool_use_id: null };
      continue;
    }
    const outcome = await session.request(request).then(
      ({ response }) => ({ response }),
      ({ message }) => ({ error: message }),
    );
    print({ type: "answer", subtype: request.subtype, ...outcome });
  }
}

const stored = [];
const sessionStore = {
  append: async (_key, entries) => void stored.push(...entries),
  load: async () => null,
};
const options = {
  ...(hasStore ? { sessionStore } : { enableFileCheckpointing: true }),
  systemPrompt: { type: "preset", preset: "claude_code", append: "You work in an orchard." },
  agents: { sorter: { description: "Sorts fruit", prompt: "You sort." } },
  mcpServers: { own: createSdkMcpServer({ name: "own", tools: [ping] }) },
  hooks: { PreToolUse: [{ hooks: [hook] }], Stop: [{ hooks: [hook] }] },
  canUseTool: async (tool_name, input) => {
    print({ type: "asked", tool_name, input });
    return decide(tool_name, input);
  },
  stderr: (text) => process.stderr.write(text),
  ...chosen,
};
const spare = startsAhead && (await prewarm({ options }));
const session = spare
  ? spare.claim({ prompt: prompts(), options: { cwd: "../elsewhere" } })
  : query({ prompt: prompts(), options });
await spare?.claimed;
for await (const message of session) print(message);

const replies = stored.filter((entry) => entry.type === "assistant" && !entry.isApiErrorMessage);
print({ type: "stored", replies: replies.map((entry) => entry.message.content) });

// node sdk.mjs SDK CLAUDE PROMPT...: sends each prompt in turn, and prints what came back.
const [sdk, claude, ...prompts] = process.argv.slice(2);
const { createSdkMcpServer, query, tool } = await import(sdk);

const seen = { results: [], hooked: [], permitted: [], pings: 0 };
const ping = tool("ping", "Answers pong", {}, async () => {
  seen.pings += 1;
  return { content: [{ type: "text", text: "pong" }] };
});
const hook = async (input) => {
  seen.hooked.push(input.tool_name);
  return {};
};

let onResult;
async function* messages() {
  for (const content of prompts) {
    const answered = new Promise((resolve) => (onResult = resolve));
    yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
    await answered;
  }
}

const options = {
  pathToClaudeCodeExecutable: claude,
  permissionMode: "default",
  mcpServers: { own: createSdkMcpServer({ name: "own", tools: [ping] }) },
  hooks: { PreToolUse: [{ hooks: [hook] }] },
  canUseTool: async (name, input) => {
    seen.permitted.push(name);
    return { behavior: "allow", updatedInput: input };
  },
};
for await (const message of query({ prompt: messages(), options })) {
  if (message.type === "result") {
    seen.results.push(message.result);
    onResult();
  }
}
console.log(JSON.stringify(seen));

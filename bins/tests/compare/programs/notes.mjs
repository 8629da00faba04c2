// An MCP server with one resource, and a tool that counts its calls in memory.
import { createInterface } from "node:readline";

let calls = 0;
const uri = "notes://all";
const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "notes", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "count", description: "Counts its calls", inputSchema: { type: "object" } }],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: `call number ${++calls}` }] }),
  "resources/list": () => ({ resources: [{ uri, name: "all" }] }),
  "resources/read": () => ({ contents: [{ uri, text: "medlar" }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const error = { code: -32601, message: "no such method" };
  const answer = answers[method] ? { result: answers[method](params) } : { error };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}

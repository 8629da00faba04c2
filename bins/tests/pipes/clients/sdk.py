"""python sdk.py CLAUDE PROMPT...: sends each prompt in turn, and prints what came back."""

import asyncio
import json
import sys

import claude_agent_sdk as sdk

seen = {"results": [], "hooked": [], "permitted": [], "pings": 0}


@sdk.tool("ping", "Answers pong", {})
async def ping(_arguments):
    seen["pings"] += 1
    return {"content": [{"type": "text", "text": "pong"}]}


async def hook(event, _id, _context):
    seen["hooked"].append(event["tool_name"])
    return {}


async def permit(name, _input, _context):
    seen["permitted"].append(name)
    return sdk.PermissionResultAllow()


async def main(claude, *prompts):
    options = sdk.ClaudeAgentOptions(
        cli_path=claude,
        permission_mode="default",
        mcp_servers={"own": sdk.create_sdk_mcp_server("own", tools=[ping])},
        hooks={"PreToolUse": [sdk.HookMatcher(hooks=[hook])]},
        can_use_tool=permit,
    )
    async with sdk.ClaudeSDKClient(options) as client:
        for prompt in prompts:
            await client.query(prompt)
            async for message in client.receive_response():
                if isinstance(message, sdk.ResultMessage):
                    seen["results"].append(message.result)
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))

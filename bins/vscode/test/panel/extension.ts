// Starts Claude as Anthropic's panel is documented to, and shows each answer as a notification.

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import * as vscode from 'vscode'

function start(): ChildProcessWithoutNullStreams {
  const wrapper = vscode.workspace.getConfiguration().get<string>('claudeCode.claudeProcessWrapper') ?? ''
  const args = [process.env.CLAUDE_SWITCH_CLAUDE ?? '', '--input-format=stream-json', '--output-format=stream-json', '--verbose']
  const claude = spawn(wrapper, args, { cwd: vscode.workspace.workspaceFolders?.[0]?.uri.fsPath })
  createInterface(claude.stdout).on('line', line => {
    const { result } = JSON.parse(line) as { result?: string }
    if (result) void vscode.window.showInformationMessage(result)
  })
  return claude
}

export function activate(): void {
  let claude: ChildProcessWithoutNullStreams | undefined
  let asked = 0
  vscode.commands.registerCommand('panel.ask', () => {
    const message = { role: 'user', content: `panel question ${++asked}` }
    claude ??= start()
    claude.stdin.write(`${JSON.stringify({ type: 'user', message })}\n`)
  })
}

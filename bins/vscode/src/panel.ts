// Pointing the panel of Anthropic's extension at our wrapper.

import { hostname } from 'node:os'
import * as vscode from 'vscode'

import { withoutLinks } from './text'

const EXTENSION = 'anthropic.claude-code'
const SETTING = 'claudeCode.claudeProcessWrapper'

function current(): string | undefined {
  return vscode.workspace.getConfiguration().get<string>(SETTING)
}

/** Offers it once on each machine, unless the user has a wrapper already. */
export async function offerOnce(memory: vscode.Memento, wrapper: string): Promise<void> {
  const key = `offered the wrapper on ${hostname()}`
  if (memory.get(key) || !vscode.extensions.getExtension(EXTENSION) || current()) return
  await memory.update(key, true)
  await offer(wrapper)
}

export async function offer(wrapper: string): Promise<void> {
  if (!vscode.extensions.getExtension(EXTENSION)) throw new Error('The Claude Code extension is not installed here.')
  const old = current()
  if (old === wrapper) {
    void vscode.window.showInformationMessage("Claude's panel can switch already, in conversations that you open from now on.")
    return
  }
  const question = [
    "Let Claude's panel switch accounts?",
    `This sets ${SETTING} to ${wrapper} in your user settings${old ? `, in place of ${old}` : ''}.`,
    'New conversations there then start on the account that `claude` would, and in the Manual permission mode unless you have chosen another.',
    'Clear the setting to undo it.',
  ]
  if ((await vscode.window.showInformationMessage(withoutLinks(question.join(' ')), 'Yes', 'No')) === 'Yes') {
    await vscode.workspace.getConfiguration().update(SETTING, wrapper, vscode.ConfigurationTarget.Global)
  }
}

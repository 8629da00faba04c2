// Notifications, in sentences.

import { basename } from 'node:path'
import * as vscode from 'vscode'

import { inWindow, terminalOf } from './conversations'
import type { Outcome } from './switchctl'
import { withoutLinks } from './text'
import type { Alert, Bar } from './watch'

/** Lines of a command's output as sentences. One that begins with any of `names` keeps its spelling. */
export function sentences(text: string, names: string[] = []): string {
  const sentence = (line: string): string => {
    const words = line.trim().replace(/^(error|warning|hint): /, '').replaceAll(' -> ', ' → ')
    const isName = ['switchctl', 'config.json', ...names].includes(words.split(/[ :]/)[0] ?? '')
    return (isName ? words : words.charAt(0).toUpperCase() + words.slice(1)) + (/[.?!]$/.test(words) ? '' : '.')
  }
  return text.split('\n').filter(line => line.trim()).map(sentence).join(' ')
}

function names(bar: Bar): string[] {
  return bar.accounts.map(it => it.name)
}

export function complain(cause: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(cause instanceof Error ? cause.message : String(cause)))
}

/** Says why a command failed, or else what was `done` and any warning. */
export function tell(bar: Bar, { ok, stdout, stderr }: Outcome, done = stdout): void {
  if (!ok) return complain(sentences(stderr, names(bar)))
  const warnings = stderr.split('\n').filter(line => line.startsWith('warning: '))
  const text = withoutLinks(sentences([done, ...warnings].join('\n'), names(bar)))
  if (text) void (warnings.length > 0 ? vscode.window.showWarningMessage(text) : vscode.window.showInformationMessage(text))
}

/** Tells of what happened by itself to a conversation of this window. */
export async function raise(bar: Bar, { event, reason, pid, alert }: Alert): Promise<void> {
  const conversation = (await inWindow(bar)).find(it => it.pid === pid)
  if (!conversation || (event === 'switched' && reason === 'cli')) return
  const terminal = await terminalOf(conversation)
  const where = conversation.piped ? "Claude's panel" : `Claude in ${basename(conversation.folder ?? '') || 'a terminal'}`
  const text = withoutLinks(sentences(`${where}: ${alert}`))
  const buttons = terminal ? ['Show'] : []
  const shown =
    event === 'switched' ? vscode.window.showInformationMessage(text, ...buttons) : vscode.window.showWarningMessage(text, ...buttons)
  if (await shown) terminal?.show()
}

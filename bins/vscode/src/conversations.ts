// Which of the running conversations belong to this window.

import * as vscode from 'vscode'

import type { Bar, Conversation } from './watch'

/** The one in the active terminal. There is none under tmux, whose shells descend from its server. */
export async function inTerminal(bar: Bar): Promise<Conversation | undefined> {
  const shell = await vscode.window.activeTerminal?.processId
  const found = bar.conversations.filter(it => shell && (it.pid === shell || it.ancestors.includes(shell)))
  // A Claude may start another, and the outer one has the terminal.
  return found.sort((one, other) => one.ancestors.length - other.ancestors.length)[0]
}

/** Those in Claude's panel. Its extension starts them from the process that we run in too. */
export function inPanel(bar: Bar): Conversation[] {
  return bar.conversations.filter(it => it.piped && it.ancestors.includes(process.pid))
}

/** The one that the status bar is about. */
export async function shown(bar: Bar): Promise<Conversation | undefined> {
  return (await inTerminal(bar)) ?? inPanel(bar).at(-1)
}

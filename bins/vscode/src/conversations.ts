// Which of the running conversations belong to this window.

import { sep } from 'node:path'
import * as vscode from 'vscode'

import type { Bar, Conversation } from './watch'

/** A suspended Claude has left its terminal to the shell, and cannot be moved. */
export function running(bar: Bar): Conversation[] {
  return bar.conversations.filter(it => !it.suspended)
}

function isBelow(conversation: Conversation, pid: number | undefined): boolean {
  return pid !== undefined && (conversation.pid === pid || conversation.ancestors.includes(pid))
}

/** The terminal of this window that `conversation` runs in. */
export async function terminalOf(conversation: Conversation): Promise<vscode.Terminal | undefined> {
  const { terminals } = vscode.window
  const shells = await Promise.all(terminals.map(it => it.processId))
  return terminals[shells.findIndex(shell => isBelow(conversation, shell))]
}

/** Those in this window's terminals and panel, and those that work in its folders, as under tmux. */
export async function inWindow(bar: Bar): Promise<Conversation[]> {
  const terminals = await Promise.all(running(bar).map(terminalOf))
  const isInWorkspace = ({ folder }: Conversation): boolean =>
    (vscode.workspace.workspaceFolders ?? []).some(({ uri }) => folder && (folder + sep).startsWith(uri.fsPath + sep))
  return running(bar).filter((it, at) => terminals[at] || isBelow(it, process.pid) || isInWorkspace(it))
}

/** The one in the active terminal. There is none under tmux, whose shells descend from its server. */
export async function inTerminal(bar: Bar): Promise<Conversation | undefined> {
  const shell = await vscode.window.activeTerminal?.processId
  const found = running(bar).filter(it => isBelow(it, shell))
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

// What the commands do: each asks for what it needs, runs switchctl, and shows its answer.

import * as vscode from 'vscode'

import { inPanel, inTerminal, shown } from './conversations'
import { offer } from './panel'
import { folder, type Outcome, run, runInTerminal } from './switchctl'
import { withoutIcons, withoutLinks } from './text'
import type { Account, Bar, Conversation } from './watch'

export const actions = {
  async moveTerminal(bar: Bar): Promise<void> {
    const own = await inTerminal(bar)
    await moveOne(bar, own ?? (await pickConversation(bar.conversations.filter(it => !it.piped))))
  },
  async movePanel(bar: Bar): Promise<void> {
    const all = inPanel(bar)
    if (all.length === 0) return offer(bar.wrapper)
    const account = await pickAccount(bar.accounts, "Move Claude's panel to")
    if (!account) return
    for (const { pid } of all.filter(it => it.account !== account.name)) await move(account, `--launcher=${pid}`)
  },
  async moveAll(bar: Bar): Promise<void> {
    const account = await pickAccount(bar.accounts, 'Move every conversation of its pool to')
    if (account) await move(account, '--all')
  },
  async openTerminal(bar: Bar): Promise<void> {
    const account = await pickAccount(bar.accounts, 'Open a Claude terminal on')
    if (account) vscode.window.createTerminal({ shellPath: account.command, shellArgs: [], cwd: folder() }).show()
  },
  async addAccount(): Promise<void> {
    // A task would expand `${...}` in the name before switchctl could refuse it.
    const validateInput = (text: string): string => (/^[\w-]*$/.test(text) ? '' : 'Use letters, digits, - and _.')
    const name = await vscode.window.showInputBox({ title: 'Name the new account', placeHolder: 'personal', validateInput })
    if (name) await runInTerminal('add', '--', name)
  },
  async signIn(bar: Bar): Promise<void> {
    const account = await pickAccount(bar.accounts, 'Sign in')
    if (account) await runInTerminal('login', account.name)
  },
  async refresh(): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Window, title: 'Asking Claude for usage' }
    tell({ ...(await vscode.window.withProgress(progress, () => run('list', '--refresh'))), stdout: '' })
  },
  autoOn: (): Promise<void> => run('auto', 'on').then(tell),
  autoOff: (): Promise<void> => run('auto', 'off').then(tell),
  contextOn: (): Promise<void> => run('context', 'on').then(tell),
  contextOff: (): Promise<void> => run('context', 'off').then(tell),
  handOff: (bar: Bar): Promise<void> => steerContext(bar, 'now'),
  clearFlag: (bar: Bar): Promise<void> => steerContext(bar, 'reset'),
  showLog: (): Promise<void> => runInTerminal('log', '--follow'),
  async openSettings(): Promise<void> {
    const found = await run('config', 'path')
    if (!found.ok) return tell(found)
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(found.stdout))
    await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, 'jsonc'))
  },
  async bind(bar: Bar): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? []
    if (folders.length === 0) throw new Error('Open a folder first, since an account is bound to a folder.')
    const chosen = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick()
    const account = chosen && (await pickAccount(bar.accounts, 'Start Claude in this workspace on'))
    if (account) tell(await run('bind', '--', account.name, chosen.uri.fsPath))
  },
  wrapPanel: (bar: Bar): Promise<void> => offer(bar.wrapper),
}

export function tell({ ok, stdout, stderr }: Outcome): void {
  const text = withoutLinks(`${stdout}\n${stderr}`.trim().replaceAll('\n', ' · '))
  if (text) void (ok ? vscode.window.showInformationMessage(text) : vscode.window.showErrorMessage(text))
}

async function moveOne(bar: Bar, conversation: Conversation | undefined): Promise<void> {
  if (!conversation) return
  const account = await pickAccount(bar.accounts.filter(it => it.name !== conversation.account), 'Move this terminal to')
  if (account) await move(account, `--launcher=${conversation.pid}`)
}

async function move({ name }: Account, which: string): Promise<void> {
  const outcome = await run('switch', name, which, '--picked')
  if (!outcome.needsYes) return tell(outcome)
  // Enter takes the first button, which VS Code's own Cancel cannot be.
  const options = { modal: true, detail: outcome.stderr }
  if ((await vscode.window.showWarningMessage(`Move to ${name}?`, options, 'Stay', 'Move')) === 'Move') {
    tell(await run('switch', name, which, '--picked', '--yes'))
  }
}

async function steerContext(bar: Bar, action: 'now' | 'reset'): Promise<void> {
  const conversation = (await shown(bar)) ?? (await pickConversation(bar.conversations))
  if (conversation) tell(await run('context', action, `--launcher=${conversation.pid}`))
}

async function pickAccount(accounts: Account[], title: string): Promise<Account | undefined> {
  if (accounts.length === 0) throw new Error('There is no account to choose. Add one first.')
  const items = accounts.map(it => ({ label: it.name, description: withoutIcons(it.summary), it }))
  return (await vscode.window.showQuickPick(items, { title }))?.it
}

async function pickConversation(conversations: Conversation[]): Promise<Conversation | undefined> {
  if (conversations.length === 0) throw new Error('No Claude is running under switchctl. Start `claude` in a new terminal.')
  const items = conversations.map(it => ({ label: withoutIcons(it.label), description: it.account ?? '', it }))
  return (await vscode.window.showQuickPick(items, { title: 'The active terminal has no Claude. Which one do you mean?' }))?.it
}

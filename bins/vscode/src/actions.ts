// What the commands do: each asks for what it needs, runs switchctl, and shows its answer.

import * as vscode from 'vscode'

import { inPanel, inTerminal, running, shown } from './conversations'
import { sentences, tell } from './messages'
import { offer } from './panel'
import { folder, run, runInTerminal } from './switchctl'
import { withoutIcons } from './text'
import type { Account, Bar, Conversation } from './watch'

export const actions = {
  async moveTerminal(bar: Bar): Promise<void> {
    const own = await inTerminal(bar)
    await moveOne(bar, own ?? (await pickConversation(running(bar).filter(it => !it.piped))))
  },
  async movePanel(bar: Bar): Promise<void> {
    const all = inPanel(bar)
    if (all.length === 0) return offer(bar.wrapper)
    const account = await pickAccount(bar.accounts, "Move Claude's panel to")
    if (!account) return
    for (const { pid } of all.filter(it => it.account !== account.name)) await move(bar, account, `--launcher=${pid}`)
  },
  async moveAll(bar: Bar): Promise<void> {
    const account = await pickAccount(bar.accounts, 'Move every conversation of its pool to')
    if (account) await move(bar, account, '--all')
  },
  async cancelMove(bar: Bar): Promise<void> {
    const waiting = running(bar).filter(it => it.moving_to)
    if (waiting.length === 0) throw new Error('No move is waiting.')
    const own = await shown(bar)
    const conversation = waiting.find(it => it === own || waiting.length === 1) ?? (await pickConversation(waiting))
    if (conversation) tell(bar, await run('switch', '--cancel', `--launcher=${conversation.pid}`))
  },
  async openTerminal(bar: Bar): Promise<void> {
    const account = await pickAccount(bar.accounts, 'Open a Claude terminal on')
    const cwd = account && (hasSeveralFolders() ? (await vscode.window.showWorkspaceFolderPick())?.uri.fsPath : folder())
    if (cwd) vscode.window.createTerminal({ shellPath: account.command, shellArgs: [], cwd }).show()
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
  async refresh(bar: Bar): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Window, title: 'Asking Claude for usage' }
    tell(bar, await vscode.window.withProgress(progress, () => run('list', '--refresh')), '')
  },
  autoOn: async (bar: Bar): Promise<void> => tell(bar, await run('auto', 'on'), 'The usage manager is on.'),
  autoOff: async (bar: Bar): Promise<void> => tell(bar, await run('auto', 'off'), 'The usage manager is off.'),
  contextOn: async (bar: Bar): Promise<void> => tell(bar, await run('context', 'on'), 'The context manager is on.'),
  contextOff: async (bar: Bar): Promise<void> => tell(bar, await run('context', 'off'), 'The context manager is off.'),
  handOff: (bar: Bar): Promise<void> => steerContext(bar, 'now'),
  clearFlag: (bar: Bar): Promise<void> => steerContext(bar, 'reset'),
  showLog: (): Promise<void> => runInTerminal('log', '--follow'),
  async openSettings(bar: Bar): Promise<void> {
    const found = await run('config', 'path')
    if (!found.ok) return tell(bar, found)
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(found.stdout))
    await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, 'jsonc'))
  },
  async bind(bar: Bar): Promise<void> {
    const folders = vscode.workspace.workspaceFolders ?? []
    if (folders.length === 0) throw new Error('Open a folder first, since an account is bound to a folder.')
    const chosen = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick()
    const account = chosen && (await pickAccount(bar.accounts, 'Start Claude in this workspace on'))
    if (account) tell(bar, await run('bind', '--', account.name, chosen.uri.fsPath), `Claude now starts on ${account.name} in ${chosen.name}.`)
  },
  async unbind(bar: Bar): Promise<void> {
    if (hasSeveralFolders()) {
      const chosen = await vscode.window.showWorkspaceFolderPick()
      return chosen && tell(bar, await run('unbind', '--', chosen.uri.fsPath), `${chosen.name} is no longer bound.`)
    }
    if (!bar.binding) throw new Error('This workspace is not bound to an account.')
    const { account, dir, label } = bar.binding
    if (dir !== folder()) {
      const options = { modal: true, detail: 'The binding is not this workspace\'s own. Other folders below it lose it too.' }
      if ((await vscode.window.showWarningMessage(`Unbind ${label} from ${account}?`, options, 'Keep', 'Unbind')) !== 'Unbind') return
    }
    tell(bar, await run('unbind', '--', dir), `${label} is no longer bound to ${account}.`)
  },
  wrapPanel: (bar: Bar): Promise<void> => offer(bar.wrapper),
}

function hasSeveralFolders(): boolean {
  return (vscode.workspace.workspaceFolders?.length ?? 0) > 1
}

async function moveOne(bar: Bar, conversation: Conversation | undefined): Promise<void> {
  if (!conversation) return
  const account = await pickAccount(bar.accounts.filter(it => it.name !== conversation.account), 'Move this terminal to')
  if (!account) return
  // Only now is it clear that the user goes on in Claude.
  if (!conversation.piped) vscode.window.activeTerminal?.show()
  await move(bar, account, `--launcher=${conversation.pid}`)
}

async function move(bar: Bar, { name }: Account, which: string): Promise<void> {
  let outcome = await run('switch', name, which, '--picked')
  if (outcome.needsYes) {
    // Enter takes the first button, which VS Code's own Cancel cannot be.
    const options = { modal: true, detail: sentences(outcome.stderr, [name]) }
    if ((await vscode.window.showWarningMessage(`Move to ${name}?`, options, 'Stay', 'Move')) !== 'Move') return
    outcome = await run('switch', name, which, '--picked', '--yes')
  }
  // The status bar says what a move waits for. That leaves its warnings, and who was left behind.
  const notes = outcome.stdout.split('\n').filter(line => !/ -> |already on /.test(line))
  const label = (id: string): string => bar.conversations.find(it => `${it.pid}` === id)?.label ?? id
  const plain = notes.map(line => line.replace(/^(.*?) {2}left on /, (_, id: string) => `${label(id)} stays on `)).join('\n')
  const isMoving = outcome.stdout.includes(' -> ')
  tell(bar, outcome.ok ? outcome : { ...outcome, stderr: `${plain}\n${outcome.stderr}` }, `${isMoving ? 'Moving to' : 'Nothing has moved to'} ${name}\n${plain}`)
}

async function steerContext(bar: Bar, action: 'now' | 'reset'): Promise<void> {
  const conversation = (await shown(bar)) ?? (await pickConversation(running(bar)))
  if (conversation) tell(bar, await run('context', action, `--launcher=${conversation.pid}`))
}

async function pickAccount(accounts: Account[], title: string): Promise<Account | undefined> {
  if (accounts.length === 0) throw new Error('There is no account to choose. Add one first.')
  const ofPool = (pool: string): (vscode.QuickPickItem & { it?: Account })[] =>
    accounts
      .filter(it => it.pool === pool)
      .map(it => ({ label: it.name, description: withoutIcons(it.summary), detail: withoutIcons(`${it.login} · pool ${pool}`), it }))
  const items = [...new Set(accounts.map(it => it.pool))].flatMap(ofPool)
  return (await vscode.window.showQuickPick(items, { title }))?.it
}

async function pickConversation(conversations: Conversation[]): Promise<Conversation | undefined> {
  if (conversations.length === 0) throw new Error('No Claude is running under switchctl. Start `claude` in a new terminal.')
  const items = conversations.map(it => ({ label: withoutIcons(it.label), description: it.account ?? '', it }))
  return (await vscode.window.showQuickPick(items, { title: 'The active terminal has no Claude. Which one do you mean?' }))?.it
}

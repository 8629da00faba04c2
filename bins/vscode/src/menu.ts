// The menu behind both items.

import * as vscode from 'vscode'

import type { actions } from './actions'
import { running, shown } from './conversations'
import { withoutIcons } from './text'
import type { Bar } from './watch'

type Action = keyof typeof actions
type Entry = vscode.QuickPickItem & { action?: Action }

/**
 * A click leaves the focus on the status bar, where the next space or Enter opens the menu again.
 * VS Code does not say where it was before, and keys that were meant for a file must not reach Claude.
 */
export async function giveFocusBack(): Promise<void> {
  const toTerminal = vscode.window.activeTerminal && !vscode.window.tabGroups.activeTabGroup.activeTab
  await vscode.commands.executeCommand(toTerminal ? 'workbench.action.terminal.focus' : 'workbench.action.focusActiveEditorGroup')
}

export async function pickAction(bar: Bar): Promise<Action | undefined> {
  const group = (label: string): Entry => ({ label, kind: vscode.QuickPickItemKind.Separator })
  const only = (condition: unknown, entry: Entry): Entry[] => (condition ? [entry] : [])
  const { binding, config_problem: problem } = bar
  const target = (await shown(bar))?.moving_to ?? running(bar).find(it => it.moving_to)?.moving_to
  const entries: Entry[] = [
    ...only(problem, { action: 'openSettings', label: '$(warning) Fix config.json', description: withoutIcons(problem ?? '') }),
    group('Move'),
    ...only(target, { action: 'cancelMove', label: `$(close) Cancel the move to ${target}` }),
    { action: 'moveTerminal', label: '$(terminal) Move this terminal to…' },
    { action: 'movePanel', label: "$(comment-discussion) Move Claude's panel to…" },
    { action: 'moveAll', label: '$(arrow-swap) Move everything to…' },
    group('Accounts'),
    { action: 'openTerminal', label: '$(add) Open a Claude terminal on…' },
    { action: 'bind', label: '$(pin) Bind this workspace to…' },
    ...only(binding, { action: 'unbind', label: `$(pinned) Unbind from ${binding?.account}`, description: withoutIcons(binding?.label ?? '') }),
    { action: 'addAccount', label: '$(person-add) Add an account…' },
    { action: 'signIn', label: '$(sign-in) Sign in…' },
    { action: 'refresh', label: '$(refresh) Refresh usage' },
    group('Managers'),
    {
      action: bar.auto ? 'autoOff' : 'autoOn',
      label: `$(pulse) Turn the usage manager ${bar.auto ? 'off' : 'on'}`,
      description: 'switches account near a limit',
    },
    {
      action: bar.context ? 'contextOff' : 'contextOn',
      label: `$(fold) Turn the context manager ${bar.context ? 'off' : 'on'}`,
      description: 'hands a long conversation off',
    },
    { action: 'handOff', label: '$(arrow-right) Hand off now' },
    { action: 'clearFlag', label: '$(clear-all) Clear the handoff flag' },
    group('switchctl'),
    { action: 'showLog', label: '$(output) Show the log' },
    { action: 'openSettings', label: '$(gear) Open the settings' },
  ]
  return (await vscode.window.showQuickPick(entries, { title: 'switchctl' }))?.action
}

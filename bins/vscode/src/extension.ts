// switchctl in VS Code. It shows what switchctl says and runs what the user picks; it decides nothing.

import * as vscode from 'vscode'

import { actions } from './actions'
import { inWindow, shown } from './conversations'
import { StatusBar } from './items'
import { giveFocusBack, pickAction } from './menu'
import { complain, raise } from './messages'
import { offerOnce } from './panel'
import { type Bar, type Trouble, Watch } from './watch'

export function activate(context: vscode.ExtensionContext): void {
  const items = new StatusBar()
  let latest: Bar | Trouble | undefined
  let heard: () => void
  // A command may be what activates us, before switchctl has said anything.
  const firstNews = new Promise<void>(resolve => (heard = resolve))

  const draw = async (): Promise<void> => {
    const [news, terminal] = [latest, vscode.window.activeTerminal]
    if (!news) return
    if ('fix' in news) return items.showTrouble(news)
    const conversation = await shown(news)
    const paused = (await inWindow(news)).filter(it => it.pause && it !== conversation)
    if (news === latest && terminal === vscode.window.activeTerminal) items.show(news, conversation ?? news.here, paused)
  }
  const watch = new Watch(
    news => {
      latest = news
      heard()
      void draw()
      if ('wrapper' in news) offerOnce(context.globalState, news.wrapper).catch(complain)
    },
    alert => {
      if (latest && 'wrapper' in latest) raise(latest, alert).catch(complain)
    },
  )

  const register = (name: string, action: (bar: Bar) => Promise<void>): vscode.Disposable =>
    vscode.commands.registerCommand(`switchctl.${name}`, async () => {
      await firstNews
      if (latest && 'fix' in latest) complain(`${latest.summary}. ${latest.fix}`)
      else if (latest) await action(latest).catch(complain)
    })

  context.subscriptions.push(
    items,
    watch,
    ...Object.entries(actions).map(([name, action]) => register(name, action)),
    register('menu', async bar => {
      const action = await pickAction(bar)
      await giveFocusBack()
      if (action) await vscode.commands.executeCommand(`switchctl.${action}`)
    }),
    vscode.window.onDidChangeActiveTerminal(draw),
    vscode.workspace.onDidChangeWorkspaceFolders(() => watch.start()),
    vscode.workspace.onDidChangeConfiguration(change => change.affectsConfiguration('switchctl') && watch.start()),
  )
  watch.start()
}

// The two status bar items.

import * as vscode from 'vscode'

import { withoutMarkdown } from './text'
import type { Bar, Item, Items, Trouble } from './watch'

/** A hover's tables have no padding. */
const GAP = '&nbsp;&nbsp;'

export class StatusBar implements vscode.Disposable {
  private readonly usage = create('usage', 'Claude usage', 2)
  private readonly context = create('context', 'Claude context', 1)

  show(bar: Bar, items: Items): void {
    draw(this.usage, items.usage, table(bar.table, items.account))
    draw(this.context, items.context)
  }

  showTrouble({ summary, fix }: Trouble): void {
    draw(this.usage, { text: `$(warning) ${summary}`, detail: fix, level: 'warning' })
    this.context.hide()
  }

  dispose(): void {
    this.usage.dispose()
    this.context.dispose()
  }
}

function create(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Right, priority)
  item.name = name
  item.command = 'switchctl.menu'
  return item
}

function draw(item: vscode.StatusBarItem, { text, detail, level }: Item, above = ''): void {
  const hover = `${above}\n\n${withoutMarkdown(detail ?? '')}`.trim()
  item.text = text
  item.backgroundColor = level === 'normal' ? undefined : new vscode.ThemeColor(`statusBarItem.${level}Background`)
  item.tooltip = new vscode.MarkdownString(hover)
  item.show()
}

function table([heading = [], ...rows]: string[][], account: string | null): string {
  const row = (cells: string[]): string => {
    const emphasis = cells[0] === account ? '**' : ''
    return `|${cells.map(text => emphasis + withoutMarkdown(text) + GAP + emphasis).join('|')}|`
  }
  return [row(heading), `|${':--|'.repeat(heading.length)}`, ...rows.map(row)].join('\n')
}

// The status bar items.

import * as vscode from 'vscode'

import { withoutMarkdown } from './text'
import type { Bar, Conversation, Item, Items, Trouble } from './watch'

/** A hover's tables have no padding. */
const GAP = '&nbsp;&nbsp;'

export class StatusBar implements vscode.Disposable {
  private readonly usage = create('usage', 'Claude usage', 2)
  private readonly context = create('context', 'Claude context', 1)
  private readonly attention = create('attention', 'Claude needs attention', 3)

  /** `paused` are the conversations in a pause that `items` are not about. */
  show(bar: Bar, items: Items, paused: Conversation[]): void {
    const jobs = bar.jobs?.length ? `\n\n${table(bar.jobs, null)}` : ''
    draw(this.usage, withBinding(items.usage, bar), table(bar.table, items.account) + jobs)
    draw(this.context, items.context)
    const needed = attention(bar, paused)
    if (needed) draw(this.attention, needed)
    else this.attention.hide()
  }

  showTrouble({ summary, fix }: Trouble): void {
    draw(this.usage, { text: `$(warning) ${summary}`, detail: fix, level: 'warning' })
    this.context.hide()
    this.attention.hide()
  }

  dispose(): void {
    this.usage.dispose()
    this.context.dispose()
    this.attention.dispose()
  }
}

function withBinding(item: Item, { binding }: Bar): Item {
  if (!binding) return item
  return { ...item, text: `${item.text} $(pinned)`, detail: `${item.detail ?? ''}\n\n${binding.label} is bound to ${binding.account}.` }
}

function attention({ config_problem: problem }: Bar, paused: Conversation[]): Item | undefined {
  const [first] = paused
  const pauses = paused.length > 1 ? `${paused.length} paused` : `${first?.account} ${first?.pause}`
  const texts = [...(problem ? ['$(warning) config.json is broken'] : []), ...(first ? [`$(debug-pause) ${pauses}`] : [])]
  if (texts.length === 0) return undefined
  const details = [...(problem ? [problem] : []), ...paused.map(it => `${it.label}: ${it.pause}`)]
  return { text: texts.join('  '), detail: details.join('\n\n'), level: problem ? 'error' : 'warning' }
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
    return `|${cells.map(text => emphasis + withoutMarkdown(text).replaceAll(' ', '&nbsp;') + GAP + emphasis).join('|')}|`
  }
  return [row(heading), `|${':--|'.repeat(heading.length)}`, ...rows.map(row)].join('\n')
}

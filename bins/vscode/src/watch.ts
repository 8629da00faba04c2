// Following `switchctl watch --json --status-bar`, which has all the words and figures ready.

import { type ChildProcess, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import * as vscode from 'vscode'

import { environment, folder, program } from './switchctl'

export interface Item {
  /** Its icons are meant, and all else is escaped. */
  text: string
  detail: string | null
  level: 'normal' | 'warning' | 'error'
}

export interface Items {
  account: string | null
  usage: Item
  context: Item
}

export interface Conversation extends Items {
  pid: number
  ancestors: number[]
  piped: boolean
  label: string
}

export interface Account {
  name: string
  summary: string
  command: string
}

export interface Bar {
  auto: boolean
  context: boolean
  wrapper: string
  accounts: Account[]
  /** Its first row is the heading. */
  table: string[][]
  here: Items
  conversations: Conversation[]
}

/** Why there is nothing to show. */
export interface Trouble {
  summary: string
  fix: string
}

/** How long to wait before trying again, so that the items come back by themselves after a fix. */
const RETRY_MS = 5000

/** The exit code for a command or option that switchctl does not have. */
const WRONG_USAGE = 2

export class Watch implements vscode.Disposable {
  private child: ChildProcess | undefined
  private retry: NodeJS.Timeout | undefined

  constructor(private readonly report: (news: Bar | Trouble) => void) {}

  /** Starts it, in place of one that is running. */
  start(): void {
    this.dispose()
    const path = program()
    const child = spawn(path, ['watch', '--json', '--status-bar', '--poll'], {
      cwd: folder(),
      env: environment,
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    })
    this.child = child
    let messages = ''
    child.stderr.setEncoding('utf8').on('data', (text: string) => (messages = (messages + text).slice(-2000)))
    createInterface(child.stdout).on('line', line => {
      const event = JSON.parse(line) as { event: string }
      if (event.event === 'status_bar' && this.child === child) this.report(event as unknown as Bar)
    })
    const ended = (trouble: Trouble): void => {
      if (this.child !== child) return
      this.dispose()
      this.retry = setTimeout(() => this.start(), RETRY_MS)
      this.report(trouble)
    }
    child.on('error', error => {
      const fix = `Install switchctl on this machine and run \`switchctl setup\`, or put its full path in the setting switchctl.path. (${error.message})`
      ended({ summary: 'switchctl is missing', fix })
    })
    child.on('close', code => {
      const upgrade = `Install a newer one than ${path}, and run \`switchctl setup\`.`
      ended(
        code === WRONG_USAGE
          ? { summary: 'switchctl is too old', fix: upgrade }
          : { summary: 'switchctl has stopped', fix: messages.trim() || 'Run `switchctl doctor`.' },
      )
    })
  }

  dispose(): void {
    clearTimeout(this.retry)
    this.child?.kill()
    this.child = undefined
  }
}

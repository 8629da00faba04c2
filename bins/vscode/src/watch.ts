// Following `switchctl watch --json --status-bar`, which has all the words and figures ready.

import { type ChildProcess, spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import * as vscode from 'vscode'

import { environment, folder, MISSING, program } from './switchctl'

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
  folder: string | null
  suspended: boolean
  /** The account that a waiting move is for. */
  moving_to: string | null
  pause: string | null
}

export interface Account {
  name: string
  summary: string
  login: string
  pool: string
  command: string
}

export interface Bar {
  auto: boolean
  context: boolean
  wrapper: string
  binding: { account: string | null; dir: string; label: string } | null
  config_problem: string | null
  accounts: Account[]
  /** Its first row is the heading. */
  table: string[][]
  jobs?: string[][]
  here: Items
  conversations: Conversation[]
}

/** What the user should hear of the launcher `pid`, wherever they are looking. */
export interface Alert {
  event: string
  /** Why it has moved, if it has. */
  reason?: string
  pid: number
  alert: string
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
  private check: NodeJS.Timeout | undefined

  constructor(
    private readonly report: (news: Bar | Trouble) => void,
    private readonly alert: (alert: Alert) => void,
  ) {}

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
    // The child runs on after an uninstall has deleted its program.
    this.check = setInterval(() => existsSync(path) || this.start(), RETRY_MS)
    let messages = ''
    child.stderr.setEncoding('utf8').on('data', (text: string) => (messages = (messages + text).slice(-2000)))
    createInterface(child.stdout).on('line', line => {
      const event = JSON.parse(line) as { event: string }
      if (this.child !== child) return
      if (event.event === 'status_bar') this.report(event as unknown as Bar)
      else if ('alert' in event) this.alert(event as Alert)
    })
    const ended = (trouble: Trouble): void => {
      if (this.child !== child) return
      this.dispose()
      this.retry = setTimeout(() => this.start(), RETRY_MS)
      this.report(trouble)
    }
    child.on('error', (error: NodeJS.ErrnoException) => {
      ended(error.code === 'ENOENT' ? MISSING : { summary: 'switchctl cannot be run', fix: error.message })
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
    clearInterval(this.check)
    this.child?.kill()
    this.child = undefined
  }
}

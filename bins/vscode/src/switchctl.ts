// Running switchctl. No shell is involved, so every argument arrives as it is.

import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as vscode from 'vscode'

/** The editor's PATH is not the terminal's, so switchctl is always named in full. */
export function program(): string {
  const chosen = vscode.workspace.getConfiguration('switchctl').get<string>('path')
  const state = process.env.CLAUDE_SWITCH_HOME || join(homedir(), '.claude-switch')
  return chosen || join(state, 'libexec', process.platform === 'win32' ? 'switchctl.exe' : 'switchctl')
}

/** Where commands run, which decides the account that a plain `claude` would start on. */
export function folder(): string {
  return vscode.workspace.workspaceFolders?.map(it => it.uri.fsPath).find(existsSync) ?? homedir()
}

export const environment: NodeJS.ProcessEnv = { ...process.env, NO_COLOR: '1', CLICOLOR_FORCE: undefined }

export const MISSING = {
  summary: 'switchctl is missing',
  fix: 'Install switchctl on this machine and run `switchctl setup`, or put its full path in the setting switchctl.path.',
}

const NEEDS_YES = 3

export interface Outcome {
  ok: boolean
  /** A picked move was not made, and `stderr` is its question. */
  needsYes?: boolean
  stdout: string
  stderr: string
}

export function run(...args: string[]): Promise<Outcome> {
  return new Promise(resolve => {
    execFile(program(), args, { cwd: folder(), env: environment, windowsHide: true }, (error, stdout, stderr) => {
      const failure = error?.code === 'ENOENT' ? `${MISSING.summary}. ${MISSING.fix}` : error?.message
      resolve({ ok: !error, needsYes: error?.code === NEEDS_YES, stdout: stdout.trim(), stderr: stderr.trim() || (failure ?? '') })
    }).stdin?.end()
  })
}

/** For a command that asks or goes on printing. A task's terminal stays open to show how it ended. */
export async function runInTerminal(...args: string[]): Promise<void> {
  const execution = new vscode.ProcessExecution(program(), args, { cwd: folder() })
  // Two tasks with one definition count as the same, and the second would not start.
  const line = args.join(' ')
  const task = new vscode.Task({ type: 'switchctl', line }, vscode.TaskScope.Workspace, line, 'switchctl', execution, [])
  task.presentationOptions = { focus: true, panel: vscode.TaskPanelKind.New }
  await vscode.tasks.executeTask(task)
}

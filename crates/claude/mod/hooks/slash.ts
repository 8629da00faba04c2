// Written by switchctl. `/switch`, the keys that concern a switch, and Claude's limit menu.
import type { EngineInterface as Api, On } from 'claude-code'
import { refusesShellLine } from './folder'
import { emptyAtNextEdit, entersShellLine } from './input'
import { ask, isLinked, tell } from './link'
import type { Row } from './messages'
import { terminalWidth, say } from './showing'
import { isInTurn, isOccupied, isRunningCommand, noteShellLine, turnsBegun } from './work'

let guard = ''
let pid = 0
let takesEscape = false
/** The user's last Enter may have been on the limit menu's command, when this many turns had begun. */
let menuWantedAt: number | undefined

export function takeEscape(isOn: boolean): void {
  takesEscape = isOn
}

export async function accounts($: Api): Promise<Row[]> {
  const answer = await ask($, { kind: 'accounts' })
  return answer?.kind === 'rows' ? answer.rows : []
}

/** Runs `/switch WORDS`. The model sees neither the line nor its answer. */
export async function slash($: Api, words: string): Promise<void> {
  const env = { CLAUDE_PID: `${pid}`, CLAUDE_CODE_SESSION_ID: await $.session.id(), ...terminalWidth() }
  const { stdout } = await $.process.run([guard, '--slash', words], { env, timeoutMs: 600_000 })
  await say($, stdout)
}

export function answerSlash(on: On, guardPath: string, claudePid: number): void {
  guard = guardPath
  pid = claudePid

  // Opened unasked, Claude's menu takes a digit of whatever is being typed for a choice. It comes a
  // moment after the limit, as if typed. An Enter accounts only for the first command that follows it.
  on('command.run', { command: /./ }, ($, e, next) => {
    const isWanted = menuWantedAt === turnsBegun()
    menuWantedAt = undefined
    if (e.command !== 'rate-limit-options' || !isLinked() || isWanted) return next(e)
    tell({ type: 'limit_menu' })
    return {}
  })
  on('command.run', { command: ['switch', 'switchctl:switch'] }, async ($, e, next) => {
    if (!isLinked()) return next(e)
    await slash($, e.args)
    return {}
  })
  // Claude would queue the line behind the turn or the shell line. Taking its Enter runs it now.
  on('ui.key', { component: 'Prompt', action: 'chat:submit' }, async ($, e, next) => {
    menuWantedAt = isInTurn() || entersShellLine() ? undefined : turnsBegun()
    if (entersShellLine()) {
      if (refusesShellLine($)) return {}
      noteShellLine(true)
      return next(e)
    }
    if (!isLinked()) return next(e)
    if (!isOccupied()) {
      if (!isRunningCommand()) tell({ type: 'entered' })
      return next(e)
    }
    // The last edit may not have been reported yet.
    const { text } = await $.prompt.read()
    if (text.startsWith('/rate')) menuWantedAt = turnsBegun()
    const words = /^\/switch(\s.*|)$/s.exec(text)?.[1]
    if (words === undefined) {
      if (text) tell({ type: 'entered_behind', text })
      return next(e)
    }
    const { isFilled } = await $.prompt.fill({ text: '' })
    void slash($, words)
    if (isFilled) return {}
    // Under a dialog the box takes no text from a mod, but a mod still decides what an edit leaves.
    emptyAtNextEdit()
    return next({ ...e, action: 'chat:newline' })
  })
  on('ui.key', { component: 'Prompt', action: /^chat:(queueSubmit|sendNow)$/ }, ($, e, next) =>
    entersShellLine() && refusesShellLine($) ? {} : next(e),
  )
  on('prompt.autocomplete', { text: /^\/switch +\S+$/ }, async ($, e, next) => {
    const names = (await accounts($)).filter(({ name }) => name.startsWith(e.token))
    // Enter would take a suggestion, and so not run a line that is whole already.
    if (names.some(({ name }) => name === e.token)) return next(e)
    return { suggestions: names.map(({ name, description }) => ({ text: name, description })) }
  })

  on('ui.key', { component: 'Prompt', key: 'escape' }, ($, e, next) => {
    if (!takesEscape || !isLinked()) return next(e)
    takesEscape = false
    tell({ type: 'escape' })
    return {}
  })
}

// Written by switchctl. It reports the work that Claude does: turns, tools, commands and its queue.
import type { EngineInterface as Api, On } from 'claude-code'
import { SPELL } from './input'
import { ask, nextId, tell, whenAborted } from './link'

let turnId: string | undefined
let turnCount = 0
/** The turn that the launcher has had us end, which is no interruption of the user's. */
let endedTurnId: string | undefined
/** How many prompts are on their way into the conversation or the queue. */
let submitting = 0
let hasShellLine = false
let runningCommands = 0
/** What ends each running tool, by the id of its question. */
const runningTools = new Map<number, (reason: string) => void>()

export function isInTurn(): boolean {
  return turnId !== undefined
}

export function turnsBegun(): number {
  return turnCount
}

/** Whether a command such as `/compact` is running, behind which a line would be queued too. */
export function isRunningCommand(): boolean {
  return runningCommands > 0
}

/** Whether a line that is entered now would be queued behind a turn or a shell line. */
export function isOccupied(): boolean {
  return isInTurn() || hasShellLine
}

export async function endTurn($: Api): Promise<void> {
  endedTurnId = turnId
  if (turnId) await $.turn.abort({ turnId })
}

export function endTool(id: number, reason: string): void {
  runningTools.get(id)?.(reason)
}

export function noteShellLine(isOpen: boolean): void {
  if (hasShellLine !== isOpen) tell({ type: 'shell_line', is_open: isOpen })
  hasShellLine = isOpen
}

/** A resumed turn starts before the session does, so this cannot wait for the launcher. */
export function watchTurns(on: On): void {
  on('turn.start', ($, e, next) => {
    if (e.agentId) return next(e)
    turnId = e.turnId
    turnCount += 1
    isStopped = false
    return next(e)
  })
  on('turn.complete', ($, e, next) => {
    if (e.agentId) return next(e)
    if (turnId === e.turnId) turnId = undefined
    if (e.reason === 'answer') isTurnedAway = false
    if (e.isAborted && e.turnId !== endedTurnId) tell({ type: 'interrupted' })
    return next(e)
  })
}

/** Over pipes: the file in which the launcher reads that the SessionEnd hooks have yet to run. */
let endNote: string | undefined

/** The last turn has failed at a limit or for its login. */
let isTurnedAway = false

/** The launcher has had us stop the last turn. */
let isStopped = false

export function noteStop(): void {
  isStopped = true
}

/** The note is about this Claude, and not about one that it starts. */
export async function takeEndNote($: Api): Promise<void> {
  endNote = await $.env.get('CLAUDE_SWITCH_END_NOTE')
  if (endNote) await $.env.set('CLAUDE_SWITCH_END_NOTE', undefined)
}

/** The link has gone by the time that Claude ends, so the launcher leaves word of a move in a file. */
export function keepSessionOpen(on: On): void {
  on('classic.StopFailure', ($, e, next) => {
    if (!e.agent_id) isTurnedAway = e.error === 'rate_limit' || e.error === 'authentication_failed'
    return next(e)
  })
  on('classic.SessionEnd', async ($, e, next) => {
    const leaving = await $.env.get('CLAUDE_SWITCH_LEAVING')
    // A script's Claude exits at a limit before a move is decided on. An empty note says that one may be.
    const mayMove = (isTurnedAway || isStopped) && e.reason === 'other' && endNote && (await $.fs.exists(endNote))
    if (!mayMove && !(leaving && (await $.fs.exists(leaving)))) return next(e)
    if (endNote) await $.fs.write(endNote, 'deferred')
    return {}
  })
}

export async function reportServers($: Api): Promise<void> {
  const { value } = await $.state.get({ plugin: 'engine', key: 'servers' })
  tell({ type: 'servers', servers: [...(value ?? [])] })
}

export function watchWork(on: On): void {
  // A hook on the two web tools would keep Claude from moving them to the background.
  on('tool.run', { tool: /^(?!Web(Fetch|Search)$)/ }, async ($, e, next) => {
    const id = nextId()
    const { command, description } = e as { command?: unknown; description?: unknown }
    const detail = [command, description].find(it => typeof it === 'string') ?? ''
    const ended = new Promise<string>(resolve => runningTools.set(id, resolve))
    try {
      await ask($, { kind: 'tool', name: e.tool, detail: detail.slice(0, 200) }, whenAborted(next.signal), id)
      return await Promise.race([next(e), ended.then(deny => ({ deny }))])
    } finally {
      runningTools.delete(id)
      tell({ type: 'left', id })
    }
  })

  on('command.run', async ($, e, next) => {
    if (e.command === SPELL) return next(e)
    const source = (await $.command.list()).find(({ name }) => name === e.command)?.source ?? 'builtin'
    const command = { name: e.command, args: e.args }
    const question = { kind: 'command', command, is_builtin: source === 'builtin' } as const
    if ((await ask($, question, whenAborted(next.signal)))?.kind === 'skip') return {}
    runningCommands += 1
    try {
      return await next(e)
    } finally {
      runningCommands -= 1
    }
  })

  on('prompt.submit', async ($, e, next) => {
    const answer = await ask($, { kind: 'prompt', origin: e.origin.kind })
    // Claude puts a dropped prompt back in the box.
    if (answer?.kind === 'deny') return { drop: answer.reason }
    submitting += 1
    try {
      return await next(e)
    } finally {
      submitting -= 1
    }
  })
  on('session.append', { door: 'queue' }, ($, e, next) => {
    const [block] = e.message.content
    if (submitting === 0 && typeof block?.text === 'string') tell({ type: 'queued', text: block.text })
    return next(e)
  })

  // A shell line is written down when it ends.
  on('session.append', { door: 'command', origin: { kind: 'unclassified' } }, ($, e, next) => {
    noteShellLine(false)
    return next(e)
  })
  on('session.state', { status: 'idle' }, ($, e, next) => {
    noteShellLine(false)
    return next(e)
  })

  on('state.set', { plugin: 'engine', key: 'servers' }, ($, e, next) => {
    tell({ type: 'servers', servers: [...(e.value ?? [])] })
    return next(e)
  })
}

export function watchWakeups(on: On): void {
  on('tool.call', { tool: 'ScheduleWakeup' }, ($, e, next) => {
    const at = Date.now() + (e.delaySeconds ?? 0) * 1000
    tell({ type: 'wakeup', wakeup: e.prompt && !e.stop ? { prompt: e.prompt, at } : null })
    return next(e)
  })
}

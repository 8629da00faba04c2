// Written by switchctl. Over pipes and in a background session it asks the launcher before each request
// to the model, and ends the turn there if the launcher says so. The launcher learns all the rest elsewhere.
import type { EngineInterface as Api, On } from 'claude-code'
import { notePaused } from './agents'
import { reportLostCheck, whyDenyCheck } from './checks'
import { enterBeforeRequest } from './folder'
import { ask, connect, isLinked, tell, whenAborted } from './link'
import type { Sender } from './messages'
import { serve } from './orders'
import { endAgent, modelOf, readUsage, reportModelFigures, WITH_TOOLS } from './requests'
import { endTurn, isInTurn, noteStop } from './work'

/** The model reads this as a subagent's answer or a tool's. */
const STOPPED = 'switchctl stopped this before it had finished, since the account or the budget was spent.'

const NOT_RUN = 'This call did not run, since the account or the budget was spent. Call it again.'

let hasStoppedLast = false
let relink: (() => Promise<void>) | undefined

/** A job that Claude has started in advance gets its launcher later, and one whose launcher is killed gets another. */
export function linkBeforeRequests($: Api, guard: string): void {
  let linking: Promise<void> | undefined
  const link = async (): Promise<void> => {
    if (await connect($, guard).catch(() => undefined)) void serve($)
    linking = undefined
  }
  relink = async () => {
    if (!linking && !isLinked()) linking = link()
    await linking
  }
}

/** Figures have to be told soon after their reply, or they would pass for newer than another Claude's. */
async function report($: Api): Promise<void> {
  tell({ type: 'figures', limits: await readUsage($) })
}

async function whyStop($: Api, sender: Sender, model: string, signal: AbortSignal): Promise<string | undefined> {
  await relink?.()
  await report($)
  const answer = await ask($, { kind: 'request', sender, model, limits: [] }, whenAborted(signal))
  hasStoppedLast = answer?.kind === 'skip'
  if (hasStoppedLast && sender === 'turn') noteStop()
  if (answer?.kind === 'deny') return answer.reason
  return hasStoppedLast ? STOPPED : undefined
}

/** A request that is denied fails its turn as a limit would, so the turn can go on with no prompt. */
export function checkRequests(on: On): void {
  let hasSeenOne = false
  on('http.fetch', WITH_TOOLS, async ($, e, next) => {
    if (next.origin.plugin !== 'engine') return next(e)
    hasSeenOne = true
    await enterBeforeRequest($, e.init?.body)
    const agentId = e.init?.headers?.['x-claude-code-agent-id']
    const sender = agentId !== undefined ? 'subagent' : isInTurn() ? 'turn' : 'aside'
    const denial = await whyDenyCheck($, e.init?.body, false)
    const reason = denial ?? (await whyStop($, sender, await modelOf($, e.init?.body), next.signal))
    if (reason === undefined) {
      const reply = await next(e)
      reportModelFigures(reply.value)
      if (reply.value) await reportLostCheck($, e.init?.body, reply.value)
      return reply
    }
    if (agentId !== undefined) notePaused(agentId)
    await reportLostCheck($, e.init?.body, undefined)
    return { deny: reason }
  })
  on('turn.complete', { reason: 'answer' }, ($, e, next) => {
    if (!hasSeenOne && e.usage) tell({ type: 'requests_hidden' })
    return next(e)
  })
}

/** Every chunk of a reply passes through here, so this is only for requests that are hidden. */
export function checkSteps(on: On): void {
  // Claude lets a mod hook an event only once with no matcher.
  on('turn.step', { turnId: /./ }, async function* ($, e, next) {
    await enterBeforeRequest($)
    const reason = await whyStop($, e.agentId === undefined ? 'turn' : 'subagent', e.model, next.signal)
    if (reason === undefined) {
      const result = yield* next(e)
      await report($)
      return result
    }
    if (e.agentId === undefined) {
      await endTurn($)
      return { turnId: e.turnId, index: e.index, toolUses: [], usage: null, answer: '', stopReason: null }
    }
    notePaused(e.agentId)
    return yield* endAgent(e, reason)
  })
}

export function checkTools(on: On): void {
  // What was stopped may have been a hook's request about this call, and Claude takes that for a yes.
  on('tool.run', { tool: /^(?!Web(Fetch|Search)$)/ }, async ($, e, next) => {
    if (hasStoppedLast) return { deny: NOT_RUN }
    await report($)
    return next(e)
  })
  // These make requests of their own. A later hook would keep Claude from moving them to the background.
  on('tool.check', { tool: /^Web(Fetch|Search)$/ }, async ($, e, next) =>
    (await whyStop($, 'aside', await $.session.model(), next.signal)) ? { decision: 'deny', reason: STOPPED } : next(e),
  )
}

/** A hook can set a rule for the session, and a script's Claude exits at a limit before it can be asked for it. */
export function reportPermissions(on: On): void {
  on('state.set', { plugin: 'engine', key: 'rules' }, ($, e, next) => {
    if (e.value) tell({ type: 'permissions', permissions: e.value })
    return next(e)
  })
}

/** The program that connects to the launcher, if one follows this Claude through its pipes. */
export async function takePipesRelay($: Api): Promise<string | undefined> {
  const guard = await $.env.get('CLAUDE_SWITCH_PIPES_RELAY')
  // The launcher is this Claude's, and not that of one which it starts.
  if (guard) await $.env.set('CLAUDE_SWITCH_PIPES_RELAY', undefined)
  return guard
}

// Written by switchctl. It asks the launcher before each request to the model, and after one that has
// failed. A request and its reply are only ever delayed, never changed.
import type { EngineInterface as Api, On, TurnStepChunk, TurnStepInput, TurnStepResult } from 'claude-code'
import { enterBeforeRequest } from './folder'
import { ask, tell, whenAborted } from './link'
import type { Sender, Window } from './messages'
import { endTurn, isInTurn } from './work'

export interface Reply {
  status: number
  headers: Readonly<Record<string, string>>
}

const LIMIT_HEADER = 'anthropic-ratelimit-unified-'

/** Titles and web searches offer the model none of Claude's tools, and do not send the conversation. */
export const WITH_TOOLS = { url: /\/v1\/messages(\?|$)/, init: { body: /"tools":\[\{"name"/ } }

/** Where this plugin is seated, an organisation keeps Claude's requests from a user's mods. */
const ORGANISATIONS_GUARD = 'cc-plugin-sec-default'

/** A reply that has said nothing for this long may be Claude waiting out a limit by itself. */
const STALLED_MS = 1500

/** Reports the cost, so that the launcher has it before any question that the limits go into. */
export async function readUsage($: Api): Promise<Window[]> {
  const { cost, rateLimits } = await $.session.usage()
  if (cost) tell({ type: 'cost', usd: cost.usd })
  return [...rateLimits]
}

/** At a limit, a running turn may get a small allowance, and Claude then tells the model to wrap up. */
function reportsGrace(headers: Readonly<Record<string, string | undefined>>): boolean {
  const isUsed = (window: string) => Number(headers[`${LIMIT_HEADER}grace-${window}-utilization`]) > 0
  return headers[`${LIMIT_HEADER}status`] !== 'rejected' && (isUsed('5h') || isUsed('7d'))
}

function limitHeaders(reply: Reply): Record<string, string> {
  return Object.fromEntries(Object.entries(reply.headers).filter(([name]) => name.startsWith(LIMIT_HEADER)))
}

/** The headers that tell of limits, if a request was refused at one. */
export function refusalIn(reply: Reply | undefined): Record<string, string> | undefined {
  return reply?.status === 429 && reply.headers[`${LIMIT_HEADER}status`] === 'rejected' ? limitHeaders(reply) : undefined
}

/** Claude's own figures lack Fable's limit, past which usage credits pay with no refusal. */
export function reportModelFigures(reply: Reply | undefined): void {
  if (reply?.status === 200 && `${LIMIT_HEADER}7d_oi-utilization` in reply.headers) tell({ type: 'model_figures', headers: limitHeaders(reply) })
}

export async function modelOf($: Api, body: unknown): Promise<string> {
  return /^\{"model":"([^"]+)"/.exec(body as string)?.[1] ?? (await $.session.model())
}

/** A question can stay open for hours, and figures that were first told after it would pass for news. */
export function reportBeforeQuestions(on: On): void {
  on('tool.check', async ($, e, next) => {
    const checked = await next(e)
    if (checked.decision === 'ask') tell({ type: 'figures', limits: await readUsage($) })
    return checked
  })
}

export async function canSeeRequests($: Api): Promise<boolean> {
  const { value: plugins } = await $.state.get({ plugin: 'engine', key: 'plugins' })
  return plugins?.every(({ name }) => name !== ORGANISATIONS_GUARD) ?? false
}

/** What needs no sight of the requests themselves. */
export function watchSpending(on: On): void {
  // A queued prompt is sent before the statusline has run.
  on('turn.complete', { turnId: /./ }, async ($, e, next) => {
    const limits = await readUsage($)
    if (e.usage && !e.isAborted) tell({ type: 'figures', limits })
    return next(e)
  })
  // A later hook on these two would keep Claude from moving them to the background.
  on('tool.check', { tool: /^Web(Fetch|Search)$/ }, async ($, e, next) => {
    const answer = await ask($, { kind: 'paid_tool' }, whenAborted(next.signal))
    if (answer?.kind !== 'skip') return next(e)
    return { decision: 'deny', reason: 'This call did not run, since the account was spent or being left. Call it again.' }
  })
}

/**
 * Whether this is the request of an agent hook after a tool, whose result is not written yet, so that Claude must
 * not be ended here. A user could paste the hook's words, but a terminal's conversation lacks the hook's tool.
 */
function isAfterATool(body: string): boolean {
  return body.includes('"name":"StructuredOutput"') && /"text":"You are evaluating a PostTool\w+ hook/.test(body)
}

/** The reply streams on inside Claude, so this costs nothing for each chunk. */
export function holdRequests(on: On): void {
  let hasSeenOne = false
  let isInGrace = false

  on('http.fetch', WITH_TOOLS, async ($, e, next) => {
    if (next.origin.plugin !== 'engine' || isAfterATool(e.init?.body as string)) return next(e)
    hasSeenOne = true
    await enterBeforeRequest($, e.init?.body)
    const subagent = e.init?.headers?.['x-claude-code-agent-id'] !== undefined
    const sender: Sender = subagent ? 'subagent' : isInTurn() ? 'turn' : 'aside'
    const aborted = whenAborted(next.signal)
    const model = await modelOf($, e.init?.body)
    let answer = await ask($, { kind: 'request', sender, model, limits: await readUsage($) }, aborted)
    if (answer?.kind === 'deny') return { deny: answer.reason }
    while (answer?.kind !== 'skip' && !next.signal.aborted) {
      const reply = await next(e)
      reportModelFigures(reply.value)
      if (sender === 'turn') {
        // The model hears of the limit only in the request after the reply that reported it.
        const wasInGrace = isInGrace
        isInGrace = reportsGrace(reply.value?.headers ?? {})
        if (wasInGrace && isInGrace) tell({ type: 'wrapping_up' })
      }
      const headers = refusalIn(reply.value)
      if (sender === 'aside' || !headers) return reply
      answer = await ask($, { kind: 'refused', subagent, headers }, aborted)
      if (answer?.kind !== 'retry' && answer?.kind !== 'skip' && !next.signal.aborted) return reply
    }
    if (sender === 'aside') return { deny: 'switchctl has held this back' }
    if (!next.signal.aborted) await endTurn($)
    // A refusal that is returned now would be drawn, and would set off Claude's own retry.
    throw new Error('interrupted')
  })

  on('turn.complete', { reason: 'answer' }, ($, e, next) => {
    if (!hasSeenOne && e.usage) tell({ type: 'requests_hidden' })
    return next(e)
  })
}

/** A step in which a subagent says `text`, and so ends, with no request. */
export function* endAgent({ turnId, index }: TurnStepInput, text: string): Generator<TurnStepChunk, TurnStepResult> {
  yield { kind: 'text', index: 0, text }
  return { turnId, index, toolUses: [], usage: null, answer: text, stopReason: 'end_turn' }
}

/** Every chunk of a reply passes through here, so this is only for requests that are hidden. */
export function holdSteps(on: On, waitsOutLimits: boolean): void {
  tell({ type: 'holds_steps' })
  on('turn.step', async function* ($, e, next) {
    await enterBeforeRequest($)
    const subagent = e.agentId !== undefined
    const sender = subagent ? 'subagent' : 'turn'
    const aborted = whenAborted(next.signal)
    let answer = await ask($, { kind: 'request', sender, model: e.model, limits: await readUsage($) }, aborted)
    if (answer?.kind === 'deny') return yield* endAgent(e, answer.reason)
    attempts: while (answer?.kind !== 'skip' && !next.signal.aborted) {
      const reply = next(e)
      // A failure is only `engine` chunks. Kept back, it is neither shown nor saved.
      const kept: TurnStepChunk[] = []
      for (;;) {
        const coming = reply.next()
        if (waitsOutLimits && kept.length === 1) {
          const stalled = $.clock.sleep(STALLED_MS).then(() => true)
          if ((await Promise.race([coming, stalled])) === true) {
            const failure = { kind: 'failed', subagent, limits: await readUsage($), retrying: true } as const
            answer = await ask($, failure, Promise.race([coming, aborted]))
            if (answer?.kind === 'skip') break attempts
            yield* kept.splice(0)
          }
        }
        const chunk = await coming
        if (chunk.done) {
          if (chunk.value.stopReason === null && !next.signal.aborted) {
            answer = await ask($, { kind: 'failed', subagent, limits: await readUsage($), retrying: false }, aborted)
            if (answer?.kind === 'retry' || answer?.kind === 'skip') continue attempts
          }
          if (!next.signal.aborted) yield* kept
          return chunk.value
        }
        kept.push(chunk.value)
        if (chunk.value.kind !== 'engine') {
          yield* kept
          const result = yield* reply
          // A compaction may come before the next step, and its hook brings no figures.
          tell({ type: 'figures', limits: await readUsage($) })
          return result
        }
      }
    }
    if (!next.signal.aborted) await endTurn($)
  })
}

// Written by switchctl. The requests that follow a turn: a Stop hook's check, and a job's summary.
import type { EngineInterface as Api, On } from 'claude-code'
import { ask, tell } from './link'
import { modelOf, readUsage, refusalIn, type Reply, WITH_TOOLS } from './requests'

const WITHOUT_TOOLS = { url: WITH_TOOLS.url, init: { body: /^(?![^]*"tools":\[\{"name")/ } }

/** The request of a Stop hook, `/goal`'s among them. A subagent's and its guards' can come at the same time. */
const STOP_CHECK = /"text":"You are (evaluating a stop-condition hook|verifying a stop condition) in Claude Code/

/** A subagent's own Stop hook is asked in the same words. The hook's input comes after the conversation. */
const EVENT_KEY = '\\"hook_event_name\\":\\"'

/** The requests in which Claude asks, after a job's turn, whether the job needs its user and what to call it. */
const JOB_SUMMARY = /"text":"A user kicked off a Claude Code agent|"content":"(<tools-used[^"]*)?2-4 word lowercase label for this job/

/** The conversation's own Stop hooks are running. */
let isStopping = false

function isStopCheck(body: unknown): boolean {
  const text = body as string
  return isStopping && STOP_CHECK.test(text) && !text.startsWith(`${EVENT_KEY}SubagentStop`, text.lastIndexOf(EVENT_KEY))
}

/** Why a Stop hook's request or a job's summary must not go, if this is one and it must not. */
export async function whyDenyCheck($: Api, body: unknown, mayBeSummary: boolean): Promise<string | undefined> {
  if (!isStopCheck(body) && !(mayBeSummary && JOB_SUMMARY.test(body as string))) return undefined
  tell({ type: 'figures', limits: await readUsage($) })
  const answer = await ask($, { kind: 'check', model: await modelOf($, body) })
  return answer?.kind === 'deny' ? answer.reason : undefined
}

/** Tells the launcher if this is a Stop hook's request, and was refused, or was kept back and so has no `reply`. */
export async function reportLostCheck($: Api, body: unknown, reply: Reply | undefined): Promise<void> {
  const headers = refusalIn(reply) ?? null
  if ((headers || !reply) && isStopCheck(body)) await ask($, { kind: 'check_lost', model: await modelOf($, body), headers })
}

/**
 * A Stop hook such as that of `/goal` asks the model whether to go on. If that fails, the turn just ends.
 * The requests of other hooks always go, since Claude takes a guard's failure for a yes.
 */
export function watchStopChecks(on: On): void {
  on('classic.Stop', async ($, e, next) => {
    // If a hook keeps the turn going, its next request comes before any other news of this reply.
    tell({ type: 'figures', limits: await readUsage($) })
    isStopping = true
    try {
      return await next(e)
    } finally {
      isStopping = false
    }
  })
  on('http.fetch', WITHOUT_TOOLS, async ($, e, next) => {
    if (next.origin.plugin !== 'engine') return next(e)
    const body = e.init?.body
    const reason = await whyDenyCheck($, body, true)
    if (reason !== undefined) {
      await reportLostCheck($, body, undefined)
      return { deny: reason }
    }
    const reply = await next(e)
    if (reply.value) await reportLostCheck($, body, reply.value)
    return reply
  })
}

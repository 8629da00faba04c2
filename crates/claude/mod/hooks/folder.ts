// Written by switchctl. It takes Claude's shell back to the folder that it was in before a move.
import type { EngineInterface as Api, On } from 'claude-code'
import type { ShellCall } from './messages'

const NOT_RUN = 'Not run: after a move to another account the shell may be in another folder. Check, and try again.'

const NOT_BACK = "Claude's shell is not back in its folder yet, so this has not run. Press Enter again."

const STAYS_AWAY = "Claude's shell could not return to its folder, and is in that of the conversation."

/** The request of an agent hook, which may be judging our own `cd`. */
const OF_A_HOOK = /"text":"You are evaluating a \w+ hook in Claude Code/

const CHECK_MS = 20

let state: 'entering' | 'failed' | 'refusing' | 'settled' = 'settled'
let seesRequests = false

export async function whenEntered($: Api): Promise<void> {
  while (state === 'entering') await $.clock.sleep(CHECK_MS)
}

/** Waits before a request, so that its reply's tools run in the folder. */
export async function enterBeforeRequest($: Api, body: unknown = ''): Promise<void> {
  if (state === 'settled' || OF_A_HOOK.test(body as string)) return
  seesRequests = true
  await whenEntered($)
  if (state === 'refusing') state = 'settled'
}

export async function enterFolder($: Api, calls: readonly ShellCall[]): Promise<void> {
  state = 'entering'
  for (const call of calls) {
    if (await runInShell($, call)) {
      state = 'settled'
      return
    }
  }
  state = 'failed'
  $.ui.log(STAYS_AWAY)
}

/** A key cannot wait for long, so the Enter of a shell line that comes too soon is dropped. */
export function refusesShellLine($: Api): boolean {
  if (state === 'entering') $.ui.log(NOT_BACK)
  return state === 'entering'
}

/** A call keeps the folder that it began in. So one that comes too soon is refused, as is the first reply's after a failure. */
export function guardFolder(on: On): void {
  on('tool.call', { tool: /^(Bash|PowerShell)$/ }, async ($, e, next) => {
    if (state === 'settled' || next.origin.plugin !== 'engine') return next(e)
    await whenEntered($)
    state = seesRequests ? 'refusing' : 'settled'
    return { deny: NOT_RUN }
  })
}

/** Returns whether the call succeeded. A mod's own call is put to no rule, so it asks first. */
async function runInShell($: Api, { tool: name, command }: ShellCall): Promise<boolean> {
  // The types are written on Linux, which lacks PowerShell. It takes what Bash takes.
  const tool = name as 'Bash'
  try {
    const { decision } = await $.tool.check({ tool, input: { command } })
    if (decision === 'deny') return false
    const { deny, isError } = await $.tool.call({ tool, command })
    return deny === undefined && !isError
  } catch {
    return false
  }
}

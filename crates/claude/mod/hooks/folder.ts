// Written by switchctl. It takes Claude's shell back to the folder that it was in before a move.
import type { EngineInterface as Api, On } from 'claude-code'
import type { ShellCall } from './messages'

const NOT_RUN = 'Not run: after a move to another account the shell may be in another folder. Check, and try again.'

const CHECK_MS = 20

/** A call keeps the folder that it began in. So one that comes too soon is refused, and so is the first after a failure. */
export function enterFolder(on: On, { tool }: ShellCall, hasEntered: Promise<boolean>): void {
  let state: 'entering' | 'failed' | 'settled' = 'entering'
  void hasEntered.then(it => (state = it ? 'settled' : 'failed'))
  on('http.fetch', { url: /\/v1\/messages/ }, async ($, e, next) => {
    while (state === 'entering') await $.clock.sleep(CHECK_MS)
    return next(e)
  })
  on('tool.call', { tool: /^(Bash|PowerShell)$/ }, async ($, e, next) => {
    if (state === 'settled' || e.tool !== tool || next.origin.plugin !== 'engine') return next(e)
    await hasEntered
    state = 'settled'
    return { deny: NOT_RUN }
  })
}

/** Returns whether the call succeeded. A mod's own call is put to no rule, so it asks first. */
export async function runInShell($: Api, { tool: name, command }: ShellCall): Promise<boolean> {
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

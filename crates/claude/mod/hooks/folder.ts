// Written by switchctl. It takes the PowerShell tool back to the folder that it was in before a move.
import type { EngineInterface as Api, On } from 'claude-code'

const NOT_RUN = 'Not run: after a move to another account the shell may be in another folder. Check, and try again.'

/** A call keeps the folder that it began in. So one that comes too soon is refused, and so is the first after a failure. */
export function enterFolder(on: On, hasEntered: Promise<boolean>): void {
  let isSettled = false
  void hasEntered.then(it => (isSettled ||= it))
  on('tool.call', { tool: /^PowerShell$/ }, async ($, e, next) => {
    if (isSettled) return next(e)
    await hasEntered
    isSettled = true
    return { deny: NOT_RUN }
  })
}

/** Returns whether `command` succeeded. A mod's own call is put to no rule, so it asks first. */
export async function runInPowerShell($: Api, command: string): Promise<boolean> {
  // The types are written on Linux, which lacks the tool. It takes what Bash takes.
  const tool = 'PowerShell' as 'Bash'
  try {
    const { decision } = await $.tool.check({ tool, input: { command } })
    if (decision === 'deny') return false
    const { deny, isError } = await $.tool.call({ tool, command })
    return deny === undefined && !isError
  } catch {
    return false
  }
}

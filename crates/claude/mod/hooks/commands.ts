// Written by switchctl. It has Claude start background commands under a keeper, and stands in for
// Claude towards the commands that an earlier Claude started.
import type { EngineInterface as Api, On } from 'claude-code'
import { tell } from './link'
import type { State } from './messages'

/** Linux starts no program that has a variable of more than 128 kB. */
const MOST_ANNOUNCED = 30_000

const SUBMIT_ATTEMPTS = 3

let state: State = { prefix: null, carried: [] }
/** The background commands that Claude is starting. Ours is the shell prefix while there are any. */
const starting: string[] = []
/** The last change to the variables. Each waits for the one before. */
let changing: Promise<unknown> = Promise.resolve()
let onUserPrompt = (): void => undefined

/** Makes the variables fit `starting`. If Claude refuses one, the command is just not kept. */
async function setVariables($: Api, prefix: string): Promise<void> {
  const current = await $.env.get('CLAUDE_CODE_SHELL_PREFIX')
  const announced = JSON.stringify(starting)
  if (starting.length === 0 || announced.length > MOST_ANNOUNCED) {
    // The copy stays, for a process that Claude has wrapped in our prefix and not yet started.
    if (current === prefix) await $.env.set('CLAUDE_CODE_SHELL_PREFIX', await $.env.get('CLAUDE_SWITCH_PREFIX'))
    await $.env.set('CLAUDE_SWITCH_ANNOUNCED', undefined)
    return
  }
  await $.env.set('CLAUDE_SWITCH_ANNOUNCED', announced)
  if (current === prefix) return
  // An uninstall may have removed it.
  if ((await $.process.run([prefix])).exitCode !== 0) return
  const copied = await $.env.set('CLAUDE_SWITCH_PREFIX', current)
  if (!copied.deny) await $.env.set('CLAUDE_CODE_SHELL_PREFIX', prefix)
}

function updateVariables($: Api, prefix: string): Promise<unknown> {
  changing = changing.then(() => setVariables($, prefix)).catch(() => undefined)
  return changing
}

async function withKeeper<Result>($: Api, command: string | undefined, start: () => Promise<Result>): Promise<Result> {
  const { prefix } = state
  if (!prefix || !command) return start()
  starting.push(command)
  try {
    await updateVariables($, prefix)
    return await start()
  } finally {
    starting.splice(starting.indexOf(command), 1)
    await updateVariables($, prefix)
  }
}

/** A resumed Claude takes each task of the last one for stopped, and tells the model so. */
function corrected(notice: string): string {
  const ids = [...notice.matchAll(/<task-id>(?!__)(.*?)</g)].map(([, id]) => id)
  const kept = state.carried.filter(({ id }) => ids.includes(id))
  if (!notice.includes('<status>stopped<') || kept.length === 0) return notice
  const names = kept.map(({ description }) => description.replaceAll('<', '&lt;')).join(', ')
  const others = ids.filter(id => !kept.some(it => it.id === id))
  const stopped = others.length > 0 ? `. It stopped the tasks with these ids: ${others.join(', ')}` : ''
  const summary = `<summary>A switch of accounts did not stop: ${names}${stopped}</summary>\n`
  return notice.replace(/<status>.*(?=<\/task-notification>)/s, () => summary)
}

/** After Esc, Claude drops a plugin's prompts until the user has sent one. A hook may drop it for good. */
export async function notify($: Api, text: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const userPrompt = new Promise<void>(resolve => (onUserPrompt = resolve))
    const { drop } = await $.prompt.submit({ text, wait: false })
    if (drop === undefined || attempt === SUBMIT_ATTEMPTS) return
    await userPrompt
  }
}

export function updateCommands($: Api, newState: State): void {
  state = newState
  const running = state.carried.filter(({ is_running }) => is_running).map(({ description }) => description)
  $.ui.status(running.length > 0 ? `still running: ${running.join(', ')}` : undefined)
}

export function keepCommands(on: On, first: State): void {
  state = first

  // These come after the user's hooks and the permission check.
  on('tool.run', { tool: 'Bash', run_in_background: true }, ($, e, next) => withKeeper($, e.command, () => next(e)))
  on('tool.run', { tool: 'Monitor' }, ($, e, next) => withKeeper($, e.command, () => next(e)))

  on('tool.call', { tool: 'TaskStop' }, ($, e, next) => {
    const task = state.carried.find(({ id, is_running }) => is_running && id === (e.task_id ?? e.shell_id))
    if (!task) return next(e)
    tell({ type: 'stop_command', task: task.id })
    const message = `Successfully stopped task: ${task.id} (${task.description})`
    return { result: { message, task_id: task.id, task_type: 'local_bash' } }
  })

  on('prompt.submit', { origin: { kind: 'composer' } }, async ($, e, next) => {
    const entered = await next(e)
    onUserPrompt()
    return entered
  })

  on('session.append', { origin: { kind: 'task-notification' } }, ($, e, next) => {
    const content = e.message.content.map(block =>
      block.type === 'text' && typeof block.text === 'string' ? { ...block, text: corrected(block.text) } : block,
    )
    return next({ ...e, message: { ...e.message, content } })
  })
}

// Written by switchctl. It tells the launcher what Claude holds, and does what the launcher says.
// It decides nothing, and without a launcher it only passes two events on.
import type {
  Child,
  EngineInterface as Api,
  PromptBox,
  Register,
  TurnStepChunk,
} from 'claude-code'
import { keepCommands, obeyCommandsOrder } from './commands'
import type { Answer, FromMod, Order, Question, Row, ToMod, Welcome } from './messages'

const PICKER = 'switchctl-accounts'

/** A reply that has said nothing for this long may be Claude waiting out a limit by itself. */
const STALLED_MS = 1500

const ENDING_MS = 5000

let guard = ''
let link: Child | undefined
let welcome: Welcome | undefined
let unread = ''
let lastId = 0
const outbox: FromMod[] = []
const orders: Order[] = []
let wake = (): void => undefined
const waiting = new Map<number, (answer: Answer | undefined) => void>()

let box: PromptBox = { text: '', cursor: 0 }
/** The user's last Enter may have been on the limit menu's command, and no turn has come of it. */
let wantsMenu = false
let turnId: string | undefined
let rows: Row[] = []
/** The draft that is put aside while the picker is open, which gets no keys over a draft. */
let aside: PromptBox | undefined

function tell(message: FromMod): void {
  if (link) outbox.push(message)
  wake()
}

function obeySoon(order: Order): void {
  orders.push(order)
  wake()
}

/** Sends and obeys for the whole session. A call that a hook makes fails if that hook is late. */
async function serve($: Api, token: Child): Promise<void> {
  // Closing it lets the launcher know to go on without us.
  const close = (): Promise<unknown> => (hangUp(), $.process.close({ token }).catch(hangUp))
  listen($).catch(close)
  while (link) {
    for (const order of orders.splice(0)) obey($, order).catch((error: unknown) => failed($, order, error))
    for (const message of outbox.splice(0)) $.process.send({ token, text: `${JSON.stringify(message)}\n` }).catch(close)
    await new Promise<void>(resolve => (wake = resolve))
  }
}

function hangUp(): void {
  link = undefined
  waiting.forEach(resolve => resolve(undefined))
}

/** Reads one piece of what the launcher says, and acts on each whole line. */
async function receive($: Api): Promise<void> {
  const piece = link && (await $.process.read({ token: link }))
  if (!piece || !('text' in piece)) return hangUp()
  const lines = (unread + piece.text).split('\n')
  unread = lines.pop() ?? ''
  for (const message of lines.map(line => JSON.parse(line) as ToMod)) {
    if (message.type === 'welcome') welcome = message
    else if ('id' in message) waiting.get(message.id)?.(message)
    else obeySoon(message)
  }
}

async function listen($: Api): Promise<void> {
  while (link) await receive($)
}

/** The launcher's answer, unless it has gone or `unless` settles first. */
async function ask($: Api, question: Question, unless?: Promise<unknown>): Promise<Answer | undefined> {
  const id = ++lastId
  const answer = new Promise<Answer | undefined>(resolve => waiting.set(id, resolve))
  let isOver = !link
  const over = Promise.race([answer, unless?.then(() => undefined) ?? answer])
  void over.finally(() => (isOver = true))
  tell({ ...question, id })
  // A hook may wait for ever only while a call of its own is under way.
  while (!isOver) await Promise.race([over, receive($).catch(() => over)])
  waiting.delete(id)
  // The link goes first when Claude is ended, and a held request must not slip out after it.
  if (!link && unless) await Promise.race([unless, $.clock.sleep(ENDING_MS)])
  const given = link && (await over)
  if (!given) tell({ type: 'left', id })
  return given
}

async function obey($: Api, order: Order): Promise<unknown> {
  switch (order.type) {
    case 'show':
      return $.ui.log(order.text)
    case 'submit':
      return $.prompt.submit({ text: order.text, asUser: true })
    case 'run':
      await $.command.run({ command: order.command, args: order.args })
      return tell({ type: 'ran' })
    case 'save':
      return $.session.append({
        message: { type: 'system', content: [{ type: 'text', text: 'Saved for a switch.' }] },
      })
    case 'collect':
      return collect($)
    case 'read':
      return noteInput(await $.prompt.read())
    case 'fill':
      return $.prompt.fill({ text: order.text, cursor: order.cursor })
    case 'resume':
      return $.session.send({ to: { agentId: order.agent }, text: order.text })
    case 'wake': {
      const delaySeconds = Math.round((order.at - Date.now()) / 1000)
      tell({ type: 'wakeup', wakeup: order })
      const reason = 'carried over a switch'
      return $.tool.call({ tool: 'ScheduleWakeup', delaySeconds, prompt: order.prompt, reason, noop: false })
    }
    case 'commands':
      return obeyCommandsOrder($, order)
    case 'exit':
      if (turnId) await $.turn.abort({ turnId })
      for (const task_id of order.tasks) await $.tool.call({ tool: 'TaskStop', task_id })
      return $.command.run({ command: 'exit', args: '' })
  }
}

/** A line of the user's that Claude will not take goes to the input box. */
async function failed($: Api, order: Order, error: unknown): Promise<void> {
  $.ui.log(`could not ${order.type}: ${String(error)}`)
  if (order.type === 'submit') await $.prompt.fill({ text: `\n${order.text}`, mode: 'append' })
  if (order.type === 'run') await $.prompt.fill({ text: `\n/${order.command} ${order.args}`, mode: 'append' })
}

async function collect($: Api): Promise<void> {
  const agents = (await $.agent.list()).filter(agent => agent.status === 'running')
  tell({
    type: 'collected',
    agents: agents.map(agent => agent.id),
    ...(await $.state.get({ plugin: 'engine', key: 'rules' })).value,
    mode: (await $.state.get({ plugin: 'engine', key: 'mode' })).value,
    scratchpad: (await $.session.info()).scratchpadDir,
    draft: aside ?? (await $.prompt.read()),
  })
}

function noteInput({ text, cursor }: PromptBox): void {
  box = { text, cursor }
  if (!aside) tell({ type: 'input', text, cursor })
}

/** Runs `/switch WORDS`. The model sees neither the line nor its answer. */
async function slash($: Api, words: string): Promise<void> {
  const env = { CLAUDE_PID: `${welcome?.pid}`, CLAUDE_CODE_SESSION_ID: await $.session.id() }
  const { stdout } = await $.process.run([guard, '--slash', words], { env, timeoutMs: 600_000 })
  for (const line of stdout.split('\n').filter(Boolean)) $.ui.log(line)
}

async function openPicker($: Api): Promise<void> {
  rows = (await ask($, { type: 'accounts' }))?.rows ?? []
  if (box.text) {
    aside = await $.prompt.read()
    await $.prompt.fill({ text: '' })
  }
  const pane = { id: PICKER, title: 'Accounts', focus: true, closeOnEscape: true } as const
  const { isPlaced } = await $.ui.open({ ...pane, rows: rows.length + 1 })
  if (!isPlaced) await closePicker($)
}

async function closePicker($: Api): Promise<void> {
  await $.ui.close({ id: PICKER })
  await putBack($)
}

async function putBack($: Api): Promise<void> {
  const draft = aside
  aside = undefined
  if (draft) await $.prompt.fill({ text: draft.text + box.text, cursor: draft.cursor })
}

export const register: Register = on => {
  // A resumed turn starts before the session does.
  on('turn.start', ($, e, next) => {
    if (!e.agentId) [turnId, wantsMenu] = [e.turnId, false]
    return next(e)
  })

  on('session.start', async ($, e, next) => {
    guard = (e.isInteractive && (await $.env.get('CLAUDE_SWITCH_GUARD'))) || ''
    if (guard) link = (await $.process.open({ argv: [guard, '--relay'] })).token
    while (link && !welcome) await receive($)
    if (!link || !welcome) return next(e)
    void serve($, link)
    const waitsOutLimits = Boolean(await $.env.get('CLAUDE_CODE_RETRY_WATCHDOG'))

    on('prompt.edit', async ($, e, next) => {
      const before = box
      const edited = await next(e)
      // What was reported meanwhile may be newer, such as Enter having emptied the box.
      if (box === before) noteInput(edited)
      else obeySoon({ type: 'read' })
      return edited
    })
    on('prompt.change', ($, e, next) => (noteInput(e), next(e)))
    on('ui.key', { component: 'Prompt', key: 's', ctrl: true }, ($, e, next) => {
      tell({ type: 'stash' })
      return next(e)
    })

    on('command.run', { command: ['switch', 'switchctl:switch'] }, async ($, e, next) =>
      link ? (await slash($, e.args), {}) : next(e),
    )
    // Claude would queue the line behind the turn. Taking its Enter runs it now.
    on('ui.key', { component: 'Prompt', key: 'return' }, async ($, e, next) => {
      wantsMenu = !turnId
      if (!link || !turnId) return next(e)
      // The last edit may not have been reported yet.
      const line = await $.prompt.read()
      wantsMenu = line.text.startsWith('/rate')
      // Even `/switch` is queued if we answer late.
      if (line.text.startsWith('/')) tell({ type: 'command', ...line })
      const words = /^\/switch(\s.*|)$/s.exec(line.text)?.[1]
      if (words === undefined) return next(e)
      void $.prompt.fill({ text: '' }).then(() => slash($, words))
      return {}
    })
    on('prompt.autocomplete', { text: /^\/switch +\S+$/ }, async ($, e, next) => {
      const all = (await ask($, { type: 'accounts' }))?.rows ?? []
      const names = all.filter(({ name }) => name.startsWith(e.token))
      // Enter would take a suggestion, and so not run a line that is whole already.
      if (names.some(({ name }) => name === e.token)) return next(e)
      return { suggestions: names.map(({ name, description }) => ({ text: name, description })) }
    })
    // Opened unasked, Claude's menu takes a digit of whatever is being typed for a choice.
    on('command.run', { command: 'rate-limit-options' }, ($, e, next) => {
      const isWanted = wantsMenu
      wantsMenu = false
      if (!link || isWanted) return next(e)
      tell({ type: 'limit_menu' })
      return {}
    })

    on('ui.key', { component: 'Prompt', ...welcome.picker_key }, async ($, e, next) =>
      link ? (await openPicker($), {}) : next(e),
    )
    on('ui.render', { component: 'Pane', requestId: PICKER }, ($, e) => {
      const { Box, Button, Text } = $.ui.resolve(e)
      const buttons = rows.map(({ name, label, is_first_choice }) =>
        Button({
          key: name,
          label,
          plain: true,
          ...(is_first_choice && { autoFocus: true }),
          onPress: () => closePicker($).then(() => slash($, name)),
        }),
      )
      const help = Text({ dimColor: true, children: 'Enter moves this conversation · Esc closes' })
      return Box({ flexDirection: 'column', children: [...buttons, help] })
    })
    on('ui.close', { id: PICKER }, async ($, e, next) => {
      const closed = await next(e)
      void putBack($)
      return closed
    })

    on('turn.complete', ($, e, next) => {
      if (!e.agentId) turnId = undefined
      if (!e.agentId && e.isAborted) tell({ type: 'interrupted' })
      return next(e)
    })
    on('session.load', ($, e, next) => {
      if (e.id && e.messages) tell({ type: 'rewound' })
      return next(e)
    })
    on('tool.call', { tool: 'ScheduleWakeup' }, ($, e, next) => {
      const at = Date.now() + (e.delaySeconds ?? 0) * 1000
      tell({ type: 'wakeup', wakeup: e.prompt && !e.stop ? { prompt: e.prompt, at } : null })
      return next(e)
    })
    keepCommands(on, welcome.commands, tell)

    // Any hook on a step makes each chunk of the reply cost more, so the launcher has to ask for it.
    if (!welcome.holds_requests) return next(e)
    on('turn.step', async function* ($, e, next) {
      const subagent = e.agentId !== undefined
      const aborted = new Promise<void>(resolve => next.signal.addEventListener('abort', resolve))
      const limits = async () => (await $.session.usage()).rateLimits
      await ask($, { type: 'request', subagent, model: e.model, limits: await limits() }, aborted)
      attempts: while (!next.signal.aborted) {
        const reply = next(e)
        // A failure is only `engine` chunks. Kept back, it is neither shown nor saved.
        const kept: TurnStepChunk[] = []
        for (;;) {
          const coming = reply.next()
          if (waitsOutLimits && kept.length === 1) {
            const stalled = $.clock.sleep(STALLED_MS).then(() => true)
            if ((await Promise.race([coming, stalled])) === true) {
              const failure = { type: 'failed', subagent, limits: await limits(), retrying: true } as const
              await ask($, failure, Promise.race([coming, aborted]))
              yield* kept.splice(0)
            }
          }
          const chunk = await coming
          if (chunk.done) {
            const isFailure = chunk.value.stopReason === null && !next.signal.aborted
            const failure = { type: 'failed', subagent, limits: await limits(), retrying: false } as const
            if (isFailure && (await ask($, failure, aborted))?.retry) continue attempts
            if (!next.signal.aborted) yield* kept
            return chunk.value
          }
          kept.push(chunk.value)
          if (chunk.value.kind !== 'engine') {
            yield* kept
            return yield* reply
          }
        }
      }
    })
    return next(e)
  })
}

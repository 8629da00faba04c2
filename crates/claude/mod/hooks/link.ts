// Written by switchctl. The connection to the launcher, through `cc-guard --relay`.
import type { Child, EngineInterface as Api } from 'claude-code'
import type { Answer, FromMod, Question, ToMod } from './messages'

export type Welcome = Extract<ToMod, { type: 'welcome' }>

type Given = Extract<ToMod, { type: 'order' }>

/** How long Claude may take to exit once the link has gone. */
const ENDING_MS = 5000

let link: Child | undefined
let welcome: Welcome | undefined
let unread = ''
let lastId = 0
let wake = (): void => undefined
const outbox: FromMod[] = []
const orders: Given[] = []
const waiting = new Map<number, (answer: Answer | undefined) => void>()

export function isLinked(): boolean {
  return link !== undefined
}

export function tell(message: FromMod): void {
  if (link) outbox.push(message)
  wake()
}

/** The launcher's welcome, unless there is no launcher for this Claude. */
export async function connect($: Api, guard: string): Promise<Welcome | undefined> {
  welcome = undefined
  unread = ''
  link = (await $.process.open({ argv: [guard, '--relay'] })).token
  while (link && !welcome) await receive($)
  listen($).catch(() => close($))
  return link && welcome
}

/** Sends what there is to tell until orders come, and returns them. There are none once the link has gone. */
export async function nextOrders($: Api): Promise<Given[]> {
  while (link) {
    const lines = outbox.splice(0).map(message => `${JSON.stringify(message)}\n`)
    if (lines.length > 0) $.process.send({ token: link, text: lines.join('') }).catch(() => close($))
    if (orders.length > 0) return orders.splice(0)
    await new Promise<void>(resolve => (wake = resolve))
  }
  return []
}

/** Lets the launcher know to go on without us. */
function close($: Api): void {
  if (link) $.process.close({ token: link }).catch(hangUp)
  hangUp()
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
    else if (message.type === 'answer') waiting.get(message.id)?.(message.answer)
    else orders.push(message)
  }
  wake()
}

async function listen($: Api): Promise<void> {
  while (link) await receive($)
}

export function nextId(): number {
  return ++lastId
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise(resolve => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())))
}

/** The launcher's answer, unless it has gone or `unless` settles first. */
export async function ask($: Api, question: Question, unless?: Promise<unknown>, id = nextId()): Promise<Answer | undefined> {
  if (!link) return undefined
  const answer = new Promise<Answer | undefined>(resolve => waiting.set(id, resolve))
  let isOver = false
  const over = Promise.race([answer, unless?.then(() => undefined) ?? answer])
  void over.finally(() => (isOver = true))
  tell({ type: 'ask', id, question })
  // A hook may wait for ever only while a call of its own is under way.
  while (!isOver) await Promise.race([over, receive($).catch(() => over)])
  waiting.delete(id)
  // The link goes first when Claude is ended, and what was held must not slip out after it.
  if (!link && unless) await Promise.race([unless, $.clock.sleep(ENDING_MS)])
  const given = link && (await over)
  if (!given) tell({ type: 'left', id })
  return given
}

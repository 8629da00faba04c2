// Written by switchctl. The list of accounts that a key opens. The launcher words all that it says.
import type { EngineInterface as Api, On } from 'claude-code'
import { putDraftAside, putDraftBack } from './input'
import { ask, isLinked } from './link'
import type { KeyMatcher, Row } from './messages'
import { accounts, slash } from './slash'

const PICKER = 'switchctl-accounts'

const PANE = { id: PICKER, title: 'Accounts', focus: true, closeOnEscape: true } as const

/** The rows that a question takes, with its two answers, on a narrow screen. */
const QUESTION_ROWS = 5

let isOpen = false
let isReopening = false
let rows: Row[] = []
/** The account that was picked, while its question is shown. */
let picked: { name: string; question: string } | undefined

async function open($: Api): Promise<void> {
  rows = await accounts($)
  picked = undefined
  isOpen = true
  await putDraftAside($)
  await show($)
}

async function show($: Api): Promise<void> {
  // Claude would draw what the pane last held.
  $.ui.invalidate('ui.render')
  const { isPlaced } = await $.ui.open({ ...PANE, rows: Math.max(rows.length + 1, QUESTION_ROWS) })
  if (!isPlaced) await close($)
}

async function close($: Api): Promise<void> {
  isOpen = false
  await $.ui.close({ id: PICKER })
  await putDraftBack($)
}

async function pick($: Api, name: string): Promise<void> {
  const answer = await ask($, { kind: 'pick', name })
  if (!isOpen || picked) return
  if (answer?.kind === 'confirm') {
    // Only a pane that is opened anew has its focus on Cancel, wherever the picked row was.
    isReopening = true
    await $.ui.close({ id: PICKER })
    isReopening = false
    picked = { name, question: answer.text }
    return show($)
  }
  await close($)
  await slash($, `${name} --picked`)
}

async function confirm($: Api, name: string): Promise<void> {
  await close($)
  await slash($, `${name} yes`)
}

export function offerPicker(on: On, { key, ctrl, meta }: KeyMatcher): void {
  const modifiers = { ...(ctrl && { ctrl }), ...(meta && { meta }) }
  on('ui.key', { component: 'Prompt', key, ...modifiers }, async ($, e, next) => {
    if (!isLinked()) return next(e)
    await open($)
    return {}
  })

  on('ui.render', { component: 'Pane', requestId: PICKER }, ($, e) => {
    const { Box, Button, Text } = $.ui.resolve(e)
    const asked = picked
    if (asked) {
      const cancel = Button({ key: 'no!', label: 'Cancel', plain: true, autoFocus: true, onPress: () => close($) })
      const yes = Button({ key: 'yes!', label: `Move to ${asked.name}`, plain: true, onPress: () => confirm($, asked.name) })
      return Box({ flexDirection: 'column', children: [Text({ children: asked.question }), cancel, yes] })
    }
    const buttons = rows.map(row =>
      Button({
        key: row.name,
        label: row.label,
        plain: true,
        ...(row.is_first_choice && { autoFocus: true }),
        onPress: () => pick($, row.name),
      }),
    )
    const help = Text({ dimColor: true, children: 'Enter moves this conversation · Esc closes' })
    return Box({ flexDirection: 'column', children: [...buttons, help] })
  })

  on('ui.close', { id: PICKER }, async ($, e, next) => {
    if (isReopening) return next(e)
    isOpen = false
    const closed = await next(e)
    void putDraftBack($)
    return closed
  })
}

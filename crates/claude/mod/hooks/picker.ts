// Written by switchctl. The list of accounts that a key opens, and what it does with keys.
import type { EngineInterface as Api, On } from 'claude-code'
import { drawChoices, FILTER, type Choice } from './drawing'
import { putDraftAside, putDraftBack, returnOverdueDraft } from './input'
import { ask, isLinked, tell } from './link'
import type { KeyMatcher } from './messages'
import { accounts, slash } from './slash'

const PICKER = 'switchctl-accounts'

/** The sizes are upper bounds: Claude gives a pane what it draws, and what the screen can spare. */
const PANE = { id: PICKER, title: 'Accounts', focus: true, closeOnEscape: true, rows: 40, columns: 84 } as const

/** What the launcher types for `open_picker`. */
const LAUNCHERS_KEY = { key: 'f12', ctrl: true, meta: true, shift: true } as const

const CHECK_MS = 50

let isOpen = false
/** It has the keyboard only once it also has its accounts. The user may click elsewhere. */
let keyboard: 'awaited' | 'had' | 'lost' = 'awaited'
/** An answer is being acted on. The launcher keeps later keys until it is told where they go. */
let isAnswering = false
let loading: Promise<unknown> = Promise.resolve()
/** The accounts, or the two answers to `question`. */
let choices: Choice[] = []
let question: { name: string; text: string } | undefined
let filter = ''
let selected: string | undefined
/** The choices that are on the screen. */
let drawn: string[] = []

function matching(): Choice[] {
  const typed = filter.trim().toLowerCase()
  return choices.filter(({ name }) => (question ? name.startsWith(typed) : name.toLowerCase().includes(typed)))
}

function setFilter($: Api, text: string): void {
  filter = text
  const typed = filter.trim().toLowerCase()
  const shown = matching()
  const named = shown.find(it => it.name.toLowerCase() === typed) ?? shown.find(it => it.name.toLowerCase().startsWith(typed))
  selected = ((typed ? named : shown.find(it => it.is_first_choice)) ?? shown[0])?.name
  $.ui.invalidate('ui.render')
}

function step($: Api, by: number): void {
  const shown = matching()
  const at = shown.findIndex(({ name }) => name === selected)
  selected = shown.at((at + by) % shown.length)?.name
  $.ui.invalidate('ui.render')
}

async function open($: Api): Promise<void> {
  // This comes first, since it takes the key, for which a hook has only 50 ms.
  const opening = $.ui.open(PANE)
  isOpen = true
  keyboard = 'awaited'
  question = undefined
  choices = []
  setFilter($, '')
  loading = accounts($).then(rows => {
    choices = rows
    setFilter($, filter)
  })
  try {
    if (!(await opening).isPlaced) return await close($)
    // Over a draft a pane opens without the keyboard.
    if (await putDraftAside($)) await $.ui.open(PANE)
    else tell({ type: 'press', key: 'focus_pane' })
    await loading
  } catch (error) {
    isOpen = false
    throw error
  }
}

function needsOpening(): boolean {
  return !isOpen || keyboard === 'lost'
}

function noteKeyboard(hasIt: boolean): void {
  if (hasIt === (keyboard === 'had')) return
  keyboard = hasIt ? 'had' : 'lost'
  if (isOpen && !isAnswering) tellKeyboard()
}

function tellKeyboard(): void {
  tell({ type: isOpen && keyboard === 'had' ? 'picker_ready' : 'picker_left' })
}

async function answering($: Api, work: () => Promise<void>): Promise<void> {
  isAnswering = true
  try {
    await work()
  } finally {
    isAnswering = false
    tellKeyboard()
  }
  await returnOverdueDraft($)
}

/** Keeps a permission dialog from opening over the picker, where the keys for one would answer the other. */
async function whenPickerIsLeft($: Api): Promise<void> {
  while (isAnswering || (isOpen && keyboard !== 'lost')) await $.clock.sleep(CHECK_MS)
}

/** The user has typed the picker's chord, which Claude may have dropped. */
export function ensurePickerOpens(): void {
  if (needsOpening()) tell({ type: 'press', key: 'open_picker' })
  else if (keyboard === 'had') tell({ type: 'picker_ready' })
}

async function close($: Api): Promise<void> {
  isOpen = false
  await $.ui.close({ id: PICKER })
  await putDraftBack($)
}

async function submit($: Api, text: string): Promise<void> {
  await loading
  if (text !== filter) setFilter($, text)
  // Claude empties the field at Enter.
  if (selected === undefined) return setFilter($, '')
  await choose($, selected)
}

function answer(name: string, text: string): Choice {
  const piece = { text, colour: null, is_bold: false, is_dim: false }
  return { name, group: '', forms: [[piece]], is_first_choice: name === 'no' }
}

async function choose($: Api, name: string): Promise<void> {
  const asked = question
  if (asked) {
    await close($)
    if (name === 'yes') await slash($, `${asked.name} yes`)
    return
  }
  const reply = await ask($, { kind: 'pick', name })
  if (!isOpen || question) return
  if (reply?.kind === 'confirm') {
    question = { name, text: reply.text }
    choices = [answer('no', 'Cancel'), answer('yes', `Move to ${name}`)]
    return setFilter($, '')
  }
  await close($)
  await slash($, `${name} --picked`)
}

export function offerPicker(on: On, { key, ctrl, meta }: KeyMatcher): void {
  const modifiers = { ...(ctrl && { ctrl }), ...(meta && { meta }) }
  on('ui.key', { component: 'Prompt', key, ...modifiers }, async ($, e, next) => {
    if (!isLinked()) return next(e)
    await open($)
    return {}
  })
  on('ui.key', { component: 'Prompt', ...LAUNCHERS_KEY }, async $ => {
    if (needsOpening()) await open($)
    return {}
  })
  on('tool.check', { tool: /./ }, async ($, e, next) => {
    const checked = await next(e)
    if (checked.decision === 'ask') await whenPickerIsLeft($)
    return checked
  })
  // Over a draft, Claude closes no pane that lacks the keyboard.
  on('ui.key', { component: 'Prompt', key: 'escape' }, ($, e, next) => {
    if (!isOpen) return next(e)
    void answering($, () => close($))
    return {}
  })

  // The field keeps the keyboard, or typing would go to the input box. From there Down makes for
  // the first choice and Up for the last. Unlike a hook on the keys, this one is never too late.
  on('ui.focus', { requestId: PICKER, origin: { kind: 'person' } }, ($, e, next) => {
    if (e.element === FILTER) return next(e)
    step($, e.element === drawn[0] ? 1 : -1)
    return { deny: 'the field keeps the keyboard' }
  })

  on('ui.render', { component: 'Pane', requestId: PICKER }, ($, e) => {
    const drawing = drawChoices($.ui.resolve(e), e.props, {
      question: question?.text,
      all: choices,
      shown: matching(),
      filter,
      selected,
      onInput: text => setFilter($, text),
      onSubmit: text => answering($, () => submit($, text)),
      onPress: name => answering($, () => choose($, name)),
    })
    drawn = drawing.names
    noteKeyboard(e.props.isFocused && choices.length > 0)
    return drawing.tree
  })

  on('ui.close', { id: PICKER }, async ($, e, next) => {
    isOpen = false
    const closed = await next(e)
    void (isAnswering ? putDraftBack($) : answering($, () => putDraftBack($)))
    return closed
  })
}

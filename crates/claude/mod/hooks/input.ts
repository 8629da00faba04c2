// Written by switchctl. It reports what the input box holds, and puts a draft there.
import type { EngineInterface as Api, On, PromptFillArgs } from 'claude-code'
import { tell } from './link'
import type { Draft } from './messages'

/** Claude tells no mod what is behind a paste's label, but writes it out in a command's argument. */
export const SPELL = 'switchctl-draft'

/** Stands at both ends of that argument, which Claude trims. */
const EDGE = '|'

const RETRY_MS = 100

const IMAGE_LABEL = /\[Image #\d+\]/

let box: Draft = { text: '', cursor: 0 }
/** The draft that is put aside while the picker is open, which gets no keys over a draft. */
let aside: Draft | undefined
let isReturning = false
/** The box has refused that draft. */
let isOverdue = false
let isShellMode = false
let isSpelling = false
let emptiesAtNextEdit = false

function noteInput({ text, cursor }: Draft): void {
  box = { text, cursor }
  if (!aside && !isSpelling) tell({ type: 'input', draft: box })
}

export function entersShellLine(): boolean {
  // After a backslash, Enter only begins another line.
  return isShellMode && box.text !== '' && box.text[box.cursor - 1] !== '\\'
}

export function emptyAtNextEdit(): void {
  emptiesAtNextEdit = true
}

export async function readDraft($: Api): Promise<Draft> {
  const { text, cursor } = await $.prompt.read()
  // Whatever has reached the box since comes after the draft.
  if (aside) return { text: aside.text + text, cursor: aside.cursor }
  box = { text, cursor }
  return box
}

export async function fillDraft($: Api, draft: PromptFillArgs): Promise<Draft> {
  const { isFilled, refusal, text, cursor } = await $.prompt.fill(draft)
  if (!isFilled) throw new Error(refusal ?? 'a hook refused it')
  return { text, cursor }
}

export async function prependDraft($: Api, { text, cursor }: Draft): Promise<Draft> {
  const typed = await fillDraft($, { text: '', mode: 'append', cursor: 0 })
  return fillDraft($, { text, mode: 'insert', cursor: typed.text ? Number.MAX_SAFE_INTEGER : cursor })
}

/** Returns whether the box is empty now. Claude would forget an image whose label has left it, and the `!` of a shell line. */
export async function putDraftAside($: Api): Promise<boolean> {
  isOverdue = false
  const draft = await readDraft($)
  if (!draft.text) return true
  if (isShellMode || IMAGE_LABEL.test(draft.text)) return false
  const earlier = aside
  aside = draft
  let isEmptied = false
  try {
    isEmptied = (await $.prompt.fill({ text: '' })).isFilled
  } finally {
    if (!isEmptied) aside = earlier
  }
  return isEmptied
}

export async function putDraftBack($: Api): Promise<void> {
  const draft = aside
  if (!draft || isReturning) return
  isReturning = true
  try {
    // Whatever has reached the box since stays, after the draft.
    const { text } = await $.prompt.read()
    const filled = await $.prompt.fill({ text: draft.text + text, cursor: draft.cursor })
    isOverdue = !filled.isFilled
    if (isOverdue) return
    aside = undefined
    noteInput(filled)
  } finally {
    isReturning = false
  }
}

/** Under a dialog the box takes no text. Until it does the draft stays aside, where a move finds it. */
export async function returnOverdueDraft($: Api): Promise<void> {
  while (isOverdue) {
    await $.clock.sleep(RETRY_MS)
    if (isOverdue) await putDraftBack($)
  }
}

export async function prepareSpelling($: Api): Promise<void> {
  if (aside || isShellMode) throw new Error('the box does not take a command')
  isSpelling = true
  await $.prompt.fill({ text: EDGE, mode: 'append', cursor: 0 })
  const { text } = await $.prompt.fill({ text: `/${SPELL} ${EDGE}`, mode: 'insert' })
  if (!text.startsWith(`/${SPELL} `)) throw new Error('the box did not take the command')
}

export async function registerSpelling($: Api): Promise<void> {
  const description = 'Hands a draft to switchctl for a switch'
  await $.command.register({ name: SPELL, description, immediate: true, isHidden: true })
}

export function watchInput(on: On): void {
  on('prompt.edit', async ($, e, next) => {
    const isEmptied = emptiesAtNextEdit && e.inputText === '\n'
    emptiesAtNextEdit = false
    if (isEmptied) {
      noteInput({ text: '', cursor: 0 })
      return box
    }
    const before = box
    const edited = await next(e)
    // What was reported meanwhile may be newer, such as Enter having emptied the box.
    noteInput(box === before ? edited : await $.prompt.read())
    return edited
  })
  on('prompt.change', ($, e, next) => {
    noteInput(e)
    return next(e)
  })
  on('ui.key', { component: 'Prompt', action: 'chat:stash' }, ($, e, next) => {
    tell({ type: 'stash' })
    return next(e)
  })
  on('ui.render', { component: 'PromptHint' }, ($, e, next) => {
    if (isShellMode !== Boolean(e.props.isShellMode)) {
      isShellMode = !isShellMode
      tell({ type: 'shell_mode', is_on: isShellMode })
    }
    return next(e)
  })

  on('command.run', { command: SPELL }, ($, e) => {
    const text = e.args.slice(EDGE.length, -EDGE.length)
    // The user may bring the line back from their history.
    if (isSpelling) tell({ type: 'spelled', text })
    else void $.prompt.fill({ text })
    return {}
  })
  // Claude notes where each image of a command's line came from, though none of it is sent.
  on('session.append', { door: 'note', message: { isMeta: true } }, ($, e, next) => {
    if (!isSpelling) return next(e)
    return next({ ...e, message: { ...e.message, content: [{ type: 'text', text: '(nothing)' }] } })
  })
}

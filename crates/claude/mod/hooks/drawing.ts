// Written by switchctl. It lays the picker out for the room that Claude gives it.
import type { Elements, RenderElement, RenderPropsOf, RenderSurface } from 'claude-code'
import type { Piece, Row } from './messages'

export type Choice = Omit<Row, 'description'>

type Parts = Elements[RenderSurface]

export interface Choices {
  question: string | undefined
  all: Choice[]
  /** Those that the filter lets through. */
  shown: Choice[]
  filter: string
  selected: string | undefined
  onInput: (text: string) => void
  onSubmit: (text: string) => Promise<void>
  onPress: (name: string) => Promise<void>
}

/** The field's key, which no account can have as its name. */
export const FILTER = 'filter!'

/** Claude's column at the left of a card, our cursor, and the space after it. */
const GUTTER = 3

/** The columns that the field and the hint need to share a row. */
const FIELD = 32
const HINT_BESIDE_FIELD = 42

/** These follow Claude's theme, and so stay readable on a light one. */
const THEME_KEYS: Record<string, string> = { green: 'success', yellow: 'warning', red: 'error' }

/** The hints, from the longest to the shortest. */
const HINTS = ['Enter moves this conversation · ↑↓ choose · Esc closes', 'Enter moves this conversation · Esc closes', 'Enter moves · Esc closes']
const QUESTION_HINTS = ['↑↓ choose · Enter answers · Esc cancels', 'Esc cancels']
const UNFOCUSED_HINTS = ['Click an account, or press Ctrl+X Tab to choose with keys · Esc closes', 'Click an account · Esc closes']

export function drawPieces({ Text }: Parts, pieces: Piece[]): RenderElement[] {
  const visible = pieces.filter(({ text }) => text)
  return visible.map(({ text, colour, is_bold, is_dim }) =>
    Text({ children: text, bold: is_bold, dimColor: is_dim, ...(colour && { color: THEME_KEYS[colour] ?? colour }) }),
  )
}

function width(pieces: Piece[] = []): number {
  return [...pieces.map(({ text }) => text).join('').trimEnd()].length
}

/** The widest form in which every choice fits, or else the narrowest. */
function fittingForm(all: Choice[], columns: number): number {
  return all[0]?.forms.findIndex((_, form) => all.every(({ forms }) => width(forms[form]) <= columns)) ?? -1
}

/** Each choice, with a heading above the first of each group. */
function withHeadings(shown: Choice[]): (Choice | string)[] {
  return shown.flatMap((it, at) => (it.group && it.group !== shown[at - 1]?.group ? [it.group, it] : [it]))
}

/** At most `room` of the `lines`, with the selected one near the middle and no heading last. */
function around(lines: (Choice | string)[], selected: string | undefined, room: number): (Choice | string)[] {
  const cursor = lines.findIndex(it => typeof it !== 'string' && it.name === selected)
  const top = Math.max(Math.min(cursor - Math.floor(room / 2), lines.length - room), 0)
  const inView = lines.slice(top, top + room)
  return typeof inView.at(-1) === 'string' ? inView.slice(0, -1) : inView
}

export function drawChoices(parts: Parts, pane: RenderPropsOf['Pane'], choices: Choices): { tree: RenderElement; names: string[] } {
  const { Box, Button, Input, Text } = parts
  const { question, all, shown, filter, selected } = choices
  const dim = (text: string) => Text({ dimColor: true, wrap: 'truncate-end', children: text })
  const form = fittingForm(all, pane.bodyColumns - GUTTER)

  const drawChoice = ({ name, forms }: Choice) => {
    const pieces = forms.at(form) ?? []
    const cursor = { text: name === selected ? '▌ ' : '  ', colour: pieces[0]?.colour ?? null, is_bold: false, is_dim: false }
    const last = pieces.at(-1)
    const trimmed = last ? [...pieces.slice(0, -1), { ...last, text: last.text.trimEnd() }] : []
    const text = Text({ wrap: 'truncate-end', children: drawPieces(parts, [cursor, ...trimmed]) })
    // A Box makes the button a card, which Claude does not draw in reverse video.
    return Button({ key: name, label: name, plain: true, onPress: () => choices.onPress(name), children: [Box({ children: [text] })] })
  }

  // Where rows are short the hint goes beside the field, and the first heading is left out.
  const { bodyRows } = pane.scroll
  let lines = withHeadings(shown)
  const isCrowded = !question && withHeadings(all).length > bodyRows - 2
  const hasHintAbove = isCrowded && pane.bodyColumns >= FIELD + HINT_BESIDE_FIELD
  const room = isCrowded ? Math.max(bodyRows - (hasHintAbove ? 1 : 2), 2) : lines.length
  if (lines.length > room && lines[0] === all[0]?.group) lines = lines.slice(1)
  const inView = around(lines, selected, room)
  const names = inView.flatMap(it => (typeof it === 'string' ? [] : [it.name]))

  const hidden = shown.length > names.length ? `${shown.length - names.length} more · ` : ''
  const hints = (!pane.isFocused ? UNFOCUSED_HINTS : question ? QUESTION_HINTS : HINTS).map(it => hidden + it)
  const hint = dim(hints.find(it => it.length <= pane.bodyColumns - (hasHintAbove ? FIELD : 0)) ?? hints.at(-1) ?? '')
  const field = Input({
    key: FILTER,
    label: question ? 'Go ahead' : 'Move to',
    placeholder: question ? 'yes or no' : 'type a name',
    submitLabel: question ? 'answer' : 'move',
    value: filter,
    autoFocus: true,
    onInput: choices.onInput,
    onSubmit: text => void choices.onSubmit(text),
  })
  const children = [
    hasHintAbove ? Box({ children: [Box({ width: FIELD, children: [field] }), hint] }) : field,
    ...(question ? [Text({ children: question })] : []),
    ...inView.map(it => (typeof it === 'string' ? dim(it) : drawChoice(it))),
    ...(all.length > 0 && shown.length === 0 ? [dim('   nothing matches')] : []),
    ...(hasHintAbove ? [] : [hint]),
  ]
  return { tree: Box({ flexDirection: 'column', children }), names }
}

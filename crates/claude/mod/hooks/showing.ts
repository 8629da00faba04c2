// Written by switchctl. It shows messages in the conversation, and keeps the statusline up to date.
import type { EngineInterface as Api, On } from 'claude-code'
import { drawPieces } from './drawing'
import type { Piece } from './messages'

/** The mark in front of a message, and the space after it. */
const INDENT = 2

const messages = new Map<string, Piece[][]>()
let guard = ''
let columns: number | undefined
/** What the statusline's command last printed for Claude. */
let claudesStatusline: string | null = null
/** What it has printed for us since Claude was given `instead`. */
let redrawn: { text: string; instead: string | null } | undefined
let redraws = 0

/** The variable that tells a program how wide the terminal is. It leaves room for the indent itself. */
export function terminalWidth(): { COLUMNS?: string } {
  return columns ? { COLUMNS: `${columns}` } : {}
}

/** Shows `lines` as one message, which is neither sent nor saved. */
export async function place($: Api, lines: Piece[][]): Promise<void> {
  const id = `message-${messages.size}`
  messages.set(id, lines)
  await $.ui.place({ id })
}

/** Claude would make a message of each line that is logged. */
export async function say($: Api, text: string): Promise<void> {
  const lines = text.trimEnd().split('\n')
  if (lines.length > 1) await place($, lines.map(it => [{ text: it, colour: null, is_bold: false, is_dim: false }]))
  else if (lines[0]) $.ui.log(lines[0])
}

/** Claude runs the statusline's command only after a reply, and none comes in a pause. */
export async function redrawStatusline($: Api): Promise<void> {
  const [number, instead] = [++redraws, claudesStatusline]
  const { stdout } = await $.process.run([guard, '--statusline'], { env: terminalWidth() })
  if (!stdout || number !== redraws) return
  // Claude's own run may have begun before the news.
  if (instead !== claudesStatusline) return redrawStatusline($)
  redrawn = { text: stdout.trimEnd(), instead }
  $.ui.invalidate('ui.render')
}

export function drawMessages(on: On, guardPath: string): void {
  guard = guardPath

  on('ui.render', { component: 'Placed', props: { plugin: 'switchctl' } }, ($, e, next) => {
    const lines = messages.get(e.props.id)
    if (!lines) return next(e)
    const parts = $.ui.resolve(e)
    const { Box, Text } = parts
    const rows = lines.map(line => Text({ children: line.some(it => it.text) ? drawPieces(parts, line) : ' ' }))
    const mark = Box({ width: INDENT, flexShrink: 0, children: [Text({ dimColor: true, children: '∷' })] })
    return Box({ marginTop: 1, children: [mark, Box({ flexDirection: 'column', flexShrink: 1, children: rows })] })
  })

  on('ui.render', { component: 'StatusLine' }, ($, e, next) => {
    columns = e.viewport?.columns ?? columns
    claudesStatusline = e.props.text
    if (redrawn?.instead !== claudesStatusline) redrawn = undefined
    return next(redrawn && claudesStatusline ? { ...e, props: { ...e.props, text: redrawn.text } } : e)
  })
}

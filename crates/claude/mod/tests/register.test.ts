import { expect, mock, test } from 'claude-code/testing'

const START = { cwd: '/', surface: 'terminal', isInteractive: true } as const
const COMMANDS = { prefix: null, carried: [] }
const WELCOME = { type: 'welcome', pid: 7, picker_key: { key: 'ctrl+x s', ctrl: false, meta: false }, commands: COMMANDS, enter: [] }

test('without a launcher it starts no program', async ($, on) => {
  const opened: unknown[] = []
  mock.env(on, {})
  on('process.open', (_, e) => (opened.push(e), { value: {} }))
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  await $.session.start(START)
  expect(opened).toEqual([])
})

test('a /switch line goes to the guard, and nothing of it to the model', async ($, on) => {
  const ran: unknown[] = []
  const shown: unknown[] = []
  const lines = [`${JSON.stringify(WELCOME)}\n`]
  mock.env(on, { CLAUDE_SWITCH_RELAY: '/guard' })
  on('process.open', () => ({ value: {} }))
  on('process.read', () => {
    const text = lines.shift()
    return text ? { value: { stream: 'stdout', text } } : new Promise<never>(() => undefined)
  })
  on('process.run', (_, e) => {
    ran.push(e.argv)
    const whole = { isStdoutTruncated: false, isStderrTruncated: false }
    return { value: { exitCode: 0, stdout: 'one\n', stderr: '', ...whole } }
  })
  on('process.send', () => ({ value: undefined }))
  on('state.get', () => ({ value: { value: [], version: 1 } }))
  on('command.register', (_, e) => ({ value: { command: e.name } }))
  on('session.id', () => ({ value: 'id' }))
  on('ui.log', (_, e) => (shown.push(e.text), { value: undefined }))
  on('session.start', (_, e) => ({ cwd: e.cwd }))
  await $.session.start(START)

  const typed = { origin: { kind: 'composer' }, presentation: { isFullscreen: true, columns: 80 } } as const
  const answer = await $.command.run({ command: 'switch', args: "it's $HOME", ...typed })
  expect(ran).toEqual([['/guard', '--slash', "it's $HOME"]])
  expect(shown).toEqual(['one'])
  expect(answer.text).toBe(undefined)
})

import type { EngineInterface } from 'claude-code'
import { expect, test } from 'claude-code/testing'
import { enterFolder, refusesShellLine } from '../hooks/folder'

test('a shell line is refused until one of the calls has entered the folder', async () => {
  const called: string[] = []
  const shown: string[] = []
  const call = async ({ tool }: { tool: string }) => {
    called.push(tool)
    return tool === 'Bash' ? {} : Promise.reject(new Error('no such tool'))
  }
  const check = () => Promise.resolve({ decision: 'allow' })
  const claude = { tool: { check, call }, ui: { log: (text: string) => shown.push(text) } } as unknown as EngineInterface

  const entering = enterFolder(claude, ['PowerShell', 'Bash'].map(tool => ({ tool, command: 'cd shed' })))
  expect(refusesShellLine(claude)).toBe(true)
  await entering
  expect(refusesShellLine(claude)).toBe(false)
  expect([called, shown.length]).toEqual([['PowerShell', 'Bash'], 1])
})

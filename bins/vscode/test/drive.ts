// `node drive.js CHROMIUM ADDRESS [PICTURES]`, which `bins/tests/vscode` runs in its scratch home.
// That home has the accounts work, personal and spare, and Claude Code on the mock API.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Browser, chromium } from 'playwright-core'

import { shows, Window } from './window'

const [executablePath, address = '', pictures] = process.argv.slice(2)

function switchctl(...args: string[]): string {
  return execFileSync('switchctl', args, { encoding: 'utf8' })
}

function configure(key: string, value: string): void {
  const path = join(homedir(), '.local/share/code-server/User/settings.json')
  writeFileSync(path, JSON.stringify({ ...(JSON.parse(readFileSync(path, 'utf8')) as object), [key]: value }))
}

async function figuresComeWithNoClaudeRunning(window: Window): Promise<void> {
  await shows(window.usage, /work\s+5h 93% .* auto off/)
  await window.usage.and(window.page.locator('.error-kind')).waitFor()
  await shows(window.context, 'context off')
  await window.notice("Let Claude's panel switch accounts?").getByRole('button', { name: 'Yes' }).click()
}

async function aPickMovesTheTerminal(window: Window): Promise<void> {
  await window.fromPalette('Terminal: Create New Terminal')
  await shows(window.terminal, 'ready$')
  await window.enter('claude')
  await shows(window.terminal, /work\s+session/)
  await window.enter('Call the next release Quince.')
  await shows(window.terminal, 'Noted')
  await window.fromMenu('Move this terminal')
  await window.pick('Move this terminal to', 'personal')
  await shows(window.usage, /personal\s+5h 12%/)
  await shows(window.terminal, /personal\s+session/)
  await window.enter('What did we call the release?')
  await shows(window.terminal, 'We called it Quince.')
  assert.doesNotMatch((await window.usage.getAttribute('class')) ?? '', /error-kind/)
}

async function theManagersToggle(window: Window): Promise<void> {
  await window.fromMenu('Turn the usage manager on')
  await shows(window.usage, /auto\s*$/)
  await window.context.click()
  await window.pick('switchctl', 'Turn the context manager on')
  await shows(window.context, /context \d+%/)
  await window.told('the context manager is on')
}

async function takePictures(window: Window, dir: string): Promise<void> {
  await shows(await window.hover(), 'spare')
  await window.page.screenshot({ path: join(dir, 'vscode-dark.png'), animations: 'disabled' })
  configure('workbench.colorTheme', 'Light Modern')
  await window.page.locator('.monaco-workbench.vs').waitFor()
  await window.usage.click()
  await window.row('Open the settings').waitFor()
  await window.page.screenshot({ path: join(dir, 'vscode-light.png'), animations: 'disabled' })
}

async function anEmailStaysText(window: Window): Promise<void> {
  const email = '$(bug)[a](command:b)|**c**<i>d</i>@example.com'
  const table = await window.hover()
  await shows(table.locator('td'), email)
  assert.equal(await table.locator('a, i, .codicon').count(), 0)
  await window.fromPalette('switchctl: Bind This Workspace')
  await shows(window.row('spare'), email)
  await window.pick('in this workspace', 'work')
  await window.told('work')
}

async function aFormatShowsItsIcon(window: Window): Promise<void> {
  switchctl('config', 'set', 'statusline.format', '$(robot) {account} {fiveHour}%')
  await shows(window.usage, /^\s*personal 12%\s*$/)
  await window.usage.locator('.codicon-robot').waitFor()
  await window.fromMenu('Turn the usage manager off')
  await shows(window.usage, /12%\s+auto off/)
}

async function aHandoffCanBeOrdered(window: Window): Promise<void> {
  await window.fromMenu('Clear the handoff flag')
  await window.told('will be tried again')
  await window.fromMenu('Hand off now')
  await window.told('hand')
  await window.fromMenu('Show the log')
  await shows(window.terminal, 'saved the brief')
}

async function thePanelMoves(window: Window): Promise<void> {
  await window.fromPalette('Ask the stand-in panel')
  await window.told('[work] heard: panel question 1')
  await window.fromMenu("Move Claude's panel")
  await window.pick("Move Claude's panel to", 'spare')
  await shows(window.usage, 'spare 48%')
  await window.fromPalette('Ask the stand-in panel')
  await window.told('[spare] heard: panel question 2')
  await window.fromMenu('Move everything')
  await window.pick('Move every conversation', 'personal')
  await shows(window.usage, 'personal 12%')
}

async function theOtherEntriesRun(window: Window): Promise<void> {
  await window.fromMenu('Open a Claude terminal')
  await window.pick('Open a Claude terminal on', 'spare')
  await shows(window.usage, 'spare 48%')
  await window.fromMenu('Add an account')
  await shows(window.page.locator('.quick-input-title'), 'Name the new account')
  await window.page.locator('.quick-input-box input').fill('client')
  await window.page.keyboard.press('Enter')
  await shows(window.terminal, 'Signing in `client`')
  await window.fromMenu('Open the settings')
  await shows(window.page.locator('.view-lines'), 'statusline')
}

async function aSecondWindowHasItsOwnAccount(browser: Browser): Promise<void> {
  const window = await Window.open(browser, address)
  await shows(window.usage, 'work 93%')
  configure('switchctl.path', join(homedir(), 'released'))
  await shows(window.usage, 'switchctl is too old')
  configure('switchctl.path', join(homedir(), 'nowhere'))
  await shows(window.usage, 'switchctl is missing')
  await window.usage.click()
  await window.notice('Install switchctl on this machine').waitFor()
}

async function main(): Promise<void> {
  const quiet = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
  const browser = await chromium.launch({ executablePath, args: quiet })
  const window = await Window.open(browser, address)
  const always = [figuresComeWithNoClaudeRunning, aPickMovesTheTerminal, theManagersToggle]
  const rest = pictures
    ? [(): Promise<void> => takePictures(window, pictures)]
    : [anEmailStaysText, aFormatShowsItsIcon, aHandoffCanBeOrdered, thePanelMoves, theOtherEntriesRun]
  try {
    for (const step of [...always, ...rest]) {
      await step(window)
      console.log(`passed: ${step.name}`)
    }
    if (!pictures) await aSecondWindowHasItsOwnAccount(browser)
  } catch (error) {
    console.error(await window.page.locator('body').innerText())
    await window.page.screenshot({ path: join(homedir(), 'failure.png') })
    throw error
  } finally {
    await browser.close()
  }
}

void main()

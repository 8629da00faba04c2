// `node drive.js CHROMIUM ADDRESS [PICTURES]`, which `bins/tests/vscode` runs in its scratch home.
// That home has the accounts work, personal and spare, and Claude Code on the mock API.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Browser, chromium } from 'playwright-core'

import { shows, Window } from './window'

const [executablePath, address = '', pictures] = process.argv.slice(2)

function switchctl(...args: string[]): string {
  return execFileSync('switchctl', args, { encoding: 'utf8' })
}

function setPath(program: string): void {
  const settings = join(homedir(), '.local/share/code-server/Machine/settings.json')
  writeFileSync(settings, JSON.stringify({ 'switchctl.path': join(homedir(), program) }))
}

async function thePanelIsOffered(window: Window): Promise<void> {
  await window.notice("Let Claude's panel switch accounts?").getByRole('button', { name: 'Yes' }).click()
}

async function figuresComeWithNoClaudeRunning(window: Window): Promise<void> {
  await shows(window.usage, /work\s+session 93% .* auto off/)
  await window.usage.and(window.page.locator('.error-kind')).waitFor()
  await shows(window.context, 'context off')
}

async function aPickMovesTheTerminal(window: Window): Promise<void> {
  await window.fromPalette('Terminal: Create New Terminal')
  await shows(window.terminal, 'ready$')
  await window.enter('claude')
  await shows(window.terminal, /work\s+session/)
  await window.enter('Call the next release Quince.')
  await shows(window.terminal, 'Noted')
  await window.fromMenu(window.usage, 'Move this terminal', 'personal')
  await shows(window.usage, /personal\s+session 12%/)
  await shows(window.terminal, /personal\s+session/)
  // No click comes first, since the terminal has the focus again.
  await window.page.keyboard.type('What did we call the release?')
  await shows(window.terminal, 'What did we call the release?')
  await window.page.keyboard.press('Enter')
  await shows(window.terminal, 'We called it Quince.')
  assert.doesNotMatch((await window.usage.getAttribute('class')) ?? '', /error-kind/)
}

async function theManagersToggle(window: Window): Promise<void> {
  await window.fromMenu(window.usage, 'Turn the usage manager on')
  await shows(window.usage, /auto\s*$/)
  await window.fromMenu(window.context, 'Turn the context manager on')
  await shows(window.context, /context \d+%/)
  await window.told('the context manager is on')
}

async function takePictures(window: Window, dir: string): Promise<void> {
  await window.hover('48%')
  await window.page.screenshot({ path: join(dir, 'vscode-dark.png'), animations: 'disabled' })
  await window.fromPalette('Preferences: Toggle between Light/Dark Themes')
  await window.page.locator('.monaco-workbench.vs').waitFor()
  await window.usage.click()
  await window.row('Refresh usage').waitFor()
  await window.page.screenshot({ path: join(dir, 'vscode-light.png'), animations: 'disabled' })
}

async function anEmailStaysText(window: Window): Promise<void> {
  const email = '$(bug)[a](command:b)|**c**<i>d</i>@example.com'
  assert.doesNotMatch(await window.hover(email), /<a |<i>|codicon/)
  await window.persist(async () => {
    await window.fromPalette('switchctl: Sign In')
    await window.row(email).waitFor({ timeout: 5000 })
  })
  await window.fromPalette('switchctl: Bind This Workspace', 'work')
  await window.told('Claude now starts on work in project.')
  await window.usage.locator('.codicon-pinned').waitFor()
  await window.fromMenu(window.usage, 'Unbind from work')
  await window.told('no longer bound to work')
  await window.usage.locator('.codicon-pinned').waitFor({ state: 'detached' })
  switchctl('bind', 'work')
}

async function aFormatShowsItsIcon(window: Window): Promise<void> {
  switchctl('config', 'set', 'statusline.format', '$(robot) {account} {fiveHour}%')
  await shows(window.usage, /^\s*personal 12%\s*$/)
  await window.usage.locator('.codicon-robot').waitFor()
  await window.fromMenu(window.usage, 'Turn the usage manager off')
  await shows(window.usage, /12%\s+auto off/)
}

async function aHandoffCanBeOrdered(window: Window): Promise<void> {
  await window.fromMenu(window.usage, 'Clear the handoff flag')
  await window.told('can be handed off again')
  await window.fromMenu(window.usage, 'Hand off now')
  await window.told('handing off')
  await window.fromMenu(window.usage, 'Show the log')
  await shows(window.terminal, 'saved the brief')
}

async function thePanelMoves(window: Window): Promise<void> {
  await window.fromPalette('Ask the stand-in panel')
  await window.told('[work] heard: panel question 1')
  await window.fromMenu(window.usage, "Move Claude's panel", 'spare')
  await shows(window.usage, 'spare 48%')
  await window.fromPalette('Ask the stand-in panel')
  await window.told('[spare] heard: panel question 2')
  await window.fromMenu(window.usage, 'Move everything', 'personal')
  await shows(window.usage, 'personal 12%')
}

async function leavingAPoolAsksFirst(window: Window): Promise<void> {
  await window.fromMenu(window.usage, 'Open a Claude terminal', 'spare')
  await shows(window.usage, 'spare 48%')
  await shows(window.terminal, 'spare 48%')
  switchctl('pool', 'work', 'acme')
  await window.fromMenu(window.usage, 'Move this terminal', 'work')
  const leaving = window.page.getByRole('dialog').filter({ hasText: /This leaves the pool.*would go to sam@work.example/ })
  await leaving.waitFor()
  await window.page.keyboard.press('Enter')
  await leaving.waitFor({ state: 'detached' })
  // Had Enter moved it, the list would not offer work again.
  await window.fromMenu(window.usage, 'Move this terminal', 'work')
  await leaving.getByRole('button', { name: 'Cancel' }).click()
  await shows(window.usage, 'spare 48%')
  await window.fromMenu(window.usage, 'Move this terminal', 'personal')
  const question = window.page.getByRole('dialog').filter({ hasText: 'this folder is bound to work' })
  await question.getByRole('button', { name: 'Move' }).click()
  await shows(window.usage, 'personal 12%')
  switchctl('pool', 'work', 'individual')
}

async function aWaitingMoveCanBeCancelled(window: Window): Promise<void> {
  await window.enter('!sleep 600')
  await shows(window.terminal, 'Running')
  await window.fromMenu(window.usage, 'Move this terminal', 'spare')
  await shows(window.usage, 'switch to spare waiting')
  await window.fromMenu(window.usage, 'Cancel the move to spare')
  await window.told('The move is called off.')
  await window.page.locator('.terminal-wrapper.active').click()
  await window.page.keyboard.press('Escape')
}

async function aSuspendedClaudeIsNotShown(window: Window): Promise<void> {
  await window.fromPalette('Terminal: Create New Terminal')
  await shows(window.terminal, 'ready$')
  await window.enter('claude-spare')
  await shows(window.terminal, 'spare 48%')
  await shows(window.usage, 'spare 48%')
  await window.page.keyboard.press('Control+z')
  await window.usage.filter({ hasText: 'spare' }).waitFor({ state: 'detached' })
}

async function whatHappensByItselfIsTold(window: Window): Promise<void> {
  await window.enter('clear; claude-personal')
  await shows(window.terminal, 'personal 12%')
  await window.enter('/switch auto on')
  await shows(window.terminal, 'manager is on')
  await window.enter('Use up the accounts.')
  await window.notice('personal → spare').waitFor()
  await window.notice('no account has room').waitFor()
  await window.fromPalette('Terminal: Create New Terminal')
  await shows(window.attention, 'paused until')
}

async function troubleShows(window: Window): Promise<void> {
  const [config, program] = ['config.json', 'libexec/switchctl'].map(it => join(homedir(), '.claude-switch', it)) as [string, string]
  const settings = readFileSync(config)
  writeFileSync(config, '{')
  await shows(window.attention, 'config.json is broken')
  writeFileSync(config, settings)
  renameSync(program, `${program}.gone`)
  await shows(window.usage, 'switchctl is missing')
  renameSync(`${program}.gone`, program)
  await shows(window.usage, '%')
}

async function theOtherEntriesRun(window: Window): Promise<void> {
  await window.persist(async () => {
    await window.fromMenu(window.usage, 'Add an account')
    await window.page.getByPlaceholder('personal').fill('client', { timeout: 5000 })
    await window.input.press('Enter', { timeout: 5000 })
  })
  await shows(window.terminal, 'Signing in `client`')
  const browserOffer = window.page.getByRole('dialog').filter({ hasText: 'open the external website' })
  await browserOffer.getByRole('button', { name: 'Cancel' }).click()
  await window.fromMenu(window.usage, 'Open the settings')
  await shows(window.page.locator('.view-lines'), 'statusline')
}

async function aMenuThatIsLeftGivesTheFileItsKeysBack(window: Window): Promise<void> {
  await window.usage.click()
  await window.row('Refresh usage').waitFor()
  await window.page.keyboard.press('Escape')
  await window.page.locator('.monaco-editor.focused').waitFor()
}

async function aParentsBindingIsNotRemovedUnasked(window: Window): Promise<void> {
  switchctl('unbind')
  switchctl('bind', 'work', homedir())
  await window.persist(async () => {
    await window.fromPalette('switchctl: Unbind This Workspace')
    await window.page.getByRole('dialog').getByRole('button', { name: 'Keep' }).click({ timeout: 5000 })
  })
  // This fails unless the binding is still there.
  switchctl('unbind', homedir())
  switchctl('bind', 'work')
}

async function aSecondWindowHasItsOwnAccount(browser: Browser): Promise<void> {
  const window = await Window.open(browser, address)
  await shows(window.usage, 'work 100%')
  setPath('released')
  await shows(window.usage, 'switchctl is too old')
  setPath('nowhere')
  await shows(window.usage, 'switchctl is missing')
  await window.usage.click()
  await window.notice('Install switchctl on this machine').waitFor()
}

async function main(): Promise<void> {
  const quiet = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']
  const browser = await chromium.launch({ executablePath, args: quiet })
  const window = await Window.open(browser, address)
  const always = [thePanelIsOffered, figuresComeWithNoClaudeRunning, aPickMovesTheTerminal, theManagersToggle]
  const unattended = [aWaitingMoveCanBeCancelled, aSuspendedClaudeIsNotShown, whatHappensByItselfIsTold, troubleShows]
  const withAFileOpen = [theOtherEntriesRun, aMenuThatIsLeftGivesTheFileItsKeysBack, aParentsBindingIsNotRemovedUnasked]
  const rest = pictures
    ? [(): Promise<void> => takePictures(window, pictures)]
    : [anEmailStaysText, aFormatShowsItsIcon, aHandoffCanBeOrdered, thePanelMoves, leavingAPoolAsksFirst, ...unattended, ...withAFileOpen]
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

// One window of VS Code in a browser, worked as a user would.

import type { Browser, Locator, Page } from 'playwright-core'

const DEADLINE_MS = 90_000

/** How long one try at a menu may take. */
const briefly = { timeout: 5000 }

export class Window {
  readonly usage: Locator
  readonly context: Locator
  readonly attention: Locator
  readonly terminal: Locator
  readonly input: Locator

  private constructor(readonly page: Page) {
    this.usage = page.locator('[id="switchctl.switchctl.usage"]')
    this.context = page.locator('[id="switchctl.switchctl.context"]')
    this.attention = page.locator('[id="switchctl.switchctl.attention"]')
    this.terminal = page.locator('.terminal-wrapper.active .xterm-rows')
    this.input = page.locator('.quick-input-box input')
  }

  static async open(browser: Browser, address: string): Promise<Window> {
    const page = await browser.newPage({ viewport: { width: 1100, height: 640 } })
    page.setDefaultTimeout(DEADLINE_MS)
    await page.goto(address)
    return new Window(page)
  }

  /** Opens the menu with a click on `item`, and takes each of `choices` from one list after another. */
  fromMenu(item: Locator, ...choices: string[]): Promise<void> {
    return this.persist(async () => {
      await item.click(briefly)
      for (const label of choices) await this.pick(label)
    })
  }

  /** As `fromMenu`. */
  fromPalette(title: string, ...choices: string[]): Promise<void> {
    return this.persist(async () => {
      await this.page.keyboard.press('F1')
      await this.input.fill(`>${title}`, briefly)
      await this.row(title).click(briefly)
      for (const label of choices) await this.pick(label)
    })
  }

  /** Rests the pointer on the usage item until its table shows `text`, and gives the table's HTML. */
  hover(text: string): Promise<string> {
    return this.persist(async () => {
      await this.page.mouse.move(0, 0)
      await this.usage.hover(briefly)
      return this.page.locator('.monaco-hover table', { hasText: text }).innerHTML(briefly)
    })
  }

  /** VS Code closes a menu or a hover whenever a terminal takes the focus, so a user tries again. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (const end = Date.now() + DEADLINE_MS; ; ) {
      try {
        return await attempt()
      } catch (error) {
        if (Date.now() > end) throw error
        if (await this.input.isVisible()) await this.page.keyboard.press('Escape')
      }
    }
  }

  /** A list draws only the rows that are in view, so it is narrowed first. */
  private async pick(label: string): Promise<void> {
    await this.page.locator('.quick-input-title').waitFor(briefly)
    await this.input.fill(label, briefly)
    await this.row(label).click(briefly)
  }

  async enter(line: string): Promise<void> {
    await this.page.locator('.terminal-wrapper.active').click()
    await this.page.keyboard.type(line)
    // Claude takes an Enter that comes with the text for part of a paste. It may draw a `!` apart.
    await shows(this.terminal, line.replace(/^!/, ''))
    await this.page.keyboard.press('Enter')
  }

  notice(text: string): Locator {
    return this.page.locator('.notifications-toasts .notification-list-item', { hasText: text })
  }

  /** Waits for a notification, and then clears them all so that none covers another. */
  async told(text: string): Promise<void> {
    await this.notice(text).first().waitFor()
    await this.fromPalette('Notifications: Clear All Notifications')
  }

  row(label: string): Locator {
    return this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first()
  }
}

export function shows(where: Locator, hasText: string | RegExp): Promise<void> {
  return where.filter({ hasText }).first().waitFor()
}

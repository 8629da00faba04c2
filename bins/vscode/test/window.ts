// One window of VS Code in a browser, worked as a user would.

import type { Browser, Locator, Page } from 'playwright-core'

export class Window {
  readonly usage: Locator
  readonly context: Locator
  readonly terminal: Locator

  private constructor(readonly page: Page) {
    this.usage = page.locator('[id="switchctl.switchctl.usage"]')
    this.context = page.locator('[id="switchctl.switchctl.context"]')
    this.terminal = page.locator('.terminal-wrapper.active .xterm-rows')
  }

  static async open(browser: Browser, address: string): Promise<Window> {
    const page = await browser.newPage({ viewport: { width: 1100, height: 640 } })
    page.setDefaultTimeout(40_000)
    await page.goto(address)
    return new Window(page)
  }

  /** Chooses from the quick pick that is open, or about to be. */
  async pick(title: string, label: string): Promise<void> {
    await shows(this.page.locator('.quick-input-title'), title)
    await this.row(label).click()
  }

  async fromMenu(label: string): Promise<void> {
    await this.usage.click()
    await this.pick('switchctl', label)
  }

  async fromPalette(title: string): Promise<void> {
    await this.page.keyboard.press('F1')
    await this.page.locator('.quick-input-box input').fill(`>${title}`)
    await this.row(title).click()
  }

  /** Rests the pointer on the usage item, and gives the table that appears. */
  async hover(): Promise<Locator> {
    await this.usage.hover()
    const table = this.page.locator('.monaco-hover table')
    await table.waitFor()
    return table
  }

  async enter(line: string): Promise<void> {
    await this.page.locator('.terminal-wrapper.active').click()
    await this.page.keyboard.type(line)
    // Claude takes an Enter that comes with the text for part of a paste.
    await shows(this.terminal, line)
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

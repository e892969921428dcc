import path from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { expect } from 'vitest';
import { findProgram } from '#clients/local-stack';
import { eventually } from '#testing';

const WIDE = { width: 1360, height: 860 };
const NARROW = { width: 390, height: 800 };

export const launch = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? findProgram('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });

/** A person at the console. What the browser complains of, or fetches from elsewhere, is kept in `complaints`. */
export class Visitor {
  static async arrive(browser, origin) {
    const context = await browser.newContext({
      viewport: WIDE,
      reducedMotion: 'reduce',
      // Away from UTC, where a mix-up of zones would not show.
      timezoneId: 'Asia/Kolkata',
      baseURL: origin,
      ignoreHTTPSErrors: true,
    });
    const visitor = new Visitor(await context.newPage());
    context.setDefaultTimeout(30_000);
    visitor.page
      .on('console', (message) => message.type() === 'error' && visitor.complaints.push(message.text()))
      .on('pageerror', (error) => visitor.complaints.push(error.stack))
      .on('request', (request) => request.url().startsWith(origin) || visitor.complaints.push(request.url()));
    return visitor;
  }

  complaints = [];

  constructor(page) {
    this.page = page;
  }

  /** An open dialog, or else the page. */
  get front() {
    return this.page.locator('[role=dialog], main:not(body:has([role=dialog]) *)').last();
  }

  panel = (name) => this.page.getByRole('region', { name, exact: true });
  row = (text) => this.page.getByRole('row').filter({ hasText: text });
  field = (label) =>
    this.front.getByLabel(new RegExp(`^${label}( \\*)?$`)).and(this.page.locator(':not([role=listbox], section)'));
  see = (text, within = this.page) => within.getByText(text).filter({ visible: true }).first().waitFor();
  follow = (name) => this.front.getByRole('link', { name, exact: true }).first().click();
  press = (name, within = this.front) => within.getByRole('button', { name, exact: true }).click();

  async go(name) {
    await this.page.getByRole('navigation').getByRole('link', { name, exact: true }).click();
    await this.page.getByRole('heading', { name, exact: true, level: 1 }).waitFor();
  }

  /** The old tab stays until the new one is drawn, and may have buttons of the same names. */
  async tab(name) {
    await this.page.getByRole('tab', { name }).click();
    await this.page.getByRole('tab', { name, selected: true }).waitFor();
  }

  async open(name, within) {
    await this.press(name, within);
    await this.page.getByRole('dialog').waitFor();
  }

  /** Sends the dialog's form, and waits for it to close. */
  async confirm(name) {
    await this.press(name);
    await this.page.getByRole('dialog').waitFor({ state: 'detached' });
  }

  async fill(values) {
    for (const [label, value] of Object.entries(values)) {
      const field = this.field(label);
      if (value === true) await field.check();
      else if (await field.evaluate(({ tagName }) => tagName === 'SELECT')) await field.selectOption({ label: value });
      else await this.typeOver(field, value).then(() => field.blur());
    }
  }

  /** An editor keeps its own selection, which only keys and the mouse move at once. */
  async typeOver(field, text) {
    if (!(await field.evaluate(({ isContentEditable }) => isContentEditable))) return field.fill(text);
    await field.press('ControlOrMeta+a');
    await this.page.keyboard.insertText(text);
  }

  cells = (table, column) =>
    this.page.getByRole('table', { name: table }).locator(`tbody td:nth-child(${column})`).allTextContents();

  /** The browser logs each answer with an error's status. */
  expectRefusal(status) {
    expect(this.complaints.splice(0)).toEqual([expect.stringContaining(`status of ${status}`)]);
  }

  /** Checks the page in both themes and on a phone. With SCREENSHOTS set to a folder, it saves each. */
  async inspect(name) {
    const { page } = this;
    await eventually(async () => expect(await page.getByRole('status', { name: 'Loading' }).count()).toBe(0));
    if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
    const shoot = (look) =>
      process.env.SCREENSHOTS &&
      page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${look}.png`), animations: 'disabled' });
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      await shoot(colorScheme);
      const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      expect
        .soft(
          serious.map(
            ({ id, nodes: [{ html, failureSummary }] }) => `${name}, ${colorScheme}: ${id} ${html} ${failureSummary}`,
          ),
        )
        .toEqual([]);
    }
    await page.setViewportSize(NARROW);
    await eventually(
      async () => expect(await page.evaluate('document.documentElement.scrollWidth'), name).toBe(NARROW.width),
      10,
    );
    const hidden = await page
      .locator('.cards')
      .evaluateAll((lists) => lists.filter((list) => list.scrollWidth > list.clientWidth).length);
    expect.soft(hidden, `${name}: lists that hide a part on a phone`).toBe(0);
    await shoot('narrow');
    await page.setViewportSize(WIDE);
  }
}

import { type Browser, chromium, type Page } from 'playwright-core';
import type { Stack } from './stack.ts';

export const PHONE = { width: 390, height: 844 };

/** Looks at every frame. Playwright's own waiting looks less and less often, which would blur a measurement. */
const UNTIL_LOADED = `(async () => { while (document.querySelector('.waiting')) await new Promise(requestAnimationFrame); })()`;

/** People at one Chromium, each with cookies of their own. */
export class Visitors {
  /** Uncaught errors and breaches of the content policy, on any page. */
  readonly faults: string[] = [];

  private constructor(
    private readonly browser: Browser,
    private readonly stack: Stack,
  ) {}

  static async start(stack: Stack, executablePath: string): Promise<Visitors> {
    const args = ['--disable-gpu', '--disable-quic'];
    return new Visitors(await chromium.launch({ executablePath, args }), stack);
  }

  /** Opens the link that `dev` printed, follows another into the console, and signs in on the way. */
  async signIn(name: string, groups: string, path = '', viewport = { width: 1280, height: 800 }): Promise<Page> {
    const page = await this.browser.newPage({
      viewport,
      baseURL: `${this.stack.url}/console/`,
      locale: 'en-US',
      reducedMotion: 'reduce',
    });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', ({ message }) => this.faults.push(message));
    page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && this.faults.push(line.text()));
    await page.request.get(/http\S+\/interaction\/unlock\S+/.exec(this.stack.logs())![0]);
    await page.goto(path, { waitUntil: 'commit' });
    await fillSignIn(page, name, groups);
    return page;
  }

  stop(): Promise<void> {
    return this.browser.close();
  }
}

export async function fillSignIn(page: Page, name: string, groups: string): Promise<void> {
  await page.getByLabel('Groups').fill(groups);
  await page.getByLabel('Name').fill(name);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForURL(/\/console/);
  await page.locator('h1').waitFor();
}

/** Goes to a page as a link would, and gives its text once it has loaded. */
export async function visit(page: Page, path: string): Promise<string> {
  await page.evaluate(
    `history.pushState(null, '', ${JSON.stringify(`/console/${path}`)}); new Promise(requestAnimationFrame)`,
  );
  await page.evaluate(UNTIL_LOADED);
  return page.getByRole('main').innerText();
}

/** The text of a titled section, once it holds `expected`. */
export function section(page: Page, name: string, expected: string | RegExp = ''): Promise<string> {
  return page.getByRole('region', { name, exact: true }).filter({ hasText: expected }).innerText();
}

export async function confirm(page: Page, verb: string, reason: string): Promise<void> {
  await page.getByRole('button', { name: verb }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('textbox').fill(reason);
  await dialog.getByRole('button', { name: verb }).click();
  await dialog.waitFor({ state: 'detached' });
}

import { passcodeOf } from '../../apps/cli/src/dev/identity-provider/sign-in-form.ts';
import { readState } from '../../apps/cli/src/dev/identity-provider/state.ts';
import type { Stack } from './stack.ts';

export interface Page {
  url: string;
  status: number;
  headers: Headers;
  text: string;
}

const unescape = (html: string) => html.replaceAll('&amp;', '&');

/** As much of a browser as signing in takes: cookies, redirects, links and forms. It stays on loopback. */
export class Browser {
  readonly cookies = new Map<string, string>();
  /** Every Set-Cookie that it has been sent. */
  readonly cookiesSet: string[] = [];

  constructor(private readonly stack: Stack) {}

  /** Stops short of an address that starts with `until`, and gives that as the page's `url`. */
  async open(url: string, { until, ...init }: RequestInit & { until?: string } = {}): Promise<Page> {
    if (until && url.startsWith(until)) return { url, status: 0, headers: new Headers(), text: '' };
    if (new URL(url).hostname !== '127.0.0.1') throw new Error(`A test was sent to ${url}.`);
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url, {
      ...init,
      redirect: 'manual',
      headers: { cookie, ...(init.headers as object) },
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name = '', value] = /^([^=]+)=([^;]*)/.exec(line)!;
      this.cookiesSet.push(line);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const [location, text] = [response.headers.get('location'), await response.text()];
    if (location) return this.open(new URL(location, url).href, { until });
    return { url, status: response.status, headers: response.headers, text };
  }

  follow(page: Page, options?: { until?: string }): Promise<Page> {
    return this.open(unescape(/href="([^"]+)"/.exec(page.text)![1]!), options);
  }

  /** Submits the page's first form, with its hidden fields. */
  submit(page: Page, fields: Record<string, string> = {}, options: { until?: string } = {}): Promise<Page> {
    const form = /<form[^>]*>/.exec(page.text)?.[0];
    if (!form) throw new Error(`No form at ${page.url}: ${page.text}`);
    const action = new URL(unescape(/action="([^"]+)"/.exec(form)?.[1] ?? ''), page.url).href;
    const hidden = [...page.text.matchAll(/type="hidden" name="([^"]+)" value="([^"]*)"/g)].map(([, name, value]) => [
      name,
      value,
    ]);
    const body = new URLSearchParams({ ...Object.fromEntries(hidden), ...fields });
    const type = /enctype="([^"]+)"/.exec(form)?.[1] ?? 'application/x-www-form-urlencoded';
    return this.open(action, {
      ...options,
      method: 'POST',
      body,
      headers: { origin: new URL(page.url).origin, 'content-type': type },
    });
  }

  /** Fills in the dev provider's form, as somebody who can read the data folder. */
  async signIn(page: Page, fields: Record<string, string>, options?: { until?: string }): Promise<Page> {
    const passcode = passcodeOf((await readState(this.stack.data.root))!);
    return this.submit(page, { passcode, ...fields }, options);
  }
}

import { hash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import escape from 'escape-html';
import type { Interaction, Provider } from 'oidc-provider';
import { field, showPage } from './pages.ts';
import { CLI_CLIENT, deriveSecret, EVERY_ROLE, GATEWAY_CLIENT, type State } from './state.ts';
import type { Store } from './store.ts';

type Middleware = Parameters<Provider['use']>[0];
type Context = Parameters<Middleware>[0];

/** What was typed into the form, for the tokens of one grant. */
export interface SignIn {
  groups: string[];
  /** The Client that a host acts as, if it registered itself and so has a random id. */
  actsAs?: string;
}

export const GRANT_LIFETIME_SECONDS = 30 * 24 * 3600;

export function passcodeOf(state: State): string {
  return deriveSecret(state, 'passcode');
}

/**
 * Signs a person in under any name. Other users of this machine can reach the form too, so a browser must first show a
 * passcode from the data folder: typed in once, or brought by the link that `mcpbus dev` prints.
 */
export function signInForm(provider: Provider, state: State, store: Store): Middleware {
  const passcode = passcodeOf(state);
  // Cookies are shared by all ports of a host, and several stacks may run on it.
  const cookie = `mcpbus-dev-${deriveSecret(state, 'cookie name').slice(0, 8)}`;

  function unlock(ctx: Context, given: unknown): boolean {
    if (hash('sha256', String(ctx.cookies.get(cookie))) === hash('sha256', passcode)) return true;
    if (hash('sha256', String(given)) !== hash('sha256', passcode)) return false;
    ctx.cookies.set(cookie, passcode, { sameSite: 'lax', path: '/interaction', maxAge: GRANT_LIFETIME_SECONDS * 1000 });
    return true;
  }

  async function interact(ctx: Context): Promise<void> {
    const interaction = await provider.interactionDetails(ctx.req, ctx.res);
    const clientId = String(interaction.params.client_id);
    const selfRegistered = store.get('Client', clientId) !== undefined;
    const typed = new URLSearchParams(ctx.method === 'POST' ? await text(ctx.req) : '');
    const unlocked = unlock(ctx, typed.get('passcode')?.trim());
    const [name, actsAs] = [typed.get('name')?.trim(), selfRegistered ? typed.get('client')?.trim() : undefined];
    if (unlocked && name && (actsAs || !selfRegistered)) {
      const groups: string[] = typed.get('groups')?.match(/[^\s,]+/g) ?? [];
      const grantId = await grant(interaction, name);
      store.set('SignIn', grantId, { groups, actsAs } satisfies SignIn, GRANT_LIFETIME_SECONDS);
      ctx.status = 303;
      const result = { login: { accountId: name }, consent: { grantId } };
      return ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
    }
    if (ctx.method === 'POST') ctx.status = 403;
    const isOperator = [CLI_CLIENT, GATEWAY_CLIENT].includes(clientId);
    const returnsTo = interaction.params.redirect_uri as string | undefined;
    const parts = [
      returnsTo && `<p>For ${escape(returnsTo)}</p>`,
      typed.has('passcode') && !unlocked && '<p role="alert">That is not the passcode.</p>',
      field('name', 'Name', 'required autofocus'),
      field('groups', 'Groups', isOperator ? `value="${EVERY_ROLE}"` : ''),
      selfRegistered && field('client', 'The Client that this host acts as', 'required'),
      !unlocked && field('passcode', 'Passcode, as “mcpbus dev” printed it', 'type="password" required'),
    ];
    showPage(ctx, 'Sign in', `<form method="post">${parts.filter(Boolean).join('')}<button>Sign in</button></form>`);
  }

  function grant({ params }: Interaction, accountId: string): Promise<string> {
    const granted = new provider.Grant({ accountId, clientId: String(params.client_id) });
    const scope = (params.scope as string | undefined) ?? '';
    granted.addOIDCScope(scope);
    for (const resource of [params.resource].flat() as string[]) granted.addResourceScope(resource, scope);
    return granted.save();
  }

  return async (ctx, next) => {
    if (ctx.path === '/interaction/unlock' && unlock(ctx, ctx.query.passcode))
      return ctx.redirect(`${state.busUrl}/console`);
    if (!ctx.path.startsWith('/interaction/')) return next();
    await interact(ctx).catch(() => {
      ctx.status = 400;
      showPage(ctx, 'Sign-in failed', '<p role="alert">This link is no longer good. Start again.</p>');
    });
  };
}

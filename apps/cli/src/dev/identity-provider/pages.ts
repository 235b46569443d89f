import escape from 'escape-html';
import type { Configuration, KoaContextWithOIDC } from 'oidc-provider';

const STYLE = `body{font:16px/1.5 system-ui;max-width:24rem;margin:4rem auto;padding:0 1rem}
label,input,button{display:block;width:100%;box-sizing:border-box;font:inherit}
input,button{padding:.5rem;margin:.25rem 0 1rem}small{color:#555}[role=alert]{color:#b00020}`;

/** `body` is HTML. */
export function showPage(ctx: Pick<KoaContextWithOIDC, 'type' | 'body' | 'set'>, title: string, body: string): void {
  ctx.type = 'html';
  ctx.set('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'");
  ctx.body = `<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>${escape(title)}</title><style>${STYLE}</style>
<main><small>mcpbus development identity provider</small><h1>${escape(title)}</h1>${body}</main>`;
}

export function field(name: string, label: string, attributes = ''): string {
  return `<label>${escape(label)}<input name="${name}" autocomplete="off" ${attributes}></label>`;
}

export const renderError: Configuration['renderError'] = (ctx, { error, error_description }) =>
  showPage(ctx, 'Sign-in failed', `<p role="alert">${escape(error_description ?? error)}</p>`);

export const deviceFlowPages: NonNullable<Configuration['features']>['deviceFlow'] = {
  userCodeInputSource: (ctx, form, _out, error) =>
    showPage(
      ctx,
      'Enter the code',
      `${error ? '<p role="alert">That code is not waiting.</p>' : ''}${form}<button form="op.deviceInputForm">Continue</button>`,
    ),
  userCodeConfirmSource: (ctx, form, _client, _device, code) =>
    showPage(
      ctx,
      'Confirm the code',
      `<p>Go on only if your terminal shows ${escape(code)}.</p>${form}<button form="op.deviceConfirmForm">Continue</button>`,
    ),
  successSource: (ctx) => showPage(ctx, 'Signed in', '<p>You can close this page.</p>'),
};

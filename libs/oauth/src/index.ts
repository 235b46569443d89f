import { type ClientAuth, ClientSecretPost } from 'openid-client';

const REUSED_SHARE_OF_LIFETIME = 0.8;

export function clientSecret(secret: string, method: 'basic' | 'post' = 'basic'): ClientAuth {
  if (method === 'post') return ClientSecretPost(secret);
  // openid-client also escapes `-`, `_`, `.` and `~`, and some providers do not undo any escaping.
  return (_server, { client_id }, _body, headers) =>
    headers.set('authorization', `Basic ${btoa([client_id, secret].map(encodeURIComponent).join(':'))}`);
}

/** How long a token is used for, so that none expires on its way. One of unknown lifetime is taken to be short-lived. */
export function reuseMs(expiresInSeconds = 60): number {
  return Math.max(1, Math.ceil(expiresInSeconds * 1000 * REUSED_SHARE_OF_LIFETIME));
}

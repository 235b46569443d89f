import { type ArgumentsHost, Catch, type ExceptionFilter } from '@nestjs/common';
import escape from 'escape-html';
import type { FastifyReply } from 'fastify';
import { Code, RpcError } from '#rpc';
import { ServiceContext } from '#service';
import { AuthenticationError, Refusal } from '../errors.ts';

const STYLE = `body{font:16px/1.5 system-ui;max-width:34rem;margin:4rem auto;padding:0 1rem}
button{font:inherit}li{margin:.75rem 0}form{display:inline;margin-left:1rem}`;

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy':
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; form-action 'self'",
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const HTTP_STATUS: Partial<Record<Code, number>> = {
  [Code.INVALID_ARGUMENT]: 400,
  [Code.PERMISSION_DENIED]: 403,
  [Code.NOT_FOUND]: 404,
};

/** `body` is HTML. */
export function sendPage(reply: FastifyReply, title: string, body: string): void {
  void reply.headers(HEADERS).send(`<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><title>${escape(title)} · mcpbus</title><style>${STYLE}</style>
<main><h1>${escape(title)}</h1>${body}</main>`);
}

export function redirect(reply: FastifyReply, to: string, cookies: string[] = []): void {
  void reply.headers({ 'set-cookie': cookies, 'cache-control': 'no-store' }).redirect(to, 303);
}

/** A member of the query that was given once, or empty. */
export function textOf(parameter: unknown): string {
  return typeof parameter === 'string' ? parameter : '';
}

/** Shows a person what went wrong, if the error was written for them. */
@Catch()
export class ErrorPage implements ExceptionFilter {
  constructor(private readonly context: ServiceContext) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const status = statusOf(error);
    if (status === 500) this.context.log.error({ err: error }, 'a page failed');
    const message = status === 500 ? "The gateway's log has the cause." : (error as Error).message;
    sendPage(
      host.switchToHttp().getResponse<FastifyReply>().status(status),
      'That did not work',
      `<p>${escape(message)}</p>`,
    );
  }
}

function statusOf(error: unknown): number {
  if (error instanceof RpcError) return HTTP_STATUS[error.code] ?? 503;
  if (error instanceof AuthenticationError) return error.status;
  return error instanceof Refusal ? 403 : 500;
}

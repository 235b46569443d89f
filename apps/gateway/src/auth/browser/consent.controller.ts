import { Controller, Get, Param, Post, Query, Req, Res, UseFilters } from '@nestjs/common';
import escape from 'escape-html';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Connection } from '#proto/fabric/v1/credentials';
import { Refusal } from '../errors.ts';
import { Fabrics } from '../fabrics.ts';
import { Issuers } from '../issuers/issuers.ts';
import { ErrorPage, redirect, sendPage, textOf } from './page.ts';
import { Sessions } from './sessions.ts';

/** Longer than the fabric waits for a backend's authorization server. */
const CALL = { timeoutMs: 30_000 };

/** Where a person connects and disconnects their own accounts. The gateway says who they are; the fabric does the rest. */
@Controller('connect')
@UseFilters(ErrorPage)
export class ConsentController {
  constructor(
    private readonly issuers: Issuers,
    private readonly sessions: Sessions,
    private readonly fabrics: Fabrics,
  ) {}

  @Get()
  async list(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const user = await this.#signedIn(request, reply);
    if (!user) return;
    const rows = await Promise.all(
      (await this.fabrics.domains()).map(async (domain) => {
        const listed = await (await this.fabrics.one(domain)).listConnections({ user }).catch(() => undefined);
        if (!listed) return [`<li>The connections in ${escape(domain)} cannot be shown just now.</li>`];
        return listed.connections.map((connection) => this.#row(domain, connection));
      }),
    );
    const list = rows.flat().join('');
    sendPage(reply, `Accounts connected by ${user}`, list ? `<ul>${list}</ul>` : '<p>There are none.</p>');
  }

  /** The link of a `connect_required`. It signs nobody in, and is good only for the user whose call it answered. */
  @Get(':domain')
  async begin(
    @Param('domain') domain: string,
    @Query('ticket') ticket: unknown,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const user = await this.#signedIn(request, reply);
    if (!user) return;
    const fabric = await this.fabrics.one(domain);
    const { connection, scopes, authorizationUrl } = await fabric.beginConsent({ user, ticket: textOf(ticket) });
    const { client, backend } = connection!;
    sendPage(
      reply,
      `Connect ${backend}`,
      `<p>The agent <b>${escape(client)}</b> asks to use your own account at <b>${escape(backend)}</b> whenever it works
for you, ${escape(user)}.</p>${scopes.length > 0 ? `<p>Access: ${escape(scopes.join(', '))}</p>` : ''}
<p><a href="${escape(authorizationUrl)}">Continue to ${escape(new URL(authorizationUrl).host)}</a></p>`,
    );
  }

  @Get(':domain/:backend/callback')
  async finish(
    @Param() { domain, backend }: Record<'domain' | 'backend', string>,
    @Query() { state, code }: Record<string, unknown>,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const user = await this.#signedIn(request, reply);
    if (!user) return;
    if (!textOf(code)) throw new Refusal('The backend did not grant access. Nothing was connected.');
    const fabric = await this.fabrics.one(domain);
    const { client } = await fabric.finishConsent({ user, backend, state: textOf(state), code: textOf(code) }, CALL);
    sendPage(
      reply,
      `${backend} is connected`,
      `<p>Go back to ${escape(client)} and ask again.</p>
<p>You can undo this under <a href="${escape(this.issuers.url)}/connect">connected accounts</a>.</p>`,
    );
  }

  @Post(':domain/:backend/disconnect')
  async disconnect(
    @Param() { domain, backend }: Record<'domain' | 'backend', string>,
    @Query('client') client: unknown,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const user = await this.sessions.userOf(request.raw);
    // One after another: once the first has erased the tokens, no replica can load them again.
    if (user)
      for (const fabric of await this.fabrics.each(domain))
        await fabric.disconnect({ user: user.name, backend, client: textOf(client) }, CALL);
    redirect(reply, `${this.issuers.url}/connect`);
  }

  #row(domain: string, { client, backend }: Connection): string {
    const action = `${this.issuers.url}/connect/${domain}/${backend}/disconnect?client=${encodeURIComponent(client)}`;
    const form = `<form method="post" enctype="text/plain" action="${escape(action)}"><button>Disconnect</button></form>`;
    return `<li><b>${escape(backend)}</b>, for ${escape(client)}${form}</li>`;
  }

  /** The user's name; or undefined, having sent them to sign in and come back. */
  async #signedIn(request: FastifyRequest, reply: FastifyReply): Promise<string | undefined> {
    const user = await this.sessions.userOf(request.raw);
    if (!user) redirect(reply, `${this.issuers.url}/auth/login?next=${encodeURIComponent(request.url)}`);
    return user?.name;
  }
}

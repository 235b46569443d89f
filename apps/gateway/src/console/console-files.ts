import { createRequire } from 'node:module';
import { join } from 'node:path';
import staticFiles from '@fastify/static';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply } from 'fastify';

const BUILT = join(createRequire(import.meta.url).resolve('#package'), '../dist/console');

/** The pages show what agents wrote. Even if that became markup, it could run nothing and send nothing elsewhere. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'content-security-policy': CONTENT_POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  // With `no-referrer` a browser would leave out the Origin, which a session's requests need.
  'referrer-policy': 'same-origin',
};

/** Serves the console. Its files hold no data, so they need no sign-in: everything shown comes from `/api`. */
@Injectable()
export class ConsoleFiles implements OnModuleInit {
  constructor(private readonly http: HttpAdapterHost) {}

  onModuleInit(): void {
    void this.http.httpAdapter.getInstance<FastifyInstance>().register(async (site) => {
      site.addHook('onRequest', async (_request, reply) => void reply.headers(HEADERS));
      // An asset's name holds a digest of its content.
      await site.register(staticFiles, {
        root: join(BUILT, 'assets'),
        prefix: '/console/assets/',
        immutable: true,
        maxAge: '1y',
        preCompressed: true,
      });
      const page = (_request: unknown, reply: FastifyReply): FastifyReply =>
        reply.header('cache-control', 'no-cache').sendFile('index.html', BUILT, { cacheControl: false });
      site.get('/console', page).get('/console/*', page);
      site.get('/', (_request, reply) => reply.redirect('/console'));
    });
  }
}

import { Controller, Get, Param, Res, UseFilters } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { ErrorPage } from './browser/page.ts';
import { Fabrics } from './fabrics.ts';

/** Publishes the keys with which a domain signs JWTs for its backends. Each domain has its own. */
@Controller('.well-known/jwks')
@UseFilters(ErrorPage)
export class KeySetController {
  constructor(private readonly fabrics: Fabrics) {}

  @Get(':domain')
  async keys(@Param('domain') domain: string, @Res() reply: FastifyReply): Promise<void> {
    const { keysJson } = await (await this.fabrics.one(domain)).getKeySet({});
    void reply.type('application/json').header('cache-control', 'max-age=60').send(keysJson);
  }
}

import { Controller, Get, Header, NotFoundException, Param } from '@nestjs/common';
import { fields } from '#documents';
import { ServiceContext } from '#service';
import type { Door } from './issuers/issuer.ts';
import { Issuers } from './issuers/issuers.ts';
import { ALGORITHMS, identitySettings } from './issuers/settings.ts';

/** Protected resource metadata (RFC 9728): where a host gets a token for this bus. It is public. */
@Controller('.well-known/oauth-protected-resource')
export class MetadataController {
  constructor(
    private readonly context: ServiceContext,
    private readonly issuers: Issuers,
  ) {}

  /** Every well-formed domain gets an answer, so that none tells which exist. */
  @Get(['', 'mcp', 'mcp/:domain'])
  @Header('access-control-allow-origin', '*')
  mcp(@Param('domain') domain?: string): object {
    if (domain !== undefined && !fields.domain.safeParse(domain).success) throw new NotFoundException();
    return {
      ...this.#describe('mcp', domain ? `/mcp/${domain}` : '/mcp'),
      scopes_supported: this.context.config.get(identitySettings).scopes,
    };
  }

  @Get('api')
  api(): object {
    return this.#describe('api', '/api');
  }

  #describe(door: Door, path: string): object {
    const servers = this.issuers.all.filter(
      ({ audiences, settings }) =>
        audiences[door].length > 0 && !['kubernetes', 'workload'].includes(settings.provider),
    );
    return {
      resource: this.issuers.url + path,
      resource_name: 'mcpbus',
      authorization_servers: servers.map(({ settings }) => settings.issuer),
      bearer_methods_supported: ['header'],
      dpop_signing_alg_values_supported: ALGORITHMS,
      // For `mcpbus login` and `mcpbus connect`.
      mcpbus_sign_in: servers.map((issuer) => ({
        issuer: issuer.settings.issuer,
        parameters: issuer.parametersFor(door),
        ...(door === 'api' && { client_id: issuer.settings.cliClientId, scope: issuer.signInScope }),
      })),
    };
  }
}

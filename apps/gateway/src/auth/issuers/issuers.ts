import { Injectable } from '@nestjs/common';
import { fields } from '#documents';
import type { Identity } from '#policy';
import { ServiceContext, urlSettings } from '#service';
import { Refusal } from '../errors.ts';
import { type Door, Issuer } from './issuer.ts';
import { qualify } from './names.ts';
import { identitySettings } from './settings.ts';
import { principalOf } from './shapes.ts';
import { type Verified, verifyToken } from './verify.ts';

/** An access token that is good for one door. Whether its bearer may use it is still to be shown, if it is bound. */
export interface AccessToken extends Verified {
  value: string;
  identity: Identity;
}

/** The trusted identity providers. */
@Injectable()
export class Issuers {
  readonly all: Issuer[] = [];
  readonly url: string;

  constructor(context: ServiceContext) {
    this.url = context.config.get(urlSettings);
    for (const settings of context.config.get(identitySettings).issuers) {
      const shared = this.all.find((other) => other.settings.issuer === settings.sameAs);
      this.all.push(new Issuer(settings, shared?.namespace ?? settings.name ?? '', this.url, context));
    }
  }

  async accept(value: string, door: Door): Promise<AccessToken> {
    const verified = await verifyToken(value, this.all);
    const doors = this.doorsOpenedBy(verified.issuer, verified.claims.aud);
    if (!doors.includes(door)) throw new Refusal(`The token's audience is not this bus's /${door}.`);
    if (doors.length > 1) throw new Refusal('A token cannot be for both /mcp and /api.');
    return { ...verified, value, identity: identityOf(verified) };
  }

  doorsOpenedBy({ audiences }: Issuer, audience: unknown): Door[] {
    const named = [audience].flat().map((one) => this.#withoutDomain(String(one)));
    return (['mcp', 'api'] as const).filter((door) => named.some((one) => audiences[door].includes(one)));
  }

  /** A host asks for the address that it was given, and `/mcp/<domain>` is only a view of `/mcp`. */
  #withoutDomain(audience: string): string {
    const endpoint = `${this.url}/mcp`;
    const isView =
      audience.startsWith(`${endpoint}/`) && fields.domain.safeParse(audience.slice(endpoint.length + 1)).success;
    return isView ? endpoint : audience;
  }
}

function identityOf({ issuer, claims }: Verified): Identity {
  const { clientId, subject, user, scopes } = principalOf(claims, issuer.settings);
  const qualified = (name: string): string => qualify(issuer.namespace, name);
  return {
    issuer: issuer.namespace,
    clientId: qualified(clientId),
    subject: qualified(subject),
    certificate: [],
    user: user && { name: qualified(user.name), groups: user.groups.map(qualified) },
    scopes,
    senderConstrained: false,
  };
}

import { Refusal } from '../errors.ts';
import type { IssuerSettings } from './settings.ts';

export type Claims = Readonly<Record<string, unknown>>;

/** Who a token names, in its issuer's own words. */
export interface Principal {
  clientId: string;
  subject: string;
  user: { name: string; groups: string[] } | null;
  scopes: string[];
}

/** Where one provider puts what the bus needs. */
interface Shape {
  clientId(claims: Claims): unknown;
  /** A client acts for itself, with no user. */
  isMachine(claims: Claims): boolean;
  /** The claim that names a user, where it is not `sub`. */
  user?: string;
  scopes?(claims: Claims): unknown;
  /** Whether this is an ID token, or anything else but an access token, even though it names a client. */
  isOtherToken?(claims: Claims): boolean;
}

const SHAPES: Record<IssuerSettings['provider'], Shape> = {
  generic: {
    clientId: (claims) => claims.client_id,
    isMachine: ({ sub, client_id }) => sub === undefined || sub === client_id,
    isOtherToken: (claims) => 'nonce' in claims || claims.token_use === 'id',
  },
  entra: {
    clientId: ({ ver, appid, azp }) => (ver === '1.0' ? appid : azp),
    isMachine: ({ idtyp, scp }) => idtyp === 'app' || scp === undefined,
    user: 'oid',
    scopes: ({ scp, roles }) => scp ?? roles,
  },
  okta: {
    clientId: (claims) => claims.cid ?? claims.client_id,
    isMachine: ({ uid }) => uid === undefined,
    user: 'uid',
    scopes: ({ scp, scope }) => scp ?? scope,
  },
  keycloak: {
    clientId: (claims) => claims.azp,
    // A service account has a `sub` as a user does. It also has a client id claim, and no session.
    isMachine: (claims) => (claims.client_id ?? claims.clientId) !== undefined && claims.sid === undefined,
    isOtherToken: ({ typ }) => typ !== 'Bearer' && typ !== 'DPoP',
  },
  auth0: {
    clientId: ({ client_id, azp }) => client_id ?? azp,
    isMachine: ({ sub, client_id, azp }) => sub === `${String(client_id ?? azp)}@clients`,
    isOtherToken: (claims) => 'nonce' in claims,
  },
  kubernetes: {
    clientId: (claims) => claims.sub,
    isMachine: () => true,
    isOtherToken: ({ sub }) => !String(sub).startsWith('system:serviceaccount:'),
  },
  workload: { clientId: (claims) => claims.sub, isMachine: () => true },
};

export function principalOf(claims: Claims, settings: Pick<IssuerSettings, 'provider' | 'claims'>): Principal {
  const shape = SHAPES[settings.provider];
  const clientId = shape.clientId(claims);
  if (!isName(clientId) || 'at_hash' in claims || 'c_hash' in claims || shape.isOtherToken?.(claims))
    throw new Refusal('The token is not an access token that names its client. An ID token is not accepted.');
  const userClaim = settings.claims.user ?? shape.user ?? 'sub';
  return {
    clientId,
    subject: isName(claims.sub) ? claims.sub : clientId,
    user: shape.isMachine(claims) ? null : userOf(claims, userClaim, settings.claims.groups),
    scopes: namesIn(shape.scopes?.(claims) ?? claims.scope, 'scopes').flatMap((list) => list.match(/\S+/g) ?? []),
  };
}

function userOf(claims: Claims, nameClaim: string, groupsClaim: string): Principal['user'] {
  const name = claims[nameClaim];
  if (!isName(name)) throw new Refusal(`The token is a user's, and has no ${nameClaim} claim to name them.`);
  // Read as "no groups", an overage would slip past every rule that denies a group.
  const listedElsewhere = Object.hasOwn(Object(claims._claim_names), groupsClaim);
  if (listedElsewhere || (groupsClaim === 'groups' && claims.hasgroups))
    throw new Refusal(
      'The user is in more groups than fit in a token (group overage). ' +
        'Have the provider emit only the groups assigned to the application, or use app roles.',
    );
  return { name, groups: namesIn(claims[groupsClaim], 'groups') };
}

function namesIn(claim: unknown, what: string): string[] {
  const values: unknown[] = [claim ?? []].flat().filter((value) => value !== '');
  if (values.every(isName)) return values;
  throw new Refusal(`The token's ${what} are not a list of names.`);
}

/** A lone surrogate or a NUL would be changed or refused on the way to another service. */
function isName(value: unknown): value is string {
  return typeof value === 'string' && /^[^\p{Cc}\p{Cs}]+$/u.test(value);
}

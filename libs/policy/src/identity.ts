export interface User {
  name: string;
  groups: string[];
}

/** Who is calling, as the gateway has verified it. Names are already qualified by issuer. */
export interface Identity {
  issuer: string;
  clientId: string;
  subject: string;
  /** The names in the caller's TLS certificate. */
  certificate: string[];
  user: User | null;
  scopes: string[];
  /** The token is bound to its holder, by DPoP or by certificate. */
  senderConstrained: boolean;
}

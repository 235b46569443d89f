import { type CredentialSource, partitionOf } from './credential.ts';
import { bearerCredential } from './stored.ts';

/** The gateway has done the exchange, since it alone holds the inbound token. */
export function exchangedToken(discovery: CredentialSource | undefined): CredentialSource {
  return {
    forCall(caller, token) {
      if (!token) throw new Error('The backend takes an exchanged token, and the call came with none.');
      return bearerCredential(token, partitionOf(caller));
    },
    forProbe: () => discovery?.forProbe(),
    refused: () => false,
  };
}

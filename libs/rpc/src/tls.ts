import { accessSync, constants, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PeerCertificate } from 'node:tls';
import { type ChannelCredentials, credentials, experimental, type ServerCredentials } from '@grpc/grpc-js';

/** Whose certificate this is. Only a fabric has a domain. */
export interface PeerName {
  readonly service: string;
  readonly domain?: string | undefined;
}

const PEER_URI = /^URI:spiffe:\/\/mcpbus\/([a-z]+)(?:\/([\w.-]+))?$/;
const RELOAD_INTERVAL_MS = 10_000;

/** The URI by which a certificate names its holder. */
export function peerUri({ service, domain }: PeerName): string {
  return `spiffe://mcpbus/${service}${domain ? `/${domain}` : ''}`;
}

/** The holder of a certificate. One that names several has none. */
export function peerOf(certificate: PeerCertificate | undefined): PeerName | undefined {
  const names = (certificate?.subjectaltname ?? '').split(', ').flatMap((name) => {
    const [, service, domain] = PEER_URI.exec(name) ?? [];
    return service ? [{ service, domain }] : [];
  });
  return names.length === 1 ? names[0] : undefined;
}

/**
 * Demands a client certificate, and follows the files as they are rotated.
 * grpc-js reads them in the background once it is bound, and drops connections until then: wait for `loaded`.
 */
export function serverCredentials(tlsDir: string): { credentials: ServerCredentials; loaded: () => Promise<void> } {
  const files = filesIn(tlsDir);
  for (const file of Object.values(files)) accessSync(file, constants.R_OK);
  const provider = new experimental.FileWatcherCertificateProvider({ ...files, refreshIntervalMs: RELOAD_INTERVAL_MS });
  const loaded = (): Promise<void> =>
    new Promise((resolve) => {
      provider.addIdentityCertificateListener(function listener(update) {
        if (!update) return;
        provider.removeIdentityCertificateListener(listener);
        resolve();
      });
    });
  return { credentials: experimental.createCertificateProviderServerCredentials(provider, provider, true), loaded };
}

/** Accepts only the expected peer, whatever address it was found at. */
export function clientCredentials(tlsDir: string, expected: PeerName): ChannelCredentials {
  const { caCertificateFile, privateKeyFile, certificateFile } = filesIn(tlsDir);
  return credentials.createSsl(
    readFileSync(caCertificateFile),
    readFileSync(privateKeyFile),
    readFileSync(certificateFile),
    {
      checkServerIdentity: (_host, certificate) => {
        const peer = peerOf(certificate);
        return peer && peerUri(peer) === peerUri(expected)
          ? undefined
          : new Error(`the server is not ${peerUri(expected)}`);
      },
    },
  );
}

/** The names that cert-manager gives them. */
function filesIn(tlsDir: string): Record<'caCertificateFile' | 'privateKeyFile' | 'certificateFile', string> {
  return {
    caCertificateFile: join(tlsDir, 'ca.crt'),
    privateKeyFile: join(tlsDir, 'tls.key'),
    certificateFile: join(tlsDir, 'tls.crt'),
  };
}

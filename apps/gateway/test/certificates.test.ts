import { hash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Cancellation } from '#rpc';
import { Config } from '#service';
import { temporaryFolder } from '../../../test/support/temporary-folder.ts';
import { CertificateAuthority } from '../../cli/src/dev/certificates.ts';
import { Certificates } from '../src/auth/possession/certificates.ts';
import { createServer } from '../src/http/server.ts';

async function issue(authority: CertificateAuthority, service: string) {
  const folder = temporaryFolder();
  await authority.issue({ service }, folder);
  const [cert, key, ca] = ['tls.crt', 'tls.key', 'ca.crt'].map((name) => readFileSync(join(folder, name)));
  return { folder, cert, key, ca, thumbprint: hash('sha256', new X509Certificate(cert!).raw, 'base64url') };
}

test('over TLS, a certificate binds whoever signed it, and names only if a trusted authority did', async () => {
  const [trusted, unknown] = [await CertificateAuthority.create(), await CertificateAuthority.create()];
  const [own, robot, impostor] = await Promise.all([
    issue(trusted, 'gateway'),
    issue(trusted, 'robot'),
    issue(unknown, 'robot'),
  ]);
  const config = new Config({
    gateway: {
      tls: {
        certificate: join(own.folder, 'tls.crt'),
        key: join(own.folder, 'tls.key'),
        clientCa: join(own.folder, 'ca.crt'),
      },
    },
    identity: {
      issuers: [{ issuer: 'https://id.example' }],
      certificateProxy: { from: ['192.0.2.0/24'], verifies: true },
    },
  });
  const context: any = { config, until: new Cancellation() };
  const certificates = new Certificates(context);
  const server = createServer(context).on('request', (request, response) => {
    response.end(JSON.stringify(certificates.presentedWith(request) ?? null));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const seenWith = async ({ cert, key, headers }: any) => {
    const target = { host: '127.0.0.1', port: (server.address() as any).port, agent: false };
    const [response] = await once(
      get({ ...target, ca: own.ca, checkServerIdentity: () => undefined, cert, key, headers }),
      'response',
    );
    return json(response);
  };

  try {
    expect(await seenWith(robot)).toEqual({ thumbprint: robot.thumbprint, names: ['spiffe://mcpbus/robot'] });
    expect(await seenWith(impostor)).toEqual({ thumbprint: impostor.thumbprint, names: [] });
    // The header counts only from the proxy's addresses.
    expect(await seenWith({ headers: { 'client-cert': encodeURIComponent(String(robot.cert)) } })).toBeNull();
  } finally {
    server.close();
    context.until.cancel();
  }
});

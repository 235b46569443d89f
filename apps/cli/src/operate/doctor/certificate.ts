import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { failed, type Finding, ok, orFailed, warning } from './finding.ts';

const CHECK = 'certificate';
/** cert-manager renews when a third is left. */
const LAST_SHARE_OF_LIFE = 0.2;

export async function holderOf(tlsDir: string): Promise<string | undefined> {
  const [own] = await certificatesIn(join(tlsDir, 'tls.crt')).catch(() => []);
  return own?.subjectAltName?.match(/URI:spiffe:\/\/mcpbus\/([^,]+)/)?.[1];
}

export function checkCertificate(tlsDir: string): Promise<Finding[]> {
  return examine(tlsDir).then(
    (finding) => [finding],
    orFailed(CHECK, `Put ca.crt, tls.crt and tls.key, as PEM, in ${tlsDir}.`),
  );
}

async function examine(tlsDir: string): Promise<Finding> {
  const chain = await certificatesIn(join(tlsDir, 'tls.crt'));
  const authorities = await certificatesIn(join(tlsDir, 'ca.crt'));
  const [own, holder] = [chain[0]!, await holderOf(tlsDir)];
  if (!holder)
    return failed(CHECK, 'names no service', 'Give it the URI spiffe://mcpbus/<service>, or …/fabric/<domain>.');
  if (!own.checkPrivateKey(createPrivateKey(await readFile(join(tlsDir, 'tls.key')))))
    return failed(CHECK, 'tls.key is not the key of tls.crt', 'Replace both together.');
  const authority = authorities.find(({ publicKey }) => chain.at(-1)!.verify(publicKey));
  if (!authority)
    return failed(CHECK, 'is not signed by an authority in ca.crt', 'Add its authority to ca.crt, for every service.');

  const now = Date.now();
  for (const { subject, validFromDate: from, validToDate: to } of [...chain, authority]) {
    const validity = `${subject} is valid from ${from.toISOString()} to ${to.toISOString()}`;
    if (now < +from || now > +to) return failed(CHECK, validity, "Renew it, or correct this machine's clock.");
    if (+to - now < (+to - +from) * LAST_SHARE_OF_LIFE)
      return warning(CHECK, validity, 'Renew it. Services need no restart.');
  }
  return ok(CHECK, `names ${holder}, until ${own.validToDate.toISOString()}`);
}

async function certificatesIn(file: string): Promise<X509Certificate[]> {
  const blocks = (await readFile(file, 'utf8')).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!blocks) throw new Error(`${file} holds no certificate`);
  return blocks.map((block) => new X509Certificate(block));
}

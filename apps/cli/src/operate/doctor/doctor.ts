import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import type { GlobalOptions } from '../../command.ts';
import { print, printable, printJson } from '../../output.ts';
import { signIn } from '../../sign-in.ts';
import { checkBus } from './bus.ts';
import { checkCertificate, holderOf } from './certificate.ts';
import { checkDatabase } from './database.ts';
import { type Finding, orFailed } from './finding.ts';
import { checkIssuer } from './issuers.ts';

export async function doctor(options: GlobalOptions): Promise<void> {
  const { MCPBUS_TLS_DIR, DATABASE_URL } = process.env;
  const checks = [
    ...(MCPBUS_TLS_DIR
      ? [checkCertificate(MCPBUS_TLS_DIR), checkOwnIssuers(MCPBUS_TLS_DIR)]
      : [checkBus(await signIn(options))]),
    DATABASE_URL ? checkDatabase(DATABASE_URL) : Promise.resolve([]),
  ];
  const findings = (await Promise.all(checks)).flat();
  for (const finding of findings) (options.json ? printJson : printFinding)(finding);
  if (findings.some(({ status }) => status === 'failed')) process.exitCode = 1;
}

/** Only the gateway is meant to reach the issuers, and it discovers only those whose keys it is not given. */
async function checkOwnIssuers(tlsDir: string): Promise<Finding[]> {
  if ((await holderOf(tlsDir)) !== 'gateway') return [];
  try {
    const { identity } = parse(await readFile(process.env.MCPBUS_CONFIG ?? '', 'utf8'));
    const discovered = (identity.issuers as { issuer: string; keys?: string }[]).filter(({ keys }) => !keys);
    return (await Promise.all(discovered.map(({ issuer }) => checkIssuer(issuer)))).flat();
  } catch (error) {
    return orFailed('issuers', 'MCPBUS_CONFIG must name a file that lists identity.issuers.')(error as Error);
  }
}

function printFinding({ status, check, detail, fix }: Finding): void {
  print(printable(`${status.padEnd(8)} ${check}: ${detail}`));
  if (fix) print(printable(`         ${fix}`));
}

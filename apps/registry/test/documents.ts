/** Small documents, for tests that are about how they are published. */
export const backend = (name: string, domain: string, more: object = {}) => ({
  kind: 'Backend',
  name,
  domain,
  owner: `${domain}@example.com`,
  type: 'rest',
  url: 'http://127.0.0.1:9',
  ...more,
});

export const capability = (name: string, backend: string, more: object = {}) => ({
  kind: 'Capability',
  name,
  backend,
  description: `Reads ${name}.`,
  risk: 'R1',
  input: { type: 'object', properties: { n: { type: 'integer' } } },
  call: { method: 'GET', path: `/${name}` },
  ...more,
});

export const entitlement = (name: string, ...capabilities: string[]) => ({ kind: 'Entitlement', name, capabilities });

export const client = (name: string, ...entitlements: unknown[]) => ({ kind: 'Client', name, entitlements });

/** Denies a call of `guarded` whose `n` is over 10. `tester` must hold it. */
export const policy = (name: string, guarded: string, tester: string, more: object = {}) => ({
  kind: 'Policy',
  name,
  capabilities: [guarded],
  rules: [{ deny: 'args.n > 10', message: 'Too many.' }],
  tests: [{ client: tester, args: { n: 11 }, expect: 'deny' }],
  ...more,
});

/** A REST Backend with one read capability, `<name>.read`, which is `<name>_read` on the wire and gets `/<name>`. */
export function readOf(name: string, url: string, backend: object = {}, capability: object = {}): object[] {
  return [
    { kind: 'Backend', name, domain: 'sales', owner: 'sales@example.com', type: 'rest', url, ...backend },
    {
      kind: 'Capability',
      name: `${name}.read`,
      version: '1.0.0',
      backend: name,
      description: `Reads from the ${name} system.`,
      risk: 'R1',
      input: { type: 'object', properties: {} },
      call: { method: 'GET', path: `/${name}` },
      ...capability,
    },
  ];
}

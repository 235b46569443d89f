import { runGates } from '#gates';
import { catalogOf } from '../../policy/test/company.ts';

const write = { risk: 'R2', unrestricted: 'A test.' };
const company = () => ({
  crm: { kind: 'Backend', name: 'crm', domain: 'sales', owner: 'x', type: 'mcp', url: 'http://crm.example' },
  bus: { kind: 'Backend', name: 'bus-own', domain: 'sales', owner: 'x', type: 'orchestrator' },
  get: { kind: 'Capability', name: 'crm.get', call: { tool: 'get' } },
  put: { kind: 'Capability', name: 'crm.put', call: { tool: 'put' }, ...write },
  start: { kind: 'Capability', name: 'go', backend: 'bus-own', call: { start: 'renewal' }, ...write },
  chat: { kind: 'Capability', name: 'chat', backend: 'bus-own', call: { chat: 'front' }, ...write },
  held: { kind: 'Entitlement', name: 'held', capabilities: ['crm.get', 'crm.put'] },
  client: { kind: 'Client', name: 'runner', entitlements: ['held'] },
  other: { kind: 'Client', name: 'other', entitlements: ['held'] },
  front: {
    kind: 'Agent',
    name: 'front',
    client: 'runner',
    model: 'm',
    instructions: 'x',
    handoffs: { agents: 'back' },
  },
  back: { kind: 'Agent', name: 'back', client: 'runner', model: 'm', instructions: 'x', tools: ['crm.put'] },
  journey: {
    kind: 'Journey',
    name: 'renewal',
    client: 'runner',
    goal: 'x',
    actions: [{ name: 'a', capability: 'crm.put' }],
  },
});

function errorsWith(changes: Record<string, object>): string[] {
  const documents = Object.entries(company()).map(([key, document]) => ({ ...document, ...changes[key] }));
  const { findings } = runGates(catalogOf(documents));
  return findings.filter(({ severity }) => severity === 'error').map((one) => `${one.document}: ${one.message}`);
}

const acting = (action: object) => ({ journey: { actions: [{ name: 'a', ...action }] } });

test('sound journeys and agents pass', () => expect(errorsWith({})).toEqual([]));

test.each([
  [{ start: { risk: 'R1' } }, 'go@1: must be at least R2, since renewal can call crm.put'],
  [{ put: { risk: 'R3' } }, 'go@1: must be at least R3, since renewal can call crm.put'],
  [{ start: { risk: 'R1' }, ...acting({ capability: 'crm.get' }) }, 'must be at least R2 to start renewal'],
  [{ chat: { risk: 'R1' } }, 'chat@1: must be at least R2, since front can call crm.put'],
  [{ put: { data: 'restricted' } }, 'chat@1: must be at least restricted'],
  [{ put: { risk: 'R4' } }, 'needs a sender-constrained token'],
  [{ start: { call: { start: 'renewel' } } }, 'there is no Journey "renewel"'],
  [{ journey: { client: 'nobody' } }, 'there is no Client "nobody"'],
  [{ client: { requireUser: true } }, 'requires a user'],
  [{ journey: { reads: { x: { capability: 'crm.put' } } } }, 'crm.put is a write'],
  [{ back: { client: 'other' } }, 'Agent front: back runs as other'],
  [{ journey: { client: 'other', ...acting({ agent: 'back' }).journey } }, 'Journey renewal: back runs as runner'],
  [acting({ capability: 'chat' }), 'could act as another client'],
  [acting({ capability: 'crm.put', args: { x: 1 } }), 'has no such argument'],
  [acting({ capability: 'crm.put', when: 'steps.b.times > 0' }), '"b"'],
  [acting({ capability: 'crm.put', wait: { for: '1d', events: 'reply' } }), '"signals" does not list reply'],
  [acting({ agent: 'back', channel: 'email' }), 'has no channel "email"'],
])('%j is refused', (changes, message) => expect(errorsWith(changes).join('\n')).toContain(message));

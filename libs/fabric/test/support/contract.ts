import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { eventually } from '../../../../test/support/eventually.ts';
import { type FabricOptions, startFabric, type TestFabric } from './fabric.ts';

/** A real backend of one type, and how to ask it for each behaviour that the contract is about. */
export interface AdapterFixture {
  /** Where it listens on 127.0.0.1. The suite puts a wire before it, which it can cut. */
  port: number;
  /** The fields of a Backend, such as `type`, `url` and `auth`, for a backend at this port. */
  backend(port: number): object;
  /** For each, the fields of a Capability: `call`, and perhaps `input` and `result`. */
  capabilities: {
    /** Takes the string `text` and the integer `number`, and answers with data that holds both. */
    echo: object;
    /** Answers with an error. */
    fail: object;
    /** Counts towards `hung`, and does not answer for at least ten seconds. */
    hang: object;
    /** Answers with more than 256 KiB. */
    large: object;
  };
  /** How many `hang` calls have reached the backend. */
  hung(): number | Promise<number>;
  secrets?: FabricOptions['secrets'];
  stop(): Promise<void>;
}

const AWKWARD = `"'<a href="x">&amp;</a>\n\t../..%2F; DROP TABLE t; -- \\ é 漢 😀 {{x}} :name $1`;

/** What holds for every type of backend that is reached over a network. */
export function describeAdapterContract(type: string, start: () => Promise<AdapterFixture>): void {
  describe(`the ${type} adapter keeps the contract`, () => {
    let fixture: AdapterFixture;
    let wire: Awaited<ReturnType<typeof startWire>>;
    let fabric: TestFabric;

    beforeAll(async () => {
      fixture = await start();
      wire = await startWire(fixture.port);
      const dead = await startWire(fixture.port);
      await dead.stop();
      const { echo, fail, hang, large } = fixture.capabilities;
      const capability = (name: string, fields: object, more = {}) => ({
        kind: 'Capability',
        name,
        backend: 'live',
        ...fields,
        ...more,
      });
      fabric = await startFabric({
        secrets: fixture.secrets,
        config: { limits: { result: '128 KiB' } },
        documents: [
          { kind: 'Backend', name: 'live', ...fixture.backend(wire.port) },
          { kind: 'Backend', name: 'dead', ...fixture.backend(dead.port) },
          capability('echo', echo),
          capability('fail', fail),
          capability('large', large),
          capability('slow.read', hang, { timeout: '500ms' }),
          capability('slow.write', hang, { risk: 'R2', timeout: '2s' }),
          capability('cut.write', hang, { risk: 'R2' }),
          capability('dead.write', echo, { backend: 'dead', risk: 'R2' }),
        ],
      });
    });

    afterAll(async () => {
      await wire?.stop();
      await fabric?.stop();
      await fixture?.stop();
    });

    test('awkward text arrives as data, and comes back unchanged', async () => {
      const { outcome, isError, raw } = await fabric.call('echo', { text: AWKWARD, number: 1 });
      expect({ outcome, isError }).toEqual({ outcome: 'allow', isError: false });
      expect(JSON.stringify(JSON.parse(raw).structuredContent)).toContain(JSON.stringify(AWKWARD));
    });

    test('an integer beyond 2^53 keeps its digits both ways', async () => {
      const { text, raw } = await fabric.call('echo', '{"text":"a","number":9007199254740993}');
      expect(text).toContain('9007199254740993');
      expect(raw).not.toContain('9007199254740992');
    });

    test('an error is an answer, and shows neither address nor secret', async () => {
      const { outcome, isError, raw } = await fabric.call('fail');
      expect({ outcome, isError }).toEqual({ outcome: 'allow', isError: true });
      for (const hidden of ['127.0.0.1', ...Object.values(fixture.secrets ?? {})]) expect(raw).not.toContain(hidden);
    });

    test('an answer past the limit is refused by name, and the next call works', async () => {
      expect(await fabric.call('large')).toMatchObject({
        isError: true,
        text: expect.stringContaining('limit of 128 KiB'),
      });
      expect(await fabric.call('echo', { text: 'a', number: 1 })).toMatchObject({ outcome: 'allow', isError: false });
    });

    test('a write to a backend that is down is known not to have been sent', async () => {
      const called = await fabric.call('dead.write', { text: 'a', number: 1 });
      expect(called).toMatchObject({ outcome: 'unavailable', notSent: true });
      expect(called.message).not.toContain('127.0.0.1');
    });

    test('a probe tells a live backend from a dead one', async () => {
      expect(await fabric.probe('live')).toMatchObject({ healthy: true, problem: '' });
      expect(await fabric.probe('dead')).toMatchObject({ healthy: false, problem: expect.stringMatching(/./) });
    });

    test('a write that times out is unknown, and was sent once', async () => {
      const before = await fixture.hung();
      expect(await fabric.call('slow.write')).toMatchObject({ outcome: 'unknown', notSent: false });
      expect(await fixture.hung()).toBe(before + 1);
    });

    test('a write whose connection drops is unknown, and is not sent again', async () => {
      const before = await fixture.hung();
      const calling = fabric.call('cut.write');
      await eventually(async () => (await fixture.hung()) > before);
      wire.cut();
      expect(await calling).toMatchObject({ outcome: 'unknown', notSent: false });
      expect(await fabric.call('echo', { text: 'a', number: 1 })).toMatchObject({ outcome: 'allow', isError: false });
      expect(await fixture.hung()).toBe(before + 1);
    });

    test('a read that times out is unavailable', async () => {
      expect(await fabric.call('slow.read')).toMatchObject({
        outcome: 'unavailable',
        message: expect.stringContaining('500ms'),
      });
    });
  });
}

async function startWire(targetPort: number) {
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(targetPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from.setNoDelay());
      from
        .on('error', () => {})
        .on('close', () => (sockets.delete(from), to.destroySoon()))
        .pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    async stop() {
      server.close();
      cut();
      await once(server, 'close');
    },
  };
}

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { whyNoNetwork } from '../cluster/network.ts';
import { BUDGET } from '../faults/bank.ts';
import * as properties from '../faults/properties.ts';
import { root, testEnvironment } from '../support/cli.ts';
import { describeUnless } from './describe-unless.ts';

describeUnless(whyNoNetwork(), 'two replicas of each service', () => {
  test('keep every guarantee through one of each fault, and a rolling restart', async () => {
    const args = ['dist/test/faults/main.js', '--short', '--calls=3000', '--faults=26', '--minutes=10', '--json'];
    const run = promisify(execFile)(process.execPath, args, { cwd: root, env: testEnvironment(), maxBuffer: Infinity });
    const { stdout } = await run.catch((error) => (error.stdout ? error : Promise.reject(error)));
    const { violations, calls, faults, dispatched, callsDuringRestart } = JSON.parse(stdout);

    expect(Object.entries<string[]>(violations).filter(([, broken]) => broken.length > 0)).toEqual([]);
    expect(Object.keys(faults).toSorted()).toEqual([
      'crash',
      'cut',
      'failover',
      'freeze',
      'full spool',
      'kill',
      'restart',
    ]);
    expect(Object.keys(calls)).toEqual(
      expect.arrayContaining(['allow', 'deny', 'approval_required', 'not_found', 'forbidden', 'spool_full']),
    );
    expect(Object.keys(dispatched).toSorted()).toEqual(['balance', 'pay', 'wire']);
    expect(callsDuringRestart).toBeGreaterThan(100);
  }, 900_000);
});

describe('the checks of a fault run', () => {
  const intent = { ref: 'r', client: 'payer', tool: 'pay', args: { amount: BUDGET } };
  const arrival = { path: '/pay', ref: 'r', amount: BUDGET };
  const sound = {
    intents: new Map([['r', intent]]),
    calls: [{ intent, trace: 't', ending: 'allow', detail: '' }],
    arrivals: [arrival],
    recorded: new Set(['t']),
  };

  test.each([
    [[], {}],
    [['unauthorizedDispatches'], { intents: new Map([['r', { ...intent, forbidden: 'it is denied' }]]) }],
    [['overspentBudgets', 'repeatedWrites'], { arrivals: [arrival, arrival] }],
    [['unrecordedCalls'], { recorded: new Set() }],
    [['falseAnswers'], { arrivals: [] }],
  ])('find %j', (expected, change) => {
    const broken = Object.entries(properties).filter(([, check]) => check({ ...sound, ...change }).length > 0);
    expect(broken.map(([name]) => name).toSorted()).toEqual(expected);
  });
});

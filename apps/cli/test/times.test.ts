import { jest } from '@jest/globals';
import { periodOf } from '../src/audit/times.ts';

beforeAll(() => jest.useFakeTimers({ now: new Date('2027-03-10T15:30Z') }));
afterAll(() => jest.useRealTimers());

test.each([
  ['2027-01-31', '2027-01-31T00:00'],
  ['2027-01-31 09:00', '2027-01-31T09:00'],
  ['2027-01-31 09:00 UTC', '2027-01-31T09:00'],
  ['2027-01-31T09:00:00.000Z', '2027-01-31T09:00'],
  ['2027-01-31T00:30+0100', '2027-01-30T23:30'],
  ['2027-01-31 09:00:00.000000-05:00', '2027-01-31T14:00'],
  ['now', '2027-03-10T15:30'],
  ['Today', '2027-03-10T00:00'],
  ['yesterday', '2027-03-09T00:00'],
  ['1h30m', '2027-03-10T14:00'],
  ['2 days ago', '2027-03-08T15:30'],
])('%s is %s', (since, time) => {
  expect(periodOf({ since }).since).toBe(`${time}:00.000Z`);
});

test.each(['01/02/2027', '2027-02-30', '2027-13-01', '2027-01-31 25:00', '7', ''])('"%s" is refused', (until) => {
  expect(() => periodOf({ until })).toThrow(`--until cannot be "${until}"`);
});

test('a period that ends before it begins is refused, and does not look like one in which nothing happened', () => {
  expect(() => periodOf({ since: '1d', until: '7d' })).toThrow('is after --until');
});

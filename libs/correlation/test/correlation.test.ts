import { correlationFrom, currentCorrelation, traceIdOf, withCorrelation } from '#correlation';

const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';

test('well-formed ids are kept', () => {
  expect(correlationFrom({ traceparent, correlationId: 'order-1' })).toEqual({ traceparent, correlationId: 'order-1' });
});

test('anything else is replaced, so a caller cannot write into logs or headers', () => {
  const made = correlationFrom({ traceparent: `${traceparent}\r\nx: y`, correlationId: 'a\nb' });
  expect(made.traceparent).toMatch(/^00-[0-9a-f]{32}-[0-9a-f]{16}-00$/);
  expect(made.correlationId).toBe(traceIdOf(made.traceparent));
});

test('concurrent work keeps its own ids', async () => {
  const run = (correlationId) =>
    withCorrelation(correlationFrom({ correlationId }), async () => {
      await new Promise((resolve) => setImmediate(resolve));
      return currentCorrelation().correlationId;
    });
  expect(await Promise.all([run('a'), run('b')])).toEqual(['a', 'b']);
});

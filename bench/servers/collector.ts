import { listen } from './listen.ts';

let traceBytes = 0;

// Takes OTLP exports and drops them. A GET is told how many bytes of traces have come.
listen('', (body, { method, url }, response) => {
  if (url === '/v1/traces') traceBytes += body.length;
  response.end(method === 'GET' ? String(traceBytes) : '');
});

// Answers with the request's own body: JSON at /rest, and an envelope at /soap. At /hang it never answers.
import { listen } from './listen.ts';

listen('', (body, { url }, response) => {
  if (url === '/hang') return;
  const type = url === '/soap' ? 'text/xml' : 'application/json';
  response.writeHead(200, { 'content-type': type, 'content-length': body.length }).end(body);
});

// The least that a gateway on Node could do: pass bytes on to UPSTREAM, and bytes back.
import { Pool } from 'undici';
import { listen } from './listen.ts';

const upstream = new URL(process.env.UPSTREAM as string);
const pool = new Pool(upstream.origin);

listen('/mcp', (body, _request, response) => {
  pool.dispatch(
    { path: upstream.pathname, method: 'POST', headers: { 'content-type': 'application/json' }, body },
    {
      onRequestStart: () => {},
      onResponseStart: (_controller, status, headers) => void response.writeHead(status, headers),
      onResponseData: (_controller, chunk) => void response.write(chunk),
      onResponseEnd: () => void response.end(),
      onResponseError: (_controller, error) => void response.destroy(error),
    },
  );
});

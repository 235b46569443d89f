// The orchestrator calls the bus at its public addresses, which in this demo are on loopback. This puts them on its own.
import { relay } from './relay.ts';

relay({ host: '127.0.0.1', port: 7800 }, { host: 'gateway', port: 8080 });
relay({ host: '127.0.0.1', port: 7801 }, { host: 'gateway', port: 7801 });

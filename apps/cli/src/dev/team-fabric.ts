import { bootstrap } from '#service';

// With --split, this is the process of a domain team's own fabric, whose module is the one argument.
await bootstrap((await import(process.argv[2]!)).service);

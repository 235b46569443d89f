import { bootstrap } from '#service';
import { service } from './index.ts';

await bootstrap(service);

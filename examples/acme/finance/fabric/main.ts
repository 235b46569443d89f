import { bootstrap } from 'mcpbus/fabric';
import { service } from './index.ts';

await bootstrap(service);

import { createFabric } from 'mcpbus/fabric';
import { Statements } from './statements.ts';

/** The finance team's own fabric: all that the standard one does, and their handlers. */
export const service = createFabric({ providers: [Statements] });
